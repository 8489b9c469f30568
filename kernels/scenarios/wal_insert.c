/*
 * wal_insert.c - small WAL records from every backend, as under the workload wal-records.
 */
#include "wal.h"

#define WAL_TRANSACTIONS 12
#define WAL_RECORDS 16 /* in each */
#define WAL_COPY_NS 47
#define WAL_THINK_NS 230
#define WAL_PAUSE_NS 12000

void
wal_insert(Worker *worker)
{
    each_step (worker, WAL_TRANSACTIONS * WAL_RECORDS) {
        work_think(step % WAL_RECORDS ? WAL_THINK_NS : WAL_THINK_NS + WAL_PAUSE_NS);
        wal_insert_record(worker, WAL_COPY_NS);
    }
}
