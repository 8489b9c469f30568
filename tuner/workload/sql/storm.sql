-- Each call takes the spinlock that guards the WAL insert position.
SELECT count(pg_current_wal_insert_lsn()) FROM (SELECT generate_series(1, 20000)) AS calls;
