CREATE TABLE spintune_entries (key int, payload int);
CREATE INDEX ON spintune_entries USING hash (key);
