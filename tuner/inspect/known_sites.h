/*
 * known_sites.h - what the server's functions have to do with its locks.  No I/O.
 */
#pragma once

#include "probes/os/strv.h"

typedef enum {
    LOCK_SPINLOCK,
    LOCK_BUFFER_HEADER,
    LOCK_LWLOCK,
    LOCK_OTHER_ATOMIC,
    N_LOCK_KINDS
} LockKind;
extern const char *const lock_kind_names[];

typedef enum {
    ROLE_USES,  /* only its atomics count */
    ROLE_IS,    /* it is part of a lock, so all of its time counts */
    ROLE_WAITS, /* the same, and it runs only when another process holds the lock */
} Role;

typedef struct {
    const char *names; /* of functions, with spaces between; or of a library */
    const char *what;  /* in plain words */
    LockKind kind;     /* of its atomics, but for those that take a slock_t */
    Role role;
    const char *scenario, *workload; /* that load it alike; may be NULL */
    const char *cure;                /* a better one than another lock; may be NULL */
    int cured_in;                    /* the release from which that no longer applies, or 0 */
} KnownSite;

/*
 * By a function, as "s_lock" or a clone such as "s_lock.part.0", or else by its library.  Or
 * NULL.
 */
const KnownSite *known_site_find(const char *function, const char *library);

/* For code with no name, by the exported functions around it, which may be "".  Or NULL. */
const KnownSite *known_site_find_between(const char *before, const char *after);
