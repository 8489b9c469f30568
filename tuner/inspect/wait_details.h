/*
 * wait_details.h - the relations and sessions behind wait events.
 *
 * These queries cost more than a look, so each runs only while its kind of wait is
 * common, and seldom.  They run in the waiters' database, where relations have names.
 */
#pragma once

#include "tuner/inspect/cause_table.h"
#include "tuner/inspect/login.h"

/* One waiter.  All text is interned, and "" where it is not known. */
typedef struct {
    const char *event, *relation, *sequence, *lock_mode;
    bool is_notify;
    int blocking_pid; /* 0 if there is none */
    bool is_blocker_waiting;
    double blocker_age_s; /* of its transaction */
} WaitTarget;

/* What one look has seen, in sessions. */
typedef struct {
    const char *database; /* of the commonest wait on a lock; interned */
    double active_count, target_count, lock_manager_count, slru_count;
} DetailRequest;

typedef struct {
    Login *login;
    Connection *connection; /* opened at the first need */
    char *failure;          /* after which nothing more is asked */
    double next_look_s;
    int target_query_count, partition_query_count;

    GArray *targets;               /* WaitTarget */
    GHashTable *scan_counts;       /* partitioned table to its scans at the first query, as text */
    const char *partitioned_table; /* the one that was scanned most since then; may be NULL */
    int partition_relation_count;
    double partition_scan_count;
    int oldest_pid;
    double oldest_age_s;
} WaitDetails;

void wait_details_init(WaitDetails *details, Login *login);

/* Adds one row of a look, whose largest rows come first.  `kind` may be NULL. */
void wait_details_note(DetailRequest *request, const char *event, const CauseKind *kind,
                       double count, const char *database);

void wait_details_look(WaitDetails *details, const DetailRequest *request);
void wait_details_clear(WaitDetails *details);
