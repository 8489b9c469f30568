\set first random(1, 200000)
SELECT cabin, count(*), min(upper(left(remark, 12))) FROM ticket WHERE id BETWEEN :first AND :first + 30000 AND remark ILIKE '%WHEELCHAIR 1%' GROUP BY 1;
