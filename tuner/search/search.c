#include "tuner/search/search.h"

#include <math.h>

/* The well-known setups get this share of the time, in rounds enough to be shown. */
constexpr double KNOWN_SHARE = 0.07;
constexpr int MAX_KNOWN_ROUNDS = 10;

/* The grid gets this share of the racing time, and its leaders' neighbours the rest. */
constexpr double COARSE_SHARE = 0.7;
constexpr int N_LEADERS = 3;

/* Confirming gets the lesser share where its rounds are cheap, and the greater at most. */
constexpr double MIN_CONFIRM_SHARE = 0.3;
constexpr double MAX_CONFIRM_SHARE = 0.6;

/*
 * With no deadline, the search gets this many times what a round of its first stage
 * takes: usually one for each stage, and more where the log of a ratio spreads
 * more widely than USUAL_SD.  A quiet host that is short of time gets fewer.
 */
constexpr int MIN_SEARCH_ROUNDS = 2;
constexpr int USUAL_SEARCH_ROUNDS = 5;
constexpr int MAX_SEARCH_ROUNDS = 24;
constexpr double USUAL_SD = 0.07;

bool
search_add_candidates(const Search *search, const GPtrArray *candidates, guint first, guint count,
                      GError **error)
{
    g_autofree CandidateBuild *builds = g_new(CandidateBuild, count);
    for (guint i = 0; i < count; i++)
        builds[i] = candidate_get_build(candidates->pdata[first + i]);
    return search->add_candidates(search->data, builds, count, error);
}

static GPtrArray *
select_live(const Search *search, const GPtrArray *candidates, bool well_known)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = candidates->pdata[i];
        if (benchmark_is_live(search->race->benchmark, candidate->name) &&
            !configuration_has_lwlock_spin(&candidate->configuration) &&
            (well_known ? candidate->well_known : !candidate->rejection_reason))
            g_ptr_array_add(names, (void *) candidate->name);
    }
    return names;
}

static double
left_s(const Race *race)
{
    return race->deadline_s - race_now_s(race);
}

static bool
time_well_known(const Search *search, GError **error)
{
    Race *race = search->race;
    g_autoptr(GPtrArray) candidates = select_live(search, search->space->candidates, true);
    double rounds =
        search->latest_s ? 0 : KNOWN_SHARE * left_s(race) / race_round_s(race, candidates->len);
    return candidates->len == 0 || race_time(race, PHASE_KNOWN, candidates,
                                             (int) CLAMP(rounds, MIN_ROUNDS, MAX_KNOWN_ROUNDS),
                                             "timing the well-known setups", error);
}

static double
reserved_s(const Search *search, double time_s)
{
    if (search->confirm_cells == NULL)
        return 0;
    Race confirming = *search->race;
    confirming.cells = search->confirm_cells;
    double round_s = confirm_round_s(&confirming), affordable = time_s / round_s;
    double desired_rounds =
        fmax(RACE_CONFIRM_ROUNDS, search->exhaustive ? 0 : MIN_CONFIRM_SHARE * affordable);
    double rounds = fmin(desired_rounds, MAX_CONFIRM_SHARE * affordable);
    return round_s * CLAMP(rounds, ADOPTION_ROUNDS + 1, MAX_CONFIRM_ROUNDS);
}

/* The root of the mean square, over the well-known setups and the cells that count. */
static double
known_sd(const Race *race)
{
    g_autoptr(GArray) samples = samples_of_phase(race->samples, PHASE_KNOWN);
    g_autoptr(GPtrArray) comparisons = comparisons_from(samples);
    double sum = 0, count = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        for (guint j = 0; j < comparison->cells->len; j++) {
            const CellComparison *cell = comparison_cell(comparison, j);
            bool counts = !cell->cell.is_regression_check && cell->speed.n > 1;
            sum += counts ? pow(cell->speed.sd, 2) : 0;
            count += counts;
        }
    }
    return sqrt(sum / fmax(count, 1));
}

static double
racing_s(const Search *search, guint candidate_count)
{
    double time_s =
        search->latest_s ? search->latest_s - race_now_s(search->race) : left_s(search->race);
    double affordable_s = time_s - reserved_s(search, time_s);
    if (search->latest_s == 0)
        return affordable_s;
    double round_s = race_first_round_s(search->race, candidate_count);
    double spare_s = search->usual_end_s - race_now_s(search->race) -
                     reserved_s(search, 0) * RACE_CONFIRM_ROUNDS / (ADOPTION_ROUNDS + 1);
    double rounds = USUAL_SEARCH_ROUNDS * pow(known_sd(search->race) / USUAL_SD, 2);
    double min_rounds = CLAMP(spare_s / round_s, MIN_SEARCH_ROUNDS, USUAL_SEARCH_ROUNDS);
    return fmin(affordable_s, round_s * CLAMP(rounds, min_rounds, MAX_SEARCH_ROUNDS));
}

/* The leaders run again too: their earlier rounds are what made them leaders. */
static bool
add_neighbours(const Search *search, GPtrArray *candidates, GError **error)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++)
        space_refine(search->space, space_find(search->space, candidates->pdata[i]), added);
    if (!search_add_candidates(search, added, 0, added->len, error))
        return false;
    g_autoptr(GPtrArray) neighbours = select_live(search, added, false);
    for (guint i = 0; i < neighbours->len; i++)
        g_ptr_array_add(candidates, neighbours->pdata[i]);
    return true;
}

bool
search_run(const Search *search, const Candidate **finalist, GError **error)
{
    Race *race = search->race;
    if (search->latest_s)
        race->deadline_s = INFINITY;
    if (!time_well_known(search, error))
        return false;
    g_autoptr(GPtrArray) candidates = select_live(search, search->space->candidates, false);
    double now_s = race_now_s(race), until_s = now_s + racing_s(search, candidates->len);
    if (search->latest_s)
        race->deadline_s = until_s + reserved_s(search, 0);
    bool raced =
        search->exhaustive
            ? race_sweep(race, PHASE_RACE, "the spinlocks", candidates, SEARCH_EXHAUSTIVE_ROUNDS,
                         until_s, error)
            : race_narrow(race, PHASE_RACE, "the spinlocks", candidates, N_LEADERS,
                          now_s + COARSE_SHARE * (until_s - now_s), error) &&
                  add_neighbours(search, candidates, error) &&
                  race_narrow(race, PHASE_REFINE, "the best spinlocks and their neighbours",
                              candidates, 1, until_s, error);
    *finalist = raced && candidates->len ? space_find(search->space, candidates->pdata[0]) : NULL;
    return raced;
}
