-- Reads tables into a fresh server's buffers, smallest first, while they fit.  Pages are fetched by
-- address, since a scan of a large table would pass through a small ring of buffers and warm nothing.
SET enable_seqscan = off;
DO $$
DECLARE
    one record;
BEGIN
    FOR one IN
        SELECT name, pages FROM (
            SELECT oid::regclass AS name, relpages AS pages, sum(relpages) OVER (ORDER BY relpages, oid) AS so_far
            FROM pg_class WHERE relkind IN ('r', 'm') AND oid >= 16384 AND relpages > 0
                AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap')
                AND relname ~ current_setting('spintune.warm_names')) AS tables
        WHERE so_far < (SELECT setting::bigint FROM pg_settings WHERE name = 'shared_buffers')
    LOOP
        BEGIN
            EXECUTE format('SELECT count(*) FROM ONLY %s WHERE ctid = ANY ($1)', one.name)
            USING ARRAY(SELECT ('(' || page || ',1)')::tid FROM generate_series(0, one.pages - 1) AS page);
            RAISE 'warm'; -- gives the table's locks back: thousands would not fit in the lock table
        EXCEPTION WHEN raise_exception THEN
        END;
    END LOOP;
END $$;
