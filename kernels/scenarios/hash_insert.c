/*
 * hash_insert.c - inserts into a table with a hash index, as under the workload hash-insert.
 *
 * Every row is counted in the index's metapage.  The heap page and the bucket are mostly the
 * backend's own.
 */
#include "page.h"

#define INSERT_ROWS 100
#define INSERT_COLD_PAGES 3 /* for each, the first of which gets a WAL record */
#define COLD_PAGE_HOLD_NS 120
#define METAPAGE_HOLD_NS 220 /* besides its WAL record */
#define INSERT_COPY_NS 91
#define WAL_PAGE_ROWS                                                                              \
    170 /* one record of the metapage in this many must first replace a WAL buffer */
#define WAL_PAGE_NS 6000
#define INSERT_THINK_NS 2200
#define INSERT_PAUSE_NS 57000

void
hash_insert(Worker *worker)
{
    work_think(INSERT_PAUSE_NS);
    each_step (worker, INSERT_ROWS) {
        work_think(INSERT_THINK_NS);
        for (int i = 0; i < INSERT_COLD_PAGES; i++) {
            page_lock(worker, worker->cold);
            page_change(worker, worker->cold, COLD_PAGE_HOLD_NS);
            if (i == 0)
                wal_insert_record(worker, INSERT_COPY_NS);
            page_unlock(worker->cold);
        }
        page_lock(worker, worker->hot);
        page_change(worker, worker->hot, METAPAGE_HOLD_NS);
        wal_insert_record(worker, worker->steps % WAL_PAGE_ROWS ? INSERT_COPY_NS : WAL_PAGE_NS);
        page_unlock(worker->hot);
    }
    work_wait_for_client();
}
