#include "tuner/report/ranking.h"

#include <math.h>

#include "tuner/measure/rank.h"
#include "tuner/profile/format.h"
#include "tuner/report/blockers.h"
#include "tuner/search/lwlock_search.h"

typedef struct {
    const Candidate *candidate;
    const CandidateResult *result;
    const Comparison *comparison; /* NULL if it was not timed */
    int stages, rounds;
    double mean; /* a log */
} Row;

static GPtrArray *
compare_phase(const TuningResult *tuning, const char *phase)
{
    g_autoptr(GArray) samples = samples_of_phase(tuning->samples, phase);
    return comparisons_from(samples);
}

static json_t *
describe_outcome(const TuningResult *tuning, const Row *row, const Wording *wording)
{
    const Rules *rules = &tuning->rules;
    bool is_finalist = row->candidate == tuning->finalist;
    if (row->result->rejection_reason)
        return json_textf("rejected: %s", row->result->rejection_reason);
    if (is_finalist && !tuning->unmeasured)
        return json_text("the finalist");
    if (row->result->group_outcome)
        return json_text(row->result->group_outcome);
    if (row->result->same_as)
        return json_textf("the same machine code as %s", row->result->same_as);
    if (row->candidate->rejection_reason)
        return json_textf("cannot win: %s", row->candidate->rejection_reason);
    if (row->stages == 0)
        return json_text(tuning->unmeasured ? "checked, not timed" : "not raced");

    g_autofree char *blocker =
        row->comparison && rules_on_cells(row->comparison, rules, ALPHA) == RULE_FAILS
            ? blocker_describe(row->comparison, rules, ALPHA, wording)
            : NULL;
    return blocker ? json_text(blocker)
                   : json_textf("behind the leaders at stage %d of the race", row->stages);
}

static json_t *
describe_row(const TuningResult *tuning, const Row *row, const Wording *wording)
{
    const Candidate *candidate = row->candidate;
    json_t *cells = json_array();
    for (guint i = 0; row->comparison && i < row->comparison->cells->len; i++) {
        const CellComparison *cell = comparison_cell(row->comparison, i);
        json_array_append_new(cells,
                              json_pack("{ss si si so so}", "scenario", cell->cell.scenario,
                                        "workers", cell->cell.workers, "rounds", cell->speed.n,
                                        "speedup", json_figure(exp(cell->speed.mean)), "tail",
                                        json_figure(exp(cell->tail.mean))));
    }
    json_t *object = json_pack(
        "{ss sb sb si si ss}", "name", candidate->name, "well_known", candidate->well_known,
        "sound", row->result->rejection_reason == NULL, "stages", row->stages, "rounds",
        row->rounds, "atomics", atomics_names[candidate->flags->atomics]);
    json_absorb(object, format_configuration_to_json(&candidate->configuration));
    json_absorb(object,
                json_pack("{so so so}", "mean", json_figure(row->comparison ? exp(row->mean) : NAN),
                          "outcome", describe_outcome(tuning, row, wording), "cells", cells));
    return object;
}

static int
compare_ranking_rows(const void *a, const void *b)
{
    const Row *left = a, *right = b;
    if (left->candidate->well_known || right->candidate->well_known)
        return right->candidate->well_known - left->candidate->well_known;
    if (left->stages != right->stages)
        return right->stages - left->stages;
    return (left->mean < right->mean) - (left->mean > right->mean);
}

json_t *
ranking_to_json(const TuningResult *tuning, const Wording *wording)
{
    g_autoptr(GHashTable) by_phase =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    for (guint i = 0; i < tuning->candidates->len; i++) {
        const CandidateResult *result = &g_array_index(tuning->candidates, CandidateResult, i);
        const Candidate *candidate = result->candidate;
        const char *phase = candidate->well_known ? PHASE_KNOWN
                            : result->phase       ? result->phase
                                                  : PHASE_RACE;
        if (!g_hash_table_contains(by_phase, phase))
            g_hash_table_insert(by_phase, (void *) phase, compare_phase(tuning, phase));
        Row row = { candidate, result,
                    comparisons_find(g_hash_table_lookup(by_phase, phase),
                                     result->same_as ? result->same_as : candidate->name),
                    result->stage_count + (candidate == tuning->finalist) };
        for (guint j = 0; row.comparison && j < row.comparison->cells->len; j++)
            row.rounds = MAX(row.rounds, comparison_cell(row.comparison, j)->speed.n);
        row.mean = row.comparison ? rank_mean(row.comparison) : -INFINITY;
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_ranking_rows);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++)
        json_array_append_new(list, describe_row(tuning, &g_array_index(rows, Row, i), wording));
    return list;
}

json_t *
ranking_find_blocked_gain(const TuningResult *tuning, const Wording *wording)
{
    g_autoptr(GPtrArray) all = compare_phase(tuning, PHASE_KNOWN);
    g_ptr_array_extend_and_steal(all, compare_phase(tuning, PHASE_RACE));
    g_ptr_array_extend_and_steal(all, compare_phase(tuning, PHASE_LWLOCK));
    return blocker_largest_gain(all, &tuning->rules, ALPHA_OF_ESTIMATE, -INFINITY, wording);
}
