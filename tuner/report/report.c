#include "tuner/report/report.h"

#include <math.h>
#include <string.h>

#include "tuner/measure/verdict.h"
#include "tuner/render/template.h"
#include "tuner/report/chart.h"
#include "tuner/report/markdown.h"
#include "tuner/report/pairs.h"

constexpr int RUNNERS_UP = 5;

/* Leaves out figures that have too few rounds behind them.  A format 1 outcome may hold one too. */
static json_t *
view_of_candidate(json_t *row)
{
    double fewest = INFINITY, max = 0;
    size_t i;
    json_t *cell, *view = json_is_object(row) ? json_copy(row) : json_object();
    json_array_foreach (json_at(row, "cells"), i, cell) {
        fewest = fmin(fewest, json_number_at(cell, "rounds"));
        max = fmax(max, json_number_at(cell, "rounds"));
    }
    if (max < MIN_ROUNDS)
        json_object_set_new(view, "mean", json_null());
    if (json_at(row, "rounds") == NULL && fewest < MIN_ROUNDS &&
        strstr(json_text_at(row, "outcome"), " times stock"))
        json_object_set_new(view, "outcome", json_text("behind the leaders in the race"));
    return view;
}

/* A percentile needs at least one transaction above it. */
static json_t *
view_of_cell(json_t *cell)
{
    static const struct {
        const char *figure, *count;
        double min;
    } needs[] = { { "p99_ms_a", "succeeded_a", 100 },
                  { "p99_ms_b", "succeeded_b", 100 },
                  { "p999_ms_a", "succeeded_a", 1000 },
                  { "p999_ms_b", "succeeded_b", 1000 } };
    json_t *view = json_is_object(cell) ? json_copy(cell) : json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (json_number_at(cell, needs[i].count) < needs[i].min)
            json_object_set_new(view, needs[i].figure, json_null());
    bool failures = json_number_at(cell, "failed_a") + json_number_at(cell, "failed_b") > 0;
    json_object_set_new(view, "has_failures", json_boolean(failures));
    return view;
}

static json_t *
view_of_each(const json_t *list, json_t *(*view_of)(json_t *) )
{
    json_t *views = json_array();
    for (size_t i = 0; i < json_array_size(list); i++)
        json_array_append_new(views, view_of(json_array_get(list, i)));
    return views;
}

/* One server or lock against the baseline. */
static json_t *
view_of_pair(json_t *result)
{
    json_t *view = json_is_object(result) ? json_copy(result) : json_object();
    json_t *cells = view_of_each(json_at(result, "cells"), view_of_cell);
    json_absorb(view,
                json_pack("{so sb sb}", "cells", cells, "has_cells", json_array_size(cells) > 0,
                          "has_rates", json_at(json_array_get(cells, 0), "tps_a") != NULL));
    return view;
}

static void
add_ranking(json_t *view)
{
    json_t *all = view_of_each(json_at(view, "candidates"), view_of_candidate);
    json_t *known = json_array(), *runners_up = json_array(), *rejection_reason = json_array(),
           *row;
    size_t i;
    json_array_foreach (all, i, row) {
        bool is_finalist = json_equal(json_at(row, "name"), json_at(view, "finalist"));
        if (json_is_false(json_at(row, "sound")))
            json_array_append(rejection_reason, row);
        else if (json_is_true(json_at(row, "well_known")))
            json_array_append(known, row);
        else if (!is_finalist && json_number_at(row, "stages") > 0 &&
                 json_array_size(runners_up) < RUNNERS_UP && json_array_size(json_at(row, "cells")))
            json_array_append(runners_up, row);
    }
    double planned_count = json_number_at(view, "n_planned");
    double added_count = planned_count > 0 ? (double) json_array_size(all) - planned_count : 0;
    json_absorb(view, json_pack("{sf sf}", "n_unplanned", fmax(added_count, 0), "n_unbuilt",
                                fmax(-added_count, 0)));
    json_absorb(view, json_pack("{so so so so sI sb}", "candidates", all, "known", known,
                                "runners_up", runners_up, "rejected", rejection_reason, "n_built",
                                (json_int_t) json_array_size(all), "has_runners_up",
                                json_array_size(runners_up) > 0));
}

json_t *
report_view(const json_t *result)
{
    json_t *view = view_of_pair((json_t *) result), *costs = json_array(), *cost;
    add_ranking(view);
    json_object_set_new(view, "has_headroom", json_boolean(json_at(result, "headroom")));
    const char *name;
    json_object_foreach (json_at(result, "delay_ns"), name, cost)
        if (!g_str_equal(name, "try"))
            json_array_append_new(costs, json_pack("{ss sO}", "name", name, "ns", cost));

    /* Two installations need no table across them. */
    g_autofree char *markdown =
        g_strchomp(json_at(result, "others") ? markdown_format_table(result) : g_strdup(""));
    bool is_pair =
        json_array_size(json_at(result, "others")) == 1 && *json_text_at(result, "a.prefix");
    g_auto(GStrv) lines = is_pair || !*markdown ? NULL : g_strsplit(markdown, "\n", -1);
    json_absorb(view, json_pack("{so sb so so sb}", "delay_costs", costs, "has_delay_costs",
                                json_array_size(costs) > 0, "others",
                                view_of_each(json_at(result, "others"), view_of_pair), "table",
                                json_strv(lines), "has_table", lines != NULL));
    return view;
}

char *
report_html(const json_t *result)
{
    g_autoptr(json_t) view = report_view(result);
    json_t *pairs = pairs_list(view);
    size_t i;
    json_t *pair;
    json_array_foreach (pairs, i, pair) {
        json_t *lines =
            chart_describe_lines(json_at(pair, "cells"), json_at(result, "control.cells"));
        json_absorb(pair, json_pack("{so sb so}", "intervals",
                                    chart_describe_intervals(pair, json_at(result, "control")),
                                    "has_lines", json_array_size(lines) > 0, "lines", lines));
    }
    json_object_set_new(view, "pairs", pairs);
    return template_render("tuner/report/templates/report.html.in", view, ESCAPE_HTML);
}
