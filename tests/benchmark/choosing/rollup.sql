\set day random(0, 8)
SELECT d.site, date_trunc('hour', r.taken), avg(r.celsius), min(r.millivolts), count(*) FILTER (WHERE NOT r.ok) FROM reading AS r JOIN device AS d ON d.id = r.device WHERE r.taken >= timestamp '2024-01-01' + :day * interval '1 day' AND r.taken < timestamp '2024-01-03' + :day * interval '1 day' GROUP BY 1, 2;
