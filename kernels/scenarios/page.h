/*
 * page.h - find a page's buffer, pin it and lock it for a change.
 *
 * From release 19 a page's lock is no LWLock, but it queues and sleeps in the same way.
 */
#pragma once

#include "wal.h"

#define PAGE_DIRTY (1U << 31)

/* Serializing takes about the 15 ns for which a server holds the buffer table's lock. */
static inline void
page_pin(Arena *buffer)
{
    work_serialize();
    lwlock_try(&buffer->mapping.state, LW_SHARED);
    work_serialize();
    __sync_fetch_and_add(&buffer->page.pins, 1);
    work_serialize();
    lwlock_release(&buffer->mapping, LW_SHARED);
}

static inline void
page_lock(Worker *worker, Arena *buffer)
{
    page_pin(buffer);
    lwlock_acquire(worker, &buffer->page, LW_EXCLUSIVE);
}

static inline void
page_unlock(Arena *buffer)
{
    lwlock_release(&buffer->page, LW_EXCLUSIVE);
    __sync_fetch_and_sub(&buffer->page.pins, 1);
    work_serialize();
}

/* The WAL insert spinlock counts its sections in the hot arena, so a page's are counted apart. */
static inline void
page_change(Worker *worker, Arena *buffer, unsigned hold_ns)
{
    work_serialize();
    uint64_t change_count = buffer->page_changes;
    work_hold(hold_ns, change_count);
    work_serialize();
    __sync_fetch_and_or(&buffer->page.pins, PAGE_DIRTY);
    buffer->page_changes = change_count + 1;
    worker->page_changes++;
}
