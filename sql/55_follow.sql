-- Following runs: their events, and their text as it arrives.

CREATE FUNCTION harness.follow(run bigint, after text DEFAULT NULL, timeout interval DEFAULT '30 seconds')
    RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_follow';
COMMENT ON FUNCTION harness.follow(bigint, text, interval) IS
    'The events and live text of a run after a cursor, as soon as there are any';

CREATE FUNCTION harness.follow(
    runs bigint[], after text DEFAULT NULL, timeout interval DEFAULT '30 seconds', own_cursors boolean DEFAULT false
) RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_follow_many';
COMMENT ON FUNCTION harness.follow(bigint[], text, interval, boolean) IS
    'The events and live text of several runs after a cursor, as soon as there are any';

-- Many drivers send a parameter without a type, which would fit the two above equally well.
CREATE FUNCTION harness.follow(
    run text, after text DEFAULT NULL, timeout interval DEFAULT '30 seconds', own_cursors boolean DEFAULT false
) RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT * FROM harness.follow(
    CASE WHEN ltrim(run) LIKE '{%' THEN run::bigint[] WHEN run IS NOT NULL THEN ARRAY[run::bigint] END,
    after, timeout, own_cursors)
$$;
COMMENT ON FUNCTION harness.follow(text, text, interval, boolean) IS
    'The same, for an id or an array of ids that is given as text';

CREATE FUNCTION harness.events_after(cursor bigint, max_events bigint DEFAULT 1000)
    RETURNS SETOF harness.events LANGUAGE c AS 'MODULE_PATHNAME', 'harness_events_after';
COMMENT ON FUNCTION harness.events_after IS
    'The events after the one with this id, in order, as far as no earlier one can still commit';
