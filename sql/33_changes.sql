-- The rows that calls changed.

-- Tables and columns can be renamed, and their names reused, so a change refers to them by number.
CREATE TYPE harness.catalog_ref;
CREATE FUNCTION harness.catalog_ref_in(cstring) RETURNS harness.catalog_ref
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_catalog_ref_in';
CREATE FUNCTION harness.catalog_ref_out(harness.catalog_ref) RETURNS cstring
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_catalog_ref_out';
CREATE TYPE harness.catalog_ref (
    INPUT = harness.catalog_ref_in, OUTPUT = harness.catalog_ref_out, LIKE = bigint);
COMMENT ON TYPE harness.catalog_ref IS 'A table or a column, followed through renames, dumps and upgrades';
COMMENT ON FUNCTION harness.catalog_ref_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.catalog_ref_out(harness.catalog_ref) IS 'I/O';

CREATE CAST (bigint AS harness.catalog_ref) WITHOUT FUNCTION;
CREATE CAST (harness.catalog_ref AS bigint) WITHOUT FUNCTION;
COMMENT ON CAST (bigint AS harness.catalog_ref) IS 'A table''s OID, with a column''s number in the upper half';
COMMENT ON CAST (harness.catalog_ref AS bigint) IS 'A table''s OID, with a column''s number in the upper half';

CREATE FUNCTION harness.key_hash(key jsonb) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
SELECT sum(jsonb_hash(value)) FROM jsonb_path_query($1, 'strict $.*', silent => true) value
$$;
COMMENT ON FUNCTION harness.key_hash IS 'For changes_of(): a hash of a key that does not depend on its columns'' names';

CREATE TABLE harness.change (
    run_id     bigint NOT NULL,
    action_id  bigint NOT NULL,
    ordinal    bigint NOT NULL,
    tool       text NOT NULL,
    approver   text,
    actor      text,
    table_name text NOT NULL,
    table_ref  harness.catalog_ref NOT NULL,
    key_refs   harness.catalog_ref[] NOT NULL, -- in the order of the key's members
    op         text NOT NULL,
    -- The key and the values hold only what the run's role could read.
    key        jsonb,
    key_hash   bigint GENERATED ALWAYS AS (harness.key_hash(key)) STORED,
    old_values jsonb,
    new_values jsonb,
    hidden     boolean NOT NULL,
    clipped    boolean NOT NULL,
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, action_id, ordinal)
);
CREATE INDEX change_row ON harness.change ((table_ref::bigint), key_hash);
CREATE INDEX change_key ON harness.change USING hash (key);
COMMENT ON TABLE harness.change IS 'Storage behind harness.changes';
COMMENT ON INDEX harness.change_row IS
    'For changes_of(); under row security no index can serve the equality of jsonb, which is not leakproof';
COMMENT ON INDEX harness.change_key IS 'The changes with a key, for roles that bypass row security';

CREATE TABLE harness.image (
    action_id bigint PRIMARY KEY,
    run_id    bigint NOT NULL,
    tables    json NOT NULL,
    refs      harness.catalog_ref[] NOT NULL -- those of "tables", in their order
);
CREATE INDEX image_run ON harness.image (run_id);
COMMENT ON TABLE harness.image IS
    'The whole rows that a reversible call changed, hidden ones too; only the engine reads it';
COMMENT ON INDEX harness.image_run IS 'For pruning: the images of a run';

CREATE SEQUENCE harness.write_number;
COMMENT ON SEQUENCE harness.write_number IS 'The order in which calls wrote, against which they are undone';

CREATE INDEX run_undone ON harness.run (undoes) WHERE undoes IS NOT NULL;
COMMENT ON INDEX harness.run_undone IS 'The runs that undo a run';

-- The images have no policy, since they hold what a run's role could not read.
ALTER TABLE harness.image ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.change ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.change FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (SELECT true FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.change IS 'For monitors, and whoever sees the run';

SELECT pg_catalog.pg_extension_config_dump('harness.change', '');
SELECT pg_catalog.pg_extension_config_dump('harness.image', '');
SELECT pg_catalog.pg_extension_config_dump('harness.write_number', '');
