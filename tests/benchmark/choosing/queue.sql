\set queue random(1, 8)
INSERT INTO job (queue, payload, due) VALUES (:queue, '\xdeadbeef', now());
DELETE FROM job WHERE id = (SELECT id FROM job WHERE queue = :queue ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING payload;
