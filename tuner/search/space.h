/*
 * space.h - the candidates for a CPU: a coarse grid, and the neighbours of any one.  No I/O.
 */
#pragma once

#include "tuner/benchmark/candidate_build.h"
#include "tuner/search/lock_spec.h"
#include "tuner/search/lwlock_spec.h"

typedef struct {
    const char *name; /* interned */
    const Flags *flags;
    LockSpec lock_spec;
    Configuration configuration;
    const LWLockSpec *lwlock_spec; /* its row of that grid, or NULL */
    bool well_known;               /* always timed and reported */
    const char *rejection_reason;  /* why it cannot win, if so */
} Candidate;

typedef struct {
    Arch arch;
    char *const *features;
    const Flags *flags;                   /* those that every lock is judged under */
    const Flags *by_atomics[ATOMICS_X86]; /* NULL for a mode that cannot be had */
    DelayCosts costs;
    bool in_one_server;    /* which can switch only what s_lock.c decides */
    GPtrArray *candidates; /* the rest is set by the caller */
} Space;

/* Stock, the control, the well-known setups, then the grids of spinlocks and of LWLock spins, each
 * in the order worth trying. */
void space_fill(Space *space);

/* The rows of the LWLock grid; or else the candidates that have no such spin. */
GPtrArray *space_list_group(const Space *space, bool is_lwlock_grid);

/* The spinlock of `lock` with the LWLock spin of `spin`, which keeps its durations. */
Candidate *space_add_lwlock_spin(Space *space, const Candidate *lock, const Candidate *spin);

Candidate *space_find(const Space *space, const char *name);

/* Finds the candidate, or makes it from its name: LOCK[+PARAMETER=VALUE...].  Errors are of usage.
 */
Candidate *space_get(Space *space, const char *name, GError **error);

/* `base` with the parameters of `configuration` added, under the name that says so. */
Candidate *space_combine(Space *space, const Candidate *base, const Configuration *configuration);

/* A stored configuration, under its stored `name` if that starts with the name of a lock. */
Candidate *space_set(Space *space, const char *name, const Configuration *configuration);

/* The flags for a mode that the user names.  Errors are of usage. */
const Flags *space_atomics(const Space *space, const char *name, GError **error);

/* Appends to `added` those one step from the leader on one axis, that the space lacked. */
void space_refine(Space *space, const Candidate *leader, GPtrArray *added);

CandidateBuild candidate_get_build(const Candidate *candidate);

void space_clear(Space *space);
