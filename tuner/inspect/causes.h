/*
 * causes.h - group waits by their cause, and rank the causes.  No I/O.
 */
#pragma once

#include "tuner/inspect/known_sites.h"
#include "tuner/inspect/waits.h"

/* All text is interned, and NULL where it is not known. */
typedef struct {
    const CauseKind *kind;
    double share;      /* of the active sessions' time */
    GPtrArray *events; /* the commonest first, like the next */
    GPtrArray *query_ids;
    const char *relation, *sequence, *workload;
    int relation_count; /* of a partitioned table: its partitions and their indexes */
    int blocking_pid;
    bool is_blocker_old;
    int oldest_pid; /* of a transaction that is old enough to matter, or 0 */
    double oldest_age_s;
    const KnownSite *site; /* for a cause that the CPU samples show */
    const char *location;  /* of those samples, where their site is not a known one */
} Cause;

/* Cause, for each that has a share worth listing.  `waits` may be NULL. */
GArray *causes_from_waits(const Waits *waits);

/* The cause of that kind, which is added with no share if it is not there. */
Cause *causes_get(GArray *causes, const CauseKind *kind);

/* Puts the largest first. */
void causes_sort(GArray *causes);

/* Of the causes that are locks. */
double causes_sum_lock_shares(const GArray *causes);
