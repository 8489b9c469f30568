#include "tuner/report/explain.h"

#include <math.h>

#include "tuner/report/blockers.h"

static const char *const outcome_names[] = { "ok", "unclear", "fails" };

json_t *
explain_ratio(LogRatio ratio)
{
    Ratio interval = ratio_interval(ratio);
    if (ratio.n == 0)
        return json_null();
    return json_pack("{so so so}", "estimate", json_figure(interval.estimate), "low",
                     json_figure(ratio.n > 1 ? interval.low : NAN), "high",
                     json_figure(interval.high));
}

json_t *
explain_comparison(const Comparison *comparison, const Rules *rules, double alpha)
{
    json_t *cells = json_array();
    for (guint i = 0; i < comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(comparison, i);
        json_t *row = json_pack(
            "{ss si sb so so so so so so}", "scenario", cell->cell.scenario, "workers",
            cell->cell.workers, "guard_only", cell->cell.is_regression_check, "speedup",
            explain_ratio(cell->speed), "tail", explain_ratio(cell->tail), "fairness",
            json_figure(cell->fairness ? cell->fairness : NAN), "stock_fairness",
            json_figure(cell->stock_fairness ? cell->stock_fairness : NAN), "stock_throughput",
            json_figure(cell->stock_throughput), "stock_tail_ns", json_figure(cell->stock_tail_ns));
        json_object_set_new(row, "cpu_time", explain_ratio(cell->cpu));
        if (rules)
            json_object_set_new(
                row, "rules",
                json_string(outcome_names[rules_on_cell(comparison, i, rules, alpha)]));
        json_array_append_new(cells, row);
    }
    return json_pack("{si so so}", "rounds", comparison->speed.n, "speedup",
                     explain_ratio(comparison->speed), "cells", cells);
}

char *
explain_busy_host(const Comparison *comparison)
{
    return g_strdup_printf(
        "the host was busy (other processes, the hypervisor or a CPU quota disturbed "
        "%.0f%% of the pairs), so stop other work and run again",
        100 * comparison->disturbed_share);
}

char *
explain_doubt(const Decision *decision, const Comparison *comparison)
{
    switch (decision_doubt(decision, comparison)) {
    case DOUBT_FEW_ROUNDS:
        return g_strdup_printf("there are %d rounds and a verdict needs %d, so measure for longer",
                               comparison->speed.n, decision->rules.min_rounds);
    case DOUBT_BUSY:
        return explain_busy_host(comparison);
    case DOUBT_CONTROL:
        return g_strdup_printf(
            "the A/A control measured %.3f times "
            "the baseline, so the measurement is biased; run again on a quiet host",
            exp(decision->control->speed.mean));
    case DOUBT_FAILURES:
        return g_strdup("transactions failed at different rates on the two sides, so their "
                        "throughputs cannot be compared");
    default:
        return NULL;
    }
}

static json_t *
describe_reason(const Decision *decision, const Wording *wording)
{
    const Comparison *finalist = decision->finalist;
    g_autofree char *doubt = explain_doubt(decision, finalist);
    if (doubt)
        return json_text(doubt);

    Ratio mean = ratio_interval(finalist->speed);
    g_autofree char *figure =
        g_strdup_printf("%s has %.2f times stock's throughput (%.2f to %.2f)", finalist->candidate,
                        mean.estimate, mean.low, mean.high);
    g_autofree char *blocker = blocker_of_finalist(decision, wording);
    double gain = 100 * decision->rules.min_gain;
    if (decision->verdict == VERDICT_TUNED)
        return json_textf("%s %s, and no cell is past its limits", figure, wording->location);
    if (finalist->n_counted == 0)
        return json_textf(
            "%s, in cells that are regression checks: none is both contended and an ordinary load",
            figure);
    if (rule_on_mean(finalist, &decision->rules, decision->alpha) == RULE_FAILS)
        return json_textf("%s, short of the %g%% gain required", figure, gain);
    if (blocker && decision->verdict == VERDICT_STOCK)
        return json_textf("%s, but %s", figure, blocker);
    if (blocker)
        return json_textf(
            "%s, but %s, too near its limit to call; more rounds (a larger --budget) may settle it",
            figure, blocker);
    return json_textf("%s, too near the %g%% gain required to call; more rounds (a larger "
                      "--budget) may settle it",
                      figure, gain);
}

json_t *
explain_decision(const Decision *decision, const Wording *wording)
{
    const Comparison *finalist = decision->finalist;
    const Rules *rules = &decision->rules;
    json_t *result =
        json_pack("{ss ss ss so s{sf sf sf}}", "verdict", verdict_names[decision->verdict],
                  "winner", decision->verdict == VERDICT_TUNED ? finalist->candidate : STOCK,
                  "finalist", finalist->candidate, "reason", describe_reason(decision, wording),
                  "limits", "min_gain_percent", 100 * rules->min_gain, "max_regression_percent",
                  100 * rules->max_regression, "max_tail", rules->max_tail);
    json_absorb(result, explain_comparison(finalist, rules, decision->alpha));
    Ratio bounds = ratio_bounds(finalist->speed, decision->alpha);
    json_object_set_new(
        result, "one_sided_bounds",
        json_pack("{so so}", "low", json_figure(bounds.low), "high", json_figure(bounds.high)));
    json_object_set_new(result, "control",
                        decision->control ? explain_comparison(decision->control, NULL, 0)
                                          : json_null());

    double to_beat = decision->verdict == VERDICT_TUNED ? finalist->speed.mean : -INFINITY;
    json_object_set_new(
        result, "blocked",
        decision->doubt == DOUBT_NONE
            ? blocker_largest_gain(decision->comparisons, rules, decision->alpha, to_beat, wording)
            : json_null());
    return result;
}

json_t *
explain_without_figures(Verdict verdict, const char *reason)
{
    return json_pack("{ss ss sn so s{sn sn sn} s[]}", "verdict", verdict_names[verdict], "winner",
                     STOCK, "finalist", "reason", json_text(reason), "speedup", "estimate", "low",
                     "high", "cells");
}
