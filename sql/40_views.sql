-- What users read.  These views are the stable interface; the tables behind them may change.

CREATE VIEW harness.runs WITH (security_invoker) AS
SELECT id, agent, role, started_by, tenant_id, user_id, task_id, thread_id, parent_id, root_id,
       depth, continues,
       CASE WHEN is_foreign THEN 'paused' ELSE status END AS status,
       CASE WHEN is_foreign THEN 'restored' ELSE reason_code END AS reason_code,
       CASE WHEN is_foreign
            THEN 'It was restored or copied from another database, and waits for harness.resume().'
            ELSE reason END AS reason,
       contract ->> 'user_goal' AS goal,
       (contract -> 'input')::jsonb AS input,
       contract::jsonb AS contract,
       CASE WHEN status = 'completed' THEN answer END AS answer,
       output::jsonb AS output,
       -- A running run's row is not written at every turn, so its spend is added up from its calls.
       CASE WHEN status <> 'running' THEN tokens
            ELSE (SELECT (COALESCE(sum(c.input_tokens), 0) + COALESCE(sum(c.output_tokens), 0))::bigint
                  FROM harness.call c WHERE c.run_id = run.id) END AS tokens,
       CASE WHEN status <> 'running' THEN cost
            ELSE (SELECT sum(c.cost) FROM harness.call c WHERE c.run_id = run.id) END AS cost,
       CASE WHEN status <> 'running' THEN tool_calls
            ELSE (SELECT count(*) FROM harness.call c
                  WHERE c.run_id = run.id AND c.idempotency_key IS NOT NULL AND c.attempts > 0) END AS tool_calls,
       created_at, started_at, finished_at,
       answer AS last_answer,
       agent_version, dry_root_id IS NOT NULL AS dry_run, fork_of, caller,
       verified, unmade::jsonb AS unmade
FROM harness.run,
     -- A run that was paused before it was copied keeps its own reason.
     LATERAL (SELECT finished_at IS NULL AND origin <> harness.current_origin()
                     AND (status <> 'paused' OR reason_code = 'child_paused')) o (is_foreign);
COMMENT ON VIEW harness.runs IS 'One row for each run; its spend does not include its children''s';

CREATE VIEW harness.steps WITH (security_invoker) AS
SELECT id, run_id, spec ->> 'id' AS key, plan_version, spec ->> 'step' AS title, status,
       ARRAY(SELECT pg_catalog.json_array_elements_text(spec -> 'after')) AS after,
       COALESCE((spec -> 'done_criteria')::jsonb, '[]') AS done_criteria,
       CASE WHEN spec -> 'allowed_tools' IS NOT NULL
            THEN ARRAY(SELECT pg_catalog.json_array_elements_text(spec -> 'allowed_tools'))
       END AS allowed_tools,
       spec ->> 'agent' AS agent,
       retry_count, input::jsonb AS input, output::jsonb AS output, started_at, finished_at
FROM harness.step;
COMMENT ON VIEW harness.steps IS 'The steps of each run''s plan; a run without a plan has one';

CREATE VIEW harness.actions WITH (security_invoker) AS
SELECT id, run_id, step_id, tenant_id, name AS tool, purpose, args::jsonb AS args,
       CASE WHEN in_doubt THEN 'unknown' ELSE status END AS status,
       CASE WHEN in_doubt THEN 'restored' ELSE reason_code END AS reason_code,
       CASE WHEN in_doubt THEN 'The database that this one was copied from may have made the call.'
            ELSE reason END AS reason,
       result::jsonb AS result, diff::jsonb AS diff, wrote, attempts,
       (detail -> 'effect' ->> 'action')::bigint AS recovers_action_id,
       detail ->> 'compensate' AS compensate, detail ->> 'resolved_by' AS resolved_by,
       idempotency_key, (detail ->> 'run_id')::bigint AS child_run_id, cost,
       created_at, started_at, finished_at,
       detail -> 'dry_run' IS NOT NULL AS dry_run, detail -> 'needs_approval' IS NOT NULL AS needs_approval,
       (detail ->> 'recorded')::bigint AS recorded_action_id
FROM harness.call,
     LATERAL (SELECT CASE WHEN finished_at IS NULL AND kind IN ('http', 'mcp')
                          THEN harness.is_in_doubt(id) END) d (in_doubt)
WHERE idempotency_key IS NOT NULL;
COMMENT ON VIEW harness.actions IS 'Every call of a tool, made or not';

CREATE VIEW harness.approvals WITH (security_invoker) AS
SELECT id, run_id, tenant_id,
       CASE WHEN detail ->> 'kind' IN ('action', 'question') THEN parent_id
            ELSE (detail ->> 'action')::bigint END AS action_id,
       detail ->> 'kind' AS kind,
       detail ->> 'risk_tier' AS risk_tier,
       detail ->> 'approver' AS approver,
       detail ->> 'request' AS requested_action,
       args::jsonb AS args,
       detail ->> 'reason' AS reason,
       diff::jsonb AS diff,
       CASE status
           WHEN 'attempted' THEN
               CASE WHEN harness.is_in_doubt(parent_id) THEN 'cancelled' ELSE 'pending' END
           WHEN 'confirmed' THEN 'approved'
           ELSE status
       END AS status,
       due_at AS expires_at,
       detail ->> 'decided_by' AS decided_by,
       CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN finished_at END AS decided_at,
       detail ->> 'actor' AS actor,
       detail ->> 'comment' AS comment,
       CASE WHEN purpose = 'approve' THEN result::jsonb END AS edited_args,
       CASE WHEN purpose = 'ask' THEN result #>> '{}' END AS answer,
       created_at,
       ARRAY(SELECT pg_catalog.json_array_elements_text(detail -> 'said_since')) AS said_since
FROM harness.call
WHERE kind = 'person' AND purpose <> 'resolve';
COMMENT ON VIEW harness.approvals IS 'All that runs ask of people: approvals, questions and checks';

CREATE VIEW harness.resolutions WITH (security_invoker) AS
SELECT id, run_id, tenant_id, parent_id AS action_id, detail ->> 'kind' AS kind, detail ->> 'request' AS request,
       CASE WHEN detail ->> 'undoes' IS NULL THEN '{confirmed,failed}'
            ELSE '{compensated,stands}' END::text[] AS outcomes,
       CASE status WHEN 'attempted' THEN 'pending' WHEN 'confirmed' THEN 'resolved' ELSE status END AS status,
       detail ->> 'outcome' AS outcome, detail ->> 'decided_by' AS decided_by, detail ->> 'actor' AS actor,
       created_at, CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN finished_at END AS decided_at
FROM harness.call
WHERE kind = 'person' AND purpose = 'resolve';
COMMENT ON VIEW harness.resolutions IS 'The unknown outcomes and failed compensations that were put to a person';

CREATE VIEW harness.checks WITH (security_invoker) AS
SELECT id, run_id,
       CASE WHEN detail ->> 'scope' IN ('step', 'action') THEN step_id END AS step_id,
       detail ->> 'scope' AS scope,
       parent_id AS subject_id,
       detail ->> 'criterion' AS criterion,
       detail ->> 'criterion_kind' AS kind,
       NULLIF(verdict, 'none') = 'pass' AS passed,
       NULLIF(verdict, 'none') AS verdict,
       COALESCE(result::jsonb, pg_catalog.to_jsonb(reason),
                CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN
                    pg_catalog.jsonb_build_object('decided_by', detail -> 'decided_by',
                                                  'actor', detail -> 'actor',
                                                  'comment', detail -> 'comment')
                END) AS evidence,
       created_at, finished_at
FROM harness.call
WHERE purpose = 'check' AND detail -> 'fallback' IS NULL;
COMMENT ON VIEW harness.checks IS
    'Every check of a criterion; those of one answer or plan share a subject_id';

CREATE VIEW harness.model_calls WITH (security_invoker) AS
SELECT id, run_id, step_id, tenant_id, name AS model, purpose, status, reason_code,
       reason AS error, detail ->> 'finish' AS finish, attempts,
       COALESCE(input_tokens, 0) AS input_tokens, COALESCE(cached_tokens, 0) AS cached_tokens,
       COALESCE(cache_write_tokens, 0) AS cache_write_tokens, COALESCE(output_tokens, 0) AS output_tokens, cost,
       detail -> 'estimated' IS NOT NULL AS estimated,
       finished_at - started_at AS duration, created_at, started_at, finished_at,
       detail ->> 'request_id' AS request_id,
       (detail ->> 'version')::bigint AS model_version, (detail ->> 'recorded')::bigint AS recorded_call_id
FROM harness.call
WHERE kind = 'model';
COMMENT ON VIEW harness.model_calls IS 'Every call of a model, with the spend of all its attempts';

CREATE VIEW harness.messages WITH (security_invoker) AS
SELECT id, run_id, step_id, call_id, role, purpose,
       COALESCE(content, (SELECT c.result #>> '{}' FROM harness.call c WHERE c.id = m.call_id),
                'null') AS content,
       tool_calls::jsonb AS tool_calls, created_at,
       ARRAY(SELECT (a ->> 'id')::bigint FROM pg_catalog.json_array_elements(m.attachments) a) AS attachments
FROM harness.message m;
COMMENT ON VIEW harness.messages IS 'The conversations, whole: a summary replaces nothing here';

CREATE VIEW harness.events WITH (security_invoker) AS
SELECT id, run_id, type, data::jsonb AS data, created_at
FROM harness.event;
COMMENT ON VIEW harness.events IS 'What happened to each run, in order of id';

CREATE VIEW harness.artifacts WITH (security_invoker) AS
SELECT id, run_id, args ->> 'name' AS name,
       COALESCE(args ->> 'media_type',
                CASE WHEN args ->> 'encoding' = 'base64' THEN 'application/octet-stream'
                     ELSE 'text/plain' END) AS media_type,
       CASE WHEN args ->> 'encoding' IS DISTINCT FROM 'base64' THEN args ->> 'content' END AS content,
       CASE WHEN args ->> 'encoding' = 'base64'
            THEN pg_catalog.decode(args ->> 'content', 'base64') END AS bytes,
       finished_at AS created_at
FROM harness.call
WHERE kind = 'builtin' AND name = 'save_artifact' AND status = 'confirmed'
UNION ALL
SELECT id, run_id, 'result-' || id::text,
       CASE WHEN pg_catalog.json_typeof(result) = 'string' THEN 'text/plain'
            ELSE 'application/json' END,
       result #>> '{}', NULL, finished_at
FROM harness.call c
WHERE purpose = 'context' AND status = 'confirmed'
   OR EXISTS (SELECT FROM harness.message m
              WHERE m.run_id = c.run_id AND m.call_id = c.id AND m.purpose = 'excerpt');
COMMENT ON VIEW harness.artifacts IS 'What runs saved, their context, and results too large to show';

CREATE VIEW harness.budget_usage WITH (security_invoker) AS
SELECT a.budget COLLATE pg_catalog."default" AS budget, plain_key COLLATE pg_catalog."default" AS key,
       a.period_start, a.used, a.held,
       COALESCE((SELECT c.max FROM harness.ceiling c WHERE c.budget = a.budget AND c.key = a.key),
                (SELECT c.max FROM harness.ceiling c WHERE c.budget = a.budget AND c.key = plain_key),
                (SELECT b.max FROM harness.budgets b WHERE b.name = a.budget)) AS max,
       a.tenant_id
-- In two parts, so that a search for a period can use account_window.
FROM (SELECT budget, key, period_start, used, held, tenant_id, run_id
      FROM harness.account WHERE period_start > '-infinity'
      UNION ALL
      SELECT budget, key, NULL, used, held, tenant_id, run_id
      FROM harness.account WHERE period_start = '-infinity') a,
     -- A tenant's own key begins with a mark and the tenant; see ledger_tenant_key().
     LATERAL (SELECT E'\x1f' || pg_catalog.octet_length(a.tenant_id)::text || ':' || a.tenant_id) t (prefix),
     LATERAL (SELECT CASE WHEN pg_catalog.starts_with(a.key, prefix)
                          THEN pg_catalog.substr(a.key, pg_catalog.length(prefix) + 1)
                          ELSE a.key END) k (plain_key)
WHERE a.run_id IS NULL;
COMMENT ON VIEW harness.budget_usage IS 'Used and held amounts by budget, key and period';

CREATE VIEW harness.claims WITH (security_invoker) AS
SELECT resource, tenant_id, run_id, expires_at
FROM harness.lease
WHERE expires_at > pg_catalog.clock_timestamp();
COMMENT ON VIEW harness.claims IS 'The leases that runs hold now';

CREATE VIEW harness.memories WITH (security_invoker) AS
SELECT id, role, tenant_id, user_id, run_id, content, created_at
FROM harness.memory;
COMMENT ON VIEW harness.memories IS 'Long-term memory';

CREATE FUNCTION harness.worker_processes(
    OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamptz
) RETURNS SETOF record LANGUAGE c AS 'MODULE_PATHNAME', 'harness_worker_processes';
COMMENT ON FUNCTION harness.worker_processes IS 'The rows of harness.workers, for monitors';

CREATE VIEW harness.workers WITH (security_invoker) AS
SELECT w.kind, w.pid, d.datname::text AS database, w.run_id, w.started_at
FROM harness.worker_processes() w LEFT JOIN pg_catalog.pg_database d ON d.oid = w.database;
COMMENT ON VIEW harness.workers IS 'The background workers, and the run whose code each is in';
