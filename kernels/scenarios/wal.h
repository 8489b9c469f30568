/*
 * wal.h - insert a WAL record: reserve its space under a spinlock, behind one of eight LWLocks.
 *
 * So however many backends there are, at most eight meet at the spinlock.
 */
#pragma once

#include "lwlock.h"

static inline void
wal_insert_record(Worker *worker, unsigned copy_ns)
{
    /* A backend keeps to one of the locks, and moves on after it had to wait there. */
    LWLock *lock = &worker->hot->lwlocks[worker->lwlock];
    if (!lwlock_acquire(worker, lock, LW_EXCLUSIVE))
        worker->lwlock = (worker->lwlock + 1) % N_LWLOCKS;
    hold_spinlock(worker, worker->hot, 0);
    work_hold(copy_ns, 0);
    lwlock_release(lock, LW_EXCLUSIVE);
}
