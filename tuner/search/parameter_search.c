#include "tuner/search/parameter_search.h"

#include <math.h>

/* Of the time.  The screening gets the rest. */
constexpr double RACE_SHARE = 0.5;

bool
parameter_is_contended(const Parameter *parameter, Cell cell, int cpu_count, bool inserts_wal)
{
    return !cell.is_regression_check && MIN(cell.workers, cpu_count) >= parameter->min_cpu_count &&
           (inserts_wal || !parameter->needs_wal);
}

guint
parameter_count_values(const Parameter *parameter, int concurrency)
{
    const int *grid = parameter->grid;
    guint count = 0;
    while (count < MAX_GRID_VALUES && grid[count] && (count == 0 || grid[count - 1] < concurrency))
        count++;
    return count;
}

GArray *
parameter_list_builds(Space *space, int parameter_index, int concurrency)
{
    const Candidate *stock = space_find(space, STOCK);
    const int *grid = parameters[parameter_index].grid;
    GArray *builds = g_array_new(false, false, sizeof(CandidateBuild));
    g_array_append_vals(builds, &(CandidateBuild){ STOCK, space->flags }, 1);
    for (guint i = 0; i < parameter_count_values(&parameters[parameter_index], concurrency); i++) {
        Configuration configuration = {};
        configuration.values[parameter_index] = (ParameterValue){ true, grid[i] };
        CandidateBuild build = candidate_get_build(space_combine(space, stock, &configuration));
        g_array_append_val(builds, build);
    }
    return builds;
}

bool
parameter_race_values(Race *race, const Space *space, const GArray *builds, double time_s,
                      TuningResult *result, const Candidate **winner, GError **error)
{
    /* A round's number pairs its samples, so it must not repeat one of an earlier race. */
    for (guint i = 0; i < result->samples->len; i++)
        race->n_rounds = MAX(race->n_rounds, g_array_index(result->samples, Sample, i).round);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 1; i < builds->len; i++)
        g_ptr_array_add(candidates, (void *) g_array_index(builds, CandidateBuild, i).name);
    double affordable = RACE_SHARE * time_s / race_round_s(race, candidates->len);
    if (!race_sweep(race, PHASE_PARAMETER, "the parameter's values", candidates,
                    (int) CLAMP(affordable, MIN_ROUNDS, SEARCH_EXHAUSTIVE_ROUNDS), INFINITY, error))
        return false;

    const Candidate *leader = candidates->len ? space_find(space, candidates->pdata[0]) : NULL;
    bool has_passed = false;
    if (leader && !confirm_screen_leader(race, leader->name,
                                         confirm_count_rounds(race, (1 - RACE_SHARE) * time_s),
                                         &has_passed, error))
        return false;
    tuning_result_add_race(result, space, race);
    *winner = has_passed ? leader : NULL;
    return true;
}
