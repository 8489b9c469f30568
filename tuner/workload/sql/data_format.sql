-- Equal for two new clusters whose servers can run on each other's data, and would store a setup alike.
SELECT md5(concat(pg_control_init(), (pg_control_system()).catalog_version_no,
    (SELECT string_agg(concat(collname, collversion), ',' ORDER BY collname, collversion) FROM pg_collation),
    (SELECT string_agg(name || default_version, ',' ORDER BY name) FROM pg_available_extensions),
    (SELECT string_agg(setting, ',' ORDER BY name) FROM pg_settings WHERE name IN ('default_statistics_target',
        'default_table_access_method', 'default_text_search_config', 'default_toast_compression', 'search_path'))))
