#include "tuner/report/blockers.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A smaller gain is not worth giving up any cell for. */
constexpr double LARGE_GAIN = 1.10;

/* Tails spread about this many times as widely as throughputs, so an excess there counts less. */
constexpr int TAIL_DISCOUNT = 8;

typedef enum { FIGURE_SPEED, FIGURE_TAIL, FIGURE_FAIRNESS, FIGURE_CPU, N_FIGURES } Figure;

/* How far a cell is past its limits, in logs, and in which figure. */
static double
measure_excess(const CellComparison *cell, const Rules *rules, double alpha, Figure *worst)
{
    const double over[N_FIGURES] = {
        log((1 - rules->max_regression) / ratio_bounds(cell->speed, alpha).low),
        cell->tail.n ? log(ratio_bounds(cell->tail, alpha).high / rules->max_tail) / TAIL_DISCOUNT
                     : -INFINITY,
        cell->evenness.n
            ? log(rules_get_min_fairness(rules) / ratio_bounds(cell->evenness, alpha).low)
            : -INFINITY,
        cell->cpu.n ? log(ratio_bounds(cell->cpu, alpha).high * (1 - rules->max_regression))
                    : -INFINITY,
    };

    /* A loss of throughput shows in the CPU time too, and is the plainer figure. */
    *worst = (Figure) gsl_stats_max_index(over, 1, over[FIGURE_SPEED] > 0 ? FIGURE_CPU : N_FIGURES);
    return over[*worst];
}

static char *
describe_cell(const CellComparison *cell, Figure figure, const Wording *wording)
{
    static const char *const names[] = { "throughput", "tail", "fairness", "CPU time" };
    Ratio ratio =
        ratio_interval((LogRatio[]){ cell->speed, cell->tail, cell->evenness, cell->cpu }[figure]);
    return g_strdup_printf("%s at %d %s%s has %.2f times stock's %s (%.2f to %.2f)",
                           cell->cell.scenario, cell->cell.workers, wording->unit,
                           cell->cell.workers == 1 ? "" : "s", ratio.estimate, names[figure],
                           ratio.low, ratio.high);
}

static char *
describe_worst(const Comparison *comparison, const Rules *rules, double alpha, int min_rounds,
               const Wording *wording)
{
    RuleOutcome worst = rules_on_cells(comparison, rules, alpha);
    char *text = NULL;
    double max = -INFINITY;
    for (guint i = 0; worst != RULE_HOLDS && i < comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(comparison, i);
        Figure figure;
        double over = measure_excess(cell, rules, alpha, &figure);
        if (cell->speed.n >= min_rounds && rules_on_cell(comparison, i, rules, alpha) == worst &&
            over > max) {
            max = over;
            g_free(text);
            text = describe_cell(cell, figure, wording);
        }
    }
    return text;
}

char *
blocker_describe(const Comparison *comparison, const Rules *rules, double alpha,
                 const Wording *wording)
{
    return describe_worst(comparison, rules, alpha, MIN_ROUNDS, wording);
}

char *
blocker_of_finalist(const Decision *decision, const Wording *wording)
{
    const Comparison *finalist = decision->finalist;
    RuleOutcome worst = rules_on_cells(finalist, &decision->rules, decision->alpha);
    char *text = blocker_describe(finalist, &decision->rules, decision->alpha, wording);
    for (guint i = 0; i < decision->states->len; i++) {
        const HostState *state = &g_array_index(decision->states, HostState, i);
        double alpha = 0;
        RuleOutcome outcome = rules_in_state(decision, state, finalist->candidate, &alpha);
        if (outcome <= worst)
            continue;
        g_autofree char *cell =
            describe_worst(comparisons_find(state->comparisons, finalist->candidate),
                           &decision->rules, alpha, 0, wording);
        worst = outcome;
        g_free(text);
        text = g_strdup_printf(
            "in the %d rounds where inter-core cache line latency was %.0f to %.0f ns, %s",
            state->n_rounds, state->min_ns, state->max_ns, cell);
    }
    return text;
}

/* The counts from `least` to `most`, as an option. */
static json_t *
counts_option(const Comparison *comparison, int min, int max, const Wording *wording)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int next;; min = next + 1) {
        next = G_MAXINT;
        for (guint i = 0; i < comparison->cells->len; i++) {
            int workers = comparison_cell(comparison, i)->cell.workers;
            next = workers >= min && workers <= max ? MIN(next, workers) : next;
        }
        if (next == G_MAXINT)
            return json_joined(STRV((char *) wording->count_option, list->str));
        g_string_append_printf(list, "%s%d", list->len ? "," : "", next);
    }
}

/* Null unless the lock gains much above the highest count at which a rule blocks it. */
static json_t *
explain_crossover(const Comparison *comparison, const Rules *rules, double alpha,
                  const Wording *wording)
{
    int loses_at = 0, wins_from = G_MAXINT;
    for (guint i = 0; i < comparison->cells->len; i++)
        if (rules_on_cell(comparison, i, rules, alpha) != RULE_HOLDS)
            loses_at = MAX(loses_at, comparison_cell(comparison, i)->cell.workers);
    double sum = 0, count = 0;
    for (guint i = 0; i < comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(comparison, i);
        if (cell->cell.workers <= loses_at || cell->cell.is_regression_check ||
            cell->speed.n < MIN_ROUNDS)
            continue;
        wins_from = MIN(wins_from, cell->cell.workers);
        sum += cell->speed.mean;
        count++;
    }
    if (count == 0 || exp(sum / count) < LARGE_GAIN)
        return json_null();
    return json_pack("{si si ss sf so so}", "loses_at", loses_at, "wins_from", wins_from, "unit",
                     wording->unit, "gain_above", exp(sum / count), "options_above",
                     counts_option(comparison, loses_at + 1, G_MAXINT, wording), "options_below",
                     counts_option(comparison, 1, loses_at, wording));
}

static char *
cell_label(const CellComparison *cell, bool by_scenario)
{
    return by_scenario ? g_strdup(cell->cell.scenario) : g_strdup_printf("%d", cell->cell.workers);
}

/* Leaves out the scenarios, or the worker counts, of blocking cells.  Returns the summed gain. */
static double
leave_out(const Comparison *comparison, const Rules *rules, double alpha, bool by_scenario,
          const char *name, json_t **option)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < comparison->cells->len; i++)
        if (rules_on_cell(comparison, i, rules, alpha) != RULE_HOLDS)
            g_hash_table_insert(seen, cell_label(comparison_cell(comparison, i), by_scenario),
                                seen);

    g_autoptr(GString) list = g_string_new(NULL);
    double sum = 0, count = 0;
    for (guint i = 0; i < comparison->cells->len; i++) {
        g_autofree char *label = cell_label(comparison_cell(comparison, i), by_scenario);
        const CellComparison *cell = comparison_cell(comparison, i);

        /* Naming a scenario that is a regression check would make its gain count. */
        if (g_hash_table_lookup(seen, label) || cell->cell.is_regression_check ||
            cell->speed.n < MIN_ROUNDS)
            continue;
        sum += cell->speed.mean;
        count++;
        if (!g_hash_table_contains(seen, label))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", label);
        g_hash_table_insert(seen, g_steal_pointer(&label), NULL);
    }
    if (name == NULL || count == 0 || exp(sum / count) < LARGE_GAIN)
        return 0;
    *option = json_pack("{so sf}", "options", json_joined(STRV((char *) name, list->str)),
                        "gain_elsewhere", exp(sum / count));
    return sum;
}

static json_t *
explain_blocked(const Comparison *comparison, const Rules *rules, double alpha,
                const Wording *wording)
{
    g_autofree char *blocker = blocker_describe(comparison, rules, alpha, wording);
    if (blocker == NULL)
        return json_null();
    g_autoptr(json_t) by_workers = NULL, by_scenario = NULL;
    double workers_gain =
        leave_out(comparison, rules, alpha, false, wording->count_option, &by_workers);
    double scenario_gain =
        leave_out(comparison, rules, alpha, true, wording->name_option, &by_scenario);
    if (by_workers == NULL && by_scenario == NULL)
        return json_null();
    json_t *crossover = explain_crossover(comparison, rules, alpha, wording);
    json_t *blocked = json_pack("{ss ss so}", "candidate", comparison->candidate, "cell", blocker,
                                "crossover", crossover);
    bool of_workers = by_workers && (workers_gain >= scenario_gain || !json_is_null(crossover));
    json_object_update(blocked, of_workers ? by_workers : by_scenario);
    return blocked;
}

json_t *
blocker_largest_gain(const GPtrArray *comparisons, const Rules *rules, double alpha,
                     double mean_to_beat, const Wording *wording)
{
    json_t *largest = json_null();
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        if (comparison->candidate == CONTROL || comparison->speed.mean <= mean_to_beat)
            continue;
        g_autoptr(json_t) blocked = explain_blocked(comparison, rules, alpha, wording);
        if (json_number_at(blocked, "gain_elsewhere") > json_number_at(largest, "gain_elsewhere")) {
            json_decref(largest);
            largest = json_incref(blocked);
        }
    }
    return largest;
}
