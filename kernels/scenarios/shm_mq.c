/*
 * shm_mq.c - messages round a ring of queues, as under the workload shm-mq.
 *
 * Messages take no lock.  A queue's spinlock is taken only as its two ends attach
 * and detach, so only two workers ever want it, and seldom.
 */
#include "spinlock.h"

#define QUEUE_MESSAGES 6700 /* for each time that a queue's lock is taken */
#define QUEUE_HOLD_NS 7
#define QUEUE_THINK_NS 60

void
shm_mq(Worker *worker)
{
    bool sends = worker->sections % 2;
    hold_spinlock(worker, sends ? worker->neighbour : worker->cold, QUEUE_HOLD_NS);
    each_step (worker, QUEUE_MESSAGES)
        work_think(QUEUE_THINK_NS);
}
