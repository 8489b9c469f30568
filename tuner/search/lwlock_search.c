#include "tuner/search/lwlock_search.h"

#include <math.h>

#include "tuner/measure/rank.h"

/* The grid is small and its rows differ widely, so this many first rounds' time tells them apart.
 */
constexpr int FIRST_ROUND_COUNT = 6;

/* Of the time, for narrowing the grid to the leaders.  They get the rest. */
constexpr double COARSE_SHARE = 0.65;
constexpr int LEADER_COUNT = 4;

/* The best of many equal spinlocks leads by nearly this much, and is not worth combining. */
constexpr double MIN_SPINLOCK_LEAD = 1.04;

/* Spins differ most where the most workers wait, so the race begins there. */
static int
compare_cells(const void *a, const void *b)
{
    const Cell *left = a, *right = b;
    return left->is_regression_check != right->is_regression_check
               ? left->is_regression_check - right->is_regression_check
               : right->workers - left->workers;
}

static void
set_outcome(const Race *race, const Candidate *candidate, const char *outcome)
{
    RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, candidate->name);
    if (ranking_entry)
        ranking_entry->outcome = outcome;
}

/*
 * A spin that fails costs its whole length, on loads that were not timed too.  So of the leaders
 * that are within the minimum gain of the best and break no rule, the shortest is chosen.
 */
static const Candidate *
choose_shortest(const Search *search, const GPtrArray *leaders, const char *best)
{
    const Race *race = search->race;
    g_autoptr(GArray) samples = samples_of_phase(race->samples, PHASE_LWLOCK);
    g_autoptr(GPtrArray) comparisons = comparisons_from(samples);
    const Candidate *chosen = space_find(search->space, best);
    double min_mean = rank_mean(comparisons_find(comparisons, best)) - log1p(race->rules.min_gain);
    for (guint i = 0; i < leaders->len; i++) {
        const Candidate *leader = space_find(search->space, leaders->pdata[i]);
        const Comparison *comparison = comparisons_find(comparisons, leader->name);
        if (comparison && benchmark_is_live(race->benchmark, leader->name) &&
            rank_mean(comparison) >= min_mean &&
            rules_on_cells(comparison, &race->rules, ALPHA_OF_ESTIMATE) == RULE_HOLDS &&
            leader->lwlock_spec->spin_ns < chosen->lwlock_spec->spin_ns)
            chosen = leader;
    }
    return chosen;
}

static bool
find_leader(const Search *search, double time_s, const Candidate **leader, GError **error)
{
    Race *race = search->race;
    g_autoptr(GPtrArray) grid = space_list_group(search->space, true), names = g_ptr_array_new();
    for (guint i = 0; i < grid->len; i++)
        if (benchmark_is_live(race->benchmark, ((Candidate *) grid->pdata[i])->name))
            g_ptr_array_add(names, (void *) ((Candidate *) grid->pdata[i])->name);
    double now_s = race_now_s(race);
    if (!search->exhaustive)
        time_s = fmin(time_s, FIRST_ROUND_COUNT * race_first_round_s(race, names->len));
    if (!search->exhaustive && !race_narrow(race, PHASE_LWLOCK, "the LWLock spins", names,
                                            LEADER_COUNT, now_s + COARSE_SHARE * time_s, error))
        return false;

    g_autoptr(GPtrArray) leaders = g_ptr_array_copy(names, NULL, NULL);
    double until_s = fmax(now_s + time_s, race_now_s(race) + 2 * race_round_s(race, LEADER_COUNT));
    const char *group = search->exhaustive ? "the LWLock spins" : "the best LWLock spins";
    if (!race_sweep(race, PHASE_LWLOCK, group, names, SEARCH_EXHAUSTIVE_ROUNDS, until_s, error))
        return false;
    *leader = names->len ? choose_shortest(search, leaders, names->pdata[0]) : NULL;
    return true;
}

static bool
screen_leader(Race *race, const Candidate **leader, GError **error)
{
    if (*leader == NULL || confirm_leads_clearly(race, (*leader)->name))
        return true;
    bool has_passed;
    if (!confirm_screen_leader(race, (*leader)->name, ADOPTION_ROUNDS, &has_passed, error))
        return false;
    *leader = has_passed ? *leader : NULL;
    return true;
}

bool
lwlock_search_run(const Search *search, const GArray *cells, double time_s,
                  const Candidate **winner, GError **error)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *) cells);
    g_array_sort(sorted, compare_cells);
    const GArray *other_cells = search->race->cells;
    search->race->cells = sorted;
    bool succeeded =
        find_leader(search, time_s, winner, error) && screen_leader(search->race, winner, error);
    search->race->cells = other_cells;
    return succeeded;
}

static bool
is_gain_added(const Race *race, const Candidate *spin, const Candidate *combined)
{
    g_autoptr(GArray) samples = samples_of_phase(race->samples, PHASE_COMBINE);
    g_autoptr(GArray) pair = samples_of_pair(samples, spin->name, combined->name);
    g_autoptr(GPtrArray) comparisons = comparisons_from(pair);
    const Comparison *added = comparisons_find(comparisons, combined->name);
    return added && benchmark_is_live(race->benchmark, combined->name) &&
           rule_on_mean(added, &race->rules, ALPHA) == RULE_HOLDS &&
           rules_on_cells(added, &race->rules, ALPHA_OF_ESTIMATE) == RULE_HOLDS;
}

bool
lwlock_search_combine(const Search *search, const Candidate *spin, double time_s,
                      const Candidate **finalist, GError **error)
{
    Race *race = search->race;
    const Candidate *lock = *finalist;
    *finalist = spin;
    if (lock == NULL || confirm_get_lead(race, lock->name) < MIN_SPINLOCK_LEAD)
        return true;
    const Candidate *combined = space_add_lwlock_spin(search->space, lock, spin);
    CandidateBuild build = candidate_get_build(combined);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (void *) spin->name);
    g_ptr_array_add(names, (void *) combined->name);
    if (!search->add_candidates(search->data, &build, 1, error) ||
        !race_time(race, PHASE_COMBINE, names,
                   (int) CLAMP(time_s / confirm_round_s(race), MIN_ROUNDS, ADOPTION_ROUNDS),
                   "timing the best spinlock with the best LWLock spin", error))
        return false;
    bool is_added = is_gain_added(race, spin, combined);
    set_outcome(race, lock,
                is_added ? OUTCOME_IN_FINALIST
                         : "the best spinlock, but it added no gain to the LWLock spin");
    set_outcome(race, spin, is_added ? OUTCOME_IN_FINALIST : NULL);
    *finalist = is_added ? combined : spin;
    return true;
}
