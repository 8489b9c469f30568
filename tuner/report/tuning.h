/*
 * tuning.h - a tuning run, or a pick, as a profile.  No I/O.
 */
#pragma once

#include "tuner/search/tune.h"

/* The cells, the candidates and the time, of a run that is only planned. */
json_t *tuning_preview(const TuningPlan *plan);

/* Takes over `command`. */
Profile *tuning_profile(const TuningResult *tuning, json_t *command);

/* `release` is NULL for the reference lock, and `stock_lock` is that tree's lock in words. */
Profile *picked_profile(const Host *host, const CandidateBuild *build, const char *release,
                        const char *stock_lock);
