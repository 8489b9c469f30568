/*
 * tune_server.c - a tuning run whose evidence is a real server.
 *
 * LWLock spins and spinlocks race inside one server that switches between them, and
 * the values of any other parameter in builds of their own.  The best of each group are
 * combined, and adopted only if a server built from that header confirms it.
 */
#include <math.h>

#include "probes/os/clock.h"
#include "tuner/benchmark/installations.h"
#include "tuner/search/parameter_search.h"
#include "tuner/search/server_schedule.h"
#include "tuner/search/server_search.h"
#include "tuner/search/tune_flags.h"
#include "tuner/search/tuning_backend.h"
#include "tuner/workload/preflight.h"

/* Of the time for confirming, for each parameter that is raced: it has few values and cells. */
constexpr double PARAMETER_SHARE = 0.35;

/* Less leaves a server's race no time for even its first stage. */
constexpr int MIN_SERVER_BUDGET_S = 10;

/* How long a lock is timed in each cell of a round.  A hundred must fit in a few seconds. */
constexpr double SWITCHED_CELL_S = 0.04;

typedef struct {
    TuningPlan *plan;
    TuningResult *result;
    Installations *installations;
    const Tree *tree;
    Switched *switched;
    ServerSchedule schedule;
} ServerRun;

static void
server_run_clear(ServerRun *run)
{
    g_clear_pointer(&run->switched, switched_free);
    g_clear_pointer(&run->installations, installations_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerRun, server_run_clear)

static ServersOptions
make_servers_options(const TuningPlan *plan, double cell_s, bool has_control)
{
    return (ServersOptions){ .plan = &plan->load,
                             .cell_s = plan->unmeasured ? 0 : cell_s,
                             .has_control = has_control,
                             .rejects = true,
                             .emulated = plan->unmeasured != NULL,
                             .progress = plan->options->progress };
}

static Servers *
build_separate_servers(const ServerRun *run, const CandidateBuild *builds, guint count,
                       bool has_control, GError **error)
{
    return installations_new_benchmark(
        run->installations,
        make_servers_options(run->plan, run->schedule.separate_cell_s, has_control), builds, count,
        error);
}

static bool
settle_atomics(const ServerRun *run, GError **error)
{
    CandidateBuild builds[MAX_FLAG_SETS];
    guint count = tuning_flag_sets(run->plan, builds);
    if (count == 0)
        return true;
    g_autoptr(Servers) servers = build_separate_servers(run, builds, count, false, error);
    return servers && tuning_choose_flags(run->plan, run->result, servers_get_benchmark(servers),
                                          servers_get_cells(servers), error);
}

static bool
add_candidates(void *switched, const CandidateBuild *builds, guint count, GError **error)
{
    return switched_add(switched, builds, count, error);
}

/* Under a runner, every candidate runs once, and any of them stands for the finalist. */
static bool
run_each_once(const ServerRun *run, const Race *race, GError **error)
{
    const Space *space = &run->plan->space.space;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; i < space->candidates->len; i++) {
        const Candidate *candidate = space->candidates->pdata[i];
        if (benchmark_is_live(race->benchmark, candidate->name))
            g_ptr_array_add(candidates, (void *) candidate->name);
    }
    run->result->finalist = space_find(space, candidates->pdata[candidates->len - 1]);
    race->progress("running each candidate once", -1);
    g_autoptr(GArray) untimed = samples_new();
    Round round = { PHASE_RACE, 1, candidates, (Cell *) race->cells->data, 1 };
    return race->benchmark->methods->run(race->benchmark, &round, untimed, error);
}

/*
 * A doubtful lead is screened in the switching server.  That is the sharper
 * benchmark, as it is one binary, and it saves a build.  It can keep stock, but a
 * lock that gains there must still pass in a server of its own.
 */
static bool
screen_spinlock(const ServerRun *run, Race *race, GError **error)
{
    TuningResult *result = run->result;
    if (result->finalist == NULL ||
        configuration_has_lwlock_spin(&result->finalist->configuration) ||
        confirm_leads_clearly(race, result->finalist->name))
        return true;
    Screening screening = { confirm_count_rounds(race, run->schedule.confirm_s), 1, true };
    return confirm_screen_finalist(race, result->finalist->name, screening, &result->decision,
                                   error);
}

static bool
search_in_one_server(ServerRun *run, GError **error)
{
    TuningPlan *plan = run->plan;
    const TuneOptions *options = plan->options;
    Space *space = &plan->space.space;
    run->switched = installations_switched(run->installations,
                                           make_servers_options(plan, SWITCHED_CELL_S, false),
                                           space->flags, error);
    if (run->switched == NULL)
        return false;
    Servers *servers = run->switched->servers;
    bool with_spins =
        server_search_has_lwlock_cells(&plan->load, servers_get_cells(servers)) &&
        tuning_result_check_anchors(run->result, run->tree,
                                    &parameters[parameter_find_index(LWLOCK_SPIN_COUNT)]);
    g_auto(Race) race = {};
    Search search = { &race, space, add_candidates, run->switched, options->exhaustive };
    g_autoptr(GPtrArray) candidates = space_list_group(space, false);
    if (with_spins)
        g_ptr_array_extend_and_steal(candidates, space_list_group(space, true));
    progress_begin_work(run->schedule.expected_libraries_s);
    options->progress("building the candidates", -1);
    if (!search_add_candidates(&search, candidates, 0, candidates->len, error))
        return false;
    progress_begin_work(run->schedule.search_s);
    race_init(&race, servers_get_benchmark(servers), servers_get_cells(servers), &options->rules,
              clock_now_s() + run->schedule.search_s, options->progress);
    if (!(plan->unmeasured ? run_each_once(run, &race, error)
                           : server_search_run(&search, &plan->load, with_spins,
                                               &run->result->finalist, error) &&
                                 screen_spinlock(run, &race, error)))
        return false;
    tuning_result_add_race(run->result, space, &race);
    tuning_result_set_servers(run->result, servers_ref_summary(servers), false);
    return true;
}

/* A finalist that was rejected, or has its verdict from a screening, goes no further. */
static bool
is_finalist_undecided(const TuningResult *result)
{
    const CandidateResult *row = tuning_result_find(result, result->finalist);
    return result->finalist && !result->decision && !(row && row->rejection_reason);
}

static void
add_to_finalist(const ServerRun *run, const Candidate *winner)
{
    TuningResult *result = run->result;
    if (is_finalist_undecided(result)) {
        tuning_result_find(result, result->finalist)->group_outcome = OUTCOME_IN_FINALIST;
        tuning_result_find(result, winner)->group_outcome = OUTCOME_IN_FINALIST;
        result->finalist =
            space_combine(&run->plan->space.space, result->finalist, &winner->configuration);
        return;
    }
    if (result->decision)
        tuning_result_find(result, result->finalist)->group_outcome = OUTCOME_FAILED_SCREENING;
    g_clear_pointer(&result->decision, decision_free);
    confirm_mark_as_screening(result->samples);
    result->finalist = winner;
}

static bool
search_parameter(ServerRun *run, int index, GError **error)
{
    TuningPlan *plan = run->plan;
    const Servers *switching = run->switched->servers;
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    int concurrency = 0;
    for (guint i = 0; i < servers_get_cells(switching)->len; i++) {
        Cell cell = g_array_index(servers_get_cells(switching), Cell, i);
        if (parameter_is_contended(&parameters[index], cell, plan->n_cpus,
                                   servers_cell_inserts_wal(switching, i))) {
            g_array_append_val(cells, cell);
            concurrency = MAX(concurrency, MIN(cell.workers, plan->n_cpus));
        }
    }
    if (cells->len == 0 || !tuning_result_check_anchors(run->result, run->tree, &parameters[index]))
        return true;

    Space *space = &plan->space.space;
    g_autoptr(GArray) builds = parameter_list_builds(space, index, concurrency);
    g_autoptr(Servers) servers =
        build_separate_servers(run, (CandidateBuild *) builds->data, builds->len, true, error);
    if (servers == NULL)
        return false;
    g_auto(Race) race = {};
    race_init(&race, servers_get_benchmark(servers), cells, &plan->options->rules, INFINITY,
              plan->options->progress);
    double time_s = PARAMETER_SHARE * run->schedule.confirm_s;
    run->schedule.confirm_s -= time_s;
    progress_begin_work(time_s);
    const Candidate *winner;
    if (!parameter_race_values(&race, space, builds, time_s, run->result, &winner, error))
        return false;
    if (winner)
        add_to_finalist(run, winner);
    return true;
}

/* Commits that wait for a disk leave the locks less contended.  This is no part of the verdict. */
static bool
time_with_fsync(const ServerRun *run, Servers *servers, Race *race, const GPtrArray *candidates,
                GError **error)
{
    const Decision *decision = run->result->decision;
    const WorkloadChoice *choice = run->plan->load.choice;
    if (decision == NULL || decision->verdict != VERDICT_TUNED ||
        !strstr(g_array_index(race->samples, Sample, 0).durability, "fsync=off") ||
        choice_has_settings_file(choice) ||
        (choice->settings && settings_find(choice->settings, "fsync")))
        return true;
    progress_begin_work(run->schedule.expected_fsync_s);
    g_autoptr(GArray) cells = cells_select_gains(race->cells);
    race->cells = cells;
    servers_enable_fsync(servers);
    bool succeeded =
        race_time(race, PHASE_FSYNC, candidates, MIN_ROUNDS, "timing it with fsync on", error);
    race->cells = servers_get_cells(servers);
    return succeeded;
}

static bool
confirm_finalist(const ServerRun *run, GError **error)
{
    const TuneOptions *options = run->plan->options;
    TuningResult *result = run->result;
    const Candidate *finalist = result->finalist;
    CandidateBuild builds[] = { { STOCK, finalist->flags }, candidate_get_build(finalist) };
    g_autoptr(Servers) servers =
        build_separate_servers(run, builds, G_N_ELEMENTS(builds), true, error);
    if (servers == NULL)
        return false;
    g_auto(Race) race = {};
    race_init(&race, servers_get_benchmark(servers), servers_get_cells(servers), &options->rules,
              INFINITY, options->progress);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_ptr_array_add(candidates, (void *) finalist->name);
    progress_begin_work(run->schedule.expected_confirm_s);
    race.revises_estimate = true;
    if (!(result->unmeasured ? race_time(&race, PHASE_RACE, candidates, 1, "running it", error)
                             : confirm_within(&race, finalist->name, run->schedule.confirm_s,
                                              &result->decision, error)) ||
        !time_with_fsync(run, servers, &race, candidates, error))
        return false;
    tuning_result_add_race(result, &run->plan->space.space, &race);
    tuning_result_set_servers(result, servers_ref_summary(servers), true);
    return true;
}

static bool
find_finalist(ServerRun *run, GError **error)
{
    if (!search_in_one_server(run, error))
        return false;
    for (int index = 0; parameters[index].name && !run->plan->unmeasured; index++)
        if (!parameters[index].is_live && !search_parameter(run, index, error))
            return false;
    g_clear_pointer(&run->switched, switched_free); /* with its copy of the data */
    return true;
}

static bool
run_in_servers(TuningPlan *plan, TuningResult *result, GError **error)
{
    const TuneOptions *options = plan->options;
    const Host *host = plan->host;
    g_auto(ServerRun) run = { plan, result,
                              installations_new(host, options->pg_source, options->passed_on,
                                                options->server, options->progress, error),
                              .schedule = server_schedule_make(plan) };
    run.tree = run.installations
                   ? installations_open_tree(run.installations, plan->space.space.flags,
                                             run.schedule.max_server_count, error)
                   : NULL;
    if (run.tree == NULL || !tuning_result_describe_tree(result, run.tree, error))
        return false;
    if (plan->unmeasured && !host->emulated)
        return true;

    progress_add_work(run.schedule.expected_total_s);
    DelayCosts costs;
    if (!kernel_measure_delays(host, &costs, error) || !settle_atomics(&run, error))
        return false;
    result->finalist = tuning_plan_fill_space(plan, &costs);
    return (result->finalist || find_finalist(&run, error)) &&
           (!is_finalist_undecided(result) || confirm_finalist(&run, error));
}

/* A server is not pinned, so it runs on every type of core. */
static int
count_usable_cpus(const Topology *topology)
{
    return MAX(topology->usable_cpus, 1);
}

static bool
plan_cells(TuningPlan *plan, GError **error)
{
    plan_servers(&plan->load, plan->options->server, PLAN_TUNING, plan->n_cpus);

    /* A real run reports an absent include later, together with every other problem. */
    return !plan->options->is_dry_run ||
           preflight_check(plan->options->server, NULL, NULL, 0, error);
}

static void
plan_budget(TuningPlan *plan)
{
    plan->min_budget_s = MIN_SERVER_BUDGET_S;
    plan->budget_s = plan_server_budget_s(&plan->load);
}

const TuningBackend server_backend = {
    .count_cpus = count_usable_cpus,
    .plan_cells = plan_cells,
    .plan_budget = plan_budget,
    .run = run_in_servers,
    .searches_in_one_server = true,
    .budget_hint = "",
};
