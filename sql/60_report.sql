-- The handoff report.

CREATE FUNCTION harness.report(run bigint, format text DEFAULT 'markdown') RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_report';
COMMENT ON FUNCTION harness.report IS
    'What a run did, proved, spent and left open, from its record; as markdown, json or html';

CREATE FUNCTION harness.thread_report(run bigint, format text DEFAULT 'markdown') RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_thread_report';
COMMENT ON FUNCTION harness.thread_report IS
    'The conversation of that run''s thread, and the report of each turn; as markdown, json or html';
