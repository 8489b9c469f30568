/*
 * lwlock.h - a lock that waits as an LWLock does: asleep, on a list that a spinning bit guards.
 *
 * That spin calls perform_spin_delay(), so a header changes it too.  The spin before the sleep is
 * the header's own.
 */
#pragma once

#include "spinlock.h"

/* What a holder adds to the state, and the flags above those. */
#define LW_SHARED 1U
#define LW_EXCLUSIVE (1U << 24)
#define LW_HOLDERS (2 * LW_EXCLUSIVE - 1)
#define LW_LIST_LOCKED (1U << 29)
#define LW_WAKING (1U << 30) /* some were woken and have not run yet, so no more need be */
#define LW_HAS_WAITERS (1U << 31)

static inline uint32_t
lwlock_get_conflicts(uint32_t wants)
{
    return wants == LW_EXCLUSIVE ? LW_HOLDERS : LW_EXCLUSIVE;
}

/* It writes even where it fails, as PostgreSQL's does. */
static inline bool
lwlock_try(volatile uint32_t *state, uint32_t wants)
{
    for (uint32_t seen = *state;;) {
        bool is_free = !(seen & lwlock_get_conflicts(wants));
        if (__atomic_compare_exchange_n(state, &seen, is_free ? seen + wants : seen, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            return is_free;
    }
}

/* The count of spins starts again after each race that is lost. */
static inline void
lwlock_lock_list(LWLock *lock)
{
    while (__sync_fetch_and_or(&lock->state, LW_LIST_LOCKED) & LW_LIST_LOCKED) {
        SpinDelayStatus status;
        init_local_spin_delay(&status);
        do
            perform_spin_delay(&status);
        while (lock->state & LW_LIST_LOCKED);
        finish_spin_delay(&status);
    }
}

static inline void
lwlock_unlock_list(LWLock *lock)
{
    __sync_fetch_and_and(&lock->state, ~(LW_LIST_LOCKED | (lock->first ? 0 : LW_HAS_WAITERS)));
}

static inline void
lwlock_unlist(LWLock *lock, Worker *waiter)
{
    Worker *before = waiter->wait.before, *after = waiter->wait.after;
    *(before ? &before->wait.after : &lock->first) = after;
    *(after ? &after->wait.before : &lock->last) = before;
    waiter->wait.listed = false;
}

/* Returns with the lock if it came free meanwhile, and otherwise once woken. */
static inline bool
lwlock_wait(Worker *worker, LWLock *lock, uint32_t wants)
{
    lwlock_lock_list(lock);
    worker->wait.before = lock->last;
    worker->wait.after = NULL;
    worker->wait.wants = wants;
    worker->wait.listed = true;
    *(lock->last ? &lock->last->wait.after : &lock->first) = worker;
    lock->last = worker;
    __sync_fetch_and_or(&lock->state, LW_HAS_WAITERS);
    lwlock_unlock_list(lock);

    bool has_lock = lwlock_try(&lock->state, wants), was_listed = false;
    if (has_lock) {
        lwlock_lock_list(lock);
        if ((was_listed = worker->wait.listed))
            lwlock_unlist(lock, worker);
        lwlock_unlock_list(lock);
    }
    if (!was_listed) {
        work_wait_for_semaphore(&worker->wait.semaphore);
        __sync_fetch_and_and(&lock->state, ~LW_WAKING);
    }
    return has_lock;
}

/* Returns whether it got the lock without spinning or sleeping. */
static inline bool
lwlock_acquire(Worker *worker, LWLock *lock, uint32_t wants)
{
    bool at_once = true;
    for (; !lwlock_try(&lock->state, wants); at_once = false) {
#ifdef PG_SPINTUNE_LWLOCK_SPIN
        bool must_wait = true;
        PG_SPINTUNE_LWLOCK_SPIN(lock->state & lwlock_get_conflicts(wants),
                                !lwlock_try(&lock->state, wants), must_wait);
        if (!must_wait)
            return false;
#endif
        if (lwlock_wait(worker, lock, wants))
            break;
    }
    return at_once;
}

/* Wakes the first waiter, and if that one would share, all the others that would. */
static inline void
lwlock_wake(LWLock *lock)
{
    Worker *woken = NULL;
    lwlock_lock_list(lock);
    for (Worker *waiter = lock->first, *next; waiter; waiter = next) {
        next = waiter->wait.after;
        if (woken && waiter->wait.wants == LW_EXCLUSIVE)
            continue;
        lwlock_unlist(lock, waiter);
        waiter->wait.after = woken;
        woken = waiter;
        if (waiter->wait.wants == LW_EXCLUSIVE)
            break;
    }
    if (woken)
        __sync_fetch_and_or(&lock->state, LW_WAKING);
    lwlock_unlock_list(lock);
    for (Worker *next; woken; woken = next) {
        next = woken->wait.after;
        sem_post(&woken->wait.semaphore);
    }
}

static inline void
lwlock_release(LWLock *lock, uint32_t held)
{
    uint32_t state = __sync_sub_and_fetch(&lock->state, held);
    if ((state & (LW_HAS_WAITERS | LW_WAKING | LW_HOLDERS)) == LW_HAS_WAITERS)
        lwlock_wake(lock);
}
