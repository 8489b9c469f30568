#include "tuner/measure/confirm.h"

#include <math.h>

#include "tuner/measure/rank.h"

/* Keeps a slightly slow last round from being cut off by the deadline. */
constexpr double ROUND_SLACK = 1.02;

/*
 * A limit is this many standard errors from an equal lock's figure: 1.65 for the
 * bound, and the rest so that chance takes none of some thirty cells past it.
 */
constexpr double ERRORS_TO_LIMIT = 4.5;

/* A screening that stays unclear for this many times the least rounds goes on to the regression
 * checks. */
constexpr int SCREEN_LOOKS = 4;

/* The best of a hundred equal locks seems to gain a few percent.  Above this, a lead is likely
 * real. */
constexpr double CLEAR_LEAD = 1.10;

double
confirm_round_s(const Race *race)
{
    return ROUND_SLACK * race_round_s(race, 2);
}

/* Adds to any confirming rounds so far, and decides anew. */
static bool
confirm_in_stage(Race *race, const char *finalist, int n_rounds, const char *stage,
                 Decision **decision, GError **error)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_ptr_array_add(candidates, (void *) finalist);
    g_clear_pointer(decision, decision_free);
    return race_confirm(race, candidates, n_rounds, stage, decision, error);
}

static bool
confirm_for(Race *race, const char *finalist, int n_rounds, Decision **decision, GError **error)
{
    g_autofree char *stage = g_strdup_printf("confirming %s", finalist);
    return confirm_in_stage(race, finalist, n_rounds, stage, decision, error);
}

int
confirm_count_rounds(const Race *race, double time_s)
{
    return (int) CLAMP(time_s / confirm_round_s(race), ADOPTION_ROUNDS, MAX_CONFIRM_ROUNDS);
}

bool
confirm_within(Race *race, const char *finalist, double time_s, Decision **decision, GError **error)
{
    return confirm_for(race, finalist, confirm_count_rounds(race, time_s), decision, error);
}

/* The finalist's figures in the last phase that it raced in, or NULL. */
static const Comparison *
find_raced(const Race *race, const char *finalist, GPtrArray **comparisons)
{
    const RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, finalist);
    g_autoptr(GArray) samples =
        samples_of_phase(race->samples, ranking_entry ? ranking_entry->phase : NULL);
    *comparisons = comparisons_from(samples);
    return comparisons_find(*comparisons, finalist);
}

double
confirm_get_lead(const Race *race, const char *finalist)
{
    g_autoptr(GPtrArray) comparisons = NULL;
    const Comparison *raced = find_raced(race, finalist, &comparisons);
    return raced ? exp(rank_mean(raced)) : 1;
}

bool
confirm_leads_clearly(const Race *race, const char *finalist)
{
    return confirm_get_lead(race, finalist) > CLEAR_LEAD;
}

void
confirm_mark_as_screening(GArray *samples)
{
    for (guint i = 0; i < samples->len; i++)
        if (g_array_index(samples, Sample, i).phase == PHASE_CONFIRM)
            g_array_index(samples, Sample, i).phase = PHASE_SCREEN;
}

/* What the race saw the finalist gain in a cell, in logs, less that figure's error. */
static double
raced_gain(const Comparison *raced, Cell cell)
{
    const CellComparison *timed = raced ? comparison_find_cell(raced, cell) : NULL;
    return timed ? log(fmax(ratio_bounds(timed->speed, ALPHA).low, 1)) : 0;
}

/*
 * So that noise alone leaves no cell's limit unclear.  This looks at how widely
 * the confirming rounds spread, and never at what they show.
 */
static double
rounds_needed(const Race *race, const char *finalist, const Comparison *confirmed)
{
    g_autoptr(GPtrArray) comparisons = NULL;
    const Comparison *raced = find_raced(race, finalist, &comparisons);
    double noise = 0;
    for (guint i = 0; i < confirmed->cells->len; i++) {
        const CellComparison *cell = comparison_cell(confirmed, i);
        double room = raced_gain(raced, cell->cell) - log(1 - race->rules.max_regression);
        noise = fmax(noise, fmax(fmax(cell->speed.sd, cell->cpu.sd) / room,
                                 cell->tail.sd / log(race->rules.max_tail)));
    }
    return fmin(pow(ERRORS_TO_LIMIT * noise, 2), MAX_CONFIRM_ROUNDS);
}

/* A screening can only keep stock, so it does no harm to look at its rounds more than once. */
bool
confirm_screen_finalist(Race *race, const char *finalist, Screening screening, Decision **decision,
                        GError **error)
{
    RuleOutcome gain = RULE_UNCLEAR;
    for (int look = 0; gain == RULE_UNCLEAR && look < screening.max_look_count; look++) {
        if (!confirm_for(race, finalist, screening.round_count, decision, error))
            return false;
        if (*decision == NULL)
            return true;
        gain = rule_on_mean((*decision)->finalist, &race->rules, ALPHA);
    }
    if ((*decision)->verdict != VERDICT_STOCK && (gain == RULE_HOLDS || !screening.requires_gain)) {
        g_clear_pointer(decision, decision_free);
        confirm_mark_as_screening(race->samples);
    }
    return true;
}

bool
confirm_screen_leader(Race *race, const char *leader, int round_count, bool *has_passed,
                      GError **error)
{
    g_autoptr(Decision) refusal = NULL;
    if (!confirm_screen_finalist(race, leader, (Screening){ round_count, 1, true }, &refusal,
                                 error))
        return false;
    confirm_mark_as_screening(race->samples);
    *has_passed = refusal == NULL && !benchmark_get_rejection_reason(race->benchmark, leader);
    RankingEntry *ranking_entry = g_hash_table_lookup(race->ranking, leader);
    if (refusal && ranking_entry)
        ranking_entry->outcome = OUTCOME_FAILED_SCREENING;
    return true;
}

/* The cells that count are cheap, and regression checks matter only for a lock that gains. */
static bool
screen_in_counted_cells(Race *race, const char *finalist, Decision **decision, GError **error)
{
    const GArray *contended = race->cells;
    g_autoptr(GArray) counted = cells_select_gains(contended);
    race->cells = counted;
    bool succeeded = confirm_screen_finalist(
        race, finalist, (Screening){ ADOPTION_ROUNDS, SCREEN_LOOKS }, decision, error);
    race->cells = contended;
    return succeeded;
}

/* Whether the host was in some state for a while, but hardly during the confirming rounds. */
static bool
misses_a_state(const Race *race)
{
    g_autoptr(GArray) states = states_from(race->samples);
    for (guint i = 0; i < states->len; i++) {
        const HostState *state = &g_array_index(states, HostState, i);
        if (state->n_rounds >= MIN_ROUNDS && state->n_confirming < MIN_ROUNDS)
            return true;
    }
    return false;
}

/* A winner goes on until the host has come back to each state, as it may yet lose there. */
static bool
await_states(Race *race, const char *finalist, double latest_s, Decision **decision, GError **error)
{
    /* Nothing predicts when that is, so the time shown is the limit. */
    const char *stage = "confirming until an earlier cache line latency returns; may end sooner";
    while (*decision && (*decision)->verdict == VERDICT_TUNED && misses_a_state(race) &&
           (*decision)->finalist->speed.n < MAX_CONFIRM_ROUNDS && race_now_s(race) < latest_s) {
        progress_revise_work(latest_s - race_now_s(race));
        if (!confirm_in_stage(race, finalist, MIN_ROUNDS, stage, decision, error))
            return false;
    }
    return true;
}

bool
confirm_as_needed(Race *race, const char *finalist, const GArray *all_cells, double latest_s,
                  Decision **decision, GError **error)
{
    race->deadline_s = INFINITY;
    if (!confirm_leads_clearly(race, finalist) &&
        !screen_in_counted_cells(race, finalist, decision, error))
        return false;
    if (*decision || benchmark_get_rejection_reason(race->benchmark, finalist))
        return true;

    race->cells = all_cells;
    if (!confirm_for(race, finalist, RACE_CONFIRM_ROUNDS, decision, error))
        return false;
    if (*decision == NULL)
        return true;
    double more = fmin(rounds_needed(race, finalist, (*decision)->finalist) - RACE_CONFIRM_ROUNDS,
                       (latest_s - race_now_s(race)) / confirm_round_s(race));
    return (more < 1 || confirm_for(race, finalist, (int) more, decision, error)) &&
           await_states(race, finalist, latest_s, decision, error);
}
