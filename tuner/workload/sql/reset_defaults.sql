-- Removes the settings in spintune.names from the defaults of every database and role.
UPDATE pg_db_role_setting SET setconfig = (
    SELECT array_agg(assignment) FROM unnest(setconfig) AS assignment
    WHERE lower(split_part(assignment, '=', 1)) <> ALL (current_setting('spintune.names')::text[]))
