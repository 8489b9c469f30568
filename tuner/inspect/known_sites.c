#include "tuner/inspect/known_sites.h"

#include <string.h>

const char *const lock_kind_names[] = { "spinlocks", "buffer_headers", "lwlocks", "other_atomics",
                                        NULL };

/* A caller is listed too where a stripped or optimised build leaves only that. */
/* clang-format off */
static const KnownSite sites[] = {
    { "s_lock", "waiting for a spinlock", LOCK_SPINLOCK, ROLE_WAITS },
    { "perform_spin_delay pg_spintune_wait", "the delay between two tries for a lock", LOCK_SPINLOCK, ROLE_WAITS },
    { "WaitBufHdrUnlocked", "waiting for a buffer's header", LOCK_BUFFER_HEADER, ROLE_WAITS, "buffer-header", "hot-buffer" },
    { "LockBufHdr", "a buffer's header", LOCK_BUFFER_HEADER, ROLE_IS, "buffer-header", "hot-buffer" },
    { "LWLockQueueSelf LWLockDequeueSelf LWLockWakeup", "waiting for an LWLock", LOCK_LWLOCK, ROLE_WAITS, "lwlock" },
    { "LWLockAcquire LWLockConditionalAcquire LWLockAcquireOrWait LWLockAttemptLock LWLockRelease "
      "LWLockReleaseInternal LWLockReleaseClearVar LWLockUpdateVar LWLockWaitForVar LWLockWaitListLock "
      "LWLockWaitListUnlock", "an LWLock", LOCK_LWLOCK, ROLE_IS, "lwlock" },
    { "BufferLockQueueSelf BufferLockDequeueSelf BufferLockWakeup", "waiting for a page's lock", LOCK_LWLOCK, ROLE_WAITS,
      "key-share", "key-share" },
    { "BufferLockAcquire BufferLockAttempt BufferLockUnlock BufferLockConditional BufferLockProcessRelease "
      "LockBufferInternal UnlockBuffer", "a page's lock", LOCK_LWLOCK, ROLE_IS, "key-share", "key-share" },

    { "GetXLogInsertRecPtr pg_current_wal_insert_lsn", "the WAL insert position", LOCK_OTHER_ATOMIC, ROLE_USES,
      "saturated", "spinlock-collapse" },
    { "ReserveXLogInsertLocation XLogInsertRecord XLogInsert WaitXLogInsertionsToFinish",
      "the WAL insert position", LOCK_OTHER_ATOMIC, ROLE_USES, "wal-insert", "wal-records" },
    { "GetXLogWriteRecPtr pg_current_wal_lsn GetFlushRecPtr pg_current_wal_flush_lsn XLogFlush XLogNeedsFlush",
      "the WAL write and flush positions", LOCK_OTHER_ATOMIC, ROLE_USES, "saturated", "spinlock-collapse",
      "release 17 reads these positions without a spinlock, so upgrade if you can", 17 },
    { "XLogSetAsyncXactLSN GetRedoRecPtr", "the WAL control data", LOCK_OTHER_ATOMIC, ROLE_USES, "wal-insert", "wal-records" },
    { "GetXLogReplayRecPtr pg_last_wal_replay_lsn GetLatestXTime pg_last_xact_replay_timestamp",
      "the WAL replay position", LOCK_OTHER_ATOMIC, ROLE_USES, "saturated", "spinlock-collapse" },
    { "GetWalRcvFlushRecPtr pg_last_wal_receive_lsn", "the WAL receiver's position", LOCK_OTHER_ATOMIC, ROLE_USES,
      "saturated", "spinlock-collapse" },
    { "pg_stat_statements.so", "a pg_stat_statements entry", LOCK_OTHER_ATOMIC, ROLE_USES,
      "stat-entry", "track-planning",
      "if pg_stat_statements.track_planning is on, turn it off, as it takes this lock once more for each query" },
    { "BufferGetLSNAtomic", "the header of a hot index page", LOCK_BUFFER_HEADER, ROLE_USES, "buffer-header", "hot-buffer" },
    { "PinBuffer PinBuffer_Locked UnpinBuffer UnpinBufferNoOwner ReleaseBuffer ReleaseAndReadBuffer UnlockReleaseBuffer "
      "ReadBuffer_common ReadBufferExtended BufferAlloc StartReadBuffer MarkBufferDirty MarkBufferDirtyHint",
      "a hot buffer", LOCK_BUFFER_HEADER, ROLE_USES, "buffer-header", "hot-buffer" },
    { "StrategyGetBuffer StrategyFreeBuffer ClockSweepTick", "the search for a buffer to use",
      LOCK_OTHER_ATOMIC, ROLE_USES, .cure = "raise shared_buffers if the data that is in use does not fit" },
    { "hash_search_with_hash_value get_hash_entry element_alloc", "the free list of a shared hash table", LOCK_OTHER_ATOMIC },
    { "GetSnapshotData", "the list of running transactions", LOCK_OTHER_ATOMIC, ROLE_USES, "lwlock",
      .cure = "release 14 takes snapshots far more cheaply, so upgrade if you can", 14 },
    { "ProcArrayEndTransaction ProcArrayGroupClearXid", "the list of running transactions", LOCK_OTHER_ATOMIC,
      ROLE_USES, "lwlock" },
    { "shm_mq_sendv shm_mq_receive shm_mq_send_bytes shm_mq_receive_bytes shm_mq_get_sender shm_mq_get_receiver",
      "a queue between parallel workers", LOCK_OTHER_ATOMIC, ROLE_USES, "shm-mq", "shm-mq" },
    { "ConditionVariableBroadcast ConditionVariablePrepareToSleep ConditionVariableCancelSleep "
      "ConditionVariableTimedSleep ConditionVariableSignal", "a condition variable", LOCK_OTHER_ATOMIC },
};
/* clang-format on */

static const KnownSite *
find_named(const char *name, size_t length)
{
    for (const KnownSite *site = sites; site < sites + G_N_ELEMENTS(sites); site++)
        for (const char *at = site->names; *at; at += strspn(at, " ")) {
            size_t word_length = strcspn(at, " ");
            if (word_length == length && strncmp(at, name, length) == 0)
                return site;
            at += word_length;
        }
    return NULL;
}

const KnownSite *
known_site_find(const char *function, const char *library)
{
    const KnownSite *site = find_named(function, strcspn(function, "."));
    return site || library == NULL ? site : find_named(library, strlen(library));
}

const KnownSite *
known_site_find_between(const char *before, const char *after)
{
    /* These are parts of the names that one source file exports, and a function of that file. */
    static const char *const files[][2] = { { "LWLock", "LWLockAcquire" },
                                            { "Buffer", "PinBuffer" } };

    /* A compiler puts a static function before its callers, so the name after it tells most. */
    strv_foreach (name, STRV((char *) after, (char *) before)) {
        const KnownSite *site = known_site_find(*name, NULL);
        for (size_t i = 0; site == NULL && i < G_N_ELEMENTS(files); i++)
            site = strstr(*name, files[i][0]) ? known_site_find(files[i][1], NULL) : NULL;
        if (site)
            return site;
    }
    return NULL;
}
