/*
 * ranking.h - how each candidate fared, as JSON for the profile.  No I/O.
 */
#pragma once

#include "tuner/report/explain.h"
#include "tuner/search/tuning_result.h"

/* A row for each candidate that was built: the well-known first, then by how far they got. */
json_t *ranking_to_json(const TuningResult *tuning, const Wording *wording);

/* The largest gain that the race saw and a rule ruled out, or null. */
json_t *ranking_find_blocked_gain(const TuningResult *tuning, const Wording *wording);
