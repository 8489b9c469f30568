/*
 * worker_stats.h - what one worker records in a slice, and the sums over all of them.
 */
#pragma once

#include "slice.h"

#define BUCKET_BITS 5 /* 32 buckets to each doubling: a tail is within 2% */
#define N_BUCKETS (64 << BUCKET_BITS)

typedef struct {
    uint64_t start_ns, stop_ns; /* before the start is warm-up */
} Window;

typedef struct {
    double steps_within; /* the window; a statement that straddles an edge counts in part */
    uint64_t steps;
    uint64_t begin_ns, end_ns, cpu_ns, slept_ns;
    uint32_t n_durations, durations[N_BUCKETS];
} __attribute__((aligned(LINE_BYTES))) WorkerStats;

/* Records a statement that began at stats->end_ns.  `steps` is the worker's count so far. */
void worker_stats_record_statement(WorkerStats *stats, const Window *window, uint64_t to_ns,
                                   uint64_t steps);

/* Worker i ran on the CPU at position i % n_cpus. */
void worker_stats_sum(const WorkerStats *all_stats, unsigned n_workers, unsigned n_cpus,
                      const Window *window, SliceResult *result);
