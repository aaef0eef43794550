-- Several databases as one: each is a node, with a range of ids of its own.
--
-- An id is the node's number followed by 13 digits, and stays below 2^53.  The
-- number is kept nowhere but in the sequences, which dumps and standbys carry.

CREATE FUNCTION harness.node_of(id bigint) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
SELECT (id / 10000000000000)::integer
$$;
COMMENT ON FUNCTION harness.node_of IS 'The node that gave out an id';

CREATE FUNCTION harness.node() RETURNS integer
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
SELECT harness.node_of(last_value) FROM harness.run_id
$$;
COMMENT ON FUNCTION harness.node IS 'The number of this node; 0 until set_node() is called';

CREATE FUNCTION harness.set_node(node integer) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sequence regclass;
BEGIN
    PERFORM harness.refuse_inside_run('set the node');
    IF node IS NULL OR node NOT BETWEEN 0 AND 899 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'argument "node" must be between 0 and 899';
    END IF;

    -- One caller at a time, so that the second sees what the first has done.
    LOCK harness.definition IN SHARE UPDATE EXCLUSIVE MODE;
    IF node < harness.node() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot change node %s into node %s', harness.node(), node),
            DETAIL = 'Ids must keep rising, so the number can only be raised.';
    ELSIF node = harness.node() THEN
        RETURN;
    END IF;

    -- Unlike setval(), RESTART can be rolled back.  The value drawn marks the sequence as used.
    FOR sequence IN
        SELECT c.oid FROM pg_class c
        WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind = 'S' AND c.relname ~ '_id$'
        ORDER BY c.oid
    LOOP
        EXECUTE format('ALTER SEQUENCE %s RESTART %s', sequence, node * 10000000000000);
        PERFORM nextval(sequence);
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.set_node IS 'Makes all further ids come from the range of this node';
