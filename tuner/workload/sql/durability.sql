-- The settings that decide whether, and how, a commit waits for the disk.
SELECT string_agg(name || '=' || current_setting(name), ' ')
FROM unnest(ARRAY['fsync', 'synchronous_commit', 'full_page_writes', 'wal_sync_method']) AS name
