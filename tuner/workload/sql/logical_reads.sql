\set first random(1, 8192 - 255)
SELECT sum(payload) FROM spintune_pages WHERE key BETWEEN :first AND :first + 255;
