#include "tuner/report/comparing.h"

#include <math.h>
#include <string.h>

#include "tuner/profile/format.h"
#include "tuner/report/explain.h"
#include "tuner/report/markdown.h"
#include "tuner/report/settings.h"

static void
add_side_figures(json_t *row, const char *suffix, const Latencies *latencies)
{
    const struct {
        const char *name;
        double value;
    } figures[] = { { "p50_ms", latencies_percentile_us(latencies, 0.5) / 1000 },
                    { "p99_ms", latencies_percentile_us(latencies, 0.99) / 1000 },
                    { "p999_ms", latencies_percentile_us(latencies, 0.999) / 1000 } };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *key = g_strconcat(figures[i].name, suffix, NULL);
        json_object_set_new(row, key, json_figure(figures[i].value > 0 ? figures[i].value : NAN));
    }
    g_autofree char *succeeded = g_strconcat("succeeded", suffix, NULL);
    g_autofree char *failed = g_strconcat("failed", suffix, NULL);
    json_object_set_new(row, succeeded, json_integer((json_int_t) latencies->n_succeeded));
    json_object_set_new(row, failed, json_integer((json_int_t) latencies->n_failed));
}

void
comparing_add_transactions(json_t *rows, const Comparison *comparison, const ServerSummary *summary)
{
    for (guint i = 0; i < comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(comparison, i);
        json_t *row = json_array_get(rows, i);
        json_absorb(row, json_pack("{ss si sf sf so}", "workload", cell->cell.scenario, "clients",
                                   cell->cell.workers, "tps_a", cell->stock_throughput, "tps_b",
                                   cell->stock_throughput * exp(cell->speed.mean), "latency",
                                   explain_ratio(cell->latency)));
        add_side_figures(row, "_a", server_summary_get_latencies(summary, STOCK, cell->cell));
        add_side_figures(row, "_b",
                         server_summary_get_latencies(summary, comparison->candidate, cell->cell));
    }
}

/* Warnings change no code, and a directory may name the user. */
static json_t *
shorten_cflags(const char *cflags)
{
    g_auto(GStrv) flags = strv_split(cflags), kept = NULL;
    strv_foreach (flag, flags)
        if (!g_str_has_prefix(*flag, "-W") && !strchr(*flag, '/'))
            strv_add(&kept, *flag);
    g_autofree char *line = strv_join(" ", kept);
    return json_text(line);
}

static json_t *
describe_side(const CompareSide *side)
{
    json_t *object =
        json_pack("{ss so so so so}", "name", side->label, "prefix", json_text(side->prefix),
                  "version", json_text(side->version), "cflags", json_text(side->cflags),
                  "profile_id", json_text(side->profile_id));
    json_absorb(object, json_pack("{so so}", "compiler", json_text(side->compiler), "short_cflags",
                                  shorten_cflags(side->cflags)));
    json_absorb(object, format_configuration_to_json(&side->configuration));
    return object;
}

static json_t *
describe_reason(const Decision *decision, const Comparison *comparison, const char *label,
                const char *baseline)
{
    int counts[DIFFERENCE_UNCLEAR + 1] = {};
    for (guint i = 0; i < comparison->cells->len; i++)
        counts[decision_cell_difference(decision, comparison, i)]++;
    Ratio mean = ratio_interval(comparison->speed);
    g_autofree char *figure =
        g_strdup_printf("%s has %.3f times %s's throughput (%.3f to %.3f) as a geometric mean",
                        label, mean.estimate, baseline, mean.low, mean.high);
    g_autofree char *doubt = explain_doubt(decision, comparison);
    double margin = 100 * decision->rules.same_margin;
    if (doubt)
        return json_textf("%s, but %s", figure, doubt);
    if (decision_difference(decision, comparison) == DIFFERENCE_NONE)
        return json_textf("%s, which is within %g%%", figure, margin);
    if (decision_difference(decision, comparison) == DIFFERENCE_UNCLEAR)
        return json_textf("%s, which shows neither a difference nor that it is within %g%%; more "
                          "--rounds may settle it",
                          figure, margin);
    return json_textf("%s; it is shown faster in %d and slower in %d of %u cells", figure,
                      counts[DIFFERENCE_FASTER], counts[DIFFERENCE_SLOWER], comparison->cells->len);
}

static json_t *
describe_figures(const Comparing *comparing, const Comparison *comparison, const CompareSide *side)
{
    const Decision *decision = comparing->decision;
    json_t *result = explain_comparison(comparison, NULL, 0), *rows = json_at(result, "cells");
    comparing_add_transactions(rows, comparison, comparing->summary);
    for (guint i = 0; i < comparison->cells->len; i++)
        json_absorb(
            json_array_get(rows, i),
            json_pack("{ss sb}", "verdict",
                      difference_names[decision_cell_difference(decision, comparison, i)],
                      "unequal_failures",
                      cell_fails_unequally(comparison_cell(comparison, i), &decision->rules)));
    const char *baseline = g_array_index(comparing->sides, CompareSide, 0).label;
    json_absorb(result,
                json_pack("{ss so}", "verdict",
                          difference_names[decision_difference(decision, comparison)], "reason",
                          describe_reason(decision, comparison, side->label, baseline)));
    return result;
}

static json_t *
describe_other(const Comparing *comparing, const CompareSide *side)
{
    const char *rejection_reason = side->rejection_reason;
    json_t *result;
    if (rejection_reason || comparing->decision == NULL) {
        g_autofree char *reason =
            rejection_reason
                ? g_strdup_printf("%s was dropped: %s", side->label, rejection_reason)
                : g_strdup_printf("%s ran, under a runner, which shows correctness but not speed",
                                  side->label);
        result = explain_without_figures(
            rejection_reason ? VERDICT_INCONCLUSIVE : VERDICT_UNMEASURED, reason);
        json_object_del(result, "winner");
    } else {
        result = describe_figures(
            comparing, comparisons_find(comparing->decision->comparisons, side->name), side);
    }
    json_absorb(result, json_pack("{ss so so}", "finalist", side->label, "a",
                                  describe_side(&g_array_index(comparing->sides, CompareSide, 0)),
                                  "b", describe_side(side)));
    return result;
}

json_t *
comparing_to_json(const Comparing *comparing)
{
    const ServerSummary *summary = comparing->summary;
    const Decision *decision = comparing->decision;
    json_t *others = json_array();
    for (guint i = 1; i < comparing->sides->len; i++)
        json_array_append_new(
            others, describe_other(comparing, &g_array_index(comparing->sides, CompareSide, i)));

    json_t *result = json_deep_copy(json_array_get(others, 0));
    json_absorb(result,
                json_pack("{sb ss sb so so sf so si si so ss}", "servers", true, "evidence",
                          decision ? "server" : "none", "one_server",
                          comparing->options->in_one_server, "others", others, "control",
                          decision ? explain_comparison(decision->control, NULL, 0) : json_null(),
                          "margin_percent", 100 * comparing->options->rules.same_margin, "skipped",
                          json_strv(summary->skipped), "scale", summary->scale, "measured_again",
                          summary->repeated_round_count, "server_settings",
                          json_text(summary->public_settings), "written_by",
                          "pg_spintune " PG_SPINTUNE_VERSION));
    json_object_set_new(result, "notes", json_strv(summary->notes));
    json_object_set_new(result, "settings", settings_to_json(summary->settings));
    json_absorb(result, durability_to_json(comparing->race.samples));
    return result;
}

char *
comparing_format_markdown(const Comparing *comparing, const json_t *result)
{
    g_autoptr(json_t) patches = json_array();
    for (guint i = 0; i < comparing->sides->len; i++) {
        const CompareSide *side = &g_array_index(comparing->sides, CompareSide, i);
        if (side->patch)
            json_array_append_new(patches, json_pack("{ss so}", "name", side->label, "patch",
                                                     json_text(side->patch)));
    }
    return markdown_format_body(result, patches);
}
