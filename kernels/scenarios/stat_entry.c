/*
 * stat_entry.c - one entry of pg_stat_statements, as under the workload track-planning.
 *
 * A query updates it twice, for its plan and for its run, and locks four cold buffer headers.
 */
#include "buffer.h"

#define ENTRY_UPDATES 20
#define ENTRY_COLD_HEADERS 2 /* for each */
#define ENTRY_LINES 4        /* besides the lock's own */
#define ENTRY_HOLD_NS 8
#define TABLE_HOLD_NS 25 /* of the hash table's LWLock, before the entry is found */
#define ENTRY_THINK_NS 10500

void
stat_entry(Worker *worker)
{
    Arena *entry = worker->hot;
    each_step (worker, ENTRY_UPDATES) {
        work_think(ENTRY_THINK_NS);
        for (int i = 0; i < ENTRY_COLD_HEADERS; i++)
            buffer_hold_header(worker, worker->cold);
        lwlock_try(&entry->lwlocks->state, LW_SHARED);
        work_hold(TABLE_HOLD_NS, 0);
        S_LOCK(arena_slock(entry));
        for (int line = 0; line < ENTRY_LINES; line++)
            entry->entry[line][0]++;
        hold_section(worker, entry, ENTRY_HOLD_NS);
        S_UNLOCK(arena_slock(entry));
        lwlock_release(entry->lwlocks, LW_SHARED);
    }
}
