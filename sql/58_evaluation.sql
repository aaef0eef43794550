-- Trying a change on past runs.

CREATE FUNCTION harness.fork(
    run bigint, at bigint DEFAULT NULL, agent text DEFAULT NULL, contract harness.any_json DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_fork';
COMMENT ON FUNCTION harness.fork IS 'Queues a dry run from a run''s history, up to the message "at", and returns its id';

CREATE FUNCTION harness.evaluate(
    name text, runs bigint[], agent text DEFAULT NULL, repetitions integer DEFAULT 1
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_evaluate';
COMMENT ON FUNCTION harness.evaluate IS 'Forks each run from its start, and returns their id in harness.evaluations';

CREATE FUNCTION harness.request(model_call bigint) RETURNS json
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_request';
COMMENT ON FUNCTION harness.request IS 'The request of a call of a model, rebuilt from the record';

-- A dry run pays for no tools, so only the cost of models is compared.  The writes leave
-- out those that the run itself compensated, but include those that a later run undid.
CREATE FUNCTION harness.run_outcome(
    run bigint,
    OUT writes jsonb[], OUT checks_passed bigint, OUT checks_failed bigint, OUT tokens bigint, OUT cost numeric
) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
WITH RECURSIVE family (id) AS (
    SELECT run
    UNION ALL
    SELECT r.id FROM family f JOIN harness.run r ON r.parent_id = f.id WHERE r.parent_call_id IS NOT NULL),
made AS (
    SELECT c.* FROM family f, LATERAL (
        SELECT id, kind, purpose, name, args, detail, wrote, verdict, input_tokens, output_tokens, cost
        FROM harness.call WHERE run_id = f.id OFFSET 0) c)
SELECT COALESCE(array_agg(jsonb_build_object('tool', name, 'args', args) ORDER BY id) FILTER (
           WHERE wrote AND purpose = 'act' AND id NOT IN (
               SELECT (u.detail -> 'effect' ->> 'action')::bigint FROM made u
               WHERE u.detail ->> 'settled' = 'compensated')), '{}'),
       count(*) FILTER (WHERE purpose = 'check' AND kind <> 'person' AND verdict = 'pass'),
       count(*) FILTER (WHERE purpose = 'check' AND kind <> 'person' AND verdict NOT IN ('pass', 'none')),
       (COALESCE(sum(input_tokens), 0) + COALESCE(sum(output_tokens), 0))::bigint,
       sum(cost) FILTER (WHERE kind = 'model')
FROM made
$$;
COMMENT ON FUNCTION harness.run_outcome IS 'For harness.evaluations: what a run and its children did and spent';

CREATE VIEW harness.evaluations WITH (security_invoker) AS
SELECT f.evaluation_id AS id, f.fork ->> 'evaluation' AS name, (f.fork ->> 'repetition')::integer AS repetition,
       o.id AS original_id, f.id AS fork_id, f.tenant_id,
       f.agent, f.agent_version, o.agent_version AS original_agent_version,
       f.status, o.status AS original_status,
       CASE WHEN f.finished_at IS NOT NULL THEN d.missing = '[]' AND d.extra = '[]' END AS writes_agree,
       d.missing AS missing_writes, d.extra AS extra_writes, f.unmade::jsonb AS unmade_writes,
       new.checks_passed, old.checks_passed AS original_checks_passed,
       new.checks_failed, old.checks_failed AS original_checks_failed,
       new.tokens, old.tokens AS original_tokens, new.cost, old.cost AS original_cost,
       f.active_ms * interval '1 millisecond' AS duration,
       o.active_ms * interval '1 millisecond' AS original_duration,
       f.created_at, f.finished_at
FROM harness.run f JOIN harness.run o ON o.id = f.fork_of,
     harness.run_outcome(f.id) new, harness.run_outcome(o.id) old,
     LATERAL (SELECT pg_catalog.to_jsonb(ARRAY(
                         SELECT pg_catalog.unnest(old.writes) EXCEPT ALL SELECT pg_catalog.unnest(new.writes) ORDER BY 1)),
                     pg_catalog.to_jsonb(ARRAY(
                         SELECT pg_catalog.unnest(new.writes) EXCEPT ALL SELECT pg_catalog.unnest(old.writes) ORDER BY 1))
     ) d (missing, extra)
WHERE f.evaluation_id IS NOT NULL;
COMMENT ON VIEW harness.evaluations IS 'Each fork of an evaluation beside its original: writes, checks, tokens, cost and time';
