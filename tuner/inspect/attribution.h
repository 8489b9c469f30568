/*
 * attribution.h - say of each of a server's samples whether it fell on a lock, and on which.
 *
 * Most of a contended lock's time is not in s_lock() but on the caller's inline
 * atomic.  So the server and its modules are disassembled, and need no symbols.
 */
#pragma once

#include "probes/code/instruction_counts.h"
#include "tuner/inspect/known_sites.h"
#include "tuner/inspect/recording.h"
#include "tuner/inspect/target.h"

typedef struct {
    const char *function, *library; /* interned; the second is NULL for the server itself */
    const KnownSite *known;         /* may be NULL */
    guint64 by_kind[N_LOCK_KINDS], n_samples, n_waiting;
} LockSite;

typedef struct {
    guint64 n_samples; /* of the server */
    guint64 n_on_locks, by_kind[N_LOCK_KINDS];
    guint64 n_waiting; /* of those, in code that runs only while another process holds the lock */
    double cpu_s;
    int n_rivals;     /* the most processes that were taking locks over the same time */
    GPtrArray *sites; /* LockSite, the largest first */
    const char *program;
    InstructionCounts *instruction_counts; /* of the program */
    char **notes;
} Attribution;

/* The target may be NULL.  The server is then the recording's busiest, and its files are this
 * host's. */
Attribution *attribution_new(Recording *recording, const Target *target, GError **error);

void attribution_free(Attribution *attribution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attribution, attribution_free)
