/*
 * spinlock.h - what the scenarios share: PostgreSQL's spinlock, and the work under a lock.
 */
#pragma once

#include "postgres.h"

#include "scenario.h"
#include "storage/s_lock.h"

#define arena_slock(arena) ((volatile slock_t *) &(arena)->lock32)

/* What is done under any lock that excludes.  Two holders at once would lose a count. */
static inline void
hold_section(Worker *worker, Arena *arena, unsigned hold_ns)
{
    uint64_t position = arena->sections;
    if (hold_ns)
        work_hold(hold_ns, position);
    arena->sections = position + 1;
    worker->sections++;
}

static inline __attribute__((always_inline)) void
hold_spinlock(Worker *worker, Arena *arena, unsigned hold_ns)
{
    S_LOCK(arena_slock(arena));
    hold_section(worker, arena, hold_ns);
    S_UNLOCK(arena_slock(arena));
}
