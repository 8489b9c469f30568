/*
 * tune_flags.h - settle the flags, by timing the stock lock under each set.
 */
#pragma once

#include "tuner/search/tuning_plan.h"
#include "tuner/search/tuning_result.h"

/* The stock lock under several sets of flags.  There, STOCK is the user's own. */
#define PHASE_FLAGS string_intern("flags")

constexpr int MAX_FLAG_SETS = 3;

/* The stock lock under each set of flags that is worth timing; fewer than two if there is no
 * choice. */
guint tuning_flag_sets(const TuningPlan *plan, CandidateBuild *builds);

/* Times those on a benchmark that has entered them, and chooses. */
[[nodiscard]] bool tuning_choose_flags(TuningPlan *plan, TuningResult *result, Benchmark *benchmark,
                                       const GArray *cells, GError **error);
