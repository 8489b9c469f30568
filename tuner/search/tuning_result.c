#include "tuner/search/tuning_result.h"

#include "tuner/source/release.h"

bool
tuning_result_describe_tree(TuningResult *result, const Tree *tree, GError **error)
{
    const Host *host = result->host;
    release_add_note(tree->version, &result->notes);
    result->release = g_strdup(tree_get_release(tree));
    result->stock_lock = tree_describe_lock(tree, host->cpu->arch, host->compiler->argv, error);
    return result->stock_lock != NULL;
}

bool
tuning_result_check_anchors(TuningResult *result, const Tree *tree, const Parameter *parameter)
{
    g_autoptr(GError) cause = NULL;
    if (tree_check_hooks(tree, hook_select_for_parameter(parameter), &cause))
        return true;
    strv_addf(&result->notes, "this tree was tuned without %s: %s.", parameter->name,
              cause->message);
    return false;
}

CandidateResult *
tuning_result_find(const TuningResult *result, const Candidate *candidate)
{
    for (guint i = 0; i < result->candidates->len; i++)
        if (g_array_index(result->candidates, CandidateResult, i).candidate == candidate)
            return &g_array_index(result->candidates, CandidateResult, i);
    return NULL;
}

static void
add_candidate(TuningResult *result, const Candidate *candidate, const Race *race)
{
    const CandidateState *state = benchmark_get_state(race->benchmark, candidate->name);
    if (state == NULL || candidate->name == STOCK || candidate->name == CONTROL)
        return;
    if (tuning_result_find(result, candidate) == NULL)
        g_array_append_vals(result->candidates, &(CandidateResult){ candidate, state->same_as }, 1);
    CandidateResult *row = tuning_result_find(result, candidate);
    if (row->rejection_reason == NULL)
        row->rejection_reason = g_strdup(state->rejection_reason);
    const RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, candidate->name);
    if (ranking_entry) {
        row->group_outcome = ranking_entry->outcome;
        row->phase = ranking_entry->phase;
        row->stage_count += ranking_entry->stages;
    }
}

void
tuning_result_add_race(TuningResult *result, const Space *space, const Race *race)
{
    for (guint i = 0; i < space->candidates->len; i++)
        add_candidate(result, space->candidates->pdata[i], race);
    if (result->unmeasured)
        return;
    g_array_append_vals(result->samples, race->samples->data, race->samples->len);
    result->slices.timed += race->benchmark->slices.timed;
    result->slices.measured_again += race->benchmark->slices.measured_again;
    result->slices.disturbed += race->benchmark->slices.disturbed;
}

void
tuning_result_set_servers(TuningResult *result, ServerSummary *summary, bool are_separate)
{
    g_clear_pointer(&result->server_summary, server_summary_unref);
    result->server_summary = summary;
    result->has_separate_servers = are_separate;
}

void
tuning_result_clear(TuningResult *result)
{
    for (guint i = 0; result->candidates && i < result->candidates->len; i++)
        g_free(g_array_index(result->candidates, CandidateResult, i).rejection_reason);
    g_clear_pointer(&result->candidates, g_array_unref);
    contention_clear(&result->contention);
    g_clear_pointer(&result->decision, decision_free);
    g_clear_pointer(&result->samples, g_array_unref);
    g_clear_pointer(&result->server_summary, server_summary_unref);
    g_strfreev(result->notes);
    g_free(result->release);
    g_free(result->stock_lock);
}
