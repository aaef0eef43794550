-- Which of a thread's runs a new turn must look at.  See src/store/horizon.h.
-- Both tables can be rebuilt from the record, so dumps leave them out.

CREATE TABLE harness.horizon (
    -- A hash of the role, tenant, user and thread_id.
    thread     text COLLATE "C" PRIMARY KEY,
    -- A run of the thread, with which this row is pruned.
    run_id     bigint NOT NULL,
    last_begun bigint NOT NULL,
    summary_id bigint NOT NULL DEFAULT 0,
    first_run  bigint NOT NULL DEFAULT 0,
    kept       bigint[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 80);
CREATE INDEX horizon_run ON harness.horizon (run_id);
COMMENT ON TABLE harness.horizon IS 'For each thread, the runs that its latest summary does not stand for';
COMMENT ON INDEX harness.horizon_run IS 'For pruning';

CREATE TABLE harness.revised_turn (
    run_id    bigint PRIMARY KEY,
    thread_id text NOT NULL
);
CREATE INDEX revised_turn_thread ON harness.revised_turn (thread_id);
COMMENT ON TABLE harness.revised_turn IS 'The runs of threads that have had a write undone by another run';
COMMENT ON INDEX harness.revised_turn_thread IS 'Those of one thread';

ALTER TABLE harness.horizon ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.revised_turn ENABLE ROW LEVEL SECURITY;
