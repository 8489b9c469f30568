/*
 * tuning_result.h - all that a tuning run found.  Reports read nothing else.
 *
 * It points to the host and to the plan's candidates, which must outlive it.
 */
#pragma once

#include "probes/host.h"
#include "tuner/benchmark/server_summary.h"
#include "tuner/search/search.h"
#include "tuner/source/tree.h"

typedef enum {
    FLAGS_UNTIMED,
    FLAGS_SAME_CODE, /* probe's leave the stock lock's machine code as the user's make it */
    FLAGS_KEPT,      /* probe's were not shown slower than the user's */
    FLAGS_USERS,     /* they were, so the user's stay */
    FLAGS_NOT_LLSC,  /* they were, but the user's give LL/SC */
    FLAGS_OUTLINE,   /* outline atomics beat both by the rules for a lock */
} FlagsFinding;

#define PHASE_FSYNC string_intern("fsync")

/* How far a candidate that was built got. */
typedef struct {
    const Candidate *candidate;
    const char *same_as;    /* an earlier candidate with the same code and parameters, or NULL */
    char *rejection_reason; /* may be NULL */
    const char *phase;      /* the last that it raced in, or NULL */
    int stage_count;
    const char *group_outcome; /* of the best of its group, if that is not the finalist; or NULL */
} CandidateResult;

typedef struct {
    const Host *host;
    Rules rules;
    bool in_server;
    const char *unmeasured; /* why nothing was timed, if so */
    double seconds;
    char **notes; /* sentences for the user */

    char *release;    /* of the tree; NULL for the reference lock */
    char *stock_lock; /* in words */
    DelayCosts costs;
    const Flags *flags; /* those that were chosen */
    FlagsFinding flags_finding;
    LogRatio flags_speed; /* of probe's flags over the user's */

    Contention contention;         /* of the kernels; its headroom is NULL if they were not swept */
    guint candidate_count;         /* in the space, built or not */
    guint planned_candidate_count; /* of those, before the search added any */
    GArray *candidates;            /* CandidateResult */
    const Candidate *finalist;
    Decision *decision; /* NULL if no finalist came through validation */
    GArray *samples;    /* of every phase */
    SliceCounts slices;

    ServerSummary *server_summary; /* of the servers that gave the verdict; NULL for kernels */
    bool has_separate_servers;     /* those were built from each candidate's own header */
} TuningResult;

[[nodiscard]] bool tuning_result_describe_tree(TuningResult *result, const Tree *tree,
                                               GError **error);

/* Whether the tree can take the parameter's hooks.  If not, adds a note that says why. */
bool tuning_result_check_anchors(TuningResult *result, const Tree *tree,
                                 const Parameter *parameter);

/* Adds the candidates on the race's benchmark and, unless nothing is measured, its samples. */
void tuning_result_add_race(TuningResult *result, const Space *space, const Race *race);

/* NULL if it was not built, or if `candidate` is NULL. */
CandidateResult *tuning_result_find(const TuningResult *result, const Candidate *candidate);

/* Releases `summary` later. */
void tuning_result_set_servers(TuningResult *result, ServerSummary *summary, bool are_separate);

void tuning_result_clear(TuningResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TuningResult, tuning_result_clear)
