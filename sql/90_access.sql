-- Levels of access, as ordinary grants.  Nothing is open to PUBLIC.

CREATE FUNCTION harness.refuse_inside_run(what text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_refuse_inside_run';
COMMENT ON FUNCTION harness.refuse_inside_run IS 'Raises an error if a run''s code is calling';

CREATE FUNCTION harness.level_routines(level text) RETURNS text[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
SELECT ARRAY['has_access', 'visible_tenant', 'worker_processes', 'validate_json', 'mask_pii',
             'conversation_to_decide', 'find_runs', 'to_decide',
             'current_run', 'calls_of', 'claim', 'any_json_in', 'any_json_out',
             'events_after', 'node', 'node_of', 'current_origin', 'is_in_doubt', 'changes_of', 'key_hash', 'run_outcome']
    || CASE WHEN level IN ('run', 'admin') THEN
           ARRAY['start', 'start_from_trigger', 'run', 'wait', 'await', 'follow', 'drive', 'pause', 'resume',
                 'cancel', 'retry', 'send', 'approve', 'reject', 'answer', 'call_tool', 'remember', 'recall', 'forget',
                 'call_status', 'list_tools',
                 'report', 'thread_report', 'attach', 'undo', 'fork', 'evaluate']
       END
    || CASE level
           WHEN 'approve' THEN ARRAY['approve', 'reject', 'answer', 'resolve']
           WHEN 'monitor' THEN ARRAY['wait', 'await', 'follow', 'report', 'thread_report', 'request', 'doctor']
           WHEN 'admin' THEN
               ARRAY['define_model', 'define_tool', 'define_agent', 'define_guard', 'define_budget',
                     'define_hook', 'redeliver', 'request', 'doctor',
                     'import_tools', 'prune', 'erase_tenant', 'resolve', 'set_budget', 'undefine',
                     'grant_access', 'revoke_access', 'function_name_in',
                     'function_name_out', 'set_node', 'mark_as_copy', 'create_token', 'revoke_token',
                     'map_slack_user', 'unmap_slack_user']
           WHEN 'serve' THEN ARRAY['use_token', 'press_slack_button']
       END
    || ('level_' || level)
$$;
COMMENT ON FUNCTION harness.level_routines IS 'The names of the routines that a level may execute';

CREATE FUNCTION harness.set_access(role text, level text, granted boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    all_levels CONSTANT text[] := '{run,approve,monitor,admin,serve}';
    role_id oid;
    levels text[];
    object text;
BEGIN
    PERFORM harness.refuse_inside_run('grant or revoke access');
    -- has_access() refuses all but a level's name, in any letter case and with any spaces around it.
    PERFORM harness.has_access(level);
    level := substring(lower(level COLLATE "C") FROM '[a-z]+');
    SELECT r.oid INTO role_id FROM pg_roles r WHERE r.rolname = role;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" does not exist', role),
            HINT = 'Give the name as pg_roles shows it, without quotes.';
    END IF;

    -- Concurrent changes to one object's privileges would fail.
    LOCK harness.definition IN SHARE UPDATE EXCLUSIVE MODE;
    SELECT array_agg(l) INTO levels FROM unnest(all_levels) l
    WHERE CASE WHEN l = level THEN granted ELSE EXISTS (
        SELECT FROM pg_proc p, aclexplode(p.proacl) a
        WHERE p.oid = format('harness.level_%s()', l)::regprocedure AND a.grantee = role_id) END;

    IF role_id = (SELECT extowner FROM pg_extension WHERE extname = 'harness') THEN
        RETURN;
    END IF;
    IF NOT granted THEN
        EXECUTE format('REVOKE ALL ON ALL ROUTINES IN SCHEMA harness FROM %1$I; '
                       'REVOKE ALL ON ALL TABLES IN SCHEMA harness FROM %1$I; '
                       'REVOKE ALL ON SCHEMA harness FROM %1$I', role);
    END IF;
    IF levels IS NULL THEN
        RETURN;
    END IF;

    -- Every level may read every relation; the row policies decide what it sees.
    FOR object IN
        SELECT 'USAGE ON SCHEMA harness'
        UNION ALL
        SELECT format('EXECUTE ON ROUTINE %s', p.oid::regprocedure) FROM pg_proc p
        WHERE p.pronamespace = 'harness'::regnamespace
          AND EXISTS (SELECT FROM unnest(levels) l WHERE p.proname = ANY (harness.level_routines(l)))
        UNION ALL
        SELECT format('SELECT ON %s', c.oid::regclass) FROM pg_class c
        WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind IN ('r', 'v')
          AND c.relname NOT IN ('run', 'call', 'queue', 'inbox')
        UNION ALL
        SELECT 'SELECT (run_id, stage, wake_at) ON harness.queue'
        UNION ALL
        -- Captured settings may be credentials, so they and their hashes are left out.
        -- So are fingerprints, which are computed from rows that the role may not see.
        SELECT format('SELECT (%s) ON %s', string_agg(quote_ident(a.attname), ', '),
                      a.attrelid::regclass)
        FROM pg_attribute a
        WHERE a.attrelid IN ('harness.run'::regclass, 'harness.call'::regclass) AND a.attnum > 0
          AND NOT a.attisdropped AND a.attname NOT IN ('settings', 'fingerprint', 'key_seed', 'tool_key', 'call_key')
        GROUP BY a.attrelid
    LOOP
        EXECUTE format('GRANT %s TO %I', object, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.set_access IS 'Gives a role exactly the grants of its levels';

CREATE FUNCTION harness.grant_access(role text, level text) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ SELECT harness.set_access(role, level, true) $$;
COMMENT ON FUNCTION harness.grant_access IS 'Gives a role a level: run, approve, monitor, admin or serve';

CREATE FUNCTION harness.revoke_access(role text, level text) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ SELECT harness.set_access(role, level, false) $$;
COMMENT ON FUNCTION harness.revoke_access IS 'Takes a level from a role';
