/*
 * sites.h - hooks that tests/benchmark/sites.sh puts round a real server's locks.
 */
#pragma once

/* From SITE_MODE.  When it is off, a hook costs one predictable branch. */
enum { SITES_OFF, SITES_TIME, SITES_LOOK };
extern int site_mode;

/* site_want() returns what site_held() takes.  A NULL lock is passed over. */
void *site_want(const volatile void *lock, const char *kind, const char *name);
void site_held(void *lock_address);
void site_release(const volatile void *lock);

static inline void
site_held_on_return(void **lock_address)
{
    if (*lock_address)
        site_held(*lock_address);
}

/* At the top of a block that acquires the lock, and before the code that releases it. */
#define SITE_ACQUIRE(lock, kind, name)                                                             \
    __attribute__((cleanup(site_held_on_return))) void *site_requested =                           \
        site_mode ? site_want(lock, kind, name) : NULL
#define SITE_RELEASE(lock) (site_mode ? site_release(lock) : (void) 0)
