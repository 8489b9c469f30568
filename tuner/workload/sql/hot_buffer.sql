-- For each row of the series, every client pins and share-locks the one page of an index and of its
-- table, and before release 19 locks the first one's header to read its LSN.
SELECT sum((SELECT payload FROM spintune_hot WHERE key = n % 4)) FROM generate_series(1, 200) AS n;
