/*
 * rank.h - order candidates by what adopting them is likely to be worth.
 *
 * The best mean usually breaks rule 2 or 3 of verdict.h, and would waste the
 * confirmation.  So a gain is discounted by the risk of failing those two.  A
 * ranking proves nothing: only fresh rounds give a verdict.
 */
#pragma once

#include "tuner/measure/verdict.h"

/* The log of the geometric mean over the cells that count, each with whatever rounds it has. */
double rank_mean(const Comparison *comparison);

/* Sorts names so that the first `keep` go on.  All must have a comparison, in the same cells. */
void rank_candidates(GPtrArray *candidates, guint keep, const GPtrArray *comparisons,
                     const Rules *rules, int confirm_rounds);
