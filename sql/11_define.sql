-- Writing definitions.

-- Two types that exist only for arguments.  No function takes both json and
-- jsonb, or both text and regproc, without a cast; overloads would be ambiguous,
-- and "any" refuses a driver's untyped parameter.

CREATE TYPE harness.any_json;
CREATE FUNCTION harness.any_json_in(cstring) RETURNS harness.any_json
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'json_in';
CREATE FUNCTION harness.any_json_out(harness.any_json) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'json_out';
CREATE TYPE harness.any_json (
    INPUT = harness.any_json_in, OUTPUT = harness.any_json_out, LIKE = json);
COMMENT ON TYPE harness.any_json IS 'An argument given as json, jsonb or text';
COMMENT ON FUNCTION harness.any_json_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.any_json_out(harness.any_json) IS 'I/O';

CREATE CAST (json AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (jsonb AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (text AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS harness.any_json) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (json AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (jsonb AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (text AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (varchar AS harness.any_json) IS 'For arguments';

CREATE TYPE harness.function_name;
CREATE FUNCTION harness.function_name_in(cstring) RETURNS harness.function_name
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'textin';
CREATE FUNCTION harness.function_name_out(harness.function_name) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'textout';
CREATE TYPE harness.function_name (
    INPUT = harness.function_name_in, OUTPUT = harness.function_name_out, LIKE = text, CATEGORY = 'S');
COMMENT ON TYPE harness.function_name IS 'An argument given as text, regproc or regprocedure';
COMMENT ON FUNCTION harness.function_name_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.function_name_out(harness.function_name) IS 'I/O';

CREATE CAST (text AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (name AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (regproc AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (regprocedure AS harness.function_name) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (text AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (varchar AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (name AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (regproc AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (regprocedure AS harness.function_name) IS 'For arguments';

CREATE FUNCTION harness.define_model(
    name              text,
    server            text DEFAULT NULL,
    model             text DEFAULT NULL,
    function          harness.function_name DEFAULT NULL,
    replies           harness.any_json DEFAULT NULL,
    context_tokens    bigint DEFAULT NULL,
    max_output_tokens bigint DEFAULT NULL,
    price             harness.any_json DEFAULT NULL,
    options           harness.any_json DEFAULT NULL,
    fallback          text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_model';
COMMENT ON FUNCTION harness.define_model IS
    'Creates or replaces a model: one behind a server, a SQL function, or scripted replies';

CREATE FUNCTION harness.define_tool(
    name             text,
    function         harness.function_name DEFAULT NULL,
    agent            text DEFAULT NULL,
    server           text DEFAULT NULL,
    path             text DEFAULT NULL,
    method           text DEFAULT NULL,
    encoding         text DEFAULT NULL,
    headers          harness.any_json DEFAULT NULL,
    description      text DEFAULT NULL,
    input_schema     harness.any_json DEFAULT NULL,
    output_schema    harness.any_json DEFAULT NULL,
    bind             harness.any_json DEFAULT NULL,
    sources          text[] DEFAULT NULL,
    timeout          interval DEFAULT NULL,
    price            numeric DEFAULT NULL,
    risk             text DEFAULT NULL,
    approver         text DEFAULT NULL,
    approval_timeout interval DEFAULT NULL,
    preview          harness.function_name DEFAULT NULL,
    idempotent       boolean DEFAULT NULL,
    compensate       text DEFAULT NULL,
    reconcile        text DEFAULT NULL,
    confirmed_if     text DEFAULT NULL,
    failed_if        text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_tool';
COMMENT ON FUNCTION harness.define_tool IS
    'Creates or replaces a tool: a SQL function, another agent, or an HTTP or MCP call';

CREATE FUNCTION harness.define_guard(
    name     text,
    function harness.function_name DEFAULT NULL,
    tools    text[] DEFAULT NULL,
    agent    text DEFAULT NULL,
    stage    text DEFAULT NULL,
    on_fail  text DEFAULT NULL,
    message  text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_guard';
COMMENT ON FUNCTION harness.define_guard IS
    'Creates or replaces a guard: a function that must return true for a run or a call to go on';

CREATE FUNCTION harness.define_budget(
    name    text,
    max     numeric DEFAULT NULL,
    measure text DEFAULT NULL,
    per     text[] DEFAULT NULL,
    period  interval DEFAULT NULL,
    tools   text[] DEFAULT NULL,
    agent   text DEFAULT NULL,
    settle  text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_budget';
COMMENT ON FUNCTION harness.define_budget IS
    'Creates or replaces a budget: a ceiling that runs share';

CREATE FUNCTION harness.define_agent(
    name         text,
    model        text DEFAULT NULL,
    instructions text DEFAULT NULL,
    tools        text[] DEFAULT NULL,
    contract     harness.any_json DEFAULT NULL,
    judge        text DEFAULT NULL,
    run_as       text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_agent';
COMMENT ON FUNCTION harness.define_agent IS
    'Creates or replaces an agent: a model with instructions, tools and a contract';

CREATE FUNCTION harness.define_hook(
    name     text,
    events   text[] DEFAULT NULL,
    agent    text DEFAULT NULL,
    function harness.function_name DEFAULT NULL,
    channel  text DEFAULT NULL,
    server   text DEFAULT NULL,
    link     text DEFAULT NULL,
    content  boolean DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_hook';
COMMENT ON FUNCTION harness.define_hook IS
    'Creates or replaces a hook: events go to a SQL function, a NOTIFY channel or a server';

CREATE FUNCTION harness.undefine(
    kind text,
    name text
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_undefine';
COMMENT ON FUNCTION harness.undefine IS
    'Removes a model, tool, agent, guard, budget or hook that no other definition uses';
