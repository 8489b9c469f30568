#include "tuner/inspect/cause_table.h"

const char *const cure_kind_names[] = {
    "setting", "schema", "application", "upgrade", "build", NULL
};

#define RELATION(otherwise) "{{#relation}}{{.}}{{/relation}}{{^relation}}" otherwise "{{/relation}}"
#define SPIN { CURE_BUILD, "use a build that spins before it sleeps on an LWLock" }
#define END_OLD_BLOCKER                                                                            \
    { CURE_APPLICATION, "{{#blocker_is_old}}commit or end the transaction of pid "                 \
                        "{{blocking_pid}}, which holds the lock{{/blocker_is_old}}" }
#define END_OLDEST                                                                                 \
    { CURE_APPLICATION, "{{#oldest_transaction}}commit or end the transaction of pid {{pid}}, "    \
                        "which has been open for {{seconds:0.0}} s{{/oldest_transaction}}" }

/* The first row that matches an event has it. */
/* clang-format off */
const CauseKind cause_kinds[] = {
    { "row-lock", "rows that another transaction has locked", "lock:transactionid lock:tuple lock:spectoken", "lwlock:lockmanager",
      .cures = { END_OLD_BLOCKER,
                 { CURE_SCHEMA, "spread the updates over more rows of " RELATION("the table") ", or insert rows and add them up later" },
                 { CURE_APPLICATION, "lock such a row last in its transaction, or use SKIP LOCKED for a queue" } } },
    { "table-lock", "a lock on a whole table", "lock:relation lock:virtualxid",
      .cures = { END_OLD_BLOCKER,
                 { CURE_APPLICATION, "avoid LOCK TABLE and DDL on " RELATION("a table") " under load, and run DDL with a lock_timeout" } } },
    { "advisory-lock", "an advisory lock", "lock:advisory", "lwlock:lockmanager",
      .cures = { END_OLD_BLOCKER, { CURE_APPLICATION, "use more keys, hold the lock for less time, or use pg_try_advisory_lock()" } } },
    { "notify", "NOTIFY, whose commits take one lock in turn", "lwlock:notify*", "lwlock:lockmanager",
      .cures = { { CURE_APPLICATION, "notify from fewer transactions, as once for a batch of rows" } } },
    { "relation-extension", "adding pages to a table or an index", "lock:extend", "lwlock:lockmanager",
      .cures = { { CURE_UPGRADE, "upgrade to release 16 or later, which holds this lock far more briefly", .last_major = 15 },
                 { CURE_SCHEMA, "partition " RELATION("the table") ", so that concurrent inserts go to different relations" } } },
    { "heavyweight-lock", "a heavyweight lock", "lock:*",
      .cures = { END_OLD_BLOCKER, { CURE_APPLICATION, "find the lock and its holder in pg_locks, and shorten that transaction" } } },
    { "lock-manager", "the shared table of heavyweight locks", "lwlock:lockmanager lwlock:lockfastpath",
      .cures = { { CURE_SCHEMA, "{{#relation}}let queries on {{.}} filter by its partition key, or give it fewer partitions and indexes{{/relation}}" },
                 { CURE_UPGRADE, "{{#relation}}upgrade to release 18 or later, and raise max_locks_per_transaction there to {{relation_count}} or more{{/relation}}", .last_major = 17 },
                 { CURE_SETTING, "{{#relation}}raise max_locks_per_transaction to {{relation_count}} or more, which keeps that many locks off the shared table{{/relation}}", 18 },
                 { CURE_APPLICATION, "{{^relation}}take fewer locks in a transaction: fewer tables, indexes and advisory locks{{/relation}}" } } },
    { "sequence", "the page of a sequence", "", .workload = "sequence",
      .cures = { { CURE_SCHEMA, "run ALTER SEQUENCE " RELATION("...") " CACHE 100, if values may have gaps and come out of order across sessions" }, SPIN } },
    { "hot-page", "the lock of a page that many sessions use", "lwlock:buffercontent buffer:* bufferpin:*", .workload = "key-share",
      .cures = { SPIN,
                 { CURE_SCHEMA, "spread the busy rows and index keys of " RELATION("the table") " over more pages, by a lower fillfactor or by hash partitions" },
                 { CURE_SCHEMA, "{{#sequence}}run ALTER SEQUENCE {{.}} CACHE 100, as the same statements use its page{{/sequence}}" } } },
    { "subtransactions", "looking up the parents of subtransactions", "lwlock:subtrans*", "io:slru*",
      .cures = { END_OLDEST,
                 { CURE_APPLICATION, "keep to 64 writing subtransactions (savepoints and EXCEPTION blocks) in a transaction" },
                 { CURE_SETTING, "raise subtransaction_buffers", 17 },
                 { CURE_UPGRADE, "upgrade to release 17 or later, which has subtransaction_buffers and a lock for each bank of them", .last_major = 16 } } },
    { "multixact", "the lists of transactions that share a row lock", "lwlock:multixact* ipc:multixact*", "io:slru*",
      .cures = { END_OLDEST,
                 { CURE_SETTING, "raise multixact_offset_buffers and multixact_member_buffers", 17 },
                 { CURE_SCHEMA, "have fewer transactions share-lock the same rows, as foreign keys to a small table do" },
                 { CURE_UPGRADE, "upgrade to release 17 or later, which has multixact_offset_buffers and multixact_member_buffers", .last_major = 16 }, SPIN } },
    { "wal-insert", "inserting WAL records", "lwlock:walinsert lwlock:walbufmapping", .workload = "wal-records",
      .cures = { { CURE_BUILD, "use a build with more WAL insert locks, or one that spins before it sleeps on them" },
                 { CURE_SETTING, "raise wal_buffers, and raise max_wal_size so that fewer full pages are logged" } } },
    { "wal-flush", "writing and flushing WAL", "lwlock:walwrite", "io:walsync io:walwrite io:walinit*",
      .cures = { { CURE_APPLICATION, "commit less often, or put pg_wal on a disk that syncs faster" },
                 { CURE_SETTING, "set synchronous_commit = off for transactions that may be lost in a crash" } } },
    { "buffer-mapping", "the table of shared buffers", "lwlock:buffermapping",
      .cures = { { CURE_SETTING, "raise shared_buffers, if the data that is in use does not fit" }, SPIN } },
    { "proc-array", "the list of running transactions", "lwlock:procarray lwlock:xidgen ipc:procarraygroupupdate",
      .cures = { { CURE_UPGRADE, "upgrade to release 14 or later, which takes snapshots far more cheaply", .last_major = 13 },
                 { CURE_APPLICATION, "use fewer connections, through a pool" }, SPIN } },
    { "transaction-status", "the commit log", "lwlock:xactslru lwlock:xactbuffer ipc:xactgroupupdate", "io:slru*",
      .cures = { { CURE_SETTING, "raise transaction_buffers", 17 },
                 { CURE_UPGRADE, "upgrade to release 17 or later, which has transaction_buffers", .last_major = 16 }, SPIN } },
    { "serializable", "the predicate locks of serializable transactions", "lwlock:serial* lwlock:predicatelock* lwlock:perxactpredicate*",
      .cures = { { CURE_APPLICATION, "declare transactions READ ONLY where they are, and use fewer connections" } } },
    { "spinlock", "a spinlock", "timeout:spindelay",
      .cures = { { CURE_BUILD, "use a build with a tuned spinlock" } } },
    { "io", "the disk", "io:* ipc:bufferio lwlock:bufferio", .is_not_a_lock = true,
      .cures = { { CURE_SETTING, "give the server more memory or a faster disk, or have queries read and sync less" } } },

    /* PostgreSQL's own tranches are in CamelCase, so cause_kind_find() tells these two apart by that. */
    { "lwlock", "an LWLock", "lwlock:*", .cures = { SPIN, { CURE_APPLICATION, "use fewer connections, through a pool" } } },
    { "extension-lock", "an extension's own LWLock", "",
      .cures = { { CURE_SETTING, "{{#is_stat_statements}}raise pg_stat_statements.max, or send fewer distinct statements{{/is_stat_statements}}" },
                 { CURE_SETTING, "see whether the extension that is named in the wait event can be set to do less" }, SPIN } },
    { "replication", "a synchronous standby", "ipc:syncrep", .is_not_a_lock = true,
      .cures = { { CURE_SETTING, "use a nearer standby, or a weaker synchronous_commit where a loss is acceptable" } } },
    { "other-process", "another process of the server", "ipc:*", .is_not_a_lock = true,
      .cures = { { CURE_APPLICATION, "look the wait event up in PostgreSQL's manual; it is no lock" } } },
    {},
};
/* clang-format on */

const CauseKind *
cause_kind_get(const char *id)
{
    const CauseKind *kind = cause_kinds;
    while (kind->id && !g_str_equal(kind->id, id))
        kind++;
    g_assert(kind->id != NULL);
    return kind;
}

/* Release 17 changed the letter case of many events. */
static bool
match_event(const char *patterns, const char *event)
{
    g_autofree char *lower = g_ascii_strdown(event, -1);
    g_auto(GStrv) list = strv_split(patterns);
    strv_foreach (pattern, list)
        if (g_pattern_match_simple(*pattern, lower))
            return true;
    return false;
}

const CauseKind *
cause_kind_find(const char *event)
{
    const CauseKind *kind = cause_kinds;
    while (kind->id && !match_event(kind->events, event))
        kind++;
    if (kind == cause_kind_get("lwlock") &&
        !g_regex_match_simple("^LWLock:(?!Extension$)([A-Z][A-Za-z]*)?$", event, G_REGEX_RAW, 0))
        return cause_kind_get("extension-lock");
    return kind->id ? kind : NULL;
}

bool
cause_kind_has_consequence(const CauseKind *kind, const char *event)
{
    return match_event(kind->consequences, event);
}
