#include "tuner/search/server_schedule.h"

#include <math.h>

#include "tuner/search/parameter_search.h"

/* Of the budget.  Confirming gets the rest. */
constexpr double SEARCH_SHARE = 0.45;

/* Starting three servers and their loads is dear, so each then gets several slices of a cell. */
constexpr double SEPARATE_SERVER_CELL_S = 0.1;

/* Stock, the finalist and the control. */
constexpr guint CONFIRMING_SERVER_COUNT = 3;

/* A parameter's values each take the finalist's part. */
static guint
count_max_servers(const TuningPlan *plan)
{
    guint variant_count = 1;
    for (const Parameter *parameter = parameters; parameter->name; parameter++)
        if (!plan->options->candidate && !parameter->is_live &&
            plan->n_cpus >= parameter->min_cpu_count)
            variant_count = MAX(variant_count, parameter_count_values(parameter, plan->n_cpus));
    return CONFIRMING_SERVER_COUNT - 1 + variant_count;
}

ServerSchedule
server_schedule_make(const TuningPlan *plan)
{
    const TuneOptions *options = plan->options;
    double seconds = options->server->seconds;
    ServerSchedule schedule = {
        .search_s = SEARCH_SHARE * plan->budget_s,
        .confirm_s = options->candidate && options->budget_s > 0
                         ? options->budget_s
                         : (1 - SEARCH_SHARE) * plan->budget_s,
        .separate_cell_s = seconds > 0 ? seconds : SEPARATE_SERVER_CELL_S,
        .max_server_count = count_max_servers(plan),
        .expected_libraries_s = plan_build_s(plan->n_cpus, plan->space.space.candidates->len),
    };
    double server_round_s = server_plan_estimate_round_s(&plan->load, 1, schedule.separate_cell_s);
    schedule.expected_confirm_s =
        fmax(schedule.confirm_s, ADOPTION_ROUNDS * CONFIRMING_SERVER_COUNT * server_round_s);
    schedule.expected_fsync_s = MIN_ROUNDS * (CONFIRMING_SERVER_COUNT - 1) * server_round_s;
    double expected_search_s = server_plan_estimate_clusters_s(&plan->load, 1) +
                               schedule.expected_libraries_s + schedule.search_s;
    schedule.expected_total_s =
        server_plan_estimate_loading_s(&plan->load) + (options->candidate ? 0 : expected_search_s) +
        server_plan_estimate_clusters_s(&plan->load, CONFIRMING_SERVER_COUNT) +
        schedule.expected_confirm_s + schedule.expected_fsync_s;
    return schedule;
}
