/*
 * server_search.h - from the candidates in a switching server to one finalist.
 */
#pragma once

#include "tuner/benchmark/server_plan.h"
#include "tuner/search/search.h"

/*
 * Races the LWLock spins, if `with_lwlock_spins`, and then the spinlocks, each in their own part of
 * the race's cells, by its deadline.  The race is left with all its cells.
 */
[[nodiscard]] bool server_search_run(const Search *search, const ServerPlan *plan,
                                     bool with_lwlock_spins, const Candidate **finalist,
                                     GError **error);

/* Whether any of these cells of the plan can show a gain of an LWLock spin. */
bool server_search_has_lwlock_cells(const ServerPlan *plan, const GArray *cells);
