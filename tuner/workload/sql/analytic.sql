\set first random(1, greatest(100000 * :scale - 100000, 1))
SELECT t.tid, count(*), avg(a.abalance), max(a.aid)
FROM pgbench_accounts AS a JOIN pgbench_tellers AS t ON t.tid = a.aid % 50 + 1
WHERE a.aid BETWEEN :first AND :first + 100000
GROUP BY t.tid ORDER BY 3 DESC, 1 LIMIT 10;
