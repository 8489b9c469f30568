-- Tables whose partitions and their indexes need more than the 16 locks of the fast path, with the
-- count of those relations and of the scans of them so far.  It locks none of them.
SELECT inhparent::regclass, count(*), sum(pg_stat_get_numscans(relation)) FROM (
    SELECT inhparent, inhrelid AS relation FROM pg_inherits
    UNION ALL
    SELECT inhparent, indexrelid FROM pg_inherits JOIN pg_index ON indrelid = inhrelid) AS relations
WHERE inhparent NOT IN (SELECT indexrelid FROM pg_index)
GROUP BY inhparent HAVING count(*) > 16
