-- Writing definitions.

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
    failed_if        text DEFAULT NULL,
    repeatable       boolean DEFAULT NULL,
    confirm          text DEFAULT NULL,
    reversible       boolean DEFAULT NULL,
    after            text[] DEFAULT NULL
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
    settle  text DEFAULT NULL,
    time_zone text DEFAULT NULL,
    shared  boolean DEFAULT NULL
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
    run_as       text DEFAULT NULL,
    shared_memory boolean DEFAULT NULL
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
    content  boolean DEFAULT NULL,
    buttons  boolean DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_define_hook';
COMMENT ON FUNCTION harness.define_hook IS
    'Creates or replaces a hook: events go to a SQL function, a NOTIFY channel or a server';

CREATE FUNCTION harness.undefine(
    kind text,
    name text
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_undefine';
COMMENT ON FUNCTION harness.undefine IS
    'Removes a model, tool, agent, guard, budget or hook that no other definition uses';
