#include "tuner/report/chart.h"

#include "tuner/report/axis.h"

/* A line chart's corners within the template's view box. */
constexpr double LEFT = 66.0;
constexpr double RIGHT = 280.0;
constexpr double TOP = 12.0;
constexpr double BOTTOM = 150.0;

/* Of the interval chart's width, on both sides, for the outermost tick labels. */
constexpr double MARGIN_PERCENT = 4;

/* A ratio's axis spans at least this much, so that noise does not fill it. */
constexpr double MIN_RATIO = 0.89;
constexpr double MAX_RATIO = 1.11;

/* Two copies of one binary can differ by a percent, so only an interval beyond this is coloured. */
constexpr double MIN_DIFFERENCE = 0.02;

/* A stored result could hold any number. */
constexpr int MAX_CHARTS = 50;
constexpr int MAX_CELLS = 1000;

/* `bound` is "estimate", "low" or "high". */
static double
get_ratio(const json_t *cell, const char *bound)
{
    double value = json_number_at(json_at(cell, "speedup"), bound);
    return value > 0 ? value : json_number_at(cell, "speedup.estimate");
}

static void
include_intervals(Axis *axis, const json_t *cells)
{
    for (size_t i = 0; i < json_array_size(cells); i++) {
        axis_include(axis, get_ratio(json_array_get(cells, i), "low"));
        axis_include(axis, get_ratio(json_array_get(cells, i), "high"));
    }
}

static json_t *
locate_interval(const Axis *axis, const json_t *cell)
{
    if (get_ratio(cell, "estimate") <= 0)
        return json_null();
    return json_pack("{sf sf sf}", "at", axis_get_position(axis, get_ratio(cell, "estimate")),
                     "from", axis_get_position(axis, get_ratio(cell, "low")), "to",
                     axis_get_position(axis, get_ratio(cell, "high")));
}

static json_t *
describe_row(const Axis *axis, const json_t *cell, const json_t *control_cell)
{
    const char *style = json_is_true(json_at(cell, "unequal_failures")) ? "even"
                        : get_ratio(cell, "low") > 1 + MIN_DIFFERENCE   ? "gain"
                        : get_ratio(cell, "high") < 1 - MIN_DIFFERENCE  ? "loss"
                                                                        : "even";
    return json_pack("{sO? ss so so}", "cell", cell, "style", style, "mark",
                     locate_interval(axis, cell), "control_mark",
                     locate_interval(axis, control_cell));
}

json_t *
chart_describe_intervals(const json_t *comparison, const json_t *control)
{
    const json_t *cells = json_at(comparison, "cells"), *control_cells = json_at(control, "cells");
    Axis axis = { MIN_RATIO, MAX_RATIO, true, MARGIN_PERCENT, 100 - MARGIN_PERCENT };
    include_intervals(&axis, cells);
    include_intervals(&axis, control_cells);
    json_t *ticks = axis_list_ticks(&axis), *rows = json_array();
    for (size_t i = 0; i < MIN(json_array_size(cells), MAX_CELLS); i++)
        json_array_append_new(
            rows, describe_row(&axis, json_array_get(cells, i), json_array_get(control_cells, i)));
    g_autoptr(json_t) mean =
        json_pack("{sO? sb}", "speedup", json_at(comparison, "speedup"), "is_mean", true);
    if (json_array_size(cells) > 1)
        json_array_append_new(rows, describe_row(&axis, mean, control));
    return json_pack("{so so}", "ticks", ticks, "rows", rows);
}

static json_t *
select_cells(const json_t *cells, const char *scenario)
{
    json_t *chosen = json_array(), *cell;
    size_t i;
    json_array_foreach (cells, i, cell)
        if (g_str_equal(json_text_at(cell, "scenario"), scenario))
            json_array_append(chosen, cell);
    return chosen;
}

/* Worker counts are spaced evenly. */
static double
get_x(const json_t *cells, size_t index)
{
    return LEFT + (RIGHT - LEFT) * (double) index / (double) MAX(json_array_size(cells) - 1, 1);
}

/* A cell that lacks the figure has no point. */
static json_t *
list_points(const json_t *cells, const char *key, const Axis *axis)
{
    json_t *points = json_array(), *cell;
    size_t i;
    json_array_foreach (cells, i, cell) {
        double value = json_number_at(cell, key);
        if (value > 0)
            json_array_append_new(
                points,
                json_pack("{sf sf sf so}", "x", get_x(cells, i), "y",
                          axis_get_position(axis, value), "value", value, "bar",
                          axis->is_logarithmic ? locate_interval(axis, cell) : json_null()));
    }
    return points;
}

static json_t *
describe_chart(const char *title, Axis *axis, const json_t *cells, const char *key,
               const json_t *reference_cells, const char *reference_key)
{
    json_t *ticks = axis_list_ticks(axis), *counts = json_array();
    for (size_t i = 0; i < json_array_size(cells); i++)
        json_array_append_new(counts,
                              json_pack("{sf sf}", "x", get_x(cells, i), "workers",
                                        json_number_at(json_array_get(cells, i), "workers")));
    return json_pack("{ss so so so so}", "title", title, "ticks", ticks, "counts", counts, "points",
                     list_points(cells, key, axis), "reference_points",
                     list_points(reference_cells, reference_key, axis));
}

/* One figure on both sides.  Adds nothing unless several cells have it. */
static void
add_sides_chart(json_t *charts, const json_t *cells, const char *title, const char *baseline_key,
                const char *key)
{
    Axis axis = { .start = BOTTOM, .end = TOP };
    int point_count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        axis_include(&axis, json_number_at(json_array_get(cells, i), baseline_key));
        axis_include(&axis, json_number_at(json_array_get(cells, i), key));
        point_count += json_number_at(json_array_get(cells, i), key) > 0;
    }
    if (point_count > 1)
        json_array_append_new(charts,
                              describe_chart(title, &axis, cells, key, cells, baseline_key));
}

json_t *
chart_describe_lines(const json_t *cells, const json_t *control_cells)
{
    json_t *groups = json_array(), *cell;
    g_auto(GStrv) done = NULL;
    size_t i;
    json_array_foreach (cells, i, cell) {
        const char *scenario = json_text_at(cell, "scenario");
        if (strv_contains(done, scenario) || strv_count(done) == MAX_CHARTS)
            continue;
        strv_add(&done, scenario);
        g_autoptr(json_t) selected = select_cells(cells, scenario);
        g_autoptr(json_t) control = select_cells(control_cells, scenario);
        if (json_array_size(selected) < 2)
            continue;
        Axis axis = { MIN_RATIO, MAX_RATIO, true, BOTTOM, TOP };
        include_intervals(&axis, selected);
        include_intervals(&axis, control);
        json_t *charts =
            json_pack("[o]", describe_chart("ratio", &axis, selected, "speedup.estimate", control,
                                            "speedup.estimate"));
        add_sides_chart(charts, selected, "tps", "tps_a", "tps_b");
        add_sides_chart(charts, selected, "p99.9, ms", "p999_ms_a", "p999_ms_b");
        json_array_append_new(groups, json_pack("{ss so}", "scenario", scenario, "charts", charts));
    }
    return groups;
}
