CREATE TABLE spintune_parents AS SELECT n AS key, n AS payload FROM generate_series(1, 40) AS n;
