\set buyer random(1, 20000)
\set item random(1, 4990)
\set old random(1, 60000)
SELECT * FROM shop.customer WHERE id = :buyer;
SELECT id, name, settings ->> 'plan' FROM shop.customer WHERE email = 'user' || :buyer || '@example.com' AND active;
SELECT p.id, p.placed, p.status, p.total FROM shop.purchase AS p WHERE p.customer_id = :buyer ORDER BY p.placed DESC LIMIT 5;
SELECT c.name, p.status, d.title, l.quantity * l.price AS amount FROM shop.purchase AS p JOIN shop.customer AS c ON c.id = p.customer_id JOIN shop.line AS l ON l.purchase_id = p.id LEFT JOIN shop.product AS d ON d.id = l.product_id WHERE p.id = :old ORDER BY l.position;
SELECT code, title, price FROM shop.product WHERE id BETWEEN :item AND :item + 40 ORDER BY title;
SELECT category, count(*), sum(stock) FROM shop.product WHERE id IN (:item, :item + 3, :item + 7) OR id = 17 GROUP BY category;
SELECT EXISTS (SELECT FROM shop.line WHERE product_id = :item AND quantity > 8), (SELECT max(id) FROM shop.purchase);
BEGIN;
SELECT stock FROM shop.product WHERE id = :item FOR UPDATE;
UPDATE shop.product SET stock = stock - 1 WHERE id = :item;
SELECT shop.buy(:buyer, :item);
INSERT INTO shop.visit VALUES (:buyer, 1, now()) ON CONFLICT (customer_id) DO UPDATE SET hits = visit.hits + 1, seen = excluded.seen;
COMMIT;
UPDATE shop.purchase SET placed = placed + interval '1 hour', note = 'moved' WHERE id = :old RETURNING id;
DELETE FROM shop.line WHERE purchase_id = :old AND position = 4;
