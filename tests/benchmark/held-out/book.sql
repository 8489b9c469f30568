\set flight random(1, 40000)
\set traveller random(1, 50000)
BEGIN;
UPDATE flight SET seats_left = seats_left - 1 WHERE id = :flight AND seats_left > 0;
INSERT INTO ticket (flight, traveller, cabin, fare) VALUES (:flight, :traveller, 'economy', 129.90) RETURNING id \gset
UPDATE traveller SET miles = miles + 500 WHERE id = :traveller;
DELETE FROM ticket WHERE id = :id;
COMMIT;
