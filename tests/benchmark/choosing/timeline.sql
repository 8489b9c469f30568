\set me random(1, 5000)
SELECT p.id, p.likes, left(p.body, 20) FROM follows AS f JOIN post AS p ON p.author = f.target WHERE f.source = :me ORDER BY p.id DESC LIMIT 20;
