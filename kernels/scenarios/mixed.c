/*
 * mixed.c - a hot lock among cold ones, as under the workload simple-update.
 *
 * A backend has one count of spins for all its locks.  Waits for the hot lock
 * lower it, and every cold buffer header raises it again.
 */
#include "buffer.h"
#include "wal.h"

#define MIXED_TRANSACTIONS 3
#define MIXED_RECORDS 6      /* in each */
#define MIXED_COLD_HEADERS 2 /* for each record */
#define MIXED_COPY_NS 320
#define MIXED_THINK_NS 14500

void
mixed(Worker *worker)
{
    each_step (worker, MIXED_TRANSACTIONS * MIXED_RECORDS) {
        work_think(MIXED_THINK_NS);
        for (int i = 0; i < MIXED_COLD_HEADERS; i++)
            buffer_hold_header(worker, worker->cold);
        wal_insert_record(worker, MIXED_COPY_NS);
    }
}
