#include "tuner/report/host_findings.h"

#include <math.h>

#include "tuner/report/explain.h"

json_t *
findings_headroom(const Contention *contention)
{
    json_t *rows = json_array();
    for (guint i = 0; i < contention->headroom->cells->len; i++) {
        const CellComparison *cell = comparison_cell(contention->headroom, i);
        json_array_append_new(rows, json_pack("{ss si so sb sb}", "scenario", cell->cell.scenario,
                                              "workers", cell->cell.workers, "uncontended",
                                              explain_ratio(cell->speed), "contended",
                                              contention_is_in(cell), "guard_only",
                                              cell->cell.is_regression_check));
    }
    return rows;
}

json_t *
findings_verdict(const Contention *contention)
{
    const Comparison *headroom = contention->headroom;
    if (contention->busy) {
        g_autofree char *reason = explain_busy_host(headroom);
        return explain_without_figures(VERDICT_INCONCLUSIVE, reason);
    }
    const CellComparison *max = NULL;
    for (guint i = 0; i < headroom->cells->len; i++) {
        const CellComparison *cell = comparison_cell(headroom, i);
        if (!cell->cell.is_regression_check && (max == NULL || cell->speed.mean > max->speed.mean))
            max = cell;
    }
    if (max == NULL)
        return explain_without_figures(VERDICT_STOCK,
                                       "none of these scenarios can show a gain in this tree");
    g_autofree char *reason = g_strdup_printf(
        "no ordinary load is contended on this host: even a lock that nobody waited for would gain "
        "%.0f%% overall, and %.0f%% at best, in %s at %d worker%s",
        100 * expm1(fmax(headroom->speed.mean, 0)), 100 * expm1(fmax(max->speed.mean, 0)),
        max->cell.scenario, max->cell.workers, max->cell.workers == 1 ? "" : "s");
    return explain_without_figures(VERDICT_STOCK, reason);
}

/* The finalist's confirming rounds in a state. */
static json_t *
describe_finalist_in(const HostState *state, const GArray *samples, const Decision *decision)
{
    g_autoptr(GArray) within = samples_new();
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (sample->phase == PHASE_CONFIRM && sample->cache_line_latency_ns >= state->min_ns &&
            sample->cache_line_latency_ns <= state->max_ns)
            g_array_append_vals(within, sample, 1);
    }
    g_autoptr(GPtrArray) comparisons = comparisons_from(within);
    const Comparison *finalist = comparisons_find(comparisons, decision->finalist->candidate);
    int n_rounds = finalist ? finalist->speed.n : 0;
    return json_pack("{si so}", "rounds", n_rounds, "speedup",
                     n_rounds >= MIN_ROUNDS ? explain_ratio(finalist->speed) : json_null());
}

json_t *
findings_states(const GArray *samples, const Decision *decision)
{
    json_t *rows = json_array();
    g_autoptr(GArray) states = states_from(samples);
    for (guint i = 0; i < states->len; i++) {
        const HostState *state = &g_array_index(states, HostState, i);
        json_array_append_new(
            rows,
            json_pack("{sf sf si so}", "least_ns", state->min_ns, "most_ns", state->max_ns,
                      "rounds", state->n_rounds, "confirming",
                      decision ? describe_finalist_in(state, samples, decision) : json_null()));
    }
    return rows;
}
