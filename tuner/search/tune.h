/*
 * tune.h - the main job: from a probed host to flags, a lock and the evidence for them.
 *
 * The flags are settled first.  A lock is then judged against the stock lock
 * under those same flags, so that it gets no credit for what they do.
 */
#pragma once

#include "tuner/search/tuning_plan.h"
#include "tuner/search/tuning_result.h"

/* Settles the cells, the candidates and the budget.  Builds nothing. */
[[nodiscard]] bool tune_make_plan(TuningPlan *plan, const Host *host, const TuneOptions *options,
                                  GError **error);

[[nodiscard]] bool tune_run(TuningPlan *plan, TuningResult *result, GError **error);
