/*
 * cause_table.h - from a wait event to its cause, and to the cures for each release.  No I/O.
 */
#pragma once

#include "probes/os/strv.h"

typedef enum { CURE_SETTING, CURE_SCHEMA, CURE_APPLICATION, CURE_UPGRADE, CURE_BUILD } CureKind;
extern const char *const cure_kind_names[];

typedef struct {
    CureKind kind;
    const char
        *text; /* a template over the cause's JSON; it does not apply if that comes out empty */
    int first_major, last_major; /* of the releases that it applies to; 0 is no bound */
} Cure;

constexpr int MAX_CURES = 5;

typedef struct {
    const char *id, *what;
    const char *events;       /* glob patterns of "Type:Event" in lower case, with spaces between */
    const char *consequences; /* events that count as its own where it has a share of its own too */
    const char *workload;     /* the built-in one that waits alike; may be NULL */
    bool is_not_a_lock;       /* so it does not make a server contended */
    Cure cures[MAX_CURES];    /* the best first; one with no text ends them */
} CauseKind;

/* Ends with a row that has no id. */
extern const CauseKind cause_kinds[];

/* The id must be that of a row. */
const CauseKind *cause_kind_get(const char *id);

/* NULL for a session that runs, or that waits for a timer, its client or work. */
const CauseKind *cause_kind_find(const char *event);

bool cause_kind_has_consequence(const CauseKind *kind, const char *event);
