/*
 * verdict.h - what paired rounds show, for every benchmark.
 *
 * A tie goes to stock: it has years of production behind it, and the candidate
 * has a minute.  To be adopted a candidate must be shown, by one-sided bounds,
 *   1. to gain on the geometric mean over the cells that count,
 *   2. not to lose much in any cell, in throughput or in CPU time for a transaction, and
 *   3. not to stretch the tail, or starve workers, in any cell.
 * All must hold at once, so they need no correction across cells.  Showing
 * that some one cell fails does need it.  Rules 2 and 3 must also hold in each
 * state of the host that the rounds met.
 *
 * The same decision also answers the even-handed question of "compare": is this
 * one faster than stock, slower, or the same?
 */
#pragma once

#include "tuner/measure/states.h"

constexpr double ALPHA = 0.05;

/* Below this a t bound means little, and no figure is shown as a fact. */
constexpr int MIN_ROUNDS = 5;

/* A bound at this level is the estimate itself. */
constexpr double ALPHA_OF_ESTIMATE = 0.5;

/* A few disturbed pairs only widen an interval.  More mean that something else is running. */
constexpr double MAX_DISTURBED_SHARE = 0.10;

/* A lock is adopted on no fewer, so that a mode that one launch in five falls into is met. */
constexpr int ADOPTION_ROUNDS = 15;

typedef struct {
    double min_gain;       /* a fraction, like the next two; copies of a binary can differ by 1% */
    double max_regression; /* in any one cell */
    double same_margin;    /* "no difference" needs the whole interval within it */
    double max_tail;       /* a ratio */
    int min_rounds;
} Rules;

constexpr Rules RULES_DEFAULT = { .min_gain = 0.02,
                                  .max_regression = 0.10,
                                  .same_margin = 0.05,
                                  .max_tail = 2,
                                  .min_rounds = ADOPTION_ROUNDS };

typedef enum {
    VERDICT_TUNED,
    VERDICT_STOCK,
    VERDICT_INCONCLUSIVE,
    VERDICT_UNMEASURED,
    VERDICT_PICKED, /* the user named the lock, and nothing was timed */
} Verdict;

typedef enum { RULE_HOLDS, RULE_UNCLEAR, RULE_FAILS } RuleOutcome;
typedef enum { DOUBT_NONE, DOUBT_FEW_ROUNDS, DOUBT_BUSY, DOUBT_CONTROL, DOUBT_FAILURES } Doubt;

typedef enum {
    DIFFERENCE_FASTER,
    DIFFERENCE_SLOWER,
    DIFFERENCE_NONE,
    DIFFERENCE_UNCLEAR,
    DIFFERENCE_FASTER_IN_SOME, /* these three: cells differ, though the mean does not show it */
    DIFFERENCE_SLOWER_IN_SOME,
    DIFFERENCE_MIXED,
} Difference;

extern const char *const verdict_names[];
extern const char *const difference_names[];

typedef struct {
    Rules rules;
    double alpha; /* corrected for the number of candidates */
    GPtrArray *comparisons;
    GArray *states;             /* HostState */
    const Comparison *finalist; /* the winner, or the candidate that came nearest */
    const Comparison *control;  /* may be NULL */
    Verdict verdict;
    Doubt doubt; /* a reason to believe none of it */
} Decision;

/* Samples must be paired, and hold a candidate besides stock and the control. */
[[nodiscard]] bool verdict_check_samples(const GArray *samples, GError **error);
Decision *verdict_decide(const GArray *samples, const Rules *rules);

RuleOutcome rule_on_mean(const Comparison *comparison, const Rules *rules, double alpha);

/* The least that a fairness may be of stock's: 2/3 by default, as if a third of the workers
 * starved. */
double rules_get_min_fairness(const Rules *rules);

/* Rules 2 and 3: in one cell, and the worst outcome over all the cells. */
RuleOutcome rules_on_cell(const Comparison *comparison, guint cell, const Rules *rules,
                          double alpha);
RuleOutcome rules_on_cells(const Comparison *comparison, const Rules *rules, double alpha);

/* The same in the rounds of one state.  *alpha may be NULL, and gets the level that decided. */
RuleOutcome rules_in_state(const Decision *decision, const HostState *state, const char *candidate,
                           double *alpha);

/* Throughput counts successes only, so it says nothing where one side fails more often. */
bool cell_fails_unequally(const CellComparison *cell, const Rules *rules);

/* These take any of the decision's comparisons. */
Doubt decision_doubt(const Decision *decision, const Comparison *comparison);
Difference decision_difference(const Decision *decision, const Comparison *comparison);
Difference decision_cell_difference(const Decision *decision, const Comparison *comparison,
                                    guint cell);

/* Whether it is shown faster, or with `or_same` not slower, with no cell shown slower. */
bool decision_meets(const Decision *decision, const Comparison *comparison, bool or_same);

void decision_free(Decision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decision, decision_free)
