-- Reads the indexes and TOAST of the user's tables into the buffers that their tables have left.
CREATE FUNCTION pg_temp.prewarm(regclass, text, text, int8, int8) RETURNS int8 AS 'pg_prewarm', 'pg_prewarm' LANGUAGE c;
SELECT count(pg_temp.prewarm(oid, 'buffer', 'main', NULL, NULL)) FROM (
    SELECT oid, relkind, sum(pg_relation_size(oid) / 8192) OVER (ORDER BY relkind IN ('i', 't'), relpages, oid) AS so_far
    FROM pg_class WHERE relkind IN ('r', 'm', 'i', 't') AND oid >= 16384 AND relpersistence <> 't'
        AND relname ~ current_setting('spintune.warm_names')) AS relations
WHERE relkind IN ('i', 't') AND so_far < (SELECT setting::bigint FROM pg_settings WHERE name = 'shared_buffers');
