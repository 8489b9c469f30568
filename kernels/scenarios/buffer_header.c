/*
 * buffer_header.c - lookups in a tiny index and its table, as under the workload hot-buffer.
 *
 * Only the index page's header is ever locked, and from release 19 none is.  The other lines that
 * every lookup writes are here too, since they take their share of the time.
 */
#include "buffer.h"

#define BUFFER_TRANSACTIONS 2
#define BUFFER_LOOKUPS 200 /* in each */
#define LOOKUP_HOLD_NS 18
#define PAGE_HOLD_NS 98
#define BUFFER_THINK_NS 230
#define BUFFER_PAUSE_NS 13000

enum { INDEX_MAPPING, TABLE_MAPPING, TABLE_HEADER };

static inline void
share_for(LWLock *lock, unsigned hold_ns)
{
    lwlock_try(&lock->state, LW_SHARED);
    work_hold(hold_ns, 0);
    lwlock_release(lock, LW_SHARED);
}

void
buffer_header(Worker *worker)
{
    LWLock *others = worker->hot->lwlocks;
    each_step (worker, BUFFER_TRANSACTIONS * BUFFER_LOOKUPS) {
        work_think(step % BUFFER_LOOKUPS ? BUFFER_THINK_NS : BUFFER_THINK_NS + BUFFER_PAUSE_NS);
        share_for(&others[INDEX_MAPPING], LOOKUP_HOLD_NS);
        buffer_open(worker->hot);
        work_hold(PAGE_HOLD_NS, 0);
#if PG_RELEASE < 19
        buffer_hold_header(worker, worker->hot);
#endif
        buffer_close(worker->hot);

        share_for(&others[TABLE_MAPPING], LOOKUP_HOLD_NS);
        lwlock_try(&others[TABLE_HEADER].state, LW_SHARED); /* stands for the pin */
        share_for(&others[TABLE_HEADER], PAGE_HOLD_NS);
        lwlock_release(&others[TABLE_HEADER], LW_SHARED);
    }
}
