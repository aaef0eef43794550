-- Telling a copy of the database from the original.
--
-- Each run records its origin: a random number, which a dump does not carry,
-- mixed with the database's OID, which a template does not pass on.  A standby
-- and pg_upgrade keep both.  A run of another origin was restored or copied.

CREATE TABLE harness.origin (seed bigint NOT NULL);
COMMENT ON TABLE harness.origin IS 'One random number for this installation; not in dumps, so that a restore shows';
ALTER TABLE harness.origin ENABLE ROW LEVEL SECURITY;
INSERT INTO harness.origin
VALUES (('x' || pg_catalog.right(pg_catalog.gen_random_uuid()::text, 12))::bit(48)::bigint);

CREATE FUNCTION harness.current_origin() RETURNS bigint
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_current_origin';
COMMENT ON FUNCTION harness.current_origin IS 'For the views: the origin of the runs that were started here';

-- Under the pause no call can begin between a worker's look at a run's origin and this commit.
CREATE FUNCTION harness.mark_as_copy() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM harness.refuse_inside_run('mark the database as a copy');
    IF NOT current_setting('harness.paused')::boolean THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot mark the database as a copy unless harness.paused is on',
            HINT = 'Turn harness.paused on, and reload.';
    END IF;

    -- Unlike UPDATE, this makes every process read the seed again.
    TRUNCATE harness.origin;
    INSERT INTO harness.origin VALUES (('x' || right(gen_random_uuid()::text, 12))::bit(48)::bigint);
    RETURN (SELECT count(*) FROM harness.run WHERE finished_at IS NULL);
END
$$;
COMMENT ON FUNCTION harness.mark_as_copy IS
    'Has the unfinished runs of a physical copy wait as after a restore, and returns how many';

CREATE FUNCTION harness.is_in_doubt(action bigint) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'harness_is_in_doubt';
COMMENT ON FUNCTION harness.is_in_doubt IS
    'For the views: whether this is an open external write that the source of this copy may have made';
