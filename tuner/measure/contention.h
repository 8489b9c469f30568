/*
 * contention.h - find the cells where a lock has anything to gain.
 *
 * Stock is timed beside UNCONTENDED, on rounds that no candidate takes part in.
 * That ratio is a cell's headroom: no lock can gain more.  Gain counts only where
 * there is headroom, or the quiet cells of a large host would dilute any win.
 */
#pragma once

#include "tuner/measure/race.h"

#define PHASE_SWEEP string_intern("sweep")

typedef struct {
    GPtrArray *comparisons;
    const Comparison *headroom;
    GArray *contended; /* Cell: those that count as gain first, then the artificial ones */
    guint n_counted;
    bool busy; /* other work disturbed the rounds, and may have hidden contention */
} Contention;

/* `cells` are the race's.  Each that is not contended is made a regression check. */
[[nodiscard]] bool contention_sweep(Contention *contention, Race *race, GArray *cells,
                                    GError **error);

bool contention_is_in(const CellComparison *headroom);

void contention_clear(Contention *contention);
