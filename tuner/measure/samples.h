/*
 * samples.h - measurements: one for each candidate, cell and round.
 *
 * Names are interned, so they are compared as pointers.
 */
#pragma once

#include "probes/os/strv.h"

constexpr size_t SAMPLES_MAX_BYTES = (size_t) 64 << 20; /* as text */

/* Every ratio is over STOCK.  CONTROL is the same thing made again, so it should read 1. */
#define STOCK string_intern("stock")
#define CONTROL string_intern("control")

/* Not a lock: workers that share none, and so show what the CPUs give with no contention. */
#define UNCONTENDED string_intern("uncontended")

/* The only rounds that a verdict rests on. */
#define PHASE_CONFIRM string_intern("confirm")

/* A kernel's scenario or a server's workload, at one number of workers or clients. */
typedef struct {
    const char *scenario;
    int workers;
    bool is_regression_check; /* a loss here blocks a candidate, but a gain does not count */
} Cell;

typedef struct {
    const char *phase, *candidate;
    Cell cell;
    int round;
    double throughput;
    double tail_ns, fairness; /* 0 where not recorded, like the next */
    double cpu_ns;            /* of a server for a transaction, or of a kernel for a step */
    double
        cache_line_latency_ns; /* of a cache line between two CPUs, in that round; may be 0 too */
    bool disturbed;            /* something else had the CPU, on every try */
    int line;                  /* of the file that it came from */

    /* Only a server's samples have these.  Its tail is the 99.9th percentile. */
    double mean_ns, p50_ns, p99_ns;
    double n_succeeded, n_failed; /* transactions */
    const char *durability;       /* as in "fsync=off synchronous_commit=on"; may be NULL */
} Sample;

static inline bool
cell_equal(Cell a, Cell b)
{
    return a.scenario == b.scenario && a.workers == b.workers;
}

/* The cells that are not regression checks. */
GArray *cells_select_gains(const GArray *cells);

GArray *samples_new(void);
GArray *samples_of_phase(const GArray *samples, const char *phase);

/* Those of two candidates, with the first renamed STOCK so that it is the baseline. */
GArray *samples_of_pair(const GArray *samples, const char *baseline, const char *other);
