#include "tuner/search/server_search.h"

#include <math.h>

#include "tuner/profile/warnings.h"
#include "tuner/search/lwlock_search.h"

/* Of the time, at most, for the LWLock spins, and for timing the best of them with a spinlock. */
constexpr double LWLOCK_SHARE = 0.5;
constexpr double COMBINE_SHARE = 0.15;

/* Each default workload is for one of the two groups, and one that the user chose is for both. */
static GArray *
select_cells(const ServerPlan *plan, const GArray *cells, bool for_lwlock_spin)
{
    bool is_default = plan->choice->names == NULL && plan->choice->user_workload_count == 0;
    GArray *selected = g_array_new(false, false, sizeof(Cell));
    for (guint i = 0; i < cells->len; i++) {
        Cell cell = g_array_index(cells, Cell, i);
        const Workload *workload = workloads_find(plan->workloads, cell.scenario);
        bool is_lwlock_only =
            (is_default && workload->sets & WORKLOADS_LWLOCKS) ||
            (cell.is_regression_check && workload->sets & WORKLOADS_OVERSUBSCRIBED_CHECKS);
        bool is_shared = !is_default && !cell.is_regression_check && cell.workers > 1 &&
                         !load_is_artificial(cell.scenario);
        if (for_lwlock_spin ? is_lwlock_only || is_shared : !is_lwlock_only)
            g_array_append_val(selected, cell);
    }
    return selected;
}

bool
server_search_has_lwlock_cells(const ServerPlan *plan, const GArray *cells)
{
    g_autoptr(GArray) selected = select_cells(plan, cells, true),
                      counted = cells_select_gains(selected);
    return counted->len > 0;
}

static bool
race_groups(const Search *search, const GArray *lwlock_cells, const Candidate **finalist,
            GError **error)
{
    Race *race = search->race;
    const Candidate *spin = NULL;
    double time_s = race->deadline_s - race_now_s(race);
    if (lwlock_cells &&
        !lwlock_search_run(search, lwlock_cells, LWLOCK_SHARE * time_s, &spin, error))
        return false;
    race->deadline_s -= spin ? COMBINE_SHARE * time_s : 0;
    if (!search_run(search, finalist, error))
        return false;
    race->deadline_s = INFINITY;
    return spin == NULL ||
           lwlock_search_combine(search, spin, COMBINE_SHARE * time_s, finalist, error);
}

bool
server_search_run(const Search *search, const ServerPlan *plan, bool with_lwlock_spins,
                  const Candidate **finalist, GError **error)
{
    const GArray *cells = search->race->cells;
    g_autoptr(GArray) spinlock_cells = select_cells(plan, cells, false),
                      lwlock_cells = select_cells(plan, cells, true);
    search->race->cells = spinlock_cells;
    bool succeeded = race_groups(search, with_lwlock_spins ? lwlock_cells : NULL, finalist, error);
    search->race->cells = cells;
    return succeeded;
}
