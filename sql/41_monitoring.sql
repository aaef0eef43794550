-- Views for monitoring.  They have no indexes of their own, which would slow every run.

-- The view starts from the queue, which holds only the runs with work left.  OFFSET 0
-- keeps the planner from turning the look-up of each run into a scan of them all.
CREATE VIEW harness.stuck_runs WITH (security_invoker) AS
SELECT r.id AS run_id, r.agent, r.tenant_id, r.status, why.cause, seen.since,
       statement_timestamp() - seen.since AS waited, awaited.id AS call_id,
       CASE why.cause
           WHEN 'overdue' THEN 'It is due, but no executor has taken it up.'
           WHEN 'slow_call' THEN format('Call %s of "%s" has no outcome yet.', awaited.id, awaited.name)
           WHEN 'retrying' THEN format('Call %s of "%s" is to be tried again. %s',
                                       awaited.id, awaited.name, awaited.reason)
           WHEN 'busy_workers' THEN awaited.reason
           ELSE r.reason
       END AS reason,
       CASE why.cause
           WHEN 'approval' THEN
               format('Call harness.approve(%1$s) or harness.reject(%1$s).', awaited.id)
           WHEN 'question' THEN format('Call harness.answer(%s, text).', awaited.id)
           WHEN 'unknown_outcome' THEN
               format('Ask the receiver, then call harness.resolve(%s, outcome) with '
                      '''confirmed'' or ''failed''.', awaited.parent_id)
           WHEN 'compensation_failed' THEN
               format('Undo it by hand and call harness.resolve(%1$s, ''compensated''), or call '
                      'harness.resolve(%1$s, ''stands'').', awaited.detail ->> 'undoes')
           WHEN 'child' THEN format('See to its child, run %s.', awaited.detail ->> 'run_id')
           WHEN 'paused' THEN format('Call harness.resume(%1$s) or harness.cancel(%1$s).', r.id)
           WHEN 'budget' THEN
               CASE WHEN r.status = 'paused'
                    THEN format('Raise the limit, in harness.resume(%s, budget) or by '
                                'harness.set_budget(), and resume the run.', r.id)
                    ELSE 'Wait for the budget''s next period; see harness.budget_usage.' END
           WHEN 'thread' THEN 'See to the run ahead of it.'
           WHEN 'harness_paused' THEN 'Turn harness.paused off, and reload.'
           WHEN 'restored' THEN
               format('If the original will not go on, call harness.resume(%s).', r.id)
           WHEN 'internal_error' THEN 'Look for the warning in the server''s log.'
           WHEN 'retrying' THEN 'It tries again by itself. If that goes on, mend what the reason names.'
           WHEN 'server_wait' THEN 'It goes on by itself when the server does. See the provider''s status and limits.'
           WHEN 'shortage' THEN 'It goes on by itself when the server has what it lacks. See harness.doctor().'
           WHEN 'busy_workers' THEN
               'It goes on by itself. For more slow calls at once, raise max_worker_processes.'
           WHEN 'slow_call' THEN
               format('Check the endpoint or function, or call harness.cancel(%s).', r.id)
           WHEN 'overdue' THEN 'See harness.doctor(), and pg_stat_activity for busy executors.'
       END AS fix
FROM harness.queue q,
     LATERAL (SELECT r.id, r.agent, r.tenant_id, r.status, r.reason_code, r.reason,
                     COALESCE(r.started_at, r.created_at) AS began_at
              FROM harness.runs r WHERE r.id = q.run_id AND r.finished_at IS NULL OFFSET 0) r
     LEFT JOIN LATERAL (
         SELECT c.id, c.parent_id, c.kind, c.name, c.status, c.reason_code, c.reason, c.detail,
                COALESCE(c.started_at, c.created_at) AS began_at
         FROM harness.call c
         WHERE c.run_id = r.id AND c.finished_at IS NULL AND c.kind <> 'hook'
         ORDER BY c.kind = 'person' AND r.status <> 'paused' DESC, c.reason IS NULL,
                  c.kind = 'child', c.status = 'intended', c.id
         LIMIT 1) awaited ON true,
     LATERAL (
         SELECT GREATEST(
             r.began_at,
             (SELECT max(GREATEST(c.created_at, c.started_at, c.finished_at)) FROM harness.call c
              WHERE c.run_id = r.id AND c.kind <> 'hook'),
             (SELECT max(e.created_at) FROM harness.event e
              WHERE e.run_id = r.id AND e.type LIKE 'run.%')) AS since
         OFFSET 0) seen,
     LATERAL (
         SELECT CASE
             WHEN r.reason_code IN ('harness_paused', 'restored', 'internal_error') THEN r.reason_code
             WHEN CASE WHEN q.stage = 'ready' THEN GREATEST(q.wake_at, seen.since)
                       ELSE GREATEST(COALESCE(q.wake_at, 'infinity'), seen.since) END
                  < statement_timestamp() - interval '5 minutes' THEN 'overdue'
             WHEN r.reason_code IN ('child', 'child_paused') THEN 'child'
             WHEN r.reason_code IN ('server_wait', 'shortage') THEN r.reason_code
             WHEN r.status = 'waiting_for_approval' THEN 'approval'
             WHEN r.status = 'waiting_for_input' THEN 'question'
             WHEN r.status = 'unresolved' OR r.reason_code = 'thread' THEN r.reason_code
             WHEN r.status IN ('paused', 'queued') AND r.reason_code LIKE 'budget%' THEN 'budget'
             WHEN r.status = 'paused' THEN 'paused'
             WHEN 'slow_call' IN (r.reason_code, awaited.reason_code) THEN 'busy_workers'
             WHEN awaited.kind = 'child' THEN NULL
             WHEN awaited.reason IS NOT NULL THEN 'retrying'
             WHEN awaited.id IS NOT NULL
                  AND seen.since < statement_timestamp() - interval '5 minutes' THEN 'slow_call'
         END AS cause
         OFFSET 0) why
WHERE why.cause IS NOT NULL;
COMMENT ON VIEW harness.stuck_runs IS 'The unfinished runs that are held up: why, since when, and the fix';

CREATE VIEW harness.daily_spend WITH (security_invoker) AS
SELECT (c.created_at AT TIME ZONE 'UTC')::date AS day, c.tenant_id, r.agent,
       CASE WHEN c.kind = 'model' THEN c.name END AS model,
       CASE WHEN c.kind <> 'model' THEN c.name END AS tool,
       count(*) AS calls,
       COALESCE(sum(c.input_tokens), 0)::bigint AS input_tokens,
       COALESCE(sum(c.cached_tokens), 0)::bigint AS cached_tokens,
       COALESCE(sum(c.output_tokens), 0)::bigint AS output_tokens,
       sum(c.cost) AS cost
FROM harness.call c JOIN harness.run r ON r.id = c.run_id
WHERE (c.kind = 'model' AND c.attempts > 0) OR c.cost IS NOT NULL
GROUP BY 1, 2, 3, 4, 5;
COMMENT ON VIEW harness.daily_spend IS 'Tokens and cost by day (UTC), tenant, agent, and model or priced tool';

-- A SQL call that was rolled back has no start, and so no duration.
CREATE VIEW harness.daily_tools WITH (security_invoker) AS
SELECT (created_at AT TIME ZONE 'UTC')::date AS day, name AS tool,
       count(*) AS calls,
       count(*) FILTER (WHERE status IN ('confirmed', 'compensated')) AS confirmed,
       count(*) FILTER (WHERE status = 'failed') AS failed,
       count(*) FILTER (WHERE status = 'blocked') AS blocked,
       count(*) FILTER (WHERE status = 'rejected') AS rejected,
       count(*) FILTER (WHERE status = 'unknown') AS unknown,
       sum(GREATEST(attempts - 1, 0))::bigint AS retries,
       mode() WITHIN GROUP (ORDER BY reason_code) FILTER (WHERE status = 'failed') AS commonest_failure,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY duration) AS median_duration,
       percentile_disc(0.95) WITHIN GROUP (ORDER BY duration) AS p95_duration,
       max(duration) AS max_duration
FROM (SELECT created_at, name, status, reason_code, attempts,
             CASE WHEN detail -> 'resolved_by' IS NULL THEN finished_at - started_at END AS duration
      FROM harness.call c
      WHERE idempotency_key IS NOT NULL AND detail -> 'dry_run' IS NULL
        AND EXISTS (SELECT FROM harness.run r WHERE r.id = c.run_id)) c
GROUP BY 1, 2;
COMMENT ON VIEW harness.daily_tools IS 'Outcomes and latency by day (UTC) and tool';

CREATE VIEW harness.interruptions WITH (security_invoker) AS
SELECT i.kind, i.run_id, i.call_id, r.agent, r.tenant_id, i.name, i.reason_code, i.attempts,
       i.started_at, i.ended_at, COALESCE(i.ended_at, statement_timestamp()) - i.started_at AS duration
FROM (
    SELECT 'retry' AS kind, run_id, id AS call_id, name, reason_code, attempts,
           COALESCE(started_at, created_at) AS started_at, finished_at AS ended_at
    FROM harness.call
    WHERE attempts > 1 AND kind <> 'hook'

    UNION ALL
    SELECT 'duplicate', run_id, id, name, reason_code, attempts, created_at, finished_at
    FROM harness.call c
    WHERE purpose = 'act' AND idempotency_key IS NOT NULL
      AND (reason_code = 'already_pending'
           OR ((wrote OR status <> 'confirmed')
               AND EXISTS (SELECT FROM harness.call earlier
                           WHERE earlier.run_id = c.run_id AND earlier.id < c.id AND earlier.wrote
                             AND earlier.status = 'confirmed' AND earlier.name = c.name
                             AND earlier.args::jsonb = c.args::jsonb)))

    UNION ALL
    SELECT 'blocked', run_id, id, name, reason_code, attempts, finished_at, finished_at
    FROM harness.call
    WHERE status = 'blocked'

    UNION ALL
    SELECT CASE purpose WHEN 'resolve' THEN 'unresolved' ELSE 'person' END,
           run_id, id, name, detail ->> 'kind', attempts, created_at, finished_at
    FROM harness.call
    WHERE kind = 'person'

    UNION ALL
    SELECT 'unknown_outcome', run_id, id, name, reason_code, attempts,
           (SELECT min(e.created_at) FROM harness.event e
            WHERE e.run_id = c.run_id AND e.type = 'action.unknown'
              AND e.data ->> 'action_id' = c.id::text),
           finished_at
    FROM harness.call c
    WHERE status = 'unknown' OR (kind IN ('http', 'mcp') AND detail -> 'resolved_by' IS NOT NULL)

    -- A compensation lasts from when the run began to undo, after its latest model call,
    -- until the compensation was checked or resolved.
    UNION ALL
    SELECT 'compensation', run_id, id, name, reason_code, attempts,
           LEAST(created_at,
                 (SELECT min(e.created_at) FROM harness.event e
                  WHERE e.run_id = c.run_id AND e.type = 'run.compensating'
                    AND e.created_at >= ALL (SELECT m.created_at FROM harness.call m
                                             WHERE m.run_id = c.run_id AND m.id < c.id
                                               AND m.kind = 'model'))),
           CASE WHEN detail -> 'settled' IS NOT NULL THEN
               GREATEST(finished_at, (SELECT max(after.finished_at) FROM harness.call after
                                      WHERE after.run_id = c.run_id AND after.parent_id = c.id))
           END
    FROM harness.call c
    WHERE purpose = 'compensate'
) i JOIN harness.run r ON r.id = i.run_id;
COMMENT ON VIEW harness.interruptions IS
    'Each retry, duplicate, blocked call, wait for a person, unknown outcome and compensation, with its duration';
