/*
 * lwlock.c - ProcArrayLock, as under the workload simple-update.
 *
 * Snapshots share it and a commit takes it alone, so each can find it held and
 * go through its wait list.
 */
#include "lwlock.h"

#define PROC_TRANSACTIONS 3
#define PROC_ACQUISITIONS 7 /* in each: six snapshots and the commit */
#define PROC_HOLD_NS 11
#define PROC_THINK_NS 12700

void
lwlock(Worker *worker)
{
    LWLock *lock = worker->hot->lwlocks;
    each_step (worker, PROC_TRANSACTIONS * PROC_ACQUISITIONS) {
        uint32_t mode = (step + 1) % PROC_ACQUISITIONS ? LW_SHARED : LW_EXCLUSIVE;
        work_think(PROC_THINK_NS);
        lwlock_acquire(worker, lock, mode);
        if (mode == LW_EXCLUSIVE)
            hold_section(worker, worker->hot, PROC_HOLD_NS);
        else
            work_hold(PROC_HOLD_NS, worker->hot->sections);
        lwlock_release(lock, mode);
    }
}
