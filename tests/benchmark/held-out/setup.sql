-- An airline.  PGO is not trained on it, and none of its flags or stages may be chosen by it.
SELECT setseed(0.75);
CREATE TABLE airport (code char(3) PRIMARY KEY, city text, country varchar(2), utc_offset interval);
CREATE TABLE flight (id int PRIMARY KEY, origin char(3) REFERENCES airport, destination char(3) REFERENCES airport,
    departs timestamptz, late_minutes smallint, seats_left int);
CREATE TABLE traveller (id bigint PRIMARY KEY, surname varchar(40), passport text UNIQUE, born date, miles int);
CREATE TABLE ticket (id bigserial PRIMARY KEY, flight int, traveller bigint, cabin text, fare numeric(8, 2), remark text);
INSERT INTO airport SELECT to_char(n, 'FM000'), 'City ' || md5(n::text), chr(65 + n % 26) || chr(65 + n % 7), (n % 24 - 11) * interval '1 hour'
FROM generate_series(0, 199) AS n;
INSERT INTO flight SELECT n, to_char(floor(random() * 200), 'FM000'), to_char(floor(random() * 200), 'FM000'),
    timestamptz '2025-01-01' + n * interval '11 minutes', (random() ^ 4 * 200)::int, 1000000 FROM generate_series(1, 40000) AS n;
INSERT INTO traveller SELECT n, initcap(substr(md5(n::text), 1, 9)), 'P' || (n * 7919), date '1950-01-01' + n % 20000, random() * 90000
FROM generate_series(1, 50000) AS n;
INSERT INTO ticket (flight, traveller, cabin, fare, remark)
SELECT 1 + n / 6, 1 + floor(random() * 50000), (ARRAY['economy', 'economy', 'premium', 'business'])[n % 4 + 1], 40 + random() * 900,
    CASE WHEN n % 5 = 0 THEN 'Meal ' || md5(n::text) || ' wheelchair ' || n % 13 END FROM generate_series(1, 239000) AS n;
CREATE INDEX ON flight (origin, departs);
CREATE INDEX ON ticket (flight);
CREATE INDEX ON ticket (traveller);
