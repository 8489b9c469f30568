/*
 * race.h - time candidates beside stock, and narrow many down to a few within a deadline.
 *
 * The candidates are halved at each stage, and the survivors are timed in more cells.
 * Picking the best of many flatters it, so nothing from that enters a verdict:
 * race_confirm() takes fresh rounds.  This file knows no lock, and no clock but
 * the benchmark's.  `candidates` is a list of names, without STOCK.
 */
#pragma once

#include "probes/os/progress.h"
#include "tuner/measure/benchmark.h"
#include "tuner/measure/verdict.h"

/* Enough that a 10% loss in a noisy cell can usually be ruled out. */
constexpr int RACE_CONFIRM_ROUNDS = 20;

/* How far a candidate got. */
typedef struct {
    const char *phase; /* the last that it raced in */
    int stages;
    bool dropped;
    const char *outcome; /* of a group's best that is not the finalist; else NULL */
} RankingEntry;

typedef struct {
    Benchmark *benchmark;
    const GArray *cells; /* Cell: those that tell candidates apart best come first */
    Rules rules;
    double deadline_s; /* by the benchmark's clock; INFINITY to run every round that is asked for */
    Progress *progress;    /* may be NULL */
    bool revises_estimate; /* its rounds are all of the run's current part, so their pace sets that
                            */

    GArray *samples;
    GHashTable *ranking;       /* name to RankingEntry */
    double planned_s, spent_s; /* of the rounds so far, to learn the host's pace */
    int n_rounds;
} Race;

void race_init(Race *race, Benchmark *benchmark, const GArray *cells, const Rules *rules,
               double deadline_s, Progress *progress);

double race_now_s(const Race *race);

/* What a round of all the cells will take, for this many candidates beside stock. */
double race_round_s(const Race *race, guint candidate_count);

/* The same for a round of race_narrow()'s first stage. */
double race_first_round_s(const Race *race, guint candidate_count);

/* How many times as long as planned the rounds so far took. */
double race_pace(const Race *race);

/* Times the candidates in all the cells.  Stops early only for the deadline, never for a result. */
[[nodiscard]] bool race_time(Race *race, const char *phase, const GPtrArray *candidates,
                             int n_rounds, const char *stage, GError **error);

/* Leaves the best `keep` in `candidates`, best first, by about `until_s`.  `group` names them in
 * the progress line. */
[[nodiscard]] bool race_narrow(Race *race, const char *phase, const char *group,
                               GPtrArray *candidates, guint keep, double until_s, GError **error);

/* The same with no halving: every candidate is timed in every cell, for up to n_rounds. */
[[nodiscard]] bool race_sweep(Race *race, const char *phase, const char *group,
                              GPtrArray *candidates, int n_rounds, double until_s, GError **error);

/*
 * Times the candidates and CONTROL on fresh rounds, and gives the verdict on those.
 * *decision is NULL if the benchmark rejected every candidate.
 */
[[nodiscard]] bool race_confirm(Race *race, const GPtrArray *candidates, int n_rounds,
                                const char *stage, Decision **decision, GError **error);

void race_clear(Race *race);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Race, race_clear)
