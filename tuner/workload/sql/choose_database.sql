-- The current database, unless it is one of initdb's and the setup left no table in it.  Then the
-- largest that the setup made, if there is one.
SELECT datname FROM pg_database
ORDER BY datname = current_database() AND (datname NOT IN ('postgres', 'template1') OR EXISTS (
        SELECT FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relname NOT LIKE ALL ('{pgbench%,spintune%,sbtest%}'))) DESC,
    datistemplate, datname = 'postgres', pg_database_size(oid) DESC
LIMIT 1
