#include "tuner/measure/benchmark.h"

#include <string.h>

#include "probes/os/clock.h"

static void
free_candidate_state(void *data)
{
    g_free(((CandidateState *) data)->rejection_reason);
    g_free(data);
}

void
benchmark_init(Benchmark *benchmark, const BenchmarkMethods *methods)
{
    *benchmark =
        (Benchmark){ .methods = methods,
                     .candidates = g_hash_table_new_full(NULL, NULL, NULL, free_candidate_state),
                     .digests = g_hash_table_new(NULL, NULL) };
}

void
benchmark_clear(Benchmark *benchmark)
{
    g_clear_pointer(&benchmark->candidates, g_hash_table_unref);
    g_clear_pointer(&benchmark->digests, g_hash_table_unref);
}

double
benchmark_get_real_time_s(const Benchmark *)
{
    return clock_now_s();
}

void
benchmark_add_candidate(Benchmark *benchmark, const char *name, const char *digest)
{
    CandidateState *state = g_new0(CandidateState, 1);
    g_hash_table_insert(benchmark->candidates, (void *) name, state);
    if (digest == NULL || name == CONTROL)
        return;
    state->same_as = g_hash_table_lookup(benchmark->digests, string_intern(digest));
    if (state->same_as == NULL)
        g_hash_table_insert(benchmark->digests, (void *) string_intern(digest), (void *) name);
}

void
benchmark_reject_candidate(Benchmark *benchmark, const char *name, char *why)
{
    CandidateState *state = g_hash_table_lookup(benchmark->candidates, name);
    if (state->rejection_reason)
        g_free(why);
    else
        state->rejection_reason = why;
}

const CandidateState *
benchmark_get_state(const Benchmark *benchmark, const char *name)
{
    return g_hash_table_lookup(benchmark->candidates, name);
}

const char *
benchmark_get_rejection_reason(const Benchmark *benchmark, const char *name)
{
    const CandidateState *state = benchmark_get_state(benchmark, name);
    return state ? state->rejection_reason : NULL;
}

bool
benchmark_is_live(const Benchmark *benchmark, const char *name)
{
    const CandidateState *state = benchmark_get_state(benchmark, name);
    return state && !state->rejection_reason && !state->same_as;
}

/* Sorting by random keys shuffles, and equal keys stay together. */
typedef struct {
    Slice slice;
    struct {
        guint workers, cell, slice;
    } key;
} KeyedSlice;

static int
by_key(const void *a, const void *b)
{
    const KeyedSlice *left = a, *right = b;
    return memcmp(&left->key, &right->key, sizeof left->key);
}

GArray *
benchmark_shuffle_slices(const Benchmark *benchmark, const Round *round)
{
    g_autoptr(GArray) keyed = g_array_new(false, false, sizeof(KeyedSlice));
    g_autofree guint *worker_keys = g_new(guint, round->n_cells);
    for (guint i = 0; i < round->n_cells; i++) {
        guint cell_key = g_random_int(), first = 0;
        worker_keys[i] = g_random_int();
        while (round->cells[first].workers != round->cells[i].workers)
            first++;
        for (guint j = 0; j < round->candidates->len; j++) {
            KeyedSlice one = { { round->candidates->pdata[j], round->cells[i] },
                               { worker_keys[first], cell_key, g_random_int() } };
            if (!benchmark_get_rejection_reason(benchmark, one.slice.candidate))
                g_array_append_val(keyed, one);
        }
    }
    g_array_sort(keyed, by_key);
    GArray *slices = g_array_new(false, false, sizeof(Slice));
    for (guint i = 0; i < keyed->len; i++)
        g_array_append_val(slices, g_array_index(keyed, KeyedSlice, i).slice);
    return slices;
}

void
benchmark_append_in_order(GArray *samples, const Round *round, const GArray *taken)
{
    for (const Cell *cell = round->cells; cell < round->cells + round->n_cells; cell++)
        for (guint i = 0; i < taken->len; i++)
            if (cell_equal(g_array_index(taken, Sample, i).cell, *cell))
                g_array_append_val(samples, g_array_index(taken, Sample, i));
}
