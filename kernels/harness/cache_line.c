/*
 * cache_line.c - what it costs to pass a cache line between CPUs.
 */
#include "cache_line.h"
#include "worker_pool.h"

/* Workers wake well within the warm-up.  A stall only ever adds time, so the best try counts. */
#define WARM_US 400
#define WARM_US_PER_WORKER 20
#define LENGTH_US 300
#define N_TRIES 3
#define STEPS 100

/* Two workers count by turns, so each step waits for the line to come from the other. */
static void
pass_line(Worker *worker)
{
    each_step (worker, STEPS) {
        while (worker->hot->sections % 2 != worker->index)
            if (*worker->stop)
                return;
        worker->hot->sections++;
        worker->sections++;
    }
}

static void
swap_line(Worker *worker)
{
    each_step (worker, STEPS)
        __sync_lock_test_and_set(&worker->hot->previous, 1);
}

static double
step_ns(Statement *statement, unsigned workers)
{
    double max = 1;
    for (int i = 0; i < N_TRIES; i++) {
        SliceResult result;
        worker_pool_run(
            &(Turn){ statement, workers, WARM_US + WARM_US_PER_WORKER * workers, LENGTH_US },
            &result);
        max = result.throughput > max ? result.throughput : max;
    }
    return 1e9 / max;
}

double
cache_line_measure_latency_ns(void)
{
    return step_ns(pass_line, 2);
}

/* The line serves one CPU at a time, so each waits for all the others. */
double
cache_line_measure_try_ns(void)
{
    return worker_pool_count_cpus() * step_ns(swap_line, worker_pool_count_cpus());
}
