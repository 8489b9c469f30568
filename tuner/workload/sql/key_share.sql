-- Row locks on one heap page, as foreign key checks against a small table take them.
SELECT count(*) FROM (SELECT FROM spintune_parents FOR KEY SHARE) AS parents;
