-- Reading and changing the origin, which 25_origin.sql explains.

CREATE FUNCTION harness.current_origin() RETURNS bigint
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_current_origin';
COMMENT ON FUNCTION harness.current_origin IS 'For the views: the origin of the runs that were started here';

-- This requires harness.paused.  Otherwise a worker that had already checked a run's
-- origin could begin a call before this commits.
CREATE FUNCTION harness.mark_as_copy() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    era CONSTANT bigint := (SELECT o.era FROM harness.origin o);
BEGIN
    PERFORM harness.refuse_inside_run('mark the database as a copy');
    IF NOT current_setting('harness.paused')::boolean THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot mark the database as a copy unless harness.paused is on',
            HINT = 'Turn harness.paused on, and reload.';
    END IF;

    -- Unlike UPDATE, this makes every process read the seed again.
    TRUNCATE harness.origin;
    INSERT INTO harness.origin
    VALUES (('x' || right(gen_random_uuid()::text, 12))::bit(48)::bigint, era, harness.server_identity());
    RETURN (SELECT count(*) FROM harness.run WHERE finished_at IS NULL);
END
$$;
COMMENT ON FUNCTION harness.mark_as_copy IS
    'Has the unfinished runs of a physical copy wait as after a restore, and returns how many';

CREATE FUNCTION harness.is_in_doubt(action bigint) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'harness_is_in_doubt';
COMMENT ON FUNCTION harness.is_in_doubt IS
    'For the views: whether this is an open external write that the source of this copy may have made';

CREATE FUNCTION harness.server_identity() RETURNS json
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_server_identity';
COMMENT ON FUNCTION harness.server_identity IS 'What tells this server from its physical copies';

UPDATE harness.origin SET server = harness.server_identity();
