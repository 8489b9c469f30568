/*
 * buffer.h - a buffer's header: a count of pins, a bit that locks it, and a share lock on the page.
 *
 * From release 19 one 64-bit word holds all three, a waiter for the header only
 * reads, and pins and locks are given back by subtraction.
 */
#pragma once

#include "lwlock.h"

#define HEADER_LOCKED (1U << 22)

#if PG_RELEASE >= 19
typedef uint64_t BufferState;
#define buffer_state(arena) (&(arena)->lock)
#define PAGE_SHARED (1ULL << 32)
#else
typedef uint32_t BufferState;
#define buffer_state(arena) (&(arena)->lock32)
#endif

static inline BufferState
buffer_await_header(Arena *buffer)
{
    SpinDelayStatus status;
    BufferState seen;
    init_local_spin_delay(&status);
    while ((seen = *buffer_state(buffer)) & HEADER_LOCKED)
        perform_spin_delay(&status);
    finish_spin_delay(&status);
    return seen;
}

/* The pins may change this way only while the header is unlocked. */
static inline void
buffer_add(Arena *buffer, BufferState amount, bool waits_for_header)
{
    for (BufferState seen = *buffer_state(buffer);;) {
        if (waits_for_header && seen & HEADER_LOCKED)
            seen = buffer_await_header(buffer);
        if (__atomic_compare_exchange_n(buffer_state(buffer), &seen, seen + amount, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            return;
    }
}

#if PG_RELEASE >= 19
static inline void
buffer_open(Arena *buffer)
{
    buffer_add(buffer, 1, true);
    buffer_add(buffer, PAGE_SHARED, false);
}

static inline void
buffer_close(Arena *buffer)
{
    __sync_fetch_and_sub(buffer_state(buffer), PAGE_SHARED);
    __sync_fetch_and_sub(buffer_state(buffer), 1);
}

static inline void
buffer_hold_header(Worker *worker, Arena *buffer)
{
    while (__sync_fetch_and_or(buffer_state(buffer), HEADER_LOCKED) & HEADER_LOCKED)
        buffer_await_header(buffer);
    hold_section(worker, buffer, 0);
    __sync_fetch_and_sub(buffer_state(buffer), HEADER_LOCKED);
}
#else
static inline void
buffer_open(Arena *buffer)
{
    buffer_add(buffer, 1, true);
    lwlock_try(&buffer->content_lock, LW_SHARED);
}

static inline void
buffer_close(Arena *buffer)
{
    __sync_fetch_and_sub(&buffer->content_lock, LW_SHARED);
    buffer_add(buffer, (BufferState) -1, true);
}

/* Even with no wait, this tells the backend's one spin count that spinning works. */
static inline void
buffer_hold_header(Worker *worker, Arena *buffer)
{
    SpinDelayStatus status;
    BufferState unlocked;
    init_local_spin_delay(&status);
    while ((unlocked = __sync_fetch_and_or(buffer_state(buffer), HEADER_LOCKED)) & HEADER_LOCKED)
        perform_spin_delay(&status);
    finish_spin_delay(&status);
    hold_section(worker, buffer, 0);
    __atomic_store_n(buffer_state(buffer), unlocked, __ATOMIC_RELEASE);
}
#endif
