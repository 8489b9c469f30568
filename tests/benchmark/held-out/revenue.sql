\set first random(1, 38000)
SELECT a.country, t.cabin, sum(t.fare), avg(t.fare), count(DISTINCT t.traveller) FROM ticket AS t JOIN flight AS f ON f.id = t.flight
JOIN airport AS a ON a.code = f.origin WHERE t.flight BETWEEN :first AND :first + 1500 AND f.id BETWEEN :first AND :first + 1500 GROUP BY 1, 2;
