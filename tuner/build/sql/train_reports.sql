SET search_path = shop;
SET max_parallel_workers_per_gather = 0;
\o /dev/null
VACUUM ANALYZE;

-- Scans and aggregates.
SELECT count(*), sum(quantity), avg(quantity), min(price), max(discount) FROM line WHERE quantity > 2;
SELECT quantity, sum(price * quantity), avg(price * (1 - discount)), stddev(discount), count(*) FROM line GROUP BY 1 ORDER BY 1;
SELECT product_id, count(*), sum(price) FILTER (WHERE quantity < 5), bool_or(discount > 0.2) FROM line GROUP BY 1 HAVING count(*) > 40;
SELECT status, date_trunc('month', placed), count(DISTINCT customer_id), round(avg(total), 2) FROM purchase GROUP BY ROLLUP (1, 2);
SELECT extract(year FROM placed), to_char(placed, 'Dy'), percentile_cont(0.9) WITHIN GROUP (ORDER BY total) FROM purchase GROUP BY 1, 2;
SELECT bid, sum(abalance), count(*) FROM public.pgbench_accounts WHERE aid % 3 <> 0 AND filler IS NOT NULL GROUP BY bid;
SELECT sum(CASE WHEN quantity BETWEEN 2 AND 4 THEN price WHEN position IN (1, 3) THEN 1 ELSE 0 END), sum(sqrt(discount) * quantity), sum(purchase_id * 2 - position) FROM line;
SELECT count(*) FROM line WHERE product_id BETWEEN 100 AND 900;
SELECT sum(total) FROM purchase WHERE placed BETWEEN '2022-03-01' AND '2022-09-01' OR customer_id < 500;

-- Joins of each kind.
SELECT c.region, d.category, sum(l.price * l.quantity) FROM line AS l JOIN purchase AS p ON p.id = l.purchase_id
    JOIN customer AS c ON c.id = p.customer_id JOIN product AS d ON d.id = l.product_id WHERE c.active GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 20;
SELECT c.name, count(p.id), coalesce(sum(p.total), 0) FROM customer AS c LEFT JOIN purchase AS p ON p.customer_id = c.id AND p.status <> 'returned' GROUP BY c.name;
SELECT count(*) FROM customer AS c WHERE NOT EXISTS (SELECT FROM purchase WHERE customer_id = c.id AND total > 1500) AND id IN (SELECT customer_id FROM visit);
SELECT c.id, last.total FROM customer AS c, LATERAL (SELECT total FROM purchase WHERE customer_id = c.id ORDER BY placed DESC LIMIT 2) AS last;
SELECT id, (SELECT sum(quantity) FROM line WHERE product_id = d.id) FROM product AS d WHERE weight < 10;
SELECT customer_id FROM purchase WHERE status = 'open' INTERSECT SELECT id FROM customer WHERE region < 12 UNION SELECT customer_id FROM visit;
WITH RECURSIVE walk (id, depth) AS (SELECT id, 0 FROM customer UNION ALL SELECT id / 3, depth + 1 FROM walk WHERE id > 0) SELECT depth, count(*) FROM walk GROUP BY 1;
SET enable_hashjoin = off;
SET enable_hashagg = off;
SELECT p.status, count(*), sum(l.quantity) FROM purchase AS p JOIN line AS l ON l.purchase_id = p.id GROUP BY 1;
SELECT d.category, avg(l.discount) FROM line AS l JOIN product AS d ON d.id = l.product_id WHERE l.position = 1 GROUP BY 1;
RESET enable_hashjoin;
RESET enable_hashagg;

-- Sorts and windows, in memory and on disk.
SELECT * FROM line ORDER BY price DESC, product_id OFFSET 230000;
SELECT purchase_id FROM line ORDER BY discount LIMIT 100;
SET work_mem = '64MB';
SELECT product_id, quantity FROM line ORDER BY 1, 2 OFFSET 230000;
SELECT DISTINCT ON (customer_id) customer_id, placed FROM purchase ORDER BY customer_id, placed DESC;
SELECT name, email FROM customer ORDER BY lower(name), email;
SELECT id, rank() OVER (PARTITION BY status ORDER BY total), lag(placed) OVER w, sum(total) OVER w, row_number() OVER w
    FROM purchase WINDOW w AS (PARTITION BY customer_id ORDER BY placed);
RESET work_mem;

-- Text, arrays and JSON.
SELECT count(*) FROM purchase WHERE note LIKE '%ab%c1%' OR status ILIKE 'RET%';
SELECT regexp_replace(email, '[0-9]+', '#'), split_part(name, ' ', 2), length(name), position('a' IN name), lpad(trim(upper(name)), 24),
    replace(email, '.', '_'), md5(email) FROM customer WHERE name ~ '^[A-F0-7][a-z0-9]+ ';
SELECT region, string_agg(substring(name, 2, 5), ',' ORDER BY name), array_agg(joined) FROM customer GROUP BY 1;
SELECT tag, count(*) FROM customer, unnest(tags) AS tag WHERE tags && ARRAY['t1', 't2', 't3'] OR 't9' = ANY (tags) GROUP BY 1;
SELECT title, ts_rank(to_tsvector('english', title), query) FROM product, to_tsquery('english', 'chair | shoe') AS query
    WHERE to_tsvector('english', title) @@ query;
SELECT settings ->> 'plan', sum((settings ->> 'seats')::int), count(DISTINCT settings #>> '{address,city}') FROM customer GROUP BY 1;
SELECT count(*) FROM customer WHERE settings @> '{"plan": "pro"}' AND settings ? 'scores' AND jsonb_path_exists(settings, '$.scores[*] ? (@ > 6)');
SELECT jsonb_set(settings, '{seats}', '1') || jsonb_build_object('id', id), settings::text::jsonb, row_to_json(c) FROM customer AS c;
SELECT key, count(*), jsonb_agg(value) FROM event, jsonb_each(body) GROUP BY 1;
SELECT sum(score::int) FROM customer, jsonb_array_elements_text(settings -> 'scores') AS score;
SELECT count(digest_number(n * 7919)) FROM generate_series(1, 40000) AS n;
SELECT near.id FROM generate_series(1, 500) AS n, LATERAL (SELECT id FROM product ORDER BY point(weight, price) <-> point(n % 20, n) LIMIT 5) AS near;

-- Bulk work and upkeep.
\copy line TO 'line.txt'
\copy purchase TO 'purchase.csv' CSV
CREATE TABLE line_copy (LIKE line INCLUDING INDEXES);
CREATE TABLE purchase_copy (LIKE purchase);
\copy line_copy FROM 'line.txt'
\copy purchase_copy FROM 'purchase.csv' CSV
CREATE INDEX ON purchase_copy (status, total);
CREATE INDEX ON purchase_copy (left(note, 40));
UPDATE line_copy SET quantity = quantity + 1 WHERE position < 3;
DELETE FROM line_copy USING purchase_copy AS p WHERE p.id = purchase_id AND p.status = 'returned';
VACUUM ANALYZE line_copy;
DROP TABLE line_copy, purchase_copy;

-- Parallel plans.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SELECT p.status, sum(l.price), count(*) FROM line AS l JOIN purchase AS p ON p.id = l.purchase_id GROUP BY 1 ORDER BY 1;
