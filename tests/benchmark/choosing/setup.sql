-- A schema and queries that PGO is not trained on, for choosing its flags and stages.
SELECT setseed(0.25);
CREATE TABLE device (id int PRIMARY KEY, site text, address inet, model varchar(16), installed date);
CREATE TABLE reading (device int, taken timestamp, celsius float8, millivolts int, ok boolean);
CREATE TABLE follows (source bigint, target bigint, PRIMARY KEY (source, target));
CREATE TABLE post (id bigint PRIMARY KEY, author bigint, likes int, body text, meta jsonb);
CREATE TABLE job (id bigserial PRIMARY KEY, queue int, payload bytea, due timestamptz);
INSERT INTO device SELECT n, 'site-' || n % 40, inet '10.0.0.0' + n, 'm' || n % 9, date '2020-01-01' + n FROM generate_series(1, 1000) AS n;
INSERT INTO reading SELECT n % 1000 + 1, timestamp '2024-01-01' + n * interval '5 seconds', 15 + random() * 10, 3000 + random() * 400, random() > 0.02
FROM generate_series(1, 200000) AS n;
INSERT INTO follows SELECT DISTINCT n % 5000 + 1, floor(random() * 5000) + 1 FROM generate_series(1, 100000) AS n;
INSERT INTO post SELECT n, n % 5000 + 1, random() * 100, md5(n::text) || ' #tag' || n % 50 || ' ' || md5((-n)::text),
    jsonb_build_object('lang', 'l' || n % 6, 'geo', jsonb_build_object('lat', n % 90, 'lon', n % 180))
FROM generate_series(1, 50000) AS n;
CREATE INDEX ON reading (taken);
CREATE INDEX ON post (author);
CREATE INDEX ON job (queue, id);
