#include "tuner/benchmark/scenarios.h"

/* Starting the program and timing the cache line latency, and starting or ending one worker. */
constexpr double LAUNCH_S = 0.006;
constexpr double FORK_S = 0.0002;

/* Between slices, the workers are woken and their figures summed. */
constexpr double OVERRUN = 1.05;

const Scenario scenarios[] = {
    { "wal-insert", "wal_insert" },
    { "buffer-header", "buffer_header", .last_major = 18 },
    { "stat-entry", "stat_entry" },
    { "lwlock", "lwlock" },
    { "mixed", "mixed" },
    { "shm-mq", "shm_mq", .takes_no_lwlock = true },
    { "saturated", "saturated", .takes_no_lwlock = true },
    { "key-share", "key_share", .ranks_lwlock_spins = true },
    { "sequence", "sequence", .ranks_lwlock_spins = true },
    { "hash-insert", "hash_insert", .ranks_lwlock_spins = true },
    {},
};

/*
 * Slices are short so that drift hits all candidates alike.  One worker never waits, and needs
 * least.
 */
static const SliceTime alone = { .warm_us = 300, .length_us = 4000 };

/* The warm-up covers a first sleep of 1 ms, and the slice ten. */
static const SliceTime contended = { .warm_us = 1500, .length_us = 10000 };

/* Each worker must be woken, and must get some turns at a lock that has collapsed. */
static const SliceTime per_worker = { .warm_us = 10, .length_us = 20 };

/* Workers that share a CPU take turns of a few milliseconds on it, and each needs several. */
static const SliceTime shared = { .warm_us = 1500, .length_us = 14000 };
static const SliceTime per_sharer = { .warm_us = 250, .length_us = 1000 };

static SliceTime
add_slice_time(SliceTime time, SliceTime more, int times)
{
    return (SliceTime){ time.warm_us + times * more.warm_us,
                        time.length_us + times * more.length_us };
}

SliceTime
scenario_slice(int n_cpus, int workers)
{
    if (workers == 1)
        return alone;
    SliceTime time = add_slice_time(contended, per_worker, workers);
    int sharers = (workers + n_cpus - 1) / n_cpus;
    return sharers == 1 ? time
                        : add_slice_time(add_slice_time(time, shared, 1), per_sharer, sharers);
}

double
scenario_round_s(int n_cpus, const Cell *cells, guint n_cells, guint candidate_count)
{
    double total_s = LAUNCH_S;
    int max_workers = 0;
    for (const Cell *cell = cells; cell < cells + n_cells; cell++) {
        SliceTime time = scenario_slice(n_cpus, cell->workers);
        total_s += candidate_count * OVERRUN * (time.warm_us + time.length_us) / 1e6;
        max_workers = MAX(max_workers, cell->workers);
    }
    return total_s + 2 * FORK_S * max_workers;
}

const Scenario *
scenario_get(const char *name)
{
    const Scenario *scenario = scenarios;
    while (!g_str_equal(scenario->name, name))
        scenario++;
    return scenario;
}
