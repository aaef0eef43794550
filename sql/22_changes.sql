-- The rows that calls changed.

CREATE TABLE harness.change (
    run_id     bigint NOT NULL,
    action_id  bigint NOT NULL,
    ordinal    bigint NOT NULL,
    tool       text NOT NULL,
    approver   text,
    actor      text,
    table_name text NOT NULL,
    op         text NOT NULL,
    -- These have only what the run's role could read.
    key        jsonb,
    key_hash   bigint GENERATED ALWAYS AS (pg_catalog.jsonb_hash_extended(key, 0)) STORED,
    old_values jsonb,
    new_values jsonb,
    hidden     boolean NOT NULL,
    clipped    boolean NOT NULL,
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, action_id, ordinal)
);
CREATE INDEX change_row ON harness.change (table_name, key_hash);
CREATE INDEX change_key ON harness.change USING hash (key);
COMMENT ON TABLE harness.change IS 'Storage behind harness.changes';
COMMENT ON INDEX harness.change_row IS
    'For changes_of(); under row security no index can serve the equality of jsonb, which is not leakproof';
COMMENT ON INDEX harness.change_key IS 'The changes with a key, for roles that bypass row security';

CREATE TABLE harness.image (
    action_id bigint PRIMARY KEY,
    run_id    bigint NOT NULL,
    tables    json NOT NULL
);
CREATE INDEX image_run ON harness.image (run_id);
COMMENT ON TABLE harness.image IS
    'The whole rows that a reversible call changed, hidden ones too; only the engine reads it';
COMMENT ON INDEX harness.image_run IS 'For pruning: the images of a run';

CREATE INDEX run_undone ON harness.run (undoes) WHERE undoes IS NOT NULL;
COMMENT ON INDEX harness.run_undone IS 'The runs that undo a run';

SELECT pg_catalog.pg_extension_config_dump('harness.change', '');
SELECT pg_catalog.pg_extension_config_dump('harness.image', '');
