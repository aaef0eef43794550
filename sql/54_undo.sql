-- Who changed a row, and taking a run back.

CREATE VIEW harness.changes WITH (security_invoker) AS
SELECT run_id, action_id, tool, approver, actor, table_name, op, key, old_values, new_values,
       hidden, clipped, changed_at
FROM harness.change;
COMMENT ON VIEW harness.changes IS 'A row for each row that a reversible or approved call changed';

-- Settings change how a value is written in JSON, so this has those under which a change is recorded.
CREATE FUNCTION harness.changes_of(relation regclass, key jsonb) RETURNS SETOF harness.changes
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres'
    SET extra_float_digits = 1 SET bytea_output = 'hex' AS $$
DECLARE
    root CONSTANT oid := COALESCE(pg_partition_root(relation), relation);
    key_columns text[];
    column_definitions text;
    typed_key jsonb;
BEGIN
    RETURN QUERY
    SELECT run_id, action_id, tool, approver, actor, table_name, op, c.key, old_values, new_values,
           hidden, clipped, changed_at
    FROM harness.change c
    WHERE table_ref::bigint = root::bigint
      AND key_hash = (SELECT harness.key_hash(changes_of.key))
      -- The key's columns may have been renamed since.
      AND changes_of.key = (
          SELECT jsonb_object_agg(attname, value)
          FROM ROWS FROM (jsonb_each(c.key), unnest(key_refs::bigint[])) k (name, value, ref)
               JOIN pg_attribute ON attrelid = table_ref::bigint::oid AND attnum = (ref >> 32)::smallint)
    ORDER BY changed_at, action_id;

    -- A change keeps the key that its table had then.  So today's key counts only if none was found.
    IF FOUND THEN
        RETURN;
    END IF;
    SELECT array_agg(attname::text ORDER BY attnum),
           string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
    INTO key_columns, column_definitions
    FROM pg_attribute
    WHERE attrelid = root AND attnum > 0 AND NOT attisdropped AND attgenerated <> 'v'
      AND COALESCE((SELECT attnum = ANY (indkey[:indnkeyatts - 1]) FROM pg_index
                    WHERE indrelid = root AND (indisprimary OR indisreplident)
                    ORDER BY indisprimary DESC LIMIT 1), true);
    IF key_columns IS NULL THEN
        RETURN;
    END IF;
    IF (CASE jsonb_typeof(key) WHEN 'object' THEN NOT key ?& key_columns OR key - key_columns <> '{}'
        ELSE true END) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('argument "key" must be a JSON object with the key columns of table %s', relation),
            DETAIL = format('The key is (%s).', column_definitions);
    END IF;

    -- One value has many spellings, such as 7 and "7", but a change holds that of the column's type.
    EXECUTE format('SELECT to_jsonb(typed.*) FROM jsonb_to_record($1) typed (%s)', column_definitions)
    INTO typed_key USING key;
    IF typed_key <> key THEN
        RETURN QUERY SELECT * FROM harness.changes_of(relation, typed_key);
    END IF;
END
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
