/*
 * blockers.h - the cells that keep a candidate from passing, and the gain that they block.
 */
#pragma once

#include "tuner/measure/verdict.h"
#include "tuner/render/json.h"
#include "tuner/report/wording.h"

/* The same as blocker_describe(), or what is worse in one state of the host. */
char *blocker_of_finalist(const Decision *decision, const Wording *wording);

/* The cell that most keeps it from passing, in words.  NULL if none does in enough rounds. */
char *blocker_describe(const Comparison *comparison, const Rules *rules, double alpha,
                       const Wording *wording);

/*
 * The largest gain that some cells block: the candidate, a cell, and options that leave them
 * out.
 */
json_t *blocker_largest_gain(const GPtrArray *comparisons, const Rules *rules, double alpha,
                             double mean_to_beat, const Wording *wording);
