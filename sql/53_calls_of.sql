-- For guards: the calls of a tool that have been made, by any run.

CREATE FUNCTION harness.calls_of(tool text) RETURNS SETOF harness.actions
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_calls_of';
COMMENT ON FUNCTION harness.calls_of(text) IS 'In a guard: every run''s calls of a tool that were made';

CREATE FUNCTION harness.calls_of(tool text, since timestamptz) RETURNS SETOF harness.actions
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_calls_since';
COMMENT ON FUNCTION harness.calls_of(text, timestamptz) IS 'In a guard: the calls of a tool that were made since a time';

CREATE FUNCTION harness.calls_of(tool text, argument text, value anycompatible, since timestamptz DEFAULT '-infinity')
    RETURNS SETOF harness.actions LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_calls_with';
COMMENT ON FUNCTION harness.calls_of(text, text, anycompatible, timestamptz) IS
    'In a guard: the calls of a tool that were made with this value for an argument';
