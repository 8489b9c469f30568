/*
 * explain.h - comparisons and decisions as JSON, with their reasons in words.
 */
#pragma once

#include "tuner/measure/verdict.h"
#include "tuner/render/json.h"
#include "tuner/report/wording.h"

/* {estimate, low, high}, or null where nothing was measured. */
json_t *explain_ratio(LogRatio ratio);

/* {rounds, speedup, cells}.  With rules, each cell also says how it stands. */
json_t *explain_comparison(const Comparison *comparison, const Rules *rules, double alpha);

char *explain_busy_host(const Comparison *comparison);

/* Why nothing that the comparison shows is believed, and what to do.  NULL if it is. */
char *explain_doubt(const Decision *decision, const Comparison *comparison);

json_t *explain_decision(const Decision *decision, const Wording *wording);

/* A verdict that rests on no figures. */
json_t *explain_without_figures(Verdict verdict, const char *reason);
