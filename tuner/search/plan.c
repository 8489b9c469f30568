#include "tuner/search/plan.h"

#include <math.h>

#include "tuner/benchmark/scenarios.h"
#include "tuner/profile/warnings.h"
#include "tuner/search/search.h"

/* Pools of four connections for each CPU are common, and there a holder can lose its CPU. */
constexpr int OVERSUBSCRIPTION = 4;

/*
 * LWLock waiters sleep, so their loads are run with pools of hundreds.  A sleeper then waits long
 * for a CPU, with its other locks held.
 */
constexpr int HIGH_OVERSUBSCRIPTION = 16;
constexpr int MAX_HIGH_WORKERS = 256;

/* Below half the CPUs, the ladder climbs from 2 by this factor. */
constexpr int LADDER_STEP = 4;

/* Probing, the harness, calibration and the first candidates; then one candidate on one CPU. */
constexpr double SETUP_S = 3.0;
constexpr double COMPILE_S = 0.11;
constexpr int MAX_USEFUL_JOBS = 32;

/* What people will wait for: 90 s on a small host, and five on any, less some slack. */
constexpr int SMALL_HOST_CPUS = 2;
constexpr int SMALL_HOST_BUDGET_S = 80;
constexpr int LARGE_HOST_BUDGET_S = 280;

/* A host may be this much slower than planned. */
constexpr double BUDGET_SLACK = 1.25;

/* The smallest search that is worth a verdict: two rounds of this many, in the first cells. */
constexpr int FEWEST_CANDIDATES = 20;
constexpr int FIRST_CELLS = 3;

/* The smallest search of LWLock spins takes about as long as one candidate in this many rounds. */
constexpr int LWLOCK_SEARCH_ROUNDS = 8;

/* About how many rounds of two candidates the later stages of a full search are worth. */
constexpr int LATER_STAGE_ROUNDS = 40;

/* A server's search is mostly its first stages, and its confirmation grows with the cells. */
constexpr int SERVER_BUDGET_S = 120;
constexpr int SERVER_BUDGET_PER_CELL_S = 10;

/* A turn of a --load command is ten times a slice, and every candidate needs a few. */
constexpr int SERVER_BUDGET_PER_COMMAND_S = 400;

GArray *
plan_ladder(int n_cpus)
{
    GArray *counts = g_array_new(false, false, sizeof(int));
    g_array_append_vals(counts, (int[]){ 1, 2 }, 2);
    for (int count = 2 * LADDER_STEP; count <= n_cpus / LADDER_STEP; count *= LADDER_STEP)
        g_array_append_val(counts, count);
    const int top[] = { n_cpus / 2, n_cpus, OVERSUBSCRIPTION * n_cpus };
    for (size_t i = 0; i < G_N_ELEMENTS(top); i++) {
        int count = MIN(top[i], PLAN_MAX_WORKERS);
        if (count > g_array_index(counts, int, counts->len - 1))
            g_array_append_val(counts, count);
    }
    return counts;
}

static int
count_high_oversubscription(int n_cpus)
{
    return MIN(HIGH_OVERSUBSCRIPTION * n_cpus,
               MAX(MAX_HIGH_WORKERS, MIN(OVERSUBSCRIPTION * n_cpus, PLAN_MAX_WORKERS)));
}

/* The same counts for a load that waits for LWLocks: one worker never does, and more are added. */
static GArray *
extend_for_lwlocks(const GArray *counts, int n_cpus)
{
    GArray *extended = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < counts->len; i++) {
        int count = g_array_index(counts, int, i);
        if (count > 1 && count < count_high_oversubscription(n_cpus))
            g_array_append_val(extended, count);
    }
    return g_array_append_vals(extended, &(int){ count_high_oversubscription(n_cpus) }, 1);
}

/*
 * In the order that a race adds them.  Locks differ most where every CPU contends.
 * More workers than CPUs tell as much but take longer, and one worker never waits.
 */
typedef enum { LEVEL_FULL, LEVEL_OVERSUBSCRIBED, LEVEL_PARTIAL, LEVEL_ALONE } Level;

static Level
level_of(int workers, int n_cpus)
{
    return workers == 1           ? LEVEL_ALONE
           : workers > n_cpus     ? LEVEL_OVERSUBSCRIBED
           : workers > n_cpus / 2 ? LEVEL_FULL
                                  : LEVEL_PARTIAL;
}

/* Within a level, cells that count come before regression checks.  The sort keeps the order of the
 * rest. */
static int
by_level(const void *a, const void *b, void *n_cpus)
{
    const Cell *left = a, *right = b;
    int levels = (int) level_of(left->workers, *(int *) n_cpus) -
                 (int) level_of(right->workers, *(int *) n_cpus);
    return levels ? levels
           : left->is_regression_check != right->is_regression_check
               ? left->is_regression_check - right->is_regression_check
               : right->workers - left->workers;
}

static void
add_cells(GArray *cells, const char *name, const GArray *counts, bool is_regression_check)
{
    for (guint i = 0; i < counts->len; i++) {
        Cell cell = { string_intern(name), g_array_index(counts, int, i), is_regression_check };
        g_array_append_val(cells, cell);
    }
}

GArray *
plan_kernel_cells(int n_cpus, const GArray *workers, char *const *scenario_names, GError **error)
{
    g_auto(GStrv) known = NULL;
    for (const Scenario *scenario = scenarios; scenario->name; scenario++)
        strv_add(&known, scenario->name);
    if (!strv_check_known("scenario", scenario_names, known, error))
        return NULL;

    GArray *cells = g_array_new(false, false, sizeof(Cell));
    g_autoptr(GArray) ladder = plan_ladder(n_cpus);
    g_autoptr(GArray) extended = extend_for_lwlocks(ladder, n_cpus);
    strv_foreach (name, known)
        if (scenario_names == NULL || strv_contains(scenario_names, *name))
            add_cells(cells, *name,
                      workers                                   ? workers
                      : scenario_get(*name)->ranks_lwlock_spins ? extended
                                                                : ladder,
                      scenario_names == NULL && load_is_artificial(*name));
    g_array_sort_with_data(cells, by_level, &n_cpus);
    return cells;
}

double
plan_build_s(int n_cpus, guint n_candidates)
{
    return SETUP_S + COMPILE_S * n_candidates / MIN(n_cpus, MAX_USEFUL_JOBS);
}

GArray *
plan_flag_cells(int n_cpus, const GArray *cells)
{
    GArray *chosen = g_array_new(false, false, sizeof(Cell));
    for (guint i = 0; i < cells->len; i++)
        if (g_array_index(cells, Cell, i).workers <= n_cpus)
            g_array_append_val(chosen, g_array_index(cells, Cell, i));
    return chosen->len ? chosen : g_array_append_vals(chosen, cells->data, cells->len);
}

static bool
has_lwlock_cells(const GArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (scenario_get(g_array_index(cells, Cell, i).scenario)->ranks_lwlock_spins)
            return true;
    return false;
}

/* Building, the flags, the sweep, the well-known setups, two rounds of all and the confirmation. */
static double
needed_s(int n_cpus, const GArray *cells, guint n_candidates, int confirm_rounds)
{
    enum { FLAG_SETS = 2, SWEPT = 2, KNOWN_SETUPS = 4, CONFIRMED = 3 };
    g_autoptr(GArray) for_flags = plan_flag_cells(n_cpus, cells);
    const Cell *all = (const Cell *) cells->data;
    double candidate_s = scenario_round_s(n_cpus, all, cells->len, 1);
    return plan_build_s(n_cpus, n_candidates) +
           ADOPTION_ROUNDS *
               scenario_round_s(n_cpus, (Cell *) for_flags->data, for_flags->len, FLAG_SETS) +
           candidate_s * ((SWEPT + KNOWN_SETUPS) * MIN_ROUNDS + CONFIRMED * confirm_rounds) +
           2 * scenario_round_s(n_cpus, all, MIN(cells->len, FIRST_CELLS), n_candidates) +
           (has_lwlock_cells(cells) ? LWLOCK_SEARCH_ROUNDS * candidate_s : 0);
}

double
plan_min_budget_s(int n_cpus, const GArray *cells)
{
    return ceil(needed_s(n_cpus, cells, FEWEST_CANDIDATES, ADOPTION_ROUNDS));
}

double
plan_default_budget_s(int n_cpus, const GArray *cells, guint n_candidates, bool exhaustive)
{
    const Cell *all = (const Cell *) cells->data;
    double fixed_s = needed_s(n_cpus, cells, n_candidates, RACE_CONFIRM_ROUNDS);
    if (exhaustive)
        return ceil(BUDGET_SLACK *
                    (fixed_s + SEARCH_EXHAUSTIVE_ROUNDS *
                                   scenario_round_s(n_cpus, all, cells->len, n_candidates)));

    double desired_s = fixed_s + LATER_STAGE_ROUNDS * scenario_round_s(n_cpus, all, cells->len, 2);
    double max_s = n_cpus <= SMALL_HOST_CPUS ? SMALL_HOST_BUDGET_S : LARGE_HOST_BUDGET_S;
    return ceil(fmax(fmin(desired_s, max_s), BUDGET_SLACK * plan_min_budget_s(n_cpus, cells)));
}

static void
add_workload(ServerPlan *plan, const Workload *workload, const GArray *counts,
             bool is_regression_check)
{
    Workload applied = choice_apply(plan->choice, workload);
    g_array_append_val(plan->workloads, applied);
    add_cells(plan->cells, workload->name, counts, is_regression_check);
}

void
plan_servers(ServerPlan *plan, const WorkloadChoice *choice, PlanPurpose purpose, int n_cpus)
{
    *plan = (ServerPlan){ g_array_new(false, false, sizeof(Workload)),
                          g_array_new(false, false, sizeof(Cell)), choice,
                          .may_skip = choice->names == NULL, .usable_cpus = n_cpus };
    g_autoptr(GArray) usual =
        purpose == PLAN_INSTALLATIONS
            ? g_array_append_val(g_array_new(false, false, sizeof(int)), n_cpus)
            : plan_ladder(n_cpus);
    const GArray *counts = choice->clients ? choice->clients : usual;
    g_autoptr(GArray) max = g_array_append_val(g_array_new(false, false, sizeof(int)),
                                               g_array_index(counts, int, counts->len - 1));
    g_autoptr(GArray) one = g_array_append_vals(g_array_new(false, false, sizeof(int)),
                                                choice->clients ? max->data : (char *) &n_cpus, 1);
    int default_set = purpose == PLAN_INSTALLATIONS ? WORKLOADS_GENERAL : WORKLOADS_LOCKS;

    g_autoptr(GArray) extended = extend_for_lwlocks(usual, n_cpus);
    g_autoptr(GArray) high = g_array_append_vals(g_array_new(false, false, sizeof(int)),
                                                 &(int){ count_high_oversubscription(n_cpus) }, 1);

    g_autoptr(GArray) built_in = workloads_built_in();
    for (guint i = 0; i < built_in->len; i++) {
        const Workload *workload = &g_array_index(built_in, Workload, i);
        const GArray *own_counts =
            workload->sets & WORKLOADS_LWLOCKS && !choice->clients ? extended : counts;
        if (strv_contains(choice->names, workload->name))
            add_workload(plan, workload, own_counts, false);
        else if (!choice->names && choice->user_workload_count == 0 && workload->sets & default_set)
            add_workload(plan, workload, own_counts, load_is_artificial(workload->name));
        else if (purpose == PLAN_TUNING && choice->user_workload_count > 0 &&
                 workload->sets & WORKLOADS_REGRESSION_CHECKS)
            add_workload(plan, workload, max, true);
        else if (purpose == PLAN_TUNING && workload->sets & WORKLOADS_OVERSUBSCRIBED_CHECKS)
            add_workload(plan, workload, high, true);
    }
    for (guint i = 0; i < choice->user_workload_count; i++)
        add_workload(plan, &choice->user_workloads[i],
                     workload_takes_clients(&choice->user_workloads[i]) ? counts : one, false);
    if (purpose == PLAN_TUNING)
        g_array_sort_with_data(plan->cells, by_level, &n_cpus);
}

void
plan_servers_clear(ServerPlan *plan)
{
    g_clear_pointer(&plan->workloads, g_array_unref);
    g_clear_pointer(&plan->cells, g_array_unref);
}

double
plan_server_budget_s(const ServerPlan *plan)
{
    double budget_s = SERVER_BUDGET_S + SERVER_BUDGET_PER_CELL_S * plan->cells->len;
    for (guint i = 0; i < plan->choice->user_workload_count; i++)
        budget_s += plan->choice->user_workloads[i].command ? SERVER_BUDGET_PER_COMMAND_S : 0;
    return budget_s;
}
