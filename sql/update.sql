\echo Use "ALTER EXTENSION harness UPDATE" to load this file. \quit

-- From the last release to this version.  The build puts each part that a line
-- "\i PART" names in its place, with CREATE OR REPLACE for its functions and views.

SET LOCAL search_path = pg_catalog, pg_temp;

-- The application keeps running during an update, and takes its locks in any order.
-- In a deadlock PostgreSQL might abort the application's transaction.  So we take all locks
-- first.  If that takes half of deadlock_timeout, we release them and try again.
DO $$
DECLARE
    patience CONSTANT interval := current_setting('deadlock_timeout')::interval / 2;
    old_timeout CONSTANT text := current_setting('lock_timeout');
    give_up_at CONSTANT timestamptz := clock_timestamp() + NULLIF(old_timeout, '0')::interval;
    deadline timestamptz;
    relation regclass;
    is_view boolean;
BEGIN
    LOOP
        deadline := clock_timestamp() + patience;
        BEGIN
            FOR relation, is_view IN
                SELECT oid, relkind = 'v' FROM pg_class
                WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v')
                  AND oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
                ORDER BY oid
            LOOP
                PERFORM set_config('lock_timeout', GREATEST(
                    1000 * extract(epoch FROM deadline - clock_timestamp()), 1)::bigint::text, true);
                -- LOCK on a view would lock all that it reads too, such as pg_database.
                EXECUTE format(CASE WHEN is_view THEN 'ALTER VIEW %s RESET (check_option)' ELSE 'LOCK %s' END, relation);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > give_up_at THEN
                RAISE;
            END IF;
            PERFORM pg_sleep_for(patience);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', old_timeout, true);
END
$$;

-- A routine that gets more arguments must be dropped first, which drops its grants.
-- They are saved here, and granted again at the end.
CREATE TABLE harness.earlier_grant AS
SELECT proname, grantee, is_grantable, ordinality
FROM pg_proc LEFT JOIN aclexplode(proacl) WITH ORDINALITY ON grantee <> proowner
WHERE oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
  AND pronamespace = 'harness'::regnamespace;

-- The stored data.

UPDATE harness.inbox SET command = json_build_object('verb', 'hook_time', 'ms', command -> 'ms')
WHERE command ->> 'verb' = 'held';

-- Versions and revisions matter only to a worker that has the run in memory, and during the
-- update none has.  So the columns are dropped and added again, which rewrites no row.
-- Runs start at version 2, because one at version 1 is assumed to have no calls.
ALTER TABLE harness.run DROP version, ADD version bigint NOT NULL DEFAULT 2;
ALTER TABLE harness.run ALTER version DROP DEFAULT;
ALTER TABLE harness.call DROP version, DROP revision,
    ADD version bigint NOT NULL DEFAULT 1, ADD revision bigint NOT NULL DEFAULT 1;
ALTER TABLE harness.call ALTER version DROP DEFAULT, ALTER revision DROP DEFAULT,
    ALTER ordinal DROP NOT NULL, ALTER recoveries DROP NOT NULL,
    ALTER input_tokens DROP NOT NULL, ALTER cached_tokens DROP NOT NULL,
    ALTER cache_write_tokens DROP NOT NULL, ALTER output_tokens DROP NOT NULL,
    SET (fillfactor = 90);

ALTER TABLE harness.run
    ADD era bigint NOT NULL DEFAULT 0, ADD heard_after bigint NOT NULL DEFAULT 0, ADD key_seed text;
ALTER TABLE harness.run DROP thread_pending, ADD heard_turn bigint NOT NULL DEFAULT 0;
ALTER TABLE harness.origin ADD era bigint NOT NULL DEFAULT 0, ADD server json, REPLICA IDENTITY FULL;

ALTER TABLE harness.queue ADD slow_code bigint;
CREATE INDEX queue_slow ON harness.queue (slow_code, tenant, priority DESC, run_id) WHERE stage = 'slow';
COMMENT ON INDEX harness.queue_slow IS 'The runs that wait for a place, by the slow code that they will execute';

ALTER TABLE harness.run ADD task_table text, ADD task_budget json;
DROP INDEX harness.run_task;
CREATE UNIQUE INDEX run_task ON harness.run (task_id, agent, started_by, tenant_id, user_id, task_table)
    NULLS NOT DISTINCT WHERE task_id IS NOT NULL;
COMMENT ON INDEX harness.run_task IS
    'Makes start() idempotent: one run for each task_id of an agent, starter, tenant, user and table';

\i sql/14_definition_indexes.sql

\i sql/19_memory_words.sql
DROP INDEX harness.memory_owner;
ALTER TABLE harness.memory DROP words,
    ADD words tsvector NOT NULL GENERATED ALWAYS AS (harness.memory_words(content)) STORED;
CREATE INDEX memory_owner ON harness.memory
    (role, COALESCE(tenant_id, ''), COALESCE(user_id, ''), pg_catalog.hashtext(content));
COMMENT ON INDEX harness.memory_owner IS
    'The memories of one role, tenant and user; and for remember(), those that may have a text';

ALTER TABLE harness.run ADD attachments json;
ALTER TABLE harness.message ADD attachments json;
\i sql/35_attachments.sql
SELECT setval('harness.attachment_id', harness.node() * 10000000000000) WHERE harness.node() > 0;

\i sql/27_kept_settings.sql

-- A value that was set for one role, or for all databases, also applies here, so it is kept too.
INSERT INTO harness.kept_setting (name, value)
SELECT name, value FROM (
    SELECT option_name, btrim(option_value), 1 FROM pg_db_role_setting, pg_options_to_table(setconfig)
    WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    UNION ALL
    SELECT name, current_setting(name, true), 2
    FROM unnest('{harness.tenant_setting,harness.captured_settings}'::text[]) name) s (name, value, rank)
WHERE name IN ('harness.tenant_setting', 'harness.captured_settings') AND value <> ''
GROUP BY name, value ORDER BY max(rank);

ALTER POLICY readers ON harness.ceiling USING (
    (SELECT harness.has_access('monitor'))
    OR EXISTS (SELECT FROM harness.account a WHERE a.budget = ceiling.budget AND a.key IN (
        ceiling.key,
        (SELECT E'\x1f' || pg_catalog.octet_length(t)::text || ':' || t FROM harness.visible_tenant() t) || ceiling.key)));

ALTER TABLE harness.run ADD undoes bigint;
\i sql/33_changes.sql

ALTER TABLE harness.run ADD dry_root_id bigint, ADD fork_of bigint, ADD fork json, ADD evaluation_id bigint;
\i sql/22_dry_runs.sql

\i sql/23_horizons.sql
\i sql/24_call_arguments.sql
\i sql/36_tokens.sql
\i sql/37_slack_users.sql
ALTER TABLE harness.origin ADD secret uuid NOT NULL DEFAULT pg_catalog.gen_random_uuid();
COMMENT ON COLUMN harness.origin.secret IS 'Signs the buttons of messages to Slack';

ALTER TABLE harness.run
    ADD caller text, ADD tool_key text COLLATE "C", ADD call_key text COLLATE "C", ADD repeats bigint,
    ADD objections json, ADD unseen json;

ALTER TABLE harness.run ADD verified boolean NOT NULL DEFAULT false, ADD unmade json;
UPDATE harness.run r SET verified = true
WHERE status = 'completed' AND EXISTS (
    SELECT FROM harness.call c JOIN harness.step s ON s.id = c.step_id AND s.run_id = c.run_id
    WHERE c.run_id = r.id AND s.is_final AND c.verdict = 'pass' AND c.detail ->> 'scope' IN ('run', 'step'));

-- Functions and views.

DROP FUNCTION harness.define_agent, harness.define_tool, harness.define_budget, harness.define_hook,
    harness.send, harness.set_budget, harness.call_tool;

\i sql/11_define.sql
\i sql/13_definition_views.sql
\i sql/26_origin_functions.sql
\i sql/29_levels.sql
\i sql/40_views.sql
\i sql/41_monitoring.sql
\i sql/42_conversation.sql
\i sql/50_verbs.sql
\i sql/51_call_tool.sql
\i sql/53_calls_of.sql
\i sql/54_undo.sql
\i sql/55_follow.sql
\i sql/58_evaluation.sql
\i sql/59_finding.sql
\i sql/60_report.sql
\i sql/65_doctor.sql
\i sql/90_access.sql

ALTER POLICY readers ON harness.call USING (
    (SELECT harness.has_access('monitor'))
    OR ((kind = 'person' OR status = 'unknown' OR purpose = 'compensate')
        AND detail ->> 'risk_tier' IS DISTINCT FROM 'medium'
        AND (SELECT harness.has_access('approve'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant())))
    OR (kind <> 'hook' AND EXISTS (SELECT FROM harness.run r WHERE r.id = run_id)));

-- Warn of credentials in servers' options.  Such a server keeps working, but its options
-- cannot be altered until the credential is moved.

DO $$
DECLARE
    exposed record;
BEGIN
    FOR exposed IN
        SELECT srvname, place FROM pg_foreign_server, harness.server_exposure(srvname::text) place
        WHERE place IS NOT NULL ORDER BY srvname
    LOOP
        RAISE WARNING 'server "%" has a credential in its options', exposed.srvname USING
            ERRCODE = '01000', DETAIL = exposed.place,
            HINT = 'Move it to a user mapping, as "api_key", "headers" or "url", and replace the key.';
    END LOOP;
END
$$;

-- Each tenant gets its own part of what a budget's keys have used.

CREATE FUNCTION harness.divide_budgets() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_divide_budgets';
SELECT harness.divide_budgets();
DROP FUNCTION harness.divide_budgets;

-- Warn of all that the new defaults affect, while the update can still be rolled back.

DO $$
DECLARE
    affected record;
BEGIN
    FOR affected IN
        SELECT format('trigger "%s" on %s names no columns, so every write that fires it will fail', name, relation) AS message,
               'Add "input": [...] to its fourth argument, or "input": "*" for all.' AS hint
        FROM harness.starting_triggers() WHERE NOT names_columns
        UNION ALL
        SELECT format('trigger "%s" on %s can give a used task_id to another request, which will fail the write', name, relation),
               'Map task_id only on INSERT, or to a column that changes with the others.'
        FROM harness.starting_triggers() WHERE repeats_task
        UNION ALL
        SELECT format('agent "%s" has the query tool, so a run without allowed_data_sources will be refused', name),
               'Name the relations in its contract; "schema.*" stands for a whole schema.'
        FROM harness.agents WHERE 'query' = ANY (tools) AND contract -> 'allowed_data_sources' IS NULL
        UNION ALL
        SELECT format('agent "%s" uses memory, so a run without a user_id will be refused', name),
               'Give each run a user_id, or define the agent with shared_memory => true.'
        FROM harness.agents a
        WHERE contract -> 'user_id' IS NULL
          AND (tools && '{remember,recall}' OR name IN (
              SELECT r.agent FROM harness.memory m JOIN harness.run r ON r.id = m.run_id WHERE m.user_id IS NULL))
        UNION ALL
        SELECT format('hook "%s" will no longer send values to Slack server "%s"', h.name, h.server),
               'If the channel may see them, define the hook with content => true.'
        FROM harness.hooks h JOIN pg_foreign_server s ON s.srvname = h.server, pg_options_to_table(s.srvoptions) o
        WHERE o.option_name = 'api' AND o.option_value ~* 'slack'
        UNION ALL
        SELECT format('budget "%s" now has a ceiling for each tenant', name),
               'For one ceiling over all tenants, define it with shared => true.'
        FROM harness.budgets
        WHERE array_position(per, 'tenant_id') IS NULL
          AND EXISTS (SELECT FROM harness.kept_setting k WHERE k.name = 'harness.tenant_setting')
        UNION ALL
        SELECT format('threads with runs of several users are now one for each user: %s, such as that of run %s', count(*), min(id)),
               'Give all runs of a conversation the same user_id.'
        FROM (SELECT min(id) AS id FROM harness.run WHERE thread_id IS NOT NULL
              GROUP BY thread_id, started_by, tenant_id HAVING count(DISTINCT COALESCE(user_id, '')) > 1) mixed
        HAVING count(*) > 0
        UNION ALL
        SELECT format('policy "%s" on %I.%I reads session_user, so a run that reads the table cannot start after SET ROLE',
                      policyname, schemaname, tablename),
               'Base it on current_user or on a setting.'
        FROM pg_policies WHERE concat(qual, with_check) ~* 'session_user' AND EXISTS (SELECT FROM harness.agents)
        UNION ALL
        SELECT finding, fix FROM harness.broken_guards()
    LOOP
        RAISE WARNING USING ERRCODE = '01000', MESSAGE = affected.message, HINT = affected.hint;
    END LOOP;
END
$$;

-- Access.  Only what is new is touched, so that a DBA's own grants and revocations
-- stand.  A new object is one of the extension's with no privileges set yet.

CREATE FUNCTION harness.execute_outside_script(command text) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_execute_outside_script';

DO $$
DECLARE
    new_columns CONSTANT text[] := ARRAY['(heard_turn, era, heard_after, task_table, task_budget, attachments, undoes) ON harness.run',
        '(caller, repeats, objections, unseen, verified, unmade) ON harness.run',
        '(version) ON harness.run', '(version, revision) ON harness.call',
        '(dry_root_id, fork_of, fork, evaluation_id) ON harness.run'];
    members CONSTANT oid[] := ARRAY(
        SELECT objid FROM pg_depend WHERE deptype = 'e'
          AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'harness'));
    routines CONSTANT oid[] := ARRAY(SELECT oid FROM pg_proc WHERE oid = ANY (members) AND proacl IS NULL);
    routine regprocedure;
    command text;
BEGIN
    FOREACH routine IN ARRAY routines LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine);
    END LOOP;

    FOR command IN
        SELECT format('GRANT %s TO %s', privilege, holder.grantee::regrole)
        FROM unnest('{run,approve,monitor,admin,serve}'::text[]) level, pg_proc marker, aclexplode(marker.proacl) holder,
             LATERAL (SELECT format('EXECUTE ON ROUTINE %s', oid::regprocedure) FROM pg_proc
                      WHERE oid = ANY (routines) AND proname = ANY (harness.level_routines(level))
                        AND proname NOT IN (SELECT proname FROM harness.earlier_grant)
                      UNION ALL
                      SELECT format('SELECT ON %s', oid::regclass) FROM pg_class
                      WHERE oid = ANY (members) AND relkind IN ('r', 'v') AND relacl IS NULL
                        AND relname NOT IN ('run', 'call', 'queue', 'inbox')
                      UNION ALL
                      SELECT format('SELECT %s', columns) FROM unnest(new_columns) columns) new (privilege)
        WHERE marker.oid = format('harness.level_%s()', level)::regprocedure AND holder.grantee <> marker.proowner
        UNION ALL
        (SELECT format('GRANT EXECUTE ON ROUTINE %s TO %s %s', oid::regprocedure,
                       CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                       CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
         FROM pg_proc JOIN harness.earlier_grant USING (proname)
         WHERE oid = ANY (routines) AND grantee IS NOT NULL ORDER BY ordinality)
    LOOP
        PERFORM harness.execute_outside_script(command);
    END LOOP;
END
$$;

DROP FUNCTION harness.execute_outside_script;
DROP TABLE harness.earlier_grant;
