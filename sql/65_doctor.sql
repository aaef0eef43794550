-- doctor(), and its parts.  Each part returns only what is wrong; only doctor() is granted.

CREATE FUNCTION harness.library_facts(
    OUT version text, OUT preloaded boolean, OUT other_workers integer, OUT max_open_files bigint,
    OUT curl_has_async_dns boolean, OUT curl_has_tls boolean, OUT builtin_tools text[]
) LANGUAGE c AS 'MODULE_PATHNAME', 'harness_library_facts';
COMMENT ON FUNCTION harness.library_facts IS 'For doctor(): what only the library knows';

CREATE FUNCTION harness.key_problem(server text, role oid) RETURNS text
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_key_problem';
COMMENT ON FUNCTION harness.key_problem IS 'For doctor(): why a mapping''s key cannot be had, or null';

CREATE FUNCTION harness.server_exposure(server text) RETURNS text
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_server_exposure';
COMMENT ON FUNCTION harness.server_exposure IS 'For doctor(): where a server''s options hold a credential, or null';

CREATE FUNCTION harness.is_readable(path text) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_is_readable';
COMMENT ON FUNCTION harness.is_readable IS 'For doctor(): whether the server may read a file';

CREATE FUNCTION harness.broken_guards(OUT finding text, OUT fix text) RETURNS SETOF record
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_broken_guards';
COMMENT ON FUNCTION harness.broken_guards IS 'For doctor(): the guards that row security would always break';

CREATE FUNCTION harness.predicate_lock_use(OUT percent integer, OUT holds_back boolean, OUT keeper integer)
    RETURNS SETOF record LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'harness_predicate_lock_use';
COMMENT ON FUNCTION harness.predicate_lock_use IS
    'For doctor(): if the workers are sparing predicate locks, how many are in use, and which process keeps them';

CREATE FUNCTION harness.present_shortages(
    OUT resource text, OUT since timestamptz, OUT failures bigint, OUT cause text, OUT advice text
) RETURNS SETOF record LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'harness_present_shortages';
COMMENT ON FUNCTION harness.present_shortages IS 'For doctor(): what the workers have just been lacking';

-- A trigger's arguments may be invalid JSON, so they are searched as text and not parsed.
CREATE FUNCTION harness.starting_triggers(
    OUT name text, OUT relation regclass, OUT names_columns boolean, OUT repeats_task boolean
) RETURNS SETOF record LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT tgname::text, tgrelid::regclass, COALESCE(args[4] ~ '"input"\s*:\s*["[]', false),
       tgtype & 24 <> 0 AND concat(args[3], args[4]) ~ '"task_id"\s*:'
FROM pg_trigger, string_to_array(encode(tgargs, 'escape'), '\000') args
WHERE tgfoid = 'harness.start_from_trigger'::regproc AND tgparentid = 0
$$;
COMMENT ON FUNCTION harness.starting_triggers IS
    'For doctor(): whether a trigger names its columns, and whether it gives a task_id on UPDATE or DELETE';

CREATE FUNCTION harness.diagnose_workers() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH facts AS (
    SELECT *, current_setting('harness.max_in_flight')::bigint AS in_flight,
           2 + COALESCE(NULLIF(current_setting('harness.max_executors')::int, 0), 4) AS wanted,
           current_setting('max_worker_processes')::int AS slots
    FROM harness.library_facts())
SELECT 'preload', 'error', 'The library is not preloaded, so there are no workers.',
       'Add harness to shared_preload_libraries, and restart the server.'
FROM facts WHERE NOT preloaded
UNION ALL
SELECT 'primary', 'warning', 'This is a standby, which advances no runs.',
       'Start and steer runs on the primary, or promote this server.'
WHERE pg_is_in_recovery()
UNION ALL
SELECT 'workers', 'skipped', 'Workers run only on a primary that has preloaded the library.', NULL
FROM facts WHERE NOT preloaded OR pg_is_in_recovery()
UNION ALL
SELECT 'workers', 'error', format('The %s is not running.', kind),
       'Look in the server''s log for the reason. If it found no slot, raise max_worker_processes '
       'and restart the server.'
FROM facts, unnest('{launcher,dispatcher}'::text[]) kind
WHERE preloaded AND NOT pg_is_in_recovery()
  AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'harness ' || kind)
UNION ALL
SELECT 'workers', 'warning', 'This database is a template, so its runs are not looked for after a restart.',
       format('ALTER DATABASE %I IS_TEMPLATE false', datname)
FROM pg_database WHERE datname = current_database() AND datistemplate
UNION ALL
SELECT 'worker_slots', CASE WHEN slots - other_workers < 3 THEN 'error' ELSE 'warning' END,
       format('Other workers leave %s of the %s slots, and harness may need %s.',
              slots - other_workers, slots, wanted),
       format('Raise max_worker_processes to %s or more, and restart the server.', other_workers + wanted)
FROM facts WHERE slots - other_workers < wanted
UNION ALL
SELECT 'paused', 'warning', 'harness.paused is on, so no call is made and nothing is delivered.',
       'If this server is not a clone, turn harness.paused off and reload.'
WHERE current_setting('harness.paused')::boolean
UNION ALL
SELECT 'libcurl', 'error', 'libcurl has no asynchronous name resolution, so the dispatcher cannot start.',
       'Install a libcurl built with the threaded resolver or c-ares, and restart the server.'
FROM facts WHERE NOT curl_has_async_dns
UNION ALL
SELECT 'libcurl', 'error', 'libcurl has no TLS, so no https address can be reached.',
       'Install a libcurl built with TLS, and restart the server.'
FROM facts WHERE NOT curl_has_tls
UNION ALL
SELECT 'open_files', 'warning',
       format('The hard limit on open files is %s, too low for %s requests at once.',
              max_open_files, in_flight),
       format('Raise it to %s (LimitNOFILE under systemd), or lower harness.max_in_flight.', needed)
FROM facts, LATERAL (SELECT GREATEST(in_flight * 6 / 5, in_flight + 64) AS needed) n
WHERE max_open_files < needed
$$;
COMMENT ON FUNCTION harness.diagnose_workers IS 'For doctor(): what keeps the workers from working';

CREATE FUNCTION harness.diagnose_shortages() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'shortages', 'error',
       format('The workers have lacked %s since %s, %s times. The latest cause is: %s.',
              resource, date_trunc('second', since), failures, cause),
       advice || ' Runs then go on by themselves.'
FROM harness.present_shortages()
UNION ALL
SELECT 'shortages', 'warning',
       format('Runs that wait out a shortage: %s, such as run %s.', count(*), min(r.id)),
       'For what they lack: SELECT * FROM harness.stuck_runs WHERE cause = ''shortage'''
FROM harness.queue q JOIN harness.run r ON r.id = q.run_id
WHERE r.reason_code = 'shortage' AND r.finished_at IS NULL
HAVING count(*) > 0
UNION ALL
SELECT 'predicate_locks', CASE WHEN holds_back THEN 'error' ELSE 'warning' END,
       concat_ws(' ',
           format('%s%% of the room for predicate locks is in use, so %s.', percent,
                  CASE WHEN holds_back THEN 'calls that write or have guards are held back'
                       ELSE 'calls lock whole tables' END),
           (SELECT format('Most are in database %I.', d.datname)
            FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE l.mode = 'SIReadLock'
            GROUP BY d.datname ORDER BY count(*) DESC LIMIT 1),
           CASE WHEN keeper = 0 THEN 'They are kept for a prepared transaction.'
                WHEN a.pid IS NOT NULL THEN
                    format('They are kept for the serializable transaction that process %s (%s, in database %I) began at %s.',
                           a.pid, a.backend_type, a.datname, date_trunc('second', a.xact_start))
           END) COLLATE "default",
       concat(CASE WHEN keeper = 0 THEN 'Find it in pg_prepared_xacts, and commit it or roll it back. '
                   WHEN a.pid IS NOT NULL THEN
                       format('Let that transaction end, or end it with pg_terminate_backend(%s). ', a.pid)
              END, 'For more room, raise max_pred_locks_per_transaction and restart the server.')
FROM harness.predicate_lock_use() LEFT JOIN pg_stat_activity a ON a.pid = keeper
UNION ALL
-- Parallel workers come and go, so they count only while they leave no slot free.
SELECT 'worker_slots', CASE WHEN executors = 0 THEN 'error' ELSE 'warning' END,
       format('Parallel queries hold %s of the %s slots and none is free, so %s executor can start.',
              parallel, slots, CASE WHEN executors = 0 THEN 'no' ELSE 'no further' END),
       'Lower max_parallel_workers and reload, or raise max_worker_processes and restart the server.'
FROM harness.library_facts(),
     (SELECT count(*) FILTER (WHERE backend_type = 'parallel worker') AS parallel,
             count(*) FILTER (WHERE backend_type = 'harness executor') AS executors,
             count(*) FILTER (WHERE backend_type LIKE 'harness %') AS own,
             current_setting('max_worker_processes')::int AS slots
      FROM pg_stat_activity) workers
WHERE parallel > 0 AND parallel + own + other_workers >= slots
  AND executors < COALESCE(NULLIF(current_setting('harness.max_executors')::int, 0), 4)
$$;
COMMENT ON FUNCTION harness.diagnose_shortages IS 'For doctor(): what the server lacks just now';

CREATE FUNCTION harness.diagnose_storage() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'durability', 'error', 'fsync is off: a power failure can lose the record of a request that was sent.',
       'Turn fsync on, and reload.'
WHERE NOT current_setting('fsync')::boolean
UNION ALL
SELECT 'durability', 'warning',
       'synchronous_commit is off: a crash can lose a start, a decision or an ending that was reported.',
       'Turn synchronous_commit on, and reload.'
FROM pg_settings WHERE name = 'synchronous_commit' AND reset_val = 'off'
UNION ALL
SELECT 'replication', 'error', 'No synchronous standby is connected, so no request can leave.',
       'Bring a standby back, or change synchronous_standby_names and reload.'
WHERE current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery()
  AND NOT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum'))
UNION ALL
SELECT 'replication', 'warning', 'The standbys are asynchronous: a failover can repeat external actions.',
       'If one of them may be promoted, name it in synchronous_standby_names.'
WHERE current_setting('synchronous_standby_names') = '' AND NOT pg_is_in_recovery()
  AND EXISTS (SELECT FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)
              WHERE r.state IN ('catchup', 'streaming') AND a.datid IS NULL)
UNION ALL
SELECT 'autovacuum', 'error', format('%s is off, so the queue grows and slows every run.', name),
       format('Turn %s on, and reload.', name)
FROM unnest('{autovacuum,track_counts}'::text[]) name WHERE NOT current_setting(name)::boolean
UNION ALL
SELECT 'autovacuum', 'error', format('Autovacuum is off for %s.', c.oid::regclass),
       format('ALTER TABLE %s RESET (autovacuum_enabled)', c.oid::regclass)
FROM pg_class c, pg_options_to_table(c.reloptions) o
WHERE c.relnamespace = 'harness'::regnamespace
  AND CASE WHEN o.option_name = 'autovacuum_enabled' THEN NOT o.option_value::boolean END
UNION ALL
SELECT 'old_snapshot', 'warning',
       format('%s keeps the queue from being vacuumed, and is %s transactions behind.', holder, behind), fix
FROM (SELECT format('Process %s', pid), GREATEST(age(backend_xmin), age(backend_xid)),
             format('End its transaction, if need be with pg_terminate_backend(%s).', pid)
      FROM pg_stat_activity
      WHERE (datname = current_database() OR datname IS NULL) AND backend_type <> 'autovacuum worker'
      UNION ALL
      SELECT format('Prepared transaction %L', gid), age(transaction),
             format('COMMIT PREPARED %1$L, or ROLLBACK PREPARED %1$L.', gid)
      FROM pg_prepared_xacts WHERE database = current_database()
      UNION ALL
      SELECT format('Replication slot "%s"', slot_name), age(xmin),
             'End the old transaction on its standby, or drop the slot if it is not in use.'
      FROM pg_replication_slots) holders (holder, behind, fix)
WHERE behind > 100000
UNION ALL
SELECT 'tables', 'error', format('harness.%s is not an ordinary table, so no run can be recorded.', name),
       'Put the extension''s own table back, and bound its size with harness.retention.'
FROM unnest('{run,step,call,message,event,queue,inbox,account,ceiling,origin}'::text[]) name
WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('harness.' || name) AND relkind = 'r')
UNION ALL
SELECT 'tables', 'warning',
       format('The runs that %s refers to through "%s" are never removed.', conrelid::regclass, conname),
       'If they should be, make that foreign key ON DELETE CASCADE or SET NULL.'
FROM pg_constraint k JOIN pg_class c ON c.oid = k.confrelid
WHERE c.relnamespace = 'harness'::regnamespace AND k.confdeltype IN ('a', 'r')
  AND k.conrelid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e' AND refobjid =
                         (SELECT oid FROM pg_extension WHERE extname = 'harness'))
UNION ALL
SELECT 'tables', 'error', format('%s has a rule, so no run can be recorded.', c.oid::regclass),
       format('DROP RULE %I ON %s, and use a trigger.', r.rulename, c.oid::regclass)
FROM pg_rewrite r JOIN pg_class c ON c.oid = r.ev_class
WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind = 'r'
UNION ALL
SELECT 'retention', 'warning', 'harness.retention is not set, so ended runs are kept for good.',
       'Set harness.retention, or call harness.prune() regularly.'
WHERE current_setting('harness.retention') = '0'
$$;
COMMENT ON FUNCTION harness.diagnose_storage IS 'For doctor(): what endangers or bloats the record';

CREATE FUNCTION harness.diagnose_access() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH server AS (
    SELECT s.* FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
    WHERE w.fdwname = 'harness'),
mapping AS (
    SELECT s.srvname::text, s.srvoptions, m.umuser, r.rolsuper,
           COALESCE(quote_ident(r.rolname), 'PUBLIC') AS grantee,
           ARRAY(SELECT option_name FROM pg_options_to_table(m.umoptions)) AS options
    FROM server s JOIN pg_user_mapping m ON m.umserver = s.oid
         LEFT JOIN pg_roles r ON r.oid = m.umuser)
SELECT 'keys', 'error', format('For %s: %s.', grantee, problem),
       'Mend that, or the user mapping. A new environment variable needs a restart of the server; '
       'on Debian and Ubuntu, it belongs in the file "environment" beside postgresql.conf.'
FROM mapping, LATERAL (SELECT CASE WHEN options && '{api_key_env,api_key_file}'::text[]
                                   THEN harness.key_problem(srvname, umuser) END AS problem) p
WHERE problem IS NOT NULL
UNION ALL
SELECT 'keys', 'error', format('The %s of server "%s" cannot be read.', o.option_name, srvname),
       format('Let the server''s user read "%s", or change the option.', o.option_value)
FROM server, pg_options_to_table(srvoptions) o
WHERE CASE WHEN o.option_name IN ('ca_file', 'token_ca_file')
           THEN NOT harness.is_readable(btrim(o.option_value, E' \t\r\n')) END
UNION ALL
SELECT 'secrets', 'error', exposure,
       'Move it to a user mapping, as "api_key", "headers" or "url", and replace the key.'
FROM server, harness.server_exposure(srvname::text) exposure WHERE exposure IS NOT NULL
UNION ALL
SELECT 'secrets', 'warning',
       format('Role %s can read the secret in its own user mapping for server "%s".', grantee, srvname),
       'Move it to the mapping for PUBLIC, or use api_key_env or api_key_file.'
FROM mapping WHERE NOT rolsuper AND options && '{api_key,tenant_keys,headers,url}'::text[]
UNION ALL
SELECT DISTINCT 'secrets', 'warning',
       format('Server "%s" is on another host, and is sent its key without TLS.', srvname),
       'Give it an https URL.'
FROM mapping, pg_options_to_table(srvoptions) o
WHERE options <> '{}'::text[] AND o.option_name IN ('url', 'token_url')
  AND o.option_value ~* '^\W*http://(?!(localhost|127(\.\d+){3}|\[::1\])([:/?]|$))'
  -- A webhook's key only signs.
  AND NOT (options <@ '{api_key,api_key_env,api_key_file}'::text[]
           AND EXISTS (SELECT FROM pg_options_to_table(srvoptions) api
                       WHERE api.option_name = 'api' AND api.option_value ~* 'webhook'))
UNION ALL
SELECT 'privileges', 'error', format('Row security is off for %s, so each role sees every row.', oid::regclass),
       format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', oid::regclass)
FROM pg_class WHERE relnamespace = 'harness'::regnamespace AND relkind = 'r' AND NOT relrowsecurity
UNION ALL
SELECT 'privileges', 'error', format('PUBLIC has privileges on %s.', object),
       format('REVOKE ALL ON %s FROM PUBLIC', object)
FROM (SELECT format('TABLE %s', oid::regclass), relacl FROM pg_class
      WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v')
      UNION ALL
      SELECT format('ROUTINE %s', oid::regprocedure), proacl FROM pg_proc
      WHERE pronamespace = 'harness'::regnamespace) objects (object, acl)
WHERE EXISTS (SELECT FROM aclexplode(acl) WHERE grantee = 0::oid)
$$;
COMMENT ON FUNCTION harness.diagnose_access IS 'For doctor(): keys that are missing, and what is too open';

-- Definitions name what they use as text, so PostgreSQL lets it be dropped or renamed.
CREATE FUNCTION harness.diagnose_definitions() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH used (kind, name, what, target) AS (
    SELECT d.kind, d.name, p.what, target #>> '{}'
    FROM harness.definition d,
         (VALUES ('function', '$.function'), ('function', '$.preview'),
                 ('function', '$.contract.success_criteria[*].function'),
                 ('function', '$.contract.plan_criteria[*].function'),
                 ('function', '$.contract.plan[*].done_criteria[*].function'),
                 ('server', '$.server'), ('role', '$.run_as'), ('role', '$.approver'),
                 ('model', '$.uses.model[*]'), ('tool', '$.uses.tool[*]'),
                 ('agent', '$.uses.agent[*]')) p (what, path),
         jsonb_path_query(d.spec::jsonb, p.path::jsonpath) target
    WHERE d.replaced_at IS NULL),
present (what, target) AS (
    SELECT 'function', (pg_identify_object(tableoid, oid, 0)).identity FROM pg_proc
    UNION ALL SELECT 'server', srvname::text COLLATE "default" FROM pg_foreign_server
    UNION ALL SELECT 'role', rolname::text COLLATE "default" FROM pg_roles
    UNION ALL SELECT 'tool', unnest(builtin_tools) FROM harness.library_facts()
    UNION ALL SELECT kind COLLATE "default", name COLLATE "default" FROM harness.definition
    WHERE replaced_at IS NULL)
SELECT DISTINCT 'definitions', 'error',
       format('The %s "%s" uses the %s %s, which does not exist.', kind, name, what, target) COLLATE "default",
       format('Create that %s again, or change the %s with harness.define_%s().', what, kind, kind)
           COLLATE "default"
FROM used u
WHERE NOT EXISTS (SELECT FROM present p WHERE p.what = u.what AND p.target = u.target)
UNION ALL
SELECT 'definitions', 'error', finding, fix FROM harness.broken_guards()
UNION ALL
SELECT 'definitions', 'error',
       format('Trigger "%s" on %s names no columns, so every write that fires it fails.', name, relation),
       'Add "input": [...] to its fourth argument, or "input": "*" for all.'
FROM harness.starting_triggers() WHERE NOT names_columns
$$;
COMMENT ON FUNCTION harness.diagnose_definitions IS 'For doctor(): definitions and triggers that cannot work';

CREATE FUNCTION harness.diagnose_runs() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'runs', CASE WHEN cause IN ('overdue', 'internal_error') THEN 'error' ELSE 'warning' END,
       format('Runs held up by "%s": %s, such as run %s.', cause, count(*), min(run_id)),
       format('SELECT * FROM harness.stuck_runs WHERE cause = %L', cause)
FROM harness.stuck_runs
WHERE cause IN ('overdue', 'internal_error', 'unknown_outcome', 'compensation_failed')
GROUP BY cause
UNION ALL
SELECT 'servers', 'warning',
       format('Runs that wait for the server of model "%s": %s, since %s, such as run %s.',
              c.name, count(DISTINCT c.run_id), date_trunc('second', min(c.created_at)), min(c.run_id)),
       'They go on by themselves when it does. For its reason: '
       'SELECT * FROM harness.stuck_runs WHERE cause = ''server_wait'''
FROM harness.queue q JOIN harness.call c ON c.run_id = q.run_id
WHERE c.kind = 'model' AND c.finished_at IS NULL AND c.reason_code = 'server_wait'
GROUP BY c.name
UNION ALL
-- A dump has no queue, so stuck_runs cannot find these.
SELECT 'runs', 'warning',
       format('Runs that were restored or copied, and are paused: %s, such as run %s.', count(*), min(id)),
       'If their originals will not go on, resume or cancel the runs whose reason_code is ''restored''.'
FROM harness.runs WHERE finished_at IS NULL AND reason_code = 'restored'
HAVING count(*) > 0
UNION ALL
SELECT 'hooks', 'warning',
       format('Deliveries to hook "%s" that are failing: %s, such as delivery %s (%s).',
              hook, count(*), max(id), (array_agg(reason_code ORDER BY id DESC))[1]),
       format('Read the errors in harness.deliveries, mend the cause, and call harness.redeliver(%L).', hook)
FROM harness.deliveries
WHERE (status = 'failed' OR (status = 'pending' AND attempts > 0 AND reason_code <> 'server_busy'))
  AND hook IN (SELECT name COLLATE "default" FROM harness.hooks)
GROUP BY hook
UNION ALL
SELECT 'hooks', 'warning',
       format('Deliveries that wait after a restore or a copy: %s, such as one of run %s.', count(*), min(run_id)),
       'If the source will not make them, resume their runs, or call harness.redeliver() for those that have ended.'
FROM harness.deliveries d
WHERE status = 'pending'
  -- A template's copy has queue entries, which the workers only drop.
  AND NOT EXISTS (SELECT FROM harness.queue q JOIN harness.run r ON r.id = q.run_id
                  WHERE q.run_id = d.run_id AND r.origin = harness.current_origin())
HAVING count(*) > 0
UNION ALL
SELECT 'hooks', 'warning', format('Hook "%s" has buttons, but %s.', h.name, lack) COLLATE "default", fix
FROM harness.hooks h,
     (SELECT 'no Slack user is mapped to a role', 'Call harness.map_slack_user() for each approver.'
      WHERE NOT EXISTS (SELECT FROM harness.slack_users WHERE status = 'active')
      UNION ALL
      SELECT 'no login has the level "serve", so no server can take a click',
             'Give a login that level and no other, and start "pgharness serve" with it and '
             'PGHARNESS_SLACK_SIGNING_SECRET.'
      WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolcanlogin AND NOT rolsuper
                        AND has_function_privilege(oid, 'harness.level_serve()', 'EXECUTE'))) lacks (lack, fix)
WHERE h.buttons
$$;
COMMENT ON FUNCTION harness.diagnose_runs IS 'For doctor(): runs and deliveries that need attention';

-- This runs as the owner, because user mappings and other roles' processes are hidden from a monitor.
CREATE FUNCTION harness.doctor() RETURNS SETOF harness.diagnosis
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    library CONSTANT text := (harness.library_facts()).version;
    installed CONSTANT text := (SELECT extversion FROM pg_extension WHERE extname = 'harness');
BEGIN
    -- No run is advanced in another version's tables, so nothing else is worth checking.
    IF library <> installed THEN
        RETURN QUERY SELECT 'version', 'error',
            format('The extension is at version %s, but the loaded library is at %s.', installed, library),
            'Restart the server if the library has been replaced, then run ALTER EXTENSION harness UPDATE.';
        RETURN;
    END IF;

    PERFORM pg_stat_clear_snapshot();
    RETURN QUERY
    SELECT c.name, COALESCE(d.status, 'ok'), COALESCE(d.finding, c.if_ok), d.fix
    FROM (VALUES
        (1, 'version', format('The extension and its library are at version %s.', library)),
        (2, 'preload', 'The library is preloaded.'),
        (3, 'primary', 'This server is a primary.'),
        (4, 'workers', 'The launcher and the dispatcher are running.'),
        (5, 'worker_slots', 'There are slots for all the workers.'),
        (6, 'paused', 'Outbound work is not paused.'),
        (7, 'libcurl', 'libcurl has TLS and asynchronous name resolution.'),
        (8, 'open_files', 'The limit on open files allows harness.max_in_flight requests.'),
        (9, 'keys', 'Every key and certificate that an option refers to can be read.'),
        (10, 'secrets', 'No secret is in a server''s options or a role''s own mapping, or sent to another host without TLS.'),
        (11, 'privileges', 'Row security is on, and nothing is granted to PUBLIC.'),
        (12, 'definitions', 'All that the definitions use exists, row security breaks no guard, and triggers name their columns.'),
        (13, 'runs', 'No run is overdue, unresolved or waiting after a restore.'),
        (14, 'hooks', 'No delivery is failing or waiting after a restore, and no hook has buttons that nobody can press.'),
        (15, 'durability', 'Commits are flushed.'),
        (16, 'replication', 'No standby is missing or asynchronous.'),
        (17, 'autovacuum', 'Autovacuum is on.'),
        (18, 'old_snapshot', 'No old transaction holds vacuum back.'),
        (19, 'retention', format('Ended runs are removed after %s.', current_setting('harness.retention'))),
        (20, 'tables', 'Nothing that was added to the extension''s tables is in their way.'),
        (21, 'servers', 'No run waits for a model''s server.'),
        (22, 'shortages', 'No run waits for disk space, memory or a lock.'),
        (23, 'predicate_locks', 'There is room for predicate locks.')
    ) c (place, name, if_ok)
    LEFT JOIN (SELECT * FROM harness.diagnose_workers()
               UNION ALL SELECT * FROM harness.diagnose_shortages()
               UNION ALL SELECT * FROM harness.diagnose_storage()
               UNION ALL SELECT * FROM harness.diagnose_access()
               UNION ALL SELECT * FROM harness.diagnose_definitions()
               UNION ALL SELECT * FROM harness.diagnose_runs()) d ON d.check_name = c.name
    ORDER BY c.place, d.finding;
END
$$;
COMMENT ON FUNCTION harness.doctor IS 'Checks the installation, and names the fix for each finding';
