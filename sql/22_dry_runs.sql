-- The storage of dry runs and forks.

CREATE INDEX run_dry ON harness.run (dry_root_id) WHERE dry_root_id IS NOT NULL;
CREATE INDEX run_fork ON harness.run (fork_of) WHERE fork_of IS NOT NULL;
CREATE INDEX run_evaluation ON harness.run (evaluation_id) WHERE evaluation_id IS NOT NULL;
COMMENT ON INDEX harness.run_dry IS 'The dry runs that see each other''s writes';
COMMENT ON INDEX harness.run_fork IS 'The forks of a run';
COMMENT ON INDEX harness.run_evaluation IS 'The forks of an evaluation';

CREATE TABLE harness.dry_write (
    run_id  bigint NOT NULL,
    call_id bigint NOT NULL,
    images  json,
    charges json,
    memory  text,
    tables  json,
    recorded_charges json,
    made_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    PRIMARY KEY (run_id, call_id)
);
COMMENT ON TABLE harness.dry_write IS 'What the calls of dry runs would have left behind, for their later calls to see';

-- The table holds whole rows, which the run's role may not be allowed to read.  So it has no policy.
ALTER TABLE harness.dry_write ENABLE ROW LEVEL SECURITY;
SELECT pg_catalog.pg_extension_config_dump('harness.dry_write', '');
