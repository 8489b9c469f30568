#include "tuner/measure/verdict.h"

#include <math.h>

/* However rare failures are, twice as many of them are a different rate. */
constexpr int MAX_FAILURE_RATIO = 2;

const char *const difference_names[] = { "faster",
                                         "slower",
                                         "no difference",
                                         "inconclusive",
                                         "faster in some cells",
                                         "slower in some cells",
                                         "mixed",
                                         NULL };

const char *const verdict_names[] = {
    "tuned", "stock", "inconclusive", "unmeasured", "picked", NULL
};

RuleOutcome
rule_on_mean(const Comparison *comparison, const Rules *rules, double alpha)
{
    Ratio mean = ratio_bounds(comparison->speed, alpha);
    if (comparison->n_counted == 0)
        return RULE_FAILS;
    if (mean.low > 1 + rules->min_gain)
        return RULE_HOLDS;
    return mean.high <= 1 + rules->min_gain ? RULE_FAILS : RULE_UNCLEAR;
}

static RuleOutcome
get_worse_outcome(RuleOutcome a, RuleOutcome b)
{
    return MAX(a, b);
}

static RuleOutcome
stays_above(LogRatio ratio, double limit, double alpha, guint n_cells)
{
    if (ratio.n == 0 || ratio_bounds(ratio, alpha).low > limit)
        return RULE_HOLDS;
    return ratio_bounds(ratio, alpha / n_cells).high < limit ? RULE_FAILS : RULE_UNCLEAR;
}

double
rules_get_min_fairness(const Rules *rules)
{
    return 2 / (1 + rules->max_tail);
}

RuleOutcome
rules_on_cell(const Comparison *comparison, guint cell, const Rules *rules, double alpha)
{
    const CellComparison *compared = comparison_cell(comparison, cell);
    const struct {
        LogRatio ratio;
        double min;
    } limits[] = {
        { compared->speed, 1 - rules->max_regression },

        /* On a host with no idle CPU, this ratio is the throughput's, so it has the same limit. */
        { log_ratio_invert(compared->cpu), 1 - rules->max_regression },
        { log_ratio_invert(compared->tail), 1 / rules->max_tail },
        { compared->evenness, rules_get_min_fairness(rules) },
    };
    RuleOutcome worst = RULE_HOLDS;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        worst = get_worse_outcome(
            worst, stays_above(limits[i].ratio, limits[i].min, alpha, comparison->cells->len));
    return worst;
}

RuleOutcome
rules_on_cells(const Comparison *comparison, const Rules *rules, double alpha)
{
    RuleOutcome worst = RULE_HOLDS;
    for (guint cell = 0; cell < comparison->cells->len; cell++)
        worst = get_worse_outcome(worst, rules_on_cell(comparison, cell, rules, alpha));
    return worst;
}

/*
 * Nobody chooses how many rounds a state gets, and the rules have been shown for
 * all of them together.  So in a state the estimates must be within the limits.
 * One of very few rounds blocks a lock only where that is shown to fail.
 */
RuleOutcome
rules_in_state(const Decision *decision, const HostState *state, const char *candidate,
               double *alpha)
{
    const Comparison *comparison = comparisons_find(state->comparisons, candidate);
    double strict = decision->alpha / decision->states->len;
    if (comparison == NULL)
        return RULE_HOLDS;
    bool fails = rules_on_cells(comparison, &decision->rules, strict) == RULE_FAILS;
    if (alpha)
        *alpha = fails ? strict : ALPHA_OF_ESTIMATE;
    if (fails || state->n_rounds < MIN_ROUNDS)
        return fails ? RULE_FAILS : RULE_HOLDS;
    return MIN(rules_on_cells(comparison, &decision->rules, ALPHA_OF_ESTIMATE), RULE_UNCLEAR);
}

static RuleOutcome
all_rules(const Decision *decision, const Comparison *comparison)
{
    RuleOutcome outcome =
        get_worse_outcome(rule_on_mean(comparison, &decision->rules, decision->alpha),
                          rules_on_cells(comparison, &decision->rules, decision->alpha));
    for (guint i = 0; i < decision->states->len; i++)
        outcome = get_worse_outcome(
            outcome, rules_in_state(decision, &g_array_index(decision->states, HostState, i),
                                    comparison->candidate, NULL));
    return outcome;
}

bool
cell_fails_unequally(const CellComparison *cell, const Rules *rules)
{
    Ratio success = ratio_interval(cell->success);
    double more = fmax(cell->failed_share, cell->stock_failed_share);
    double fewer = fmin(cell->failed_share, cell->stock_failed_share);
    bool shown = success.low > 1 || success.high < 1;
    return shown && (fabs(cell->success.mean) > log(1 + rules->min_gain) ||
                     more > MAX_FAILURE_RATIO * fewer);
}

Doubt
decision_doubt(const Decision *decision, const Comparison *comparison)
{
    const Rules *rules = &decision->rules;
    if (comparison->speed.n < rules->min_rounds)
        return DOUBT_FEW_ROUNDS;
    if (comparison->disturbed_share > MAX_DISTURBED_SHARE)
        return DOUBT_BUSY;
    Ratio control =
        decision->control ? ratio_interval(decision->control->speed) : (Ratio){ 1, 1, 1 };
    if (control.low > 1 + rules->min_gain || control.high < 1 - rules->min_gain)
        return DOUBT_CONTROL;
    for (guint i = 0; i < comparison->cells->len; i++)
        if (cell_fails_unequally(comparison_cell(comparison, i), rules))
            return DOUBT_FAILURES;
    return DOUBT_NONE;
}

/*
 * Claiming a difference is corrected for the number of chances.  Claiming none needs no such
 * care.
 */
static Difference
difference_of(LogRatio ratio, const Rules *rules, double alpha)
{
    Ratio bounds = ratio_bounds(ratio, alpha / 2), interval = ratio_interval(ratio);
    if (bounds.low > 1 + rules->min_gain)
        return DIFFERENCE_FASTER;
    if (bounds.high < 1 / (1 + rules->min_gain))
        return DIFFERENCE_SLOWER;
    return interval.low >= 1 - rules->same_margin && interval.high <= 1 + rules->same_margin
               ? DIFFERENCE_NONE
               : DIFFERENCE_UNCLEAR;
}

/* `doubt` is the comparison's.  Failures in one cell leave the others their verdicts. */
static Difference
cell_difference(const Decision *decision, const Comparison *comparison, guint cell, Doubt doubt)
{
    const CellComparison *compared = comparison_cell(comparison, cell);
    if ((doubt != DOUBT_NONE && doubt != DOUBT_FAILURES) ||
        cell_fails_unequally(compared, &decision->rules))
        return DIFFERENCE_UNCLEAR;
    return difference_of(compared->speed, &decision->rules,
                         decision->alpha / comparison->cells->len);
}

Difference
decision_cell_difference(const Decision *decision, const Comparison *comparison, guint cell)
{
    return cell_difference(decision, comparison, cell, decision_doubt(decision, comparison));
}

/* For a comparison that is not in doubt.  A gain in a cell that is a regression check does not
 * count. */
static bool
any_cell_is(const Decision *decision, const Comparison *comparison, Difference expected)
{
    for (guint i = 0; i < comparison->cells->len; i++)
        if (cell_difference(decision, comparison, i, DOUBT_NONE) == expected &&
            !(expected == DIFFERENCE_FASTER &&
              comparison_cell(comparison, i)->cell.is_regression_check))
            return true;
    return false;
}

Difference
decision_difference(const Decision *decision, const Comparison *comparison)
{
    if (decision_doubt(decision, comparison) != DOUBT_NONE)
        return DIFFERENCE_UNCLEAR;
    Difference mean = difference_of(comparison->speed, &decision->rules, decision->alpha);
    bool faster = any_cell_is(decision, comparison, DIFFERENCE_FASTER);
    bool slower = any_cell_is(decision, comparison, DIFFERENCE_SLOWER);

    /* One noisy cell can blur the mean, and must not hide what the others show. */
    if (mean == DIFFERENCE_FASTER || mean == DIFFERENCE_SLOWER || !(faster || slower))
        return mean;
    return faster && slower ? DIFFERENCE_MIXED
           : faster         ? DIFFERENCE_FASTER_IN_SOME
                            : DIFFERENCE_SLOWER_IN_SOME;
}

bool
decision_meets(const Decision *decision, const Comparison *comparison, bool or_same)
{
    Difference difference = decision_difference(decision, comparison);
    bool not_slower = difference == DIFFERENCE_NONE ||
                      (difference == DIFFERENCE_FASTER_IN_SOME &&
                       ratio_interval(comparison->speed).low >= 1 - decision->rules.same_margin);
    return (difference == DIFFERENCE_FASTER || (or_same && not_slower)) &&
           !any_cell_is(decision, comparison, DIFFERENCE_SLOWER);
}

bool
verdict_check_samples(const GArray *samples, GError **error)
{
    if (samples->len == 0)
        return fail(error, "it has no samples whose phase is \"confirm\" or absent");
    if (!comparison_check_paired(samples, error))
        return false;
    for (guint i = 0; i < samples->len; i++) {
        const char *name = g_array_index(samples, Sample, i).candidate;
        if (name != STOCK && name != CONTROL)
            return true;
    }
    return fail(error, "it has no candidate besides stock and the control");
}

Decision *
verdict_decide(const GArray *samples, const Rules *rules)
{
    Decision *decision = g_new0(Decision, 1);
    decision->rules = *rules;
    decision->comparisons = comparisons_from(samples);
    decision->states = states_from(samples);
    decision->control = comparisons_find(decision->comparisons, CONTROL);
    decision->alpha = ALPHA / (decision->comparisons->len - (decision->control != NULL));

    RuleOutcome best = RULE_FAILS;
    for (guint i = 0; i < decision->comparisons->len; i++) {
        const Comparison *comparison = decision->comparisons->pdata[i];
        if (comparison == decision->control)
            continue;
        RuleOutcome outcome = all_rules(decision, comparison);
        if (decision->finalist == NULL || outcome < best ||
            (outcome == best && comparison->speed.mean > decision->finalist->speed.mean)) {
            decision->finalist = comparison;
            best = outcome;
        }
    }
    g_assert(decision->finalist != NULL);

    decision->doubt = decision_doubt(decision, decision->finalist);
    if (decision->doubt != DOUBT_NONE || best == RULE_UNCLEAR)
        decision->verdict = VERDICT_INCONCLUSIVE;
    else
        decision->verdict = best == RULE_HOLDS ? VERDICT_TUNED : VERDICT_STOCK;
    return decision;
}

void
decision_free(Decision *decision)
{
    g_ptr_array_unref(decision->comparisons);
    g_array_unref(decision->states);
    g_free(decision);
}
