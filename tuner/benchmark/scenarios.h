/*
 * scenarios.h - the kernels' scenarios, and how long timing them takes.  No I/O.
 */
#pragma once

#include "tuner/measure/samples.h"

/* Its code is kernels/scenarios/FUNCTION.c. */
typedef struct {
    const char *name, *function;

    /*
     * It waits for LWLocks, and tests/benchmark/agreement.sh has shown that it ranks their spins as
     * a server does.  Those gain only in such scenarios, and spinlocks only in the others.
     */
    bool ranks_lwlock_spins;
    bool takes_no_lwlock; /* so an LWLock spin alone leaves its code as stock's */
    int last_major;       /* of the releases that take its lock; 0 for all */
} Scenario;

/* Those that tell locks apart best come first.  Ends with a row that has no name. */
extern const Scenario scenarios[];

typedef struct {
    int warm_us, length_us;
} SliceTime;

SliceTime scenario_slice(int n_cpus, int workers);

/* One launch, with a slice of each cell for each candidate. */
double scenario_round_s(int n_cpus, const Cell *cells, guint n_cells, guint candidate_count);

/* The name must be that of a scenario. */
const Scenario *scenario_get(const char *name);
