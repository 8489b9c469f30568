#include "tuner/benchmark/server_cell.h"

#include <math.h>

#include "probes/os/children.h"
#include "probes/os/clock.h"

/* Short, so that the host's drift hits all candidates alike, yet several of the scheduler's turns.
 */
constexpr double MIN_SLICE_S = 0.012;

/* Long enough for paused clients to wake, and for a lock's spin count to adapt. */
constexpr double MIN_MARGIN_S = 0.001;

/* A slice holds this many transactions of each client, so that its edges matter little. */
constexpr int TRANSACTIONS_PER_SLICE = 2;

/* The trial run that shows how long transactions are. */
constexpr double SIZING_S = 0.1;
constexpr int SIZING_TIMEOUT_S = 3600;

/* Starting a load's program, and each of its backends. */
constexpr double LOAD_START_S = 0.015;
constexpr double BACKEND_START_S = 0.002;

/* Transactions in flight that outlast the cell by this much have hung. */
constexpr int HANG_GRACE_S = 10;
constexpr int HANG_MARGINS = 100;

typedef struct {
    gint64 start_us, stop_us;
    SliceStats *stats;
} Window;

/* A cluster's load, and the slices in which it was timed. */
typedef struct {
    const Cluster *cluster;
    Load *load;
    GArray *windows; /* Window, by time */
} Track;

static void
track_clear(void *data)
{
    Track *track = data;
    g_clear_pointer(&track->load, load_free);
    g_array_unref(track->windows);
}

static Load *
start_load(const ServerCell *cell, const ServerBinding *binding, guint seed, GError **error)
{
    if (binding->lock_word)
        *binding->lock_word = binding->lock;
    LoadSpec spec = { .clients = cell->cell.workers, .scale = cell->scale, .seed = seed };
    return load_start(binding->cluster, cell->workload, &spec, error);
}

static void
count_transaction(const Transaction *transaction, void *latencies)
{
    if (transaction->failed)
        ((Latencies *) latencies)->n_failed++;
    else
        latencies_add(latencies, (double) transaction->length_us);
}

bool
server_cell_size(ServerCell *cell, const ServerBinding *binding, GError **error)
{
    g_autofree Latencies *seen = g_new0(Latencies, 1);
    for (int tries = 1; seen->n_succeeded + seen->n_failed == 0; tries++) {
        g_autoptr(Load) load = start_load(cell, binding, g_random_int(), error);
        if (load == NULL || !load_continue(load, tries * SIZING_S, error) ||
            !load_finish(load, SIZING_TIMEOUT_S, count_transaction, seen, error))
            return false;
    }
    if (seen->n_succeeded == 0 && binding->name == STOCK)
        return fail(error, "every transaction of the workload \"%s\" failed", cell->workload->name);
    double in_flight_s = latencies_in_flight_us(seen) / G_USEC_PER_SEC;
    cell->margin_s = fmax(cell->margin_s, fmax(in_flight_s, MIN_MARGIN_S));
    cell->slice_s = fmax(TRANSACTIONS_PER_SLICE * cell->margin_s, MIN_SLICE_S);
    return true;
}

double
server_cell_cost_s(const ServerCell *cell, guint binding_count, guint n_clusters)
{
    if (cell->workload->command)
        return binding_count * cell->turn_s;
    return n_clusters * (LOAD_START_S + BACKEND_START_S * cell->cell.workers + cell->warm_s +
                         cell->margin_s) +
           binding_count * cell->n_slices * (cell->slice_s + 2 * cell->margin_s);
}

static void
assign_transaction(const Transaction *transaction, void *data)
{
    const GArray *windows = data;
    const Window *all = (const Window *) windows->data;
    guint first = 0;
    for (guint end = windows->len; first < end;) { /* the first that stops after it starts */
        guint middle = (first + end) / 2;
        if (all[middle].stop_us <= transaction->start_us)
            first = middle + 1;
        else
            end = middle;
    }
    for (guint i = first; i < windows->len && all[i].start_us <= transaction->end_us; i++) {
        if (transaction->start_us >= all[i].start_us)
            count_transaction(transaction, &all[i].stats->latencies);
        gint64 inside_us =
            MIN(transaction->end_us, all[i].stop_us) - MAX(transaction->start_us, all[i].start_us);
        if (transaction->failed)
            continue;

        /* pgbench logs 0 for one whose result was there before it read the clock again. */
        all[i].stats->done += transaction->length_us > 0
                                  ? (double) inside_us / (double) transaction->length_us
                                  : transaction->start_us >= all[i].start_us;
    }
}

static Track *
find_track(const GArray *tracks, const Cluster *cluster)
{
    for (guint i = 0; i < tracks->len; i++)
        if (g_array_index(tracks, Track, i).cluster == cluster)
            return &g_array_index(tracks, Track, i);
    return NULL;
}

static void
pause_all_but(const GArray *tracks, const Track *spared)
{
    for (guint i = 0; i < tracks->len; i++)
        if (&g_array_index(tracks, Track, i) != spared)
            load_pause(g_array_index(tracks, Track, i).load);
}

/* Every load gets one seed, so that all the servers are asked the same things. */
static bool
start_tracks(const ServerCell *cell, const ServerBinding *bindings, const guint *order,
             guint binding_count, GArray *tracks, GError **error)
{
    guint seed = g_random_int();
    for (guint i = 0; i < binding_count; i++) {
        const ServerBinding *binding = &bindings[order[i]];
        if (find_track(tracks, binding->cluster))
            continue;
        pause_all_but(tracks, NULL);
        Track track = { binding->cluster, start_load(cell, binding, seed, error),
                        g_array_new(false, false, sizeof(Window)) };
        g_array_append_val(tracks, track);
        if (track.load == NULL || !load_continue(track.load, cell->warm_s, error))
            return false;
    }
    return true;
}

static bool
run_slice(const ServerCell *cell, const ServerBinding *binding, const GArray *tracks,
          SliceStats *stats, GError **error)
{
    Track *track = find_track(tracks, binding->cluster);
    pause_all_but(tracks, track);
    if (binding->lock_word)
        *binding->lock_word = binding->lock;

    /*
     * Another server's long transactions are left to end first.  Backends that woke beside
     * them could share one CPU for much of the slice.
     */
    double lead_s = tracks->len > 1 ? MIN_MARGIN_S : cell->margin_s;
    if (cell->margin_s > lead_s)
        g_usleep((gulong) ((cell->margin_s - lead_s) * G_USEC_PER_SEC));
    GPid postmaster = binding->cluster->postmaster->program_pid;
    double cpu_before_s = children_read_cpu_s(postmaster), resumed_s = clock_now_s();
    load_resume(track->load);

    /* The window is fixed beforehand, so it does not matter how late we wake. */
    gint64 start_us = g_get_real_time() + (gint64) (lead_s * G_USEC_PER_SEC);
    Window window = { start_us, start_us + (gint64) (cell->slice_s * G_USEC_PER_SEC), stats };
    g_array_append_val(track->windows, window);
    stats->seconds += cell->slice_s;
    if (!load_continue(track->load, lead_s + cell->slice_s + cell->margin_s, error))
        return false;

    /* The margins have the slice's load, so their share of the CPU time is in proportion. */
    double elapsed_s = clock_now_s() - resumed_s;
    stats->cpu_s += (children_read_cpu_s(postmaster) - cpu_before_s) * cell->slice_s / elapsed_s;
    return true;
}

void
shuffle_indexes(guint *order, guint count)
{
    for (guint i = 0; i < count; i++) {
        guint index = (guint) g_random_int_range(0, (int) i + 1);
        order[i] = order[index];
        order[index] = i;
    }
}

bool
server_cell_time(const ServerCell *cell, const ServerBinding *bindings, guint binding_count,
                 SliceStats *all_stats, GError **error)
{
    g_autofree guint *order = g_new0(guint, binding_count);
    g_autoptr(GArray) tracks = g_array_new(false, false, sizeof(Track));
    g_array_set_clear_func(tracks, track_clear);
    shuffle_indexes(order, binding_count);
    if (!start_tracks(cell, bindings, order, binding_count, tracks, error))
        return false;
    for (int pass = 0; pass < cell->n_slices; pass++) {
        shuffle_indexes(order, binding_count);
        for (guint i = 0; i < binding_count; i++)
            if (!run_slice(cell, &bindings[order[i]], tracks, &all_stats[order[i]], error))
                return false;
    }
    pause_all_but(tracks, NULL);
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = &g_array_index(tracks, Track, i);
        if (!load_finish(track->load, HANG_GRACE_S + HANG_MARGINS * cell->margin_s,
                         assign_transaction, track->windows, error))
            return false;
    }
    return true;
}
