\set me random(1, 5000)
SELECT c.target, count(*) FROM follows AS a JOIN follows AS b ON b.source = a.target JOIN follows AS c ON c.source = b.target WHERE a.source = :me GROUP BY 1 ORDER BY 2 DESC LIMIT 5;
