/*
 * states.h - group rounds by how long a cache line took to pass between CPUs.
 *
 * A virtual machine's CPUs are moved between dies while it runs, and a large
 * host has near and far pairs.  A lock that suits one distance may lose at
 * another, and a mean over all rounds would hide that.
 */
#pragma once

#include "tuner/measure/comparison.h"

typedef struct {
    double min_ns, max_ns;
    int n_rounds, n_confirming;
    GPtrArray *comparisons; /* of those rounds alone */
} HostState;

/* HostState, the lowest latencies first.  Empty where no sample has one. */
GArray *states_from(const GArray *samples);
