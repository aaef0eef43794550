-- Finding runs and calls in a large record, and what waits for a person.
--
-- An index on a run's status would keep its updates from being HOT.  So only what
-- never changes is indexed, and a status is found through the queue or an event.

CREATE INDEX run_created ON harness.run (created_at);
COMMENT ON INDEX harness.run_created IS 'The runs of a period';

CREATE INDEX event_stopped ON harness.event (type, run_id) WHERE type IN ('run.failed', 'run.cancelled');
COMMENT ON INDEX harness.event_stopped IS 'For find_runs(): the runs that have failed or were cancelled';

-- A GIN index has no order, so a run's block of ids is one of its keys, and a search goes from
-- block to block until it has enough.  It calls no function of ours, since any role may evaluate it.
-- The list of pending keys is short, because a start() merges it and each search reads it.
CREATE INDEX run_keys ON harness.run USING gin ((
    pg_catalog.tsvector_to_array(pg_catalog.to_tsvector('pg_catalog.simple', pg_catalog.left(
        COALESCE(task_id || ' ', '') || COALESCE(user_id || ' ', '') || COALESCE(contract ->> 'user_goal', ''), 500)))
    || ARRAY['B' || (id / 4096)::text, 'R' || started_by, 'A' || agent, 'T' || tenant_id]
)) WITH (gin_pending_list_limit = 128);
COMMENT ON INDEX harness.run_keys IS 'For find_runs(): the words of a run, its starter, agent and tenant';

-- Under row security no GIN index can be used, so find_runs() calls this as the owner.
CREATE FUNCTION harness.search_runs(
    words text, of_status text, of_agent text, of_tenant text, of_user text, starter regrole,
    before bigint, max_rows bigint
) RETURNS SETOF harness.runs LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_bitmapscan = on SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    sought CONSTANT text[] := COALESCE(tsvector_to_array(to_tsvector('simple', left(words, 500))), '{}');
    keys text[] := array_remove(
        sought || ARRAY['R' || pg_get_userbyid(starter), 'A' || of_agent, 'T' || of_tenant], NULL);
    newest bigint;
    oldest bigint;
    candidates bigint[];
    taken bigint;
BEGIN
    IF sought = '{}' AND words ~ '\S' THEN
        RETURN;
    END IF;
    keys := keys || tsvector_to_array(to_tsvector('simple', left(of_user, 200)));

    WHILE max_rows > 0 LOOP
        SELECT max(id) INTO newest FROM harness.run WHERE id < before;
        EXIT WHEN newest IS NULL;
        oldest := newest / 4096 * 4096;

        -- A run that was restored from a dump is paused, and has neither a queue row nor an event.
        IF of_status IN ('failed', 'cancelled') THEN
            candidates := ARRAY(SELECT run_id FROM harness.event
                                WHERE type = 'run.' || of_status AND run_id BETWEEN oldest AND newest);
        ELSIF of_status NOT IN ('completed', 'paused') THEN
            candidates := ARRAY(SELECT run_id FROM harness.queue WHERE run_id BETWEEN oldest AND newest);
        END IF;

        RETURN QUERY
        SELECT * FROM harness.runs r
        WHERE id BETWEEN oldest AND newest AND (candidates IS NULL OR id = ANY (candidates))
          AND (keys = '{}' OR tsvector_to_array(to_tsvector('simple', left(
                  COALESCE(task_id || ' ', '') || COALESCE(user_id || ' ', '') || COALESCE(goal, ''), 500)))
                  || ARRAY['B' || (id / 4096)::text, 'R' || started_by, 'A' || agent, 'T' || tenant_id]
                  @> (keys || ('B' || (newest / 4096)::text)))
          AND (of_status IS NULL OR status = of_status) AND (of_user IS NULL OR user_id = of_user)
          AND (starter IS NULL OR (SELECT s.started_by_id FROM harness.run s WHERE s.id = r.id) = starter)
        ORDER BY id DESC LIMIT max_rows;

        GET DIAGNOSTICS taken = ROW_COUNT;
        max_rows := max_rows - taken;
        before := oldest;
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.search_runs IS 'For find_runs(), which says whose runs the caller may see';

CREATE FUNCTION harness.find_runs(
    words text DEFAULT NULL, status text DEFAULT NULL, agent text DEFAULT NULL, tenant_id text DEFAULT NULL,
    user_id text DEFAULT NULL, before bigint DEFAULT NULL, max_rows bigint DEFAULT 50
) RETURNS SETOF harness.runs LANGUAGE c STABLE ROWS 50 AS 'MODULE_PATHNAME', 'harness_find_runs';
COMMENT ON FUNCTION harness.find_runs IS 'The newest runs that match, from indexes';

CREATE FUNCTION harness.to_decide() RETURNS TABLE (id bigint, turn_id bigint)
    LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'harness_to_decide';
COMMENT ON FUNCTION harness.to_decide IS 'The pending approvals and resolutions that the current user may decide';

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

-- Looking calls up by an argument.  See src/gate/lookup.h and family_index.h.

CREATE TABLE harness.call_argument (
    run_id     bigint NOT NULL,
    call_id    bigint NOT NULL,
    -- A hash of the tool, the argument's name and its value; within a family, of that too.
    key        bigint NOT NULL,
    started_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, call_id, key, started_at)
);
-- A call enters this index in the transaction that performs it, which is how a
-- serializable guard that has looked for its value comes to conflict with it.
CREATE INDEX call_argument_key ON harness.call_argument (key, started_at);
COMMENT ON TABLE harness.call_argument IS 'The arguments of the calls that guards look up, and of those that a child run might repeat';
COMMENT ON INDEX harness.call_argument_key IS 'The calls that had one value for an argument';

ALTER TABLE harness.call_argument ENABLE ROW LEVEL SECURITY;
SELECT pg_catalog.pg_extension_config_dump('harness.call_argument', '');

-- The forms of calls_of() that read only some of a tool's calls.

CREATE FUNCTION harness.calls_of(tool text, since timestamptz) RETURNS SETOF harness.actions
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_calls_since';
COMMENT ON FUNCTION harness.calls_of(text, timestamptz) IS 'In a guard: the calls of a tool that were made since a time';

CREATE FUNCTION harness.calls_of(tool text, argument text, value anycompatible, since timestamptz DEFAULT '-infinity')
    RETURNS SETOF harness.actions LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_calls_with';
COMMENT ON FUNCTION harness.calls_of(text, text, anycompatible, timestamptz) IS
    'In a guard: the calls of a tool that were made with this value for an argument';
