-- The settings that differ from the release's defaults.  A string could be secret, and is left out.
SELECT string_agg(name || '=' || replace(current_setting(name), ' ', '_'), ' ' ORDER BY name) FROM pg_settings
WHERE name = 'data_checksums' OR vartype <> 'string' AND setting <> boot_val
    AND source IN ('configuration file', 'command line', 'database', 'user', 'database user')
    AND name NOT IN ('unix_socket_permissions', 'restart_after_crash', 'max_logical_replication_workers')
