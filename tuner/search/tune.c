#include "tuner/search/tune.h"

#include "probes/os/clock.h"
#include "tuner/search/tuning_backend.h"

/* Under a runner, this is the time for checking candidates. */
constexpr int UNMEASURED_BUDGET_S = 55;

#define ONE_CPU "only one CPU is usable, so there is no contention to time"

static const char *
why_unmeasured(const Host *host)
{
    if (host->compiler->runner)
        return "the target runs under a runner, which shows correctness but not speed";
    if (host->foreign)
        return host->cpu->emulated || host->emulated ? "this CPU is emulated"
                                                     : "the CPU is known only from a cpuinfo file";
    if (host->topology->timed_cpus->len < 2)
        return ONE_CPU;
    return NULL;
}

static const TuningBackend *
get_backend(const TuneOptions *options)
{
    return options->server ? &server_backend : &kernel_backend;
}

static bool
set_budget(TuningPlan *plan, GError **error)
{
    const TuningBackend *backend = get_backend(plan->options);
    backend->plan_budget(plan);
    double default_s = plan->budget_s, min_s = plan->min_budget_s;
    plan->budget_s = plan->options->budget_s > 0 ? plan->options->budget_s
                     : plan->unmeasured          ? UNMEASURED_BUDGET_S
                                                 : default_s;
    if (plan->unmeasured || plan->budget_s >= min_s)
        return true;
    return fail_usage(error,
                      "a budget of %g s is too small for a verdict" DETAIL
                      "This plan needs at least %.0f s, and gets %.0f s by default." HINT
                      "Give --budget %.0f%s.",
                      plan->budget_s, min_s, default_s, min_s, backend->budget_hint);
}

bool
tune_make_plan(TuningPlan *plan, const Host *host, const TuneOptions *options, GError **error)
{
    const TuningBackend *backend = get_backend(options);
    *plan =
        (TuningPlan){ host, options, why_unmeasured(host), backend->count_cpus(host->topology) };
    if (options->planned_cpus) {
        plan->n_cpus = options->planned_cpus;
        plan->unmeasured = plan->n_cpus == 1 ? ONE_CPU : NULL;
    }
    if (!backend->plan_cells(plan, error) || !host_check_runnable(host, error) ||
        !host_space_open(&plan->space, host, error) || !tuning_plan_read_candidate(plan, error))
        return false;
    if (backend->searches_in_one_server && !options->candidate) {
        plan->space.space.in_one_server = true;
        space_fill(&plan->space.space);
    }
    return set_budget(plan, error);
}

bool
tune_run(TuningPlan *plan, TuningResult *result, GError **error)
{
    const TuneOptions *options = plan->options;
    *result = (TuningResult){ .host = plan->host,
                              .rules = options->rules,
                              .in_server = options->server != NULL,
                              .unmeasured = plan->unmeasured,
                              .planned_candidate_count = plan->space.space.candidates->len,
                              .candidates = g_array_new(false, false, sizeof(CandidateResult)),
                              .samples = samples_new() };
    if (!get_backend(options)->run(plan, result, error))
        return false;
    const Space *space = &plan->space.space;
    result->flags = space->flags;
    result->costs = space->costs;
    result->candidate_count = space->candidates->len;
    result->seconds = clock_now_s() - options->started_s;
    return true;
}
