/*
 * server_round.c - one round on real servers, and what to do when it is disturbed or fails.
 */
#include <math.h>

#include "tuner/benchmark/command_cell.h"
#include "tuner/benchmark/other_work.h"
#include "tuner/benchmark/server_round.h"

/* Shares of the CPUs' time that went elsewhere.  The kernel's own writing of files is in them. */
constexpr double RETRY_LOST_SHARE = 0.06;
constexpr double DISTURBED_LOST_SHARE = 0.12;

/* On a host that is always busy, no more than one round in this many is run again. */
constexpr int ROUNDS_PER_RETRY = 4;

/* A slice in which nothing finished still needs a rate above zero, for its ratio. */
constexpr double MIN_TRANSACTIONS = 0.01;

/* One try at a round. */
typedef struct {
    GArray *bindings;      /* ServerBinding */
    GArray *order;         /* Slice, of which only the cell matters */
    SliceStats *all_stats; /* for each cell in that order, and each binding */
    guint n_done;          /* cells */
    double lost_share;
} Attempt;

static void
attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->bindings, g_array_unref);
    g_clear_pointer(&attempt->order, g_array_unref);
    g_clear_pointer(&attempt->all_stats, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static const ServerCell *
find_cell(const Servers *servers, Cell cell)
{
    const ServerCell *timed = (const ServerCell *) servers->timed->data;
    while (!cell_equal(timed->cell, cell))
        timed++;
    return timed;
}

bool
server_round_start_clusters(const Servers *servers, const ServerBinding *bindings,
                            guint binding_count, const Workload *workload, GError **error)
{
    WarmTables needed = (workload->reads_accounts ? WARM_ACCOUNTS : 0) |
                        (workload_is_users(workload) ? WARM_USER_TABLES : 0);
    g_autoptr(GPtrArray) cold = g_ptr_array_new();
    guint first = (guint) g_random_int_range(0, (int) binding_count);
    for (guint i = 0; i < binding_count; i++) {
        Cluster *cluster = bindings[(first + i) % binding_count].cluster;
        if (cluster->postmaster && cluster->is_modified && !cluster_stop(cluster, error))
            return false;
        if (cluster->postmaster && (needed & ~cluster->warm_tables) == 0)
            continue;
        if (!(cluster->postmaster || cluster_start(cluster, error)) ||
            !database_read_settings(cluster, error))
            return false;
        cluster->warm_tables = needed;
        g_ptr_array_add(cold, cluster);
    }
    return database_warm(cold, needed, servers->warms_indexes, error);
}

/* Whatever a server does outside a load, such as recovery, it does with the stock lock. */
static void
select_stock(const Servers *servers)
{
    const ServerBinding *stock = g_hash_table_lookup(servers->bindings, STOCK);
    if (stock->lock_word)
        *stock->lock_word = stock->lock;
}

static bool
stop_servers(const Servers *servers, GError **error)
{
    for (guint i = 0; i < servers->clusters->len; i++) {
        Cluster *cluster = servers->clusters->pdata[i];
        if (cluster->postmaster && !cluster_stop(cluster, error))
            return false;
    }
    return true;
}

static void
kill_servers(const Servers *servers)
{
    for (guint i = 0; i < servers->clusters->len; i++)
        g_clear_pointer(&((Cluster *) servers->clusters->pdata[i])->postmaster, process_free);
}

/* Candidates that share a cluster each start from its snapshot too. */
static bool
time_turns(const Servers *servers, const ServerCell *cell, const ServerBinding *bindings,
           guint binding_count, SliceStats *all_stats, GError **error)
{
    g_autofree guint *order = g_new0(guint, binding_count);
    shuffle_indexes(order, binding_count);
    for (guint i = 0; i < binding_count; i++) {
        const ServerBinding *binding = &bindings[order[i]];
        select_stock(servers);
        if (!server_round_start_clusters(servers, binding, 1, cell->workload, error) ||
            !command_cell_time(cell, binding, &all_stats[order[i]], error))
            return false;
        binding->cluster->is_modified = cell->modifies_data;
    }
    return true;
}

static bool
time_cell(const Servers *servers, const ServerCell *cell, const ServerBinding *bindings,
          guint binding_count, SliceStats *all_stats, GError **error)
{
    bool done =
        server_round_start_clusters(servers, bindings, binding_count, cell->workload, error) &&
        (cell->workload->command
             ? time_turns(servers, cell, bindings, binding_count, all_stats, error)
             : server_cell_time(cell, bindings, binding_count, all_stats, error));
    for (guint i = 0; i < binding_count; i++)
        bindings[i].cluster->is_modified = cell->modifies_data;
    select_stock(servers);
    if (!done)
        kill_servers(servers);
    return done;
}

static bool
try_round(const Servers *servers, const Round *round, Attempt *attempt, GError **error)
{
    g_autoptr(GPtrArray) only_stock = g_ptr_array_new();
    g_ptr_array_add(only_stock, (void *) STOCK);
    Round of_cells = { .candidates = only_stock, .cells = round->cells, .n_cells = round->n_cells };
    *attempt = (Attempt){ g_array_new(false, false, sizeof(ServerBinding)),
                          benchmark_shuffle_slices(&servers->benchmark, &of_cells),
                          g_new0(SliceStats, (gsize) round->n_cells * round->candidates->len) };
    for (guint i = 0; i < round->candidates->len; i++)
        if (!benchmark_get_rejection_reason(&servers->benchmark, round->candidates->pdata[i]))
            g_array_append_vals(attempt->bindings,
                                g_hash_table_lookup(servers->bindings, round->candidates->pdata[i]),
                                1);

    CpuAccount before = cpu_account_read();
    for (guint binding_count = attempt->bindings->len; attempt->n_done < round->n_cells;
         attempt->n_done++) {
        Cell cell = g_array_index(attempt->order, Slice, attempt->n_done).cell;
        if (!time_cell(servers, find_cell(servers, cell), (ServerBinding *) attempt->bindings->data,
                       binding_count, &attempt->all_stats[attempt->n_done * binding_count], error))
            return false;
    }
    if (!stop_servers(servers, error))
        return false;
    attempt->lost_share = cpu_account_lost_share(&before, servers->options.plan->usable_cpus);
    return true;
}

/*
 * A crash or a hang may show only after its candidate's slice has ended.  So each
 * runs the cell alone, stock first, and those that fail there are rejected.
 */
static bool
reject_failed_candidates(Servers *servers, const Attempt *attempt, GError **error)
{
    ServerCell cell =
        *find_cell(servers, g_array_index(attempt->order, Slice, attempt->n_done).cell);
    cell.n_slices = 1;
    for (guint i = 0; i < attempt->bindings->len; i++) {
        const ServerBinding *binding = &g_array_index(attempt->bindings, ServerBinding, i);
        g_autofree SliceStats *unused = g_new0(SliceStats, 1);
        g_autoptr(GError) cause = NULL;
        if (time_cell(servers, &cell, binding, 1, unused, &cause))
            continue;
        if (binding->name == STOCK || binding->name == CONTROL || process_interruption() ||
            cluster_is_short_of_space(binding->cluster)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        benchmark_reject_candidate(
            &servers->benchmark, binding->name,
            g_strdup_printf("it %s the server in %s at %d clients",
                            error_is(cause, ERROR_TIMEOUT) ? "hung" : "crashed", cell.cell.scenario,
                            cell.cell.workers));
        g_autofree char *text =
            g_strdup_printf("dropped %s: %s", binding->name,
                            benchmark_get_rejection_reason(&servers->benchmark, binding->name));
        servers->options.progress(text, -1);
    }
    return stop_servers(servers, error);
}

static guint
count_valid(const Servers *servers, const Round *round)
{
    guint count = 0;
    for (guint i = 0; i < round->candidates->len; i++)
        count += !benchmark_get_rejection_reason(&servers->benchmark, round->candidates->pdata[i]);
    return count;
}

static bool
complete_round(Servers *servers, const Round *round, Attempt *attempt, GError **error)
{
    for (bool unexplained = false;; attempt_clear(attempt)) {
        g_autoptr(GError) cause = NULL;
        if (try_round(servers, round, attempt, &cause))
            return true;

        /* A failure that no candidate repeats alone is forgiven once. */
        if (!servers->options.rejects || unexplained || process_interruption() ||
            attempt->n_done == round->n_cells) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!reject_failed_candidates(servers, attempt, error))
            return false;
        unexplained = count_valid(servers, round) == attempt->bindings->len;
    }
}

static Sample
sample_from(const SliceStats *stats)
{
    const Latencies *latencies = &stats->latencies;
    return (Sample){ .throughput = fmax(stats->done, MIN_TRANSACTIONS) / stats->seconds,
                     .cpu_ns = 1e9 * fmax(stats->cpu_s, 0) / fmax(stats->done, MIN_TRANSACTIONS),
                     .mean_ns = 1000 * latencies_mean_us(latencies),
                     .p50_ns = 1000 * latencies_percentile_us(latencies, 0.5),
                     .p99_ns = 1000 * latencies_percentile_us(latencies, 0.99),
                     .tail_ns = 1000 * latencies_percentile_us(latencies, 0.999),
                     .n_succeeded = latencies->n_succeeded,
                     .n_failed = latencies->n_failed };
}

static void
keep_attempt(Servers *servers, const Round *round, const Attempt *attempt, GArray *samples)
{
    g_autoptr(GArray) taken = samples_new();
    for (guint i = 0; i < round->n_cells * attempt->bindings->len; i++) {
        Sample sample = sample_from(&attempt->all_stats[i]);
        sample.phase = round->phase;
        sample.round = round->number;
        const ServerBinding *binding =
            &g_array_index(attempt->bindings, ServerBinding, i % attempt->bindings->len);
        sample.candidate = binding->name;
        sample.durability = binding->cluster->durability;
        sample.cell = g_array_index(attempt->order, Slice, i / attempt->bindings->len).cell;
        sample.disturbed = attempt->lost_share > DISTURBED_LOST_SHARE;
        g_array_append_val(taken, sample);
        servers->benchmark.slices.timed++;
        servers->benchmark.slices.disturbed += sample.disturbed;
        if (round->phase == PHASE_CONFIRM)
            latencies_merge(
                server_summary_get_latencies(servers->summary, sample.candidate, sample.cell),
                &attempt->all_stats[i].latencies);
    }
    benchmark_append_in_order(samples, round, taken);
}

/* Of two tries the less disturbed is kept, never the better result. */
static bool
run_round(Benchmark *benchmark, const Round *round, GArray *samples, GError **error)
{
    Servers *servers = (Servers *) benchmark;
    g_auto(Attempt) first = {}, second = {};
    if (!complete_round(servers, round, &first, error))
        return false;
    bool again = first.lost_share > RETRY_LOST_SHARE && round->phase == PHASE_CONFIRM &&
                 !servers->options.emulated &&
                 servers->summary->repeated_round_count <= servers->n_rounds / ROUNDS_PER_RETRY;
    if (again && !complete_round(servers, round, &second, error))
        return false;
    servers->n_rounds++;
    servers->summary->repeated_round_count += again;
    benchmark->slices.measured_again += again ? round->n_cells * first.bindings->len : 0;
    keep_attempt(servers, round, again && second.lost_share < first.lost_share ? &second : &first,
                 samples);
    return true;
}

static double
round_s(const Benchmark *benchmark, const Cell *cells, guint n_cells, guint candidate_count)
{
    const Servers *servers = (const Servers *) benchmark;
    guint n_clusters = MIN(candidate_count, servers->clusters->len);
    double total_s = n_clusters * servers->restart_s;
    for (guint i = 0; i < n_cells; i++) {
        const ServerCell *cell = find_cell(servers, cells[i]);
        guint restart_count = cell->workload->command ? candidate_count
                              : n_cells > 1           ? n_clusters
                                                      : 0;
        total_s += server_cell_cost_s(cell, candidate_count, n_clusters) +
                   cell->modifies_data * restart_count * servers->restart_s;
    }
    return total_s;
}

const BenchmarkMethods server_round_methods = { run_round, round_s, benchmark_get_real_time_s };
