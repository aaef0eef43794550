CREATE PROCEDURE harness.await(
    run bigint, timeout interval DEFAULT '30 seconds',
    INOUT id bigint DEFAULT NULL, INOUT status text DEFAULT NULL, INOUT answer text DEFAULT NULL
) LANGUAGE c AS 'MODULE_PATHNAME', 'harness_await';
COMMENT ON PROCEDURE harness.await IS 'Commits, and waits as wait() does, but holds no snapshot meanwhile';
