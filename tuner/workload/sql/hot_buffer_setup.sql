CREATE TABLE spintune_hot AS SELECT n AS key, n AS payload FROM generate_series(0, 3) AS n;
CREATE UNIQUE INDEX ON spintune_hot (key);
