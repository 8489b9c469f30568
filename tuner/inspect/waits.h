/*
 * waits.h - sample what a server's sessions wait for, since a waiter that sleeps uses no CPU.
 */
#pragma once

#include "tuner/inspect/cause_table.h"
#include "tuner/inspect/wait_details.h"

typedef struct {
    const char *event;     /* "Type:Event", interned.  From /proc it may be "Type:".  "" runs. */
    const CauseKind *kind; /* NULL unless it is contention */
    double count;          /* sessions, summed over the looks */
    GHashTable *query_ids; /* interned text to a count */
} Wait;

typedef struct {
    Login login;
    Connection *connection; /* NULL if /proc is read instead, and once it has failed */
    bool has_events;        /* the looks are of pg_stat_activity */
    GArray *waits;          /* Wait, the commonest first */
    WaitDetails details;
    guint look_count;
    double active_count, unexamined_count; /* sessions, summed over the looks */
    int max_active;                        /* in one look */
    const char *track_planning; /* "on" or "off"; "" without that module; NULL if unknown */
    int release;                /* 0 if unknown */
    char **notes;
} Waits;

/* Fails only if the connection string is given and does not work.  The target must outlive it. */
Waits *waits_open(const Target *target, const char *connection_string, GError **error);

/* One look.  A failure of the connection ends the looks, and keeps those before it. */
void waits_look(Waits *waits);

/* Whether it is known of nearly all active sessions what they waited for. */
bool waits_are_examined(const Waits *waits);

bool wait_is_on_lock(const Wait *wait);

void waits_free(Waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waits, waits_free)
