-- Finding runs in a large record.
--
-- An index on a run's status would keep its updates from being HOT.  So only what
-- never changes is indexed, and a status is found through the queue or an event.

CREATE INDEX run_created ON harness.run (created_at);
COMMENT ON INDEX harness.run_created IS 'The runs of a period';

CREATE INDEX event_stopped ON harness.event (type, run_id) WHERE type IN ('run.failed', 'run.cancelled');
COMMENT ON INDEX harness.event_stopped IS 'For find_runs(): the runs that have failed or were cancelled';

-- A GIN index returns rows in no order.  To find the newest runs first, each run is also indexed
-- under its block of 4096 ids, and a search goes back a block at a time until it has enough.
-- Any role may have to evaluate the expression, so it calls none of our functions.
-- The pending list is kept short, because a start() has to merge it and every search reads it.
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
