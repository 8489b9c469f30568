/*
 * confirm.h - put one finalist to fresh rounds, beside stock and the control.
 *
 * No lock gets more rounds because it has not won yet.  *decision is NULL if the
 * benchmark rejected the finalist.
 */
#pragma once

#include "tuner/measure/race.h"

#define PHASE_SCREEN string_intern("screen")
#define OUTCOME_FAILED_SCREENING "the best of its group, but its screening showed no gain"
constexpr int MAX_CONFIRM_ROUNDS = 200;

double confirm_round_s(const Race *race);

/* As many rounds as fit in the time, within bounds. */
int confirm_count_rounds(const Race *race, double time_s);
[[nodiscard]] bool confirm_within(Race *race, const char *finalist, double time_s,
                                  Decision **decision, GError **error);

/* After a race in the contended cells: as many as the noise calls for in all, until `latest_s`. */
[[nodiscard]] bool confirm_as_needed(Race *race, const char *finalist, const GArray *all_cells,
                                     double latest_s, Decision **decision, GError **error);

/* The finalist's mean throughput over stock's in the race; 1 if it was not raced. */
double confirm_get_lead(const Race *race, const char *finalist);

/* Whether that lead is more than the best of many equals would have. */
bool confirm_leads_clearly(const Race *race, const char *finalist);

typedef struct {
    int round_count;    /* for each look */
    int max_look_count; /* while the gain is unclear */
    bool requires_gain; /* an unclear gain does not pass */
} Screening;

/*
 * Tests a doubtful lead on fresh rounds, before more is spent on it.  *decision is NULL if the
 * finalist passed, and those rounds then count for no verdict.
 */
[[nodiscard]] bool confirm_screen_finalist(Race *race, const char *finalist, Screening screening,
                                           Decision **decision, GError **error);

/* One look at a group's leader, which passes only with a clear gain.  No verdict counts the rounds.
 */
[[nodiscard]] bool confirm_screen_leader(Race *race, const char *leader, int round_count,
                                         bool *has_passed, GError **error);

/* Takes the confirming rounds among these samples out of any verdict. */
void confirm_mark_as_screening(GArray *samples);
