#include "tuner/measure/race.h"

#include <math.h>

#include "tuner/measure/rank.h"

/* If one round of it would take more of the time than this, the last candidates are not raced. */
constexpr double FIRST_STAGE_SHARE = 0.55;

/* A stage may overrun its equal share of the time by this much in order to add cells. */
constexpr double STAGE_OVERRUN = 1.5;

/* A stage gets one more round if 70% of one is affordable. */
constexpr double ROUND_UP = 0.3;

/* More rounds than this would hardly change a ranking. */
constexpr int MAX_STAGE_ROUNDS = 50;

/* The benchmark's own estimate weighs as much as this long a measurement of the pace. */
constexpr double PACE_PRIOR_S = 0.5;

void
race_init(Race *race, Benchmark *benchmark, const GArray *cells, const Rules *rules,
          double deadline_s, Progress *progress)
{
    *race = (Race){ benchmark,
                    cells,
                    *rules,
                    deadline_s,
                    progress,
                    .samples = samples_new(),
                    .ranking = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

double
race_now_s(const Race *race)
{
    return race->benchmark->methods->now_s(race->benchmark);
}

static double
planned_s(const Race *race, guint n_cells, guint candidate_count)
{
    return race->benchmark->methods->round_s(race->benchmark, (const Cell *) race->cells->data,
                                             n_cells, candidate_count + 1);
}

double
race_pace(const Race *race)
{
    return (race->spent_s + PACE_PRIOR_S) / (race->planned_s + PACE_PRIOR_S);
}

static double
expected_s(const Race *race, guint n_cells, guint candidate_count)
{
    return race_pace(race) * planned_s(race, n_cells, candidate_count);
}

double
race_round_s(const Race *race, guint candidate_count)
{
    return expected_s(race, race->cells->len, candidate_count);
}

static bool
run_rounds(Race *race, const char *phase, const GPtrArray *candidates, guint n_cells, int n_rounds,
           const char *stage, GError **error)
{
    g_autoptr(GPtrArray) round_candidates = g_ptr_array_new();
    g_ptr_array_add(round_candidates, (void *) STOCK);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(round_candidates, candidates->pdata[i]);

    for (int i = 0; i < n_rounds; i++) {
        double started_s = race_now_s(race), round_s = expected_s(race, n_cells, candidates->len);
        if (i > 0 && started_s + round_s / 2 > race->deadline_s)
            break;
        g_autofree char *counted = g_strdup_printf("%s, round %d of %d", stage, i + 1, n_rounds);
        if (race->revises_estimate && i > 0)
            progress_revise_work(round_s * (n_rounds - i));
        if (race->progress && isinf(race->deadline_s))
            race->progress(counted, round_s * (n_rounds - i));
        else if (race->progress)
            race->progress(stage, fmax(race->deadline_s - started_s, 0));

        Round round = { phase, ++race->n_rounds, round_candidates, (Cell *) race->cells->data,
                        n_cells };
        if (!race->benchmark->methods->run(race->benchmark, &round, race->samples, error))
            return false;
        race->spent_s += race_now_s(race) - started_s;
        race->planned_s += planned_s(race, n_cells, candidates->len);
    }
    return true;
}

bool
race_time(Race *race, const char *phase, const GPtrArray *candidates, int n_rounds,
          const char *stage, GError **error)
{
    return run_rounds(race, phase, candidates, race->cells->len, n_rounds, stage, error);
}

static void
drop_all_but(Race *race, const char *phase, GPtrArray *candidates, guint keep)
{
    for (guint i = candidates->len; i-- > 0;)
        if (benchmark_get_rejection_reason(race->benchmark, candidates->pdata[i]))
            g_ptr_array_remove_index(candidates, i);

    g_autoptr(GArray) samples = samples_of_phase(race->samples, phase);
    g_autoptr(GPtrArray) comparisons = comparisons_from(samples);
    rank_candidates(candidates, keep, comparisons, &race->rules, RACE_CONFIRM_ROUNDS);
    for (guint i = 0; i < candidates->len; i++) {
        RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, candidates->pdata[i]);
        if (ranking_entry == NULL)
            g_hash_table_insert(race->ranking, candidates->pdata[i],
                                ranking_entry = g_new0(RankingEntry, 1));
        *ranking_entry = (RankingEntry){ phase, ranking_entry->stages + 1, i >= keep };
    }
    g_ptr_array_set_size(candidates, (int) MIN(keep, candidates->len));
}

/* The first stage times everyone, so it gets only the first count of workers, and no regression
 * checks. */
static guint
first_stage_cells(const Race *race)
{
    const Cell *cells = (const Cell *) race->cells->data;
    guint count = 1;
    while (count < race->cells->len && !cells[count].is_regression_check &&
           cells[count].workers == cells[0].workers)
        count++;
    return count;
}

double
race_first_round_s(const Race *race, guint candidate_count)
{
    return expected_s(race, first_stage_cells(race), candidate_count);
}

/* The cells grow by one factor at each stage, and the last two stages have them all. */
static guint
cells_for_stage(const Race *race, int stage, int n_stages)
{
    double first = first_stage_cells(race), all = race->cells->len;
    return (guint) lround(first * pow(all / first, fmin(1, stage / fmax(n_stages - 2, 1))));
}

static void
trim_candidates(const Race *race, GPtrArray *candidates, guint n_cells, guint min, double until_s)
{
    double allowed_s = FIRST_STAGE_SHARE * (until_s - race_now_s(race));
    while (candidates->len > min && expected_s(race, n_cells, candidates->len) > allowed_s)
        g_ptr_array_remove_index(candidates, candidates->len - 1);
}

bool
race_narrow(Race *race, const char *phase, const char *group, GPtrArray *candidates, guint keep,
            double until_s, GError **error)
{
    guint n_cells = first_stage_cells(race);
    trim_candidates(race, candidates, n_cells, keep + 1, until_s);
    int n_stages = (int) ceil(log2(fmax((double) candidates->len / keep, 1)));
    for (int stage = 0; candidates->len > keep; stage++) {
        double left_s = until_s - race_now_s(race), share_s = left_s / MAX(n_stages - stage, 1);
        guint desired_cell_count = cells_for_stage(race, stage, n_stages);
        while (desired_cell_count > n_cells &&
               expected_s(race, desired_cell_count, candidates->len) > STAGE_OVERRUN * share_s)
            desired_cell_count--;
        n_cells = desired_cell_count;

        double round_s = expected_s(race, n_cells, candidates->len);
        bool out_of_time = stage > 0 && round_s > left_s;
        int n_rounds = (int) CLAMP(share_s / round_s + ROUND_UP, 1, MAX_STAGE_ROUNDS);
        g_autofree char *text = g_strdup_printf("racing %s, stage %d of %d", group, stage + 1,
                                                MAX(n_stages, stage + 1));
        if (!out_of_time && !run_rounds(race, phase, candidates, n_cells, n_rounds, text, error))
            return false;
        drop_all_but(race, phase, candidates,
                     out_of_time ? keep : MAX((candidates->len + 1) / 2, keep));
    }
    return true;
}

bool
race_sweep(Race *race, const char *phase, const char *group, GPtrArray *candidates, int n_rounds,
           double until_s, GError **error)
{
    trim_candidates(race, candidates, race->cells->len, 2, until_s);
    double affordable = (until_s - race_now_s(race)) / race_round_s(race, candidates->len);
    g_autofree char *stage = g_strdup_printf("timing %s in every cell", group);
    if (!race_time(race, phase, candidates, (int) CLAMP(affordable, 1, n_rounds), stage, error))
        return false;
    drop_all_but(race, phase, candidates, 1);
    return true;
}

bool
race_confirm(Race *race, const GPtrArray *candidates, int n_rounds, const char *stage,
             Decision **decision, GError **error)
{
    g_autoptr(GPtrArray) with_control = g_ptr_array_new();
    g_ptr_array_add(with_control, (void *) CONTROL);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(with_control, candidates->pdata[i]);
    if (!race_time(race, PHASE_CONFIRM, with_control, n_rounds, stage, error))
        return false;

    /* The rounds that a candidate ran before it was rejected must not count for it. */
    bool any_left = false;
    guint kept = 0;
    for (guint i = 0; i < race->samples->len; i++) {
        Sample sample = g_array_index(race->samples, Sample, i);
        bool confirms = sample.phase == PHASE_CONFIRM;
        if (confirms && benchmark_get_rejection_reason(race->benchmark, sample.candidate))
            continue;
        g_array_index(race->samples, Sample, kept++) = sample;
        any_left |= confirms && sample.candidate != STOCK && sample.candidate != CONTROL;
    }
    g_array_set_size(race->samples, kept);
    g_autoptr(GArray) fresh = samples_of_phase(race->samples, PHASE_CONFIRM);
    *decision = any_left ? verdict_decide(fresh, &race->rules) : NULL;
    return true;
}

void
race_clear(Race *race)
{
    g_clear_pointer(&race->samples, g_array_unref);
    g_clear_pointer(&race->ranking, g_hash_table_unref);
}
