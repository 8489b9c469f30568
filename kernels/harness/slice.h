/*
 * slice.h - one timed run of a scenario, and its result.
 */
#pragma once

#include "scenario.h"

#define MAX_WORKERS 4096

typedef struct {
    Statement *statement;
    unsigned workers, warm_us, length_us;
    bool apart; /* each worker has locks of its own, which shows what the CPUs give uncontended */
} Turn;

typedef struct {
    double throughput; /* steps a second */
    double tail_ns;    /* 99.9th percentile of a statement */
    double fairness;   /* Jain's index over the workers */
    double cpu_ns;     /* for a step */
    double lost_share; /* of the CPUs' time, to anything but us */
    uint64_t steps;
    bool broken;
} SliceResult;
