\set traveller random(1, 50000)
SELECT f.departs + a.utc_offset, a.city, b.city, t.cabin FROM ticket AS t JOIN flight AS f ON f.id = t.flight
JOIN airport AS a ON a.code = f.origin JOIN airport AS b ON b.code = f.destination WHERE t.traveller = :traveller ORDER BY 1;
