-- Who changed a row, and taking a run back.

CREATE VIEW harness.changes WITH (security_invoker) AS
SELECT run_id, action_id, tool, approver, actor, table_name, op, key, old_values, new_values,
       hidden, clipped, changed_at
FROM harness.change;
COMMENT ON VIEW harness.changes IS 'A row for each row that a reversible or approved call changed';

CREATE FUNCTION harness.changes_of(relation regclass, key jsonb) RETURNS SETOF harness.changes
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
SELECT run_id, action_id, tool, approver, actor, table_name, op, c.key, old_values, new_values,
       hidden, clipped, changed_at
FROM harness.change c
WHERE table_ref::bigint = (SELECT COALESCE(pg_partition_root($1), $1)::oid::bigint)
  AND key_hash = (SELECT harness.key_hash($2))
  -- The key's columns may have been renamed since.
  AND $2 = (SELECT jsonb_object_agg(attname, value)
            FROM ROWS FROM (jsonb_each(c.key), unnest(key_refs::bigint[])) k (name, value, ref)
                 JOIN pg_attribute ON attrelid = table_ref::bigint::oid AND attnum = (ref >> 32)::smallint)
ORDER BY changed_at, action_id
$$;
COMMENT ON FUNCTION harness.changes_of IS 'The changes to one row, oldest first';

CREATE VIEW harness.undos WITH (security_invoker) AS
SELECT id AS run_id, undoes, started_by, inherited ->> 'actor' AS actor,
       (inherited -> 'not_undone')::jsonb AS not_undone
FROM harness.run
WHERE undoes IS NOT NULL;
COMMENT ON VIEW harness.undos IS 'The runs that undo() started';

CREATE FUNCTION harness.undo(run bigint, actions bigint[] DEFAULT NULL, actor text DEFAULT NULL)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_undo';
COMMENT ON FUNCTION harness.undo IS
    'Starts a run that takes back an ended run''s standing actions, and returns its id';
