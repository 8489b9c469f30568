/*
 * benchmark.h - something that times named candidates in cells.
 *
 * A candidate is only an interned name here.  What it stands for, a lock in a
 * kernel or a whole server, is the benchmark's own business.  The race and the
 * verdict see nothing else, so they serve every benchmark, and simulated ones too.
 */
#pragma once

#include "tuner/measure/samples.h"

/* One fresh launch, which gives a sample for each candidate and cell. */
typedef struct {
    const char *phase;
    int number;
    const GPtrArray *candidates;
    const Cell *cells;
    guint n_cells;
} Round;

/* One candidate's turn in one cell. */
typedef struct {
    const char *candidate;
    Cell cell;
} Slice;

/* What a benchmark has found out about a candidate. */
typedef struct {
    const char *same_as;    /* an earlier candidate with the same machine code */
    char *rejection_reason; /* what was wrong with it */
} CandidateState;

typedef struct {
    guint timed, measured_again, disturbed;
} SliceCounts;

typedef struct Benchmark Benchmark;

typedef struct {
    /* Appends the samples.  A candidate that misbehaves is rejected, and gives none. */
    bool (*run)(Benchmark *benchmark, const Round *round, GArray *samples, GError **error);

    /* What a round should take.  The race corrects this by the pace that it sees. */
    double (*round_s)(const Benchmark *benchmark, const Cell *cells, guint n_cells,
                      guint candidate_count);
    double (*now_s)(const Benchmark *benchmark);
} BenchmarkMethods;

/* The first member of each kind of benchmark. */
struct Benchmark {
    const BenchmarkMethods *methods;
    GHashTable *candidates; /* name to CandidateState */
    GHashTable *digests;    /* of machine code, to the first candidate that has it */
    SliceCounts slices;
};

void benchmark_init(Benchmark *benchmark, const BenchmarkMethods *methods);
void benchmark_clear(Benchmark *benchmark);

/* The now_s of a benchmark that is not simulated. */
double benchmark_get_real_time_s(const Benchmark *benchmark);

/* Candidates with one digest are timed once.  It may be NULL, and is ignored for CONTROL. */
void benchmark_add_candidate(Benchmark *benchmark, const char *name, const char *digest);

/* Takes `why`, which follows the candidate's name in a sentence.  The first reason stands. */
void benchmark_reject_candidate(Benchmark *benchmark, const char *name, char *why);

/* NULL for a name that was never entered. */
const CandidateState *benchmark_get_state(const Benchmark *benchmark, const char *name);
const char *benchmark_get_rejection_reason(const Benchmark *benchmark, const char *name);

/* Added, valid, and not the twin of another. */
bool benchmark_is_live(const Benchmark *benchmark, const char *name);

/*
 * The round's slices in random order, less those of rejected candidates.  A cell's
 * stay together, so that they are paired closely in time, and so do the cells of
 * one worker count, so that they can share workers.
 */
GArray *benchmark_shuffle_slices(const Benchmark *benchmark, const Round *round);

/* Appends what a round took, in the order of its cells, which is the order that reports show. */
void benchmark_append_in_order(GArray *samples, const Round *round, const GArray *taken);
