/*
 * parameter_search.h - find the best value of a parameter that needs a build for each.
 */
#pragma once

#include "tuner/search/tuning_result.h"

#define PHASE_PARAMETER string_intern("parameter")

/* Whether more workers run at once in the cell than the stock value serves. */
bool parameter_is_contended(const Parameter *parameter, Cell cell, int cpu_count, bool inserts_wal);

/* Stock, then stock with each grid value up to the first that serves `concurrency` workers. */
GArray *parameter_list_builds(Space *space, int parameter_index, int concurrency);

/*
 * Races the builds after the first, which the race's benchmark has entered beside the control, and
 * screens the best on fresh rounds.  Both go into `result`.  *winner is NULL if no gain is shown.
 */
[[nodiscard]] bool parameter_race_values(Race *race, const Space *space, const GArray *builds,
                                         double time_s, TuningResult *result,
                                         const Candidate **winner, GError **error);

/* How many values of its grid parameter_list_builds() takes. */
guint parameter_count_values(const Parameter *parameter, int concurrency);
