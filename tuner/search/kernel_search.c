#include "tuner/search/kernel_search.h"

#include <math.h>

#include "tuner/benchmark/scenarios.h"
#include "tuner/search/lwlock_search.h"

/* With no deadline, a noisy host may take this many times the usual, at its own pace. */
constexpr int MAX_EXTENSION = 4;

/* Of the time that is left, at most.  The spinlocks and the confirmation need the rest. */
constexpr double LWLOCK_SHARE = 0.3;
constexpr double COMBINE_SHARE = 0.1;

/* Cells of the other group's scenarios are left out, or with `keeps_all` are regression checks. */
static GArray *
select_cells(const GArray *cells, bool for_lwlock_spin, bool keeps_all)
{
    GArray *selected = g_array_new(false, false, sizeof(Cell));
    for (guint i = 0; i < cells->len; i++) {
        Cell cell = g_array_index(cells, Cell, i);
        bool is_in_group = scenario_get(cell.scenario)->ranks_lwlock_spins == for_lwlock_spin;
        cell.is_regression_check |= !is_in_group;
        if (is_in_group || keeps_all)
            g_array_append_val(selected, cell);
    }
    return selected;
}

bool
kernel_search_has_cells(const Contention *contention, bool for_lwlock_spin)
{
    g_autoptr(GArray) cells = select_cells(contention->contended, for_lwlock_spin, false);
    return cells->len > 0 && !g_array_index(cells, Cell, 0).is_regression_check;
}

/* There the finalist is stock, and the noise of such a cell would only call for more rounds. */
static void
remove_cells_without_lwlocks(GArray *cells)
{
    for (guint i = cells->len; i-- > 0;)
        if (scenario_get(g_array_index(cells, Cell, i).scenario)->takes_no_lwlock)
            g_array_remove_index(cells, i);
}

static double
get_left_s(const Search *search)
{
    return (search->latest_s ? search->latest_s : search->race->deadline_s) -
           race_now_s(search->race);
}

static bool
find_finalist(const Search *search, const Contention *contention, const GArray *lwlock_cells,
              const Candidate **finalist, GError **error)
{
    const Candidate *spin = NULL;
    if (search->latest_s)
        search->race->deadline_s = INFINITY;
    if (kernel_search_has_cells(contention, true) &&
        !lwlock_search_run(search, lwlock_cells, LWLOCK_SHARE * get_left_s(search), &spin, error))
        return false;
    if ((search->exhaustive || kernel_search_has_cells(contention, false)) &&
        !search_run(search, finalist, error))
        return false;
    if (search->latest_s)
        search->race->deadline_s = INFINITY;
    return spin == NULL ||
           lwlock_search_combine(search, spin, COMBINE_SHARE * get_left_s(search), finalist, error);
}

static bool
confirm_finalist(const Search *search, const Candidate *finalist, const GArray *cells,
                 Decision **decision, GError **error)
{
    Race *race = search->race;
    if (search->latest_s)
        return confirm_as_needed(race, finalist->name, cells, search->latest_s, decision, error);

    /* The budget of an exhaustive search is generous, and need not be used up. */
    race->cells = cells;
    double max_s = search->exhaustive ? 2 * RACE_CONFIRM_ROUNDS * confirm_round_s(race) : INFINITY;
    return confirm_within(race, finalist->name, fmin(get_left_s(search), max_s), decision, error);
}

bool
kernel_search_decide(Search *search, const Contention *contention, double usual_s,
                     const Candidate **finalist, Decision **decision, GError **error)
{
    Race *race = search->race;
    const GArray *all_cells = search->confirm_cells = race->cells;
    const GArray *raced_cells = search->exhaustive ? all_cells : contention->contended;
    g_autoptr(GArray) lwlock_cells = select_cells(raced_cells, true, search->exhaustive);
    g_autoptr(GArray) spinlock_cells = select_cells(raced_cells, false, search->exhaustive);
    if (*finalist == NULL && !search->exhaustive && usual_s) {
        search->latest_s = race_now_s(race) + MAX_EXTENSION * usual_s * fmax(race_pace(race), 1);
        search->usual_end_s = race->deadline_s + usual_s * fmax(race_pace(race) - 1, 0);
    }
    race->cells = spinlock_cells;
    bool succeeded = *finalist || find_finalist(search, contention, lwlock_cells, finalist, error);
    if (succeeded && *finalist) {
        bool has_spin = configuration_has_lwlock_spin(&(*finalist)->configuration);
        g_autoptr(GArray) cells = select_cells(all_cells, has_spin, true);
        if (has_spin && !(*finalist)->configuration.has_lock && lwlock_cells->len > 0)
            remove_cells_without_lwlocks(cells);
        race->cells = has_spin ? lwlock_cells : spinlock_cells;
        succeeded = confirm_finalist(search, *finalist, cells, decision, error);
    }
    race->cells = all_cells;
    return succeeded;
}
