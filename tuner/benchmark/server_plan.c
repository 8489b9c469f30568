#include "tuner/benchmark/server_plan.h"

#include "probes/os/directories.h"
#include "tuner/measure/samples.h"

/* Measured on a two-core virtual machine: initdb, pgbench's tables, a dump, and a trial run. */
constexpr double CLUSTER_S = 1;
constexpr double SCALE_UNIT_S = 0.15;
constexpr double SETUP_BYTES_PER_S = 10e6;
constexpr double SIZING_S = 0.25;

/* The same for a round: a restart, a cell's load with its margins, and each client's backend. */
constexpr double RESTART_S = 0.4;
constexpr double LOAD_S = 0.2;
constexpr double CLIENT_S = 0.005;

/* A --load command's turn lasts about this long, or --seconds. */
constexpr double COMMAND_TURN_S = 1;

int
server_plan_count_max_clients(const ServerPlan *plan)
{
    int max = 1;
    for (guint i = 0; i < plan->cells->len; i++)
        max = MAX(max, g_array_index(plan->cells, Cell, i).workers);
    return max;
}

/*
 * Users' scripts are promised pgbench's tables, whether or not they name them.  Large tables slow
 * every round, so only cells that count, and may use them, add to their size.
 */
int
server_plan_choose_scale(const ServerPlan *plan)
{
    if (plan->choice->scale)
        return plan->choice->scale;
    int scale = plan->choice->setup ? MIN_DEFAULT_SCALE : 0;
    for (guint i = 0; i < plan->cells->len; i++) {
        Cell cell = g_array_index(plan->cells, Cell, i);
        const Workload *workload = workloads_find(plan->workloads, cell.scenario);
        bool is_scaled = !cell.is_regression_check && workload_may_use_scale(workload);
        if (workload->reads_accounts || workload_is_users(workload))
            scale = MAX(scale,
                        CLAMP(is_scaled ? cell.workers : 0, MIN_DEFAULT_SCALE, MAX_DEFAULT_SCALE));
    }
    return scale;
}

double
server_plan_estimate_loading_s(const ServerPlan *plan)
{
    guint64 setup_bytes = 0;
    if (plan->choice->setup)
        g_free(directory_scan(plan->choice->setup->path, &setup_bytes));
    return SCALE_UNIT_S * server_plan_choose_scale(plan) + (double) setup_bytes / SETUP_BYTES_PER_S;
}

double
server_plan_estimate_clusters_s(const ServerPlan *plan, guint cluster_count)
{
    return cluster_count * (CLUSTER_S + SIZING_S * plan->cells->len);
}

double
server_plan_estimate_round_s(const ServerPlan *plan, guint cluster_count, double cell_s)
{
    double cluster_s = RESTART_S;
    for (guint i = 0; i < plan->cells->len; i++) {
        Cell cell = g_array_index(plan->cells, Cell, i);
        bool is_command = workloads_find(plan->workloads, cell.scenario)->command;
        cluster_s += LOAD_S + CLIENT_S * cell.workers +
                     (is_command && plan->choice->seconds == 0 ? COMMAND_TURN_S : cell_s);
    }
    return cluster_count * cluster_s;
}
