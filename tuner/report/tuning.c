#include "tuner/report/tuning.h"

#include <math.h>

#include "tuner/benchmark/scenarios.h"
#include "tuner/profile/describe.h"
#include "tuner/report/comparing.h"
#include "tuner/report/host_findings.h"
#include "tuner/report/ranking.h"
#include "tuner/report/settings.h"

json_t *
tuning_preview(const TuningPlan *plan)
{
    const GPtrArray *candidates = plan->space.space.candidates;
    bool in_server = plan->options->server;
    json_t *cells = json_array(), *names = json_array();
    for (guint i = 0; i < plan->load.cells->len; i++) {
        Cell cell = g_array_index(plan->load.cells, Cell, i);
        SliceTime time = scenario_slice(plan->n_cpus, cell.workers);
        double slice_ms = in_server ? NAN : (time.warm_us + time.length_us) / 1e3;
        json_array_append_new(cells,
                              json_pack("{ss si sb so}", "scenario", cell.scenario, "workers",
                                        cell.workers, "guard_only", cell.is_regression_check,
                                        "slice_ms", json_figure(slice_ms)));
    }
    for (guint i = 0; i < candidates->len; i++)
        json_array_append_new(names, json_string(((Candidate *) candidates->pdata[i])->name));
    const GArray *cpus = plan->host->topology->timed_cpus;
    json_t *order = json_array();
    for (guint i = 0; !in_server && !plan->options->planned_cpus && i < cpus->len; i++)
        json_array_append_new(order, json_integer(g_array_index(cpus, int, i)));
    return json_pack("{si so sb si so si so sf sf so}", "timed_cpus", plan->n_cpus, "cpu_order",
                     order, "in_server", in_server, "n_cells", plan->load.cells->len, "cells",
                     cells, "n_candidates", candidates->len, "candidates", names,
                     "expected_seconds", plan->budget_s, "least_seconds", plan->min_budget_s,
                     "unmeasured", json_text(plan->unmeasured));
}

static json_t *
describe_flags_finding(const TuningResult *tuning)
{
    static const char *const findings[] = {
        [FLAGS_UNTIMED] = "not timed against your own",
        [FLAGS_SAME_CODE] = "not timed: they leave the lock's machine code as it is",
        [FLAGS_KEPT] = "not shown slower than your own, with the stock lock",
        [FLAGS_USERS] = "your own, as the stock lock did worse under the ones that probe chose",
        [FLAGS_NOT_LLSC] = "slower than your own here, but those give LL/SC, which can collapse",
        [FLAGS_OUTLINE] = "outline atomics, which beat inline LSE with the stock lock",
    };
    if (tuning->unmeasured)
        return json_text("not timed");
    return json_textf("%s; locks were judged against stock under these%s",
                      findings[tuning->flags_finding],
                      tuning->in_server ? "" : ", in the kernels only");
}

static json_t *
describe_costs(const DelayCosts *costs)
{
    json_t *object = json_pack("{sf}", "try", costs->try_ns);
    for (int i = 0; i < MAX_DELAYS && delays[i].name; i++)
        if (costs->delay_ns[i] > 0)
            json_object_set_new(object, delays[i].name, json_real(costs->delay_ns[i]));
    return object;
}

static json_t *
describe_slices(const TuningResult *tuning)
{
    return json_pack("{si si si}", "timed", tuning->slices.timed, "measured_again",
                     tuning->slices.measured_again, "spoilt", tuning->slices.disturbed);
}

static char *
explain_no_decision(const TuningResult *tuning)
{
    const CandidateResult *finalist = tuning_result_find(tuning, tuning->finalist);
    if (finalist && finalist->rejection_reason)
        return g_strdup_printf("%s was rejected: %s", finalist->candidate->name,
                               finalist->rejection_reason);
    for (guint i = 0; i < tuning->candidates->len; i++) {
        const CandidateResult *row = &g_array_index(tuning->candidates, CandidateResult, i);
        if (row->group_outcome)
            return g_strdup_printf("%s was %s", row->candidate->name, row->group_outcome);
    }
    return g_strdup("every candidate failed validation or compiled to the same code as stock");
}

static json_t *
describe_verdict(const TuningResult *tuning, const Wording *wording)
{
    const Decision *decision = tuning->decision;
    if (tuning->unmeasured)
        return explain_without_figures(VERDICT_UNMEASURED, tuning->unmeasured);
    const Contention *contention = &tuning->contention;
    if (contention->headroom && !tuning->finalist && contention->n_counted == 0)
        return findings_verdict(contention);
    if (decision == NULL) {
        g_autofree char *reason = explain_no_decision(tuning);
        return explain_without_figures(VERDICT_STOCK, reason);
    }

    json_t *result = explain_decision(decision, wording);
    if (decision->doubt == DOUBT_NONE && decision->verdict != VERDICT_TUNED &&
        json_is_null(json_at(result, "blocked")))
        json_object_set_new(result, "blocked", ranking_find_blocked_gain(tuning, wording));
    if (tuning->in_server) {
        comparing_add_transactions(json_at(result, "cells"), decision->finalist,
                                   tuning->server_summary);
        json_absorb(result, json_pack("{ss si}", "confirmed_in",
                                      tuning->has_separate_servers
                                          ? "servers built from each lock's own header"
                                          : "one server that switches between the locks",
                                      "scale", tuning->server_summary->scale));
    }
    return result;
}

static Profile *
make_profile(const Host *host, const Flags *flags, const Configuration *configuration,
             const char *release, const char *stock_lock, json_t *findings)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F");
    g_autoptr(json_t) description =
        json_pack("{ss s{so so}}", "date", date, "baseline", "source",
                  release ? json_textf("PostgreSQL %s", release)
                          : json_text("the reference implementation of PostgreSQL 18's lock"),
                  "lock", json_text(stock_lock));
    json_absorb(description, describe_host(host, flags));
    json_absorb(description, findings);
    Recipe recipe = { host->cpu->arch, flags->atomics,   configuration,
                      flags->strv,     flags->generated, flags->required };
    return profile_new(&recipe, description);
}

static void
add_durability(json_t *findings, const GArray *samples)
{
    g_autoptr(GArray) with_fsync = samples_of_phase(samples, PHASE_FSYNC);
    g_autoptr(GArray) others =
        g_array_append_vals(samples_new(), samples->data, samples->len - with_fsync->len);
    json_absorb(findings, durability_to_json(others)); /* the rounds with fsync are the last */
    g_autoptr(GPtrArray) comparisons = comparisons_from(with_fsync);
    if (comparisons->len == 0)
        return;
    json_t *figures = explain_comparison(comparisons->pdata[0], NULL, 0);
    json_absorb(figures, durability_to_json(with_fsync));
    json_object_set_new(findings, "with_fsync", figures);
}

Profile *
tuning_profile(const TuningResult *tuning, json_t *command)
{
    bool in_server = tuning->in_server;
    const Wording *wording = in_server ? &wording_of_server : &wording_of_kernels;
    json_t *findings = describe_verdict(tuning, wording);
    json_absorb(findings,
                json_pack("{sb ss sf si so so}", "in_server", in_server, "evidence",
                          evidence_names[in_server ? EVIDENCE_SERVER : EVIDENCE_KERNELS], "seconds",
                          round(10 * tuning->seconds) / 10, "n_candidates", tuning->candidate_count,
                          "flags_note", describe_flags_finding(tuning), "flags_speedup",
                          explain_ratio(tuning->flags_speed)));
    json_absorb(findings, json_pack("{so si}", "command", command, "n_planned",
                                    tuning->planned_candidate_count));
    const ServerSummary *summary = tuning->server_summary;
    if (summary)
        json_absorb(findings, json_pack("{so so}", "settings", settings_to_json(summary->settings),
                                        "server_settings", json_text(summary->public_settings)));
    json_object_set_new(findings, "notes", json_strv(tuning->notes));
    add_durability(findings, tuning->samples);
    if (!tuning->unmeasured || tuning->candidates->len > 0)
        json_object_set_new(findings, "candidates", ranking_to_json(tuning, wording));
    if (tuning->contention.headroom)
        json_absorb(findings,
                    json_pack("{so so}", "headroom", findings_headroom(&tuning->contention),
                              "states", findings_states(tuning->samples, tuning->decision)));
    if (!tuning->unmeasured)
        json_absorb(findings, json_pack("{so so}", "delay_ns", describe_costs(&tuning->costs),
                                        "slices", describe_slices(tuning)));
    bool tuned = tuning->decision && tuning->decision->verdict == VERDICT_TUNED;
    return make_profile(tuning->host, tuning->flags,
                        tuned ? &tuning->finalist->configuration : &(Configuration){},
                        tuning->release, tuning->stock_lock, findings);
}

Profile *
picked_profile(const Host *host, const CandidateBuild *build, const char *release,
               const char *stock_lock)
{
    g_autofree char *reason =
        g_strdup_printf("%s was named, not timed, so it is unproven", build->name);
    json_t *findings = explain_without_figures(VERDICT_PICKED, reason);
    json_absorb(findings, json_pack("{ss ss}", "winner", build->name, "flags_note", "not timed"));
    return make_profile(host, build->flags, &build->configuration, release, stock_lock, findings);
}
