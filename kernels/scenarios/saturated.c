/*
 * saturated.c - a spinlock that has collapsed, as under the workload spinlock-collapse.
 */
#include "spinlock.h"

/* The server holds this lock for one load, which is too brief to time. */
#define COLLAPSE_CALLS 4808
#define COLLAPSE_THINK_NS 7
#define COLLAPSE_PAUSE_NS 23000 /* to parse and plan the next query, and for the client */

void
saturated(Worker *worker)
{
    work_think(COLLAPSE_PAUSE_NS);
    each_step (worker, COLLAPSE_CALLS) {
        hold_spinlock(worker, worker->hot, 0);
        work_hold(COLLAPSE_THINK_NS, 0);
    }
}
