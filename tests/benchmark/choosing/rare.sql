-- Types and functions that the training does not touch at all.
SELECT count(*) FROM generate_series(1, 5000) AS n WHERE numrange(n, n + 9) && numrange(100, 4000) AND inet '10.0.0.0' + n << inet '10.0.0.0/12' AND bit_count(n::bit(32)) < 30 AND length(encode(sha512(int4send(n)), 'base64')) > 0;
