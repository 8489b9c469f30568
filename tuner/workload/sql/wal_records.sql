-- Small records that no commit waits for: each reserves WAL space under the insert spinlock.
SELECT count(pg_logical_emit_message(false, 'spintune', 'x')) FROM generate_series(1, 16);
