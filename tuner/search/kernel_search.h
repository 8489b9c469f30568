/*
 * kernel_search.h - from a sweep of the kernels' cells to a verdict.
 *
 * LWLock spins are searched first, then spinlocks, each in its own scenarios and
 * only where those are contended.  The finalist is confirmed in every cell.
 */
#pragma once

#include "tuner/search/search.h"

/* Whether a contended cell can show a gain of an LWLock spin; or else of a spinlock. */
bool kernel_search_has_cells(const Contention *contention, bool for_lwlock_spin);

/*
 * Searches, unless *finalist is set already.  With a `usual_s` the race's deadline gives way to
 * what the host's noise and pace call for.
 */
[[nodiscard]] bool kernel_search_decide(Search *search, const Contention *contention,
                                        double usual_s, const Candidate **finalist,
                                        Decision **decision, GError **error);
