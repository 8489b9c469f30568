#include "tuner/measure/states.h"

/* Latencies at one distance vary by up to 1.6 times.  To another die they are over 3 times as high.
 */
constexpr int WIDEST_STATE = 2;

/* Samples of a user's own could hold any number. */
constexpr int MAX_STATES = 8;

static int
by_length(const void *a, const void *b)
{
    return (*(const double *) a > *(const double *) b) -
           (*(const double *) a < *(const double *) b);
}

static void
add_state(GArray *states, const GArray *samples, double min_ns, double max_ns)
{
    g_autoptr(GArray) within = samples_new();
    g_autoptr(GHashTable) rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int n_confirming = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (sample->cache_line_latency_ns < min_ns || sample->cache_line_latency_ns > max_ns)
            continue;
        g_array_append_vals(within, sample, 1);
        bool is_new =
            g_hash_table_add(rounds, g_strdup_printf("%s %d", sample->phase, sample->round));
        n_confirming += is_new && sample->phase == PHASE_CONFIRM;
    }
    HostState state = { min_ns, max_ns, (int) g_hash_table_size(rounds), n_confirming,
                        comparisons_from(within) };
    g_array_append_val(states, state);
}

/* Starts a new state at the widest gap inside any that is too wide.  False if none is. */
static bool
split_once(const double *trips_ns, guint count, bool *starts)
{
    guint cut = 0;
    for (guint first = 0, end = 1; first < count; first = end++) {
        while (end < count && !starts[end])
            end++;
        for (guint i = first + 1; trips_ns[end - 1] > WIDEST_STATE * trips_ns[first] && i < end;
             i++)
            if (cut == 0 || trips_ns[i] / trips_ns[i - 1] > trips_ns[cut] / trips_ns[cut - 1])
                cut = i;
    }
    starts[cut] = true;
    return cut > 0;
}

static void
state_clear(void *state)
{
    g_ptr_array_unref(((HostState *) state)->comparisons);
}

GArray *
states_from(const GArray *samples)
{
    g_autofree double *trips_ns = g_new(double, samples->len + 1);
    g_autofree bool *starts = g_new0(bool, samples->len + 1);
    guint count = 0;
    for (guint i = 0; i < samples->len; i++)
        if (g_array_index(samples, Sample, i).cache_line_latency_ns > 0)
            trips_ns[count++] = g_array_index(samples, Sample, i).cache_line_latency_ns;
    qsort(trips_ns, count, sizeof *trips_ns, by_length);
    for (int n_states = 1; n_states < MAX_STATES && split_once(trips_ns, count, starts);)
        n_states++;

    GArray *states = g_array_new(false, false, sizeof(HostState));
    g_array_set_clear_func(states, state_clear);
    for (guint first = 0, end = 1; end <= count; end++) {
        if (end < count && !starts[end])
            continue;
        add_state(states, samples, trips_ns[first], trips_ns[end - 1]);
        first = end;
    }
    return states;
}
