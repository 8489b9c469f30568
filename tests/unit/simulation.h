/*
 * simulation.h - the real search, confirmation and verdict, on a benchmark with a simulated clock.
 */
#pragma once

#include "tuner/search/search.h"

typedef struct {
    Arch arch;
    int n_cpus;
    bool in_server;

    /* One lock's throughput over stock's.  All the others equal stock. */
    double (*gain)(Cell cell, bool contended, bool far);
    const char *name;    /* of that lock; NULL picks one at random */
    bool is_lwlock_spin; /* one that is picked is such a spin, and no spinlock */
    bool is_specified;   /* it is confirmed without a race */
    bool crashes;        /* it is rejected while it is confirmed */
    bool has_rival;      /* another is three times as fast where every CPU contends, and 20% slower
                            elsewhere */

    bool quiet;          /* only the artificial load is contended */
    bool noisy;          /* every contended cell is as noisy as that one */
    bool has_two_states; /* a third of the rounds find the CPUs far apart */
    bool leaves_a_state; /* they are far apart in the sweep, and next after 100 confirming rounds */
    double background;   /* the share of each CPU that other work takes, 3 ms at a time */
    double max_slowness; /* slices take from once to this many times as long as planned */
    double budget_s;
    const GArray *workers;
} World;

typedef struct {
    Verdict verdict;
    bool found_it, covers_truth, timed_known;
    double took_s, budget_s;
    int rounds;
    int loses_at, wins_from; /* the crossover that the report would show, or 0 */
} Result;

Result simulate(World world, unsigned long seed);

typedef struct {
    double adopted, found_it, adopted_it, covered, kept_stock;
} Shares;

Shares simulate_many(World world, int runs);
