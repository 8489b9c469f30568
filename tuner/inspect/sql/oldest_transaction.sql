SELECT pid, extract(epoch FROM now() - xact_start) FROM pg_stat_activity
WHERE coalesce(backend_xid, backend_xmin) IS NOT NULL AND xact_start IS NOT NULL AND backend_type = 'client backend'
ORDER BY xact_start LIMIT 1
