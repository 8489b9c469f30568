\set first random(1, 45000)
SELECT meta ->> 'lang', substring(body FROM '#tag([0-9]+)'), sum((meta -> 'geo' ->> 'lat')::numeric) FROM post WHERE id BETWEEN :first AND :first + 3000 GROUP BY 1, 2;
