/*
 * chart.h - the geometry of the HTML report's charts; the template has the markup.
 */
#pragma once

#include "tuner/render/json.h"

/* A row for the mean and for each cell: the ratio, its interval and the control's, in percent of
 * the width. */
json_t *chart_describe_intervals(const json_t *comparison, const json_t *control);

/*
 * For each scenario that has several worker counts: the ratio against those, with the control's.
 * A server's cells also get both sides' throughput and tail.
 */
json_t *chart_describe_lines(const json_t *cells, const json_t *control_cells);
