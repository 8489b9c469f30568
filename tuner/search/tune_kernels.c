/*
 * tune_kernels.c - a tuning run whose evidence is the kernels.
 */
#include <math.h>

#include "probes/os/clock.h"
#include "tuner/benchmark/scenarios.h"
#include "tuner/search/kernel_search.h"
#include "tuner/search/tune_flags.h"
#include "tuner/search/tuning_backend.h"
#include "tuner/source/release.h"

/* Of the budget, at most, for compiling candidates.  Under a runner little else takes time. */
constexpr double BUILD_SHARE = 0.20;
constexpr double UNMEASURED_BUILD_SHARE = 0.60;

/* These many of the grid are built whatever the budget.  They show how fast the compiler is. */
constexpr int FIRST_BATCH = 12;

/* Fewer are not worth linking the program again for. */
constexpr int MIN_BATCH = 4;

/* The first row of the LWLock grid runs all of a spin's code, which is enough under a runner. */
constexpr int UNMEASURED_SPIN_COUNT = 1;

/* For writing the profile. */
constexpr double WRAP_UP_S = 0.3;

static bool
add_candidates(void *kernel, const CandidateBuild *builds, guint count, GError **error)
{
    return kernel_add(kernel, builds, count, error) && kernel_check(kernel, error);
}

static bool
settle_flags(TuningPlan *plan, TuningResult *result, Kernel *kernel, GError **error)
{
    CandidateBuild builds[MAX_FLAG_SETS];
    guint count = plan->unmeasured ? 0 : tuning_flag_sets(plan, builds);
    if (count == 0)
        return true;
    g_autoptr(GArray) cells = plan_flag_cells(plan->n_cpus, plan->load.cells);
    if (!kernel_add(kernel, builds, count, error) ||
        !tuning_choose_flags(plan, result, &kernel->benchmark, cells, error))
        return false;
    kernel_reset(kernel);
    return true;
}

/* The yardstick has a plain lock of our own, as a tree's may be slow even where nobody waits. */
static bool
sweep_contention(TuningPlan *plan, TuningResult *result, Kernel *kernel, Race *race, GError **error)
{
    const Space *space = &plan->space.space;
    LockSpec lock_spec = lock_spec_get_stock(space->arch);
    Configuration plain = { true, lock_spec_resolve(&lock_spec, &space->costs) };
    CandidateBuild builds[] = { { STOCK, space->flags }, { UNCONTENDED, space->flags, plain } };
    if (!kernel_add(kernel, builds, G_N_ELEMENTS(builds), error) ||
        !contention_sweep(&result->contention, race, plan->load.cells, error))
        return false;
    kernel_reset(kernel);
    return true;
}

static bool
build_within(const Search *search, double time_s, GError **error)
{
    g_autoptr(GPtrArray) all = space_list_group(search->space, false);
    double deadline_s = clock_now_s() + time_s;
    guint built = 0, batch = FIRST_BATCH;
    for (guint i = 0; i < all->len; i++)
        batch += ((Candidate *) all->pdata[i])->well_known ||
                 ((Candidate *) all->pdata[i])->rejection_reason;
    while (batch > 0) {
        double before_s = clock_now_s();
        if (!search_add_candidates(search, all, built, batch, error))
            return false;
        built += batch;
        double affordable = (deadline_s - clock_now_s()) / (clock_now_s() - before_s) * batch;
        batch = affordable < MIN_BATCH ? 0 : (guint) MIN(affordable, all->len - built);
    }
    return true;
}

static bool
build_candidates(const TuningPlan *plan, const TuningResult *result, const Search *search,
                 bool with_lwlock_spins, GError **error)
{
    const Flags *flags = search->space->flags;
    CandidateBuild builds[] = { { STOCK, flags },
                                { CONTROL, flags },
                                result->finalist ? candidate_get_build(result->finalist)
                                                 : (CandidateBuild){} };
    if (result->finalist)
        return add_candidates(search->data, builds, G_N_ELEMENTS(builds), error);
    double time_s = (plan->unmeasured ? UNMEASURED_BUILD_SHARE : BUILD_SHARE) * plan->budget_s;
    bool with_spinlocks = plan->unmeasured || search->exhaustive ||
                          kernel_search_has_cells(&result->contention, false);
    g_autoptr(GPtrArray) grid = space_list_group(search->space, true);
    return (with_spinlocks ? build_within(search, time_s, error)
                           : add_candidates(search->data, builds, 2, error)) &&
           (!with_lwlock_spins ||
            search_add_candidates(search, grid, 0,
                                  plan->unmeasured ? UNMEASURED_SPIN_COUNT : grid->len, error));
}

/* Under an emulator, each candidate runs each scenario once, to show that it excludes. */
static bool
check_mutual_exclusion(const TuningPlan *plan, Kernel *kernel, GError **error)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    g_auto(GStrv) seen = NULL;
    for (guint i = 0; i < plan->load.cells->len; i++) {
        Cell cell = { g_array_index(plan->load.cells, Cell, i).scenario, 2 };
        if (!strv_contains(seen, cell.scenario))
            g_array_append_val(cells, cell);
        set_add(&seen, cell.scenario);
    }
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; i < kernel->builds->len; i++)
        g_ptr_array_add(candidates, (void *) g_array_index(kernel->builds, CandidateBuild, i).name);

    plan->options->progress("checking mutual exclusion", -1);
    Benchmark *benchmark = &kernel->benchmark;
    g_autoptr(GArray) untimed = samples_new();
    Round round = { PHASE_RACE, 1, candidates, (Cell *) cells->data, cells->len };
    return benchmark->methods->run(benchmark, &round, untimed, error);
}

/*
 * A scenario can show no gain where the release does not take its lock, or the tree cannot take its
 * parameters.  Returns whether any can show that of an LWLock spin.
 */
static bool
mark_cells_for_tree(const TuningPlan *plan, TuningResult *result, const Tree *tree)
{
    int lwlock_cell_count = 0;
    bool has_anchors = false;
    for (guint i = 0; i < plan->load.cells->len; i++) {
        Cell *cell = &g_array_index(plan->load.cells, Cell, i);
        const Scenario *scenario = scenario_get(cell->scenario);
        if (scenario->ranks_lwlock_spins && lwlock_cell_count++ == 0)
            has_anchors = tuning_result_check_anchors(
                result, tree, &parameters[parameter_find_index(LWLOCK_SPIN_COUNT)]);
        cell->is_regression_check |=
            (scenario->ranks_lwlock_spins && !has_anchors) ||
            (scenario->last_major && release_get_major(tree->version) > scenario->last_major);
    }
    return has_anchors;
}

static bool
race_candidates(TuningPlan *plan, TuningResult *result, Kernel *kernel, Race *race,
                bool has_lwlock_cells, GError **error)
{
    const TuneOptions *options = plan->options;
    if (!plan->unmeasured && !sweep_contention(plan, result, kernel, race, error))
        return false;

    /* A lock that the user names is timed even where it cannot win, for its figures. */
    if (!plan->unmeasured && !result->finalist && !options->exhaustive &&
        result->contention.n_counted == 0)
        return true;
    Search search = { race, &plan->space.space, add_candidates, kernel, options->exhaustive };
    options->progress("building the candidates", -1);
    bool with_lwlock_spins =
        plan->unmeasured ? has_lwlock_cells : kernel_search_has_cells(&result->contention, true);
    return build_candidates(plan, result, &search, with_lwlock_spins, error) &&
           (plan->unmeasured ? check_mutual_exclusion(plan, kernel, error)
                             : kernel_search_decide(&search, &result->contention,
                                                    options->budget_s > 0 ? 0 : plan->budget_s,
                                                    &result->finalist, &result->decision, error));
}

static bool
run_in_kernels(TuningPlan *plan, TuningResult *result, GError **error)
{
    const TuneOptions *options = plan->options;
    g_autoptr(Tree) tree =
        options->pg_source ? tree_open(options->pg_source, error) : tree_open_reference();
    if (tree == NULL || !tuning_result_describe_tree(result, tree, error))
        return false;
    if (plan->unmeasured && !plan->host->emulated)
        return true;

    double deadline_s = options->started_s + plan->budget_s - WRAP_UP_S;
    progress_begin_work(deadline_s - clock_now_s());
    options->progress("calibrating", -1);
    g_autoptr(Kernel) kernel = kernel_new(plan->host, tree, plan->load.cells, error);
    if (kernel == NULL || !settle_flags(plan, result, kernel, error))
        return false;
    result->finalist = tuning_plan_fill_space(plan, &kernel->costs);
    if (result->finalist &&
        !tree_check_hooks(tree, hook_select_for_configuration(&result->finalist->configuration),
                          error))
        return false;

    g_auto(Race) race = {};
    race_init(&race, &kernel->benchmark, plan->load.cells, &options->rules, deadline_s,
              options->progress);
    if (!race_candidates(plan, result, kernel, &race, mark_cells_for_tree(plan, result, tree),
                         error))
        return false;
    tuning_result_add_race(result, &plan->space.space, &race);
    return true;
}

static int
count_timed_cpus(const Topology *topology)
{
    return topology->timed_cpus->len ? (int) topology->timed_cpus->len
                                     : MAX(topology->usable_cpus, 1);
}

static bool
plan_cells(TuningPlan *plan, GError **error)
{
    plan->load.cells =
        plan_kernel_cells(plan->n_cpus, plan->options->workers, plan->options->scenarios, error);
    return plan->load.cells != NULL;
}

static void
plan_budget(TuningPlan *plan)
{
    guint raced_count = plan->options->candidate ? 0 : plan->space.space.candidates->len;
    plan->min_budget_s = plan_min_budget_s(plan->n_cpus, plan->load.cells);
    plan->budget_s = plan_default_budget_s(plan->n_cpus, plan->load.cells, raced_count,
                                           plan->options->exhaustive);
}

const TuningBackend kernel_backend = {
    .count_cpus = count_timed_cpus,
    .plan_cells = plan_cells,
    .plan_budget = plan_budget,
    .run = run_in_kernels,
    .budget_hint = ", or fewer cells with --scenario and --workers",
};
