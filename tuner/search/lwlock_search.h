/*
 * lwlock_search.h - find the best spin before an LWLock sleep, on any benchmark.
 */
#pragma once

#include "tuner/search/search.h"

#define PHASE_LWLOCK string_intern("lwlock")
#define PHASE_COMBINE string_intern("combine")

/*
 * Races the rows of the LWLock grid that the benchmark has entered, in `cells`, for at most about
 * `time_s`.  *winner is NULL if no gain is shown.
 */
[[nodiscard]] bool lwlock_search_run(const Search *search, const GArray *cells, double time_s,
                                     const Candidate **winner, GError **error);

/*
 * *finalist is the best spinlock, or NULL.  It becomes that lock with `spin`, if fresh rounds in
 * the race's cells show that the lock adds a gain to the spin's; and otherwise `spin` alone.
 */
[[nodiscard]] bool lwlock_search_combine(const Search *search, const Candidate *spin, double time_s,
                                         const Candidate **finalist, GError **error);
