-- One row to a page, in scattered order, so that each row read is one buffer looked up.
CREATE TABLE spintune_pages (key int, payload int, filler char(1000)) WITH (fillfactor = 10);
INSERT INTO spintune_pages SELECT n, n, '' FROM generate_series(1, 8192) AS n ORDER BY hashint4(n);
CREATE INDEX ON spintune_pages (key);
