-- Writes the statement that vacuums every table.  A table with a foreign partition is left out, as
-- analyzing it would connect to that partition's server.
WITH RECURSIVE remote (oid) AS (
    SELECT oid FROM pg_class WHERE relkind = 'f'
    UNION SELECT inhparent FROM pg_inherits JOIN remote ON inhrelid = remote.oid)
SELECT 'VACUUM (FREEZE, ANALYZE) ' || string_agg(oid::regclass::text, ', ') FROM pg_class
WHERE relkind IN ('r', 'm', 'p') AND relpersistence <> 't' AND NOT relispartition AND oid NOT IN (TABLE remote)
    OR relkind = 'r' AND relispartition AND pg_partition_root(oid) IN (TABLE remote)
\gexec
