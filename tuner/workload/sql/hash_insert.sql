-- Each row locks the last page of the table, a bucket of the index, and the index's metapage.
INSERT INTO spintune_entries SELECT 100 * :client_id + n % 50, n FROM generate_series(1, 100) AS n;
