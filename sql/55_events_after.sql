-- Following the events of all runs.

CREATE FUNCTION harness.events_after(cursor bigint, max_events bigint DEFAULT 1000)
    RETURNS SETOF harness.events LANGUAGE c AS 'MODULE_PATHNAME', 'harness_events_after';
COMMENT ON FUNCTION harness.events_after IS
    'The events after the one with this id, in order, as far as no earlier one can still commit';
