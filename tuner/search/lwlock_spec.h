/*
 * lwlock_spec.h - a spin before an LWLock sleep as durations, and their counts on a CPU.  No I/O.
 */
#pragma once

#include "tuner/profile/configuration.h"

/* A well-known name.  It has counts, so that it needs no calibration. */
#define LWLOCK_SPIN_NAME "lwlock-spin"
#define LWLOCK_SPIN_PARAMETERS LWLOCK_SPIN_COUNT "=400"

typedef struct {
    int spin_ns;     /* in all; 0 ends the grid */
    int interval_ns; /* between two reads: always, or at most.  0 is one delay instruction. */
    bool has_backoff;
} LWLockSpec;

extern const LWLockSpec lwlock_grid[];

/* Sets the spin's parameters, for the delay instruction that the configuration gives it. */
void lwlock_spec_resolve(const LWLockSpec *lwlock_spec, Arch arch, const DelayCosts *costs,
                         Configuration *configuration);
