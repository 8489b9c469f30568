/*
 * sequence.c - nextval() on one sequence with no cache, as under the workload sequence.
 */
#include "page.h"

#define SEQUENCE_CALLS 1000
#define SEQUENCE_CALLS_PER_RECORD 32
#define SEQUENCE_HOLD_NS 13 /* besides the WAL records */
#define SEQUENCE_COPY_NS 122
#define SEQUENCE_THINK_NS 244
#define SEQUENCE_PAUSE_NS 54000

void
sequence(Worker *worker)
{
    work_think(SEQUENCE_PAUSE_NS);
    each_step (worker, SEQUENCE_CALLS) {
        work_think(SEQUENCE_THINK_NS);
        page_lock(worker, worker->hot);
        page_change(worker, worker->hot, SEQUENCE_HOLD_NS);
        if (step % SEQUENCE_CALLS_PER_RECORD == 0)
            wal_insert_record(worker, SEQUENCE_COPY_NS);
        page_unlock(worker->hot);
    }
    work_wait_for_client();
}
