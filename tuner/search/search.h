/*
 * search.h - from a space of spinlocks to one finalist, on any benchmark.
 *
 * The well-known setups are timed first.  The coarse grid is then narrowed to a
 * few leaders, and those race afresh against their neighbours.
 */
#pragma once

#include "tuner/measure/confirm.h"
#include "tuner/measure/contention.h"
#include "tuner/search/space.h"

#define PHASE_KNOWN string_intern("known")
#define PHASE_RACE string_intern("race")
#define PHASE_REFINE string_intern("refine")

#define OUTCOME_IN_FINALIST "part of the finalist"

constexpr int SEARCH_EXHAUSTIVE_ROUNDS = 25;

typedef struct {
    Race *race;
    Space *space; /* those of its candidates that the benchmark has entered are raced */

    /* Enters more on the race's benchmark. */
    bool (*add_candidates)(void *data, const CandidateBuild *builds, guint count, GError **error);
    void *data;

    bool exhaustive; /* time everything in every cell, and neither drop early nor refine */

    /* These three are set by kernel_search_decide(). */
    const GArray *confirm_cells; /* time must be left for confirming in them */
    double latest_s;             /* if set, each step takes the time that it needs, up to this */
    double usual_end_s;          /* by which such a search should end on a quiet host */
} Search;

/* Enters `count` candidates of the list, from `first` on. */
[[nodiscard]] bool search_add_candidates(const Search *search, const GPtrArray *candidates,
                                         guint first, guint count, GError **error);

/* *finalist is NULL if no candidate was both valid and different from stock. */
[[nodiscard]] bool search_run(const Search *search, const Candidate **finalist, GError **error);
