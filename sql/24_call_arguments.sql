-- Looking calls up by an argument.  See src/gate/lookup.h and family_index.h.

CREATE TABLE harness.call_argument (
    run_id     bigint NOT NULL,
    call_id    bigint NOT NULL,
    -- A hash of the tool and the argument's name and value; for family_index.h, also of the family.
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
