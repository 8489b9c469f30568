-- For some waiters in this database: the event, the relation, a sequence that the statement uses, the
-- mode of its lock on that relation, whether it is NOTIFY's lock, and the session that blocks it.
-- A page's lock names no relation.  It is told where the session writes, or else reads, only one.
WITH locks AS MATERIALIZED (SELECT pid, locktype, mode, granted, relation, classid, objid FROM pg_locks),
sessions AS MATERIALIZED (
    SELECT pid, wait_event_type, wait_event, xact_start, datname = current_database() AS is_here FROM pg_stat_activity),
waiters AS MATERIALIZED (
    (SELECT pid, 'Lock:' || locktype AS event, relation, classid = 'pg_database'::regclass AND objid = 0 AS is_notify
     FROM locks JOIN sessions USING (pid) WHERE NOT granted AND is_here ORDER BY locktype = 'tuple' LIMIT 32)
    UNION ALL
    (SELECT pid, wait_event_type || ':' || wait_event, NULL, false FROM sessions
     WHERE is_here AND (wait_event = 'BufferContent' OR wait_event_type IN ('Buffer', 'BufferPin')) LIMIT 32)),
held AS (
    SELECT pid, relation, relkind, mode, rank() OVER (
        PARTITION BY pid ORDER BY locktype <> 'tuple', mode = 'AccessShareLock', relkind = 'S') AS rank
    FROM locks JOIN pg_class ON oid = relation
    WHERE granted AND pid IN (SELECT pid FROM waiters) AND relkind IN ('r', 'm', 'S') AND oid >= 16384),
used AS (
    SELECT pid, min(relation::int8) FILTER (WHERE rank = 1)::oid AS relation, count(DISTINCT relation) FILTER (WHERE rank = 1) AS count,
        min(relation::int8) FILTER (WHERE relkind = 'S')::oid AS sequence, min(mode) FILTER (WHERE rank = 1) AS mode
    FROM held GROUP BY pid)
SELECT event, coalesce(waiters.relation, CASE count WHEN 1 THEN used.relation END)::regclass, sequence::regclass, mode, is_notify,
    blocker.pid, blocker.is_waiting, blocker.seconds
FROM waiters LEFT JOIN used USING (pid) LEFT JOIN LATERAL (
    SELECT pid, pid IN (SELECT pid FROM locks WHERE NOT granted) AS is_waiting, extract(epoch FROM now() - xact_start) AS seconds
    FROM unnest(CASE WHEN event LIKE 'Lock:%' THEN pg_blocking_pids(waiters.pid) END) AS pid LEFT JOIN sessions USING (pid)
    ORDER BY 2 LIMIT 1) AS blocker ON true
