/*
 * comparing.h - what real servers' samples amount to, as JSON.  No I/O.
 */
#pragma once

#include "tuner/render/json.h"
#include "tuner/search/compare.h"

json_t *comparing_to_json(const Comparing *comparing);

/* Adds rates, percentiles and failures to the rows of a comparison's cells.  Stock is "a". */
void comparing_add_transactions(json_t *rows, const Comparison *comparison,
                                const ServerSummary *summary);

/* `result` is that JSON, with the CPU and the command. */
char *comparing_format_markdown(const Comparing *comparing, const json_t *result);
