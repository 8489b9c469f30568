/*
 * key_share.c - row locks on one heap page, as under the workload key-share.
 *
 * A row that other transactions in progress have locked needs a multixact.  The
 * page is then locked twice, and held for longer with each of those transactions.
 * So a backend that sleeps in the middle of its statement slows all the others.
 */
#include "page.h"

#define ROW_HOLD_NS 130 /* besides its WAL record */
#define ROW_COPY_NS 40
#define ROW_THINK_NS 600

/* Fitted to the total of the holds at 2, 8 and 32 clients. */
#define MULTIXACT_HOLD_NS 400
#define LOCKER_HOLD_NS 180 /* to check one other transaction, and copy it into the multixact */

/* The rows stay locked until the commit.  This gives the share of locked rows that 2 clients meet.
 */
#define KEY_SHARE_COMMIT_NS 21000
#define KEY_SHARE_PAUSE_NS 42000

void
key_share(Worker *worker)
{
    Arena *table = worker->hot;
    int locked_count = 0;
    work_think(KEY_SHARE_PAUSE_NS);
    each_step (worker, PAGE_ROWS) {
        work_think(ROW_THINK_NS);
        page_lock(worker, table);
        if (table->row_lockers[step] > 0) {
            lwlock_release(&table->page, LW_EXCLUSIVE);
            lwlock_acquire(worker, &table->page, LW_EXCLUSIVE);
        }
        uint32_t other_count = __sync_fetch_and_add(&table->row_lockers[locked_count++], 1);
        page_change(worker, table,
                    ROW_HOLD_NS + (other_count ? MULTIXACT_HOLD_NS : 0) +
                        other_count * LOCKER_HOLD_NS);
        wal_insert_record(worker, ROW_COPY_NS);
        page_unlock(table);
    }
    work_think(KEY_SHARE_COMMIT_NS);
    while (locked_count > 0)
        __sync_fetch_and_sub(&table->row_lockers[--locked_count], 1);
    work_wait_for_client();
}
