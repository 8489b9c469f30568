\set first random(1, 35000)
SELECT origin, max(recent) FROM (SELECT origin, avg(late_minutes) OVER (PARTITION BY origin ORDER BY departs ROWS 5 PRECEDING) AS recent
FROM flight WHERE id BETWEEN :first AND :first + 5000) AS rolling GROUP BY 1 ORDER BY 2 DESC LIMIT 10;
