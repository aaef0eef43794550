\echo Use "CREATE EXTENSION harness" to load this file. \quit

-- The control file's "schema" implies this; it is stated for readers and for pgspot.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.<>) 'UTF8' THEN
        RAISE EXCEPTION 'harness requires a database with encoding UTF8'
            USING ERRCODE = 'feature_not_supported',
                  DETAIL = 'Models answer in Unicode, which other encodings cannot store.';
    END IF;
END
$$;

CREATE SCHEMA harness;
COMMENT ON SCHEMA harness IS 'A durable runtime for model-driven agents';
-- Endpoints: every address that the extension may contact is a server of this wrapper.

CREATE FUNCTION harness.validate_options(options text[], catalog oid) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_validate_options';
COMMENT ON FUNCTION harness.validate_options(text[], oid) IS
    'Checks the options of a server or user mapping of the wrapper harness';

CREATE FOREIGN DATA WRAPPER harness VALIDATOR harness.validate_options;
COMMENT ON FOREIGN DATA WRAPPER harness IS 'The addresses that runs may reach, and their keys';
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
-- Definitions: one table has every version of every kind.

CREATE SEQUENCE harness.definition_version;
COMMENT ON SEQUENCE harness.definition_version IS 'Numbers the versions of all definitions';

CREATE TABLE harness.definition (
    version     bigint PRIMARY KEY DEFAULT pg_catalog.nextval('harness.definition_version'),
    kind        text COLLATE pg_catalog."C" NOT NULL
                CONSTRAINT definition_kind_known
                CHECK (kind IN ('model', 'tool', 'agent', 'guard', 'budget', 'hook')),
    name        text COLLATE pg_catalog."C" NOT NULL,
    spec        json NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    replaced_at timestamptz
);
COMMENT ON TABLE harness.definition IS
    'Every version of every definition; runs refer to the versions that they started with';
COMMENT ON CONSTRAINT definition_kind_known ON harness.definition IS
    'The kinds that have a define_ function';
COMMENT ON COLUMN harness.definition.spec IS
    'The checked arguments; json, because the order of a schema''s keys reaches the model';
COMMENT ON COLUMN harness.definition.replaced_at IS
    'When it was redefined or undefined; NULL for the current version';

CREATE UNIQUE INDEX definition_current ON harness.definition (kind, name) WHERE replaced_at IS NULL;
COMMENT ON INDEX harness.definition_current IS 'One current version for each kind and name';

ALTER SEQUENCE harness.definition_version OWNED BY harness.definition.version;
ALTER TABLE harness.definition ENABLE ROW LEVEL SECURITY;
SELECT pg_catalog.pg_extension_config_dump('harness.definition', '');
SELECT pg_catalog.pg_extension_config_dump('harness.definition_version', '');

CREATE FUNCTION harness.definition_changed() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_definition_changed';
COMMENT ON FUNCTION harness.definition_changed() IS 'Empties the caches of definitions';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON harness.definition
    FOR EACH STATEMENT EXECUTE FUNCTION harness.definition_changed();
ALTER TABLE harness.definition ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON harness.definition IS 'Empties the caches of definitions';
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
-- Defining tools from the list of an MCP server.

CREATE FUNCTION harness.import_tools(
    server text,
    names  text[] DEFAULT NULL,
    risk   text DEFAULT NULL
) RETURNS TABLE (name text, path text, risk text, annotations jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_import_tools';
COMMENT ON FUNCTION harness.import_tools IS
    'Defines the tools that an MCP server lists, or those of them that are named';
-- The current definitions: a view for each kind.  Add a new column at the end of its view,
-- because the update script uses CREATE OR REPLACE.

CREATE VIEW harness.models WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         server text, model text, function text, replies json, context_tokens bigint,
         max_output_tokens bigint, price jsonb, options json, fallback text, search_path text)
WHERE d.kind = 'model' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.models IS 'The current models';

CREATE VIEW harness.tools WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'repeatable', d.spec ->> 'hinted_repeatable', 'false')::boolean AS repeatable,
       COALESCE(d.spec ->> 'confirm', CASE s.risk WHEN 'medium' THEN 'button' ELSE 'none' END) AS confirm,
       COALESCE(d.spec ->> 'reversible', 'false')::boolean AS reversible,
       ARRAY(SELECT pg_catalog.json_array_elements_text(d.spec -> 'after')) AS after
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         function text, agent text, server text, path text, method text, encoding text,
         headers jsonb, description text, input_schema json, output_schema json, bind jsonb,
         sources text[], timeout interval, price numeric, risk text, approver text,
         approval_timeout interval, preview text, idempotent boolean, compensate text,
         reconcile text, confirmed_if text, failed_if text, search_path text)
WHERE d.kind = 'tool' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.tools IS 'The current tools, less the built-in ones';

CREATE VIEW harness.agents WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'shared_memory', 'false')::boolean AS shared_memory
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         model text, instructions text, tools text[], contract json, judge text, run_as text)
WHERE d.kind = 'agent' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.agents IS 'The current agents';

CREATE VIEW harness.guards WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         function text, tools text[], agent text, stage text, on_fail text, message text,
         search_path text)
WHERE d.kind = 'guard' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.guards IS 'The current guards';

CREATE VIEW harness.budgets WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       CASE WHEN s.period IS NOT NULL THEN COALESCE(d.spec ->> 'time_zone', 'UTC') END AS time_zone,
       COALESCE(d.spec ->> 'shared', 'false')::boolean AS shared
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         max numeric, measure text, per text[], period interval, tools text[], agent text,
         settle text)
WHERE d.kind = 'budget' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.budgets IS 'The current budgets';

CREATE VIEW harness.hooks WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'buttons', 'false')::boolean AS buttons
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         events text[], agent text, function text, channel text, server text, link text,
         content boolean, search_path text)
WHERE d.kind = 'hook' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.hooks IS 'The current hooks';
-- Indexes that let a change of one definition read only the definitions that it may affect.
-- Their conditions are wrapped in CASE, so that the planner picks each index only for the
-- statement that it was made for.

CREATE INDEX definition_uses ON harness.definition USING gin (
    (CASE WHEN replaced_at IS NULL THEN (spec -> 'uses')::jsonb END) jsonb_path_ops) WITH (fastupdate = off);
COMMENT ON INDEX harness.definition_uses IS 'The current definitions that name another';

CREATE INDEX definition_general ON harness.definition (COALESCE(spec ->> 'agent', ''))
    WHERE CASE WHEN replaced_at IS NULL AND kind IN ('guard', 'budget') THEN spec -> 'tools' IS NULL END;
COMMENT ON INDEX harness.definition_general IS 'The current guards and budgets that name no tool';

CREATE INDEX definition_letters ON harness.definition ((
    CASE WHEN replaced_at IS NOT NULL THEN NULL
         WHEN pg_catalog.octet_length(name) <> pg_catalog.length(name) THEN ''
         ELSE pg_catalog.lower(pg_catalog.regexp_replace(name, '[^A-Za-z0-9]', '', 'g')) END));
COMMENT ON INDEX harness.definition_letters IS 'The names that differ only in letter case and punctuation';

CREATE INDEX definition_budget ON harness.definition (name, created_at) WHERE kind = 'budget';
COMMENT ON INDEX harness.definition_budget IS 'When a budget was first defined';
-- The function behind the generated column harness.memory.words.

CREATE FUNCTION harness.memory_words(content text) RETURNS tsvector
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_memory_words';
COMMENT ON FUNCTION harness.memory_words IS 'What recall() finds a memory by';
-- The record of runs.  Users read it through the views; only src/store writes it.
--
-- JSON is stored as json, which keeps the order of keys.  Statuses are checked
-- by the transition tables in src/apply: a CHECK constraint would be
-- parsed again by every statement on the hot path.  For the same reason there
-- are no foreign keys.  A row's "version" is that of its run when the row was
-- last written, so that a worker reads only what has changed.
--
-- An update logs everything from the first byte that changes to the last, so columns
-- that change are kept together.  In harness.call, a count of 0 is stored as null, to save room.

CREATE SEQUENCE harness.run_id;
CREATE SEQUENCE harness.step_id;
CREATE SEQUENCE harness.call_id;
CREATE SEQUENCE harness.message_id;
CREATE SEQUENCE harness.event_id;
CREATE SEQUENCE harness.inbox_id;
CREATE SEQUENCE harness.memory_id;

CREATE TABLE harness.run (
    id             bigint PRIMARY KEY,
    agent          text,
    agent_version  bigint,
    tool_versions  json,
    -- A role is stored by name and by OID, and both must match, since either can be reused.
    role           text NOT NULL,
    role_id        regrole NOT NULL,
    started_by     text NOT NULL,
    started_by_id  regrole NOT NULL,
    tenant_id      text,
    user_id        text,
    task_id        text,
    thread_id      text,
    parent_id      bigint,
    parent_call_id bigint,
    root_id        bigint NOT NULL,
    depth          bigint NOT NULL,
    outer_accounts json,
    approved_calls json,
    contract       json,
    settings       json,
    continues      bigint,
    inherited      json,
    news           json,
    replan         json,
    -- How the run will end, once that is decided.  Until then stop_status is 'queued'.
    stop_status    text NOT NULL,
    stop_code      text,
    stop_reason    text,
    stop_step_id   bigint,
    stop_compensates boolean NOT NULL,
    status         text NOT NULL,
    reason_code    text,
    reason         text,
    answer         text,
    output         json,
    tokens         bigint NOT NULL,
    cost           numeric,
    tool_calls     bigint NOT NULL,
    active_ms      bigint NOT NULL,
    active_since   timestamptz,
    retried_after  bigint NOT NULL,
    -- See harness.origin.  A run that was adopted from elsewhere is "restored" until resumed.
    origin         bigint NOT NULL,
    restored       boolean NOT NULL,
    created_at     timestamptz NOT NULL,
    started_at     timestamptz,
    finished_at    timestamptz,
    version        bigint NOT NULL,
    era            bigint NOT NULL DEFAULT 0,
    heard_after    bigint NOT NULL DEFAULT 0,
    key_seed       text,
    heard_turn     bigint NOT NULL DEFAULT 0,
    -- For a task_id: the table whose trigger gave it, and the budget before any resume() raised it.
    task_table     text,
    task_budget    json,
    attachments    json,
    undoes         bigint,
    -- Dry runs with the same dry_root_id see each other's writes.  See src/engine/fork.h for "fork".
    dry_root_id    bigint,
    fork_of        bigint,
    fork           json,
    evaluation_id  bigint,
    -- These describe an outside agent's call.  See src/engine/outside.h.
    caller         text,
    tool_key       text COLLATE "C",
    call_key       text COLLATE "C",
    repeats        bigint,
    objections     json,
    unseen         json,
    verified       boolean NOT NULL DEFAULT false,
    unmade         json
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX run_task ON harness.run (task_id, agent, started_by, tenant_id, user_id, task_table)
    NULLS NOT DISTINCT WHERE task_id IS NOT NULL;
CREATE INDEX run_thread ON harness.run (thread_id, started_by, id) WHERE thread_id IS NOT NULL;
CREATE UNIQUE INDEX run_continued ON harness.run (continues) WHERE continues IS NOT NULL;
CREATE INDEX run_parent ON harness.run (parent_id) WHERE parent_id IS NOT NULL;
COMMENT ON TABLE harness.run IS 'Storage behind harness.runs';
COMMENT ON INDEX harness.run_task IS
    'Makes start() idempotent: one run for each task_id of an agent, starter, tenant, user and table';
COMMENT ON INDEX harness.run_thread IS 'The runs of a thread, in order';
COMMENT ON INDEX harness.run_continued IS 'A run is continued at most once';
COMMENT ON INDEX harness.run_parent IS 'The children of a run';

CREATE TABLE harness.step (
    id           bigint PRIMARY KEY,
    run_id       bigint NOT NULL,
    version      bigint NOT NULL,
    plan_version bigint NOT NULL,
    spec         json,
    is_final     boolean NOT NULL,
    status       text NOT NULL,
    retry_count  bigint NOT NULL,
    input        json,
    output       json,
    started_at   timestamptz,
    finished_at  timestamptz
);
CREATE INDEX step_run ON harness.step (run_id);
COMMENT ON TABLE harness.step IS 'Storage behind harness.steps';
COMMENT ON INDEX harness.step_run IS 'The steps of a run';

CREATE TABLE harness.call (
    id                 bigint PRIMARY KEY,
    run_id             bigint NOT NULL,
    tenant_id          text,
    step_id            bigint,
    parent_id          bigint,
    message_id         bigint,
    ordinal            bigint,
    kind               text NOT NULL,
    purpose            text NOT NULL,
    name               text,
    status             text NOT NULL,
    reason_code        text,
    reason             text,
    verdict            text NOT NULL,
    args               json,
    result             json,
    detail             json,
    diff               json,
    fingerprint        json,
    wrote              boolean NOT NULL,
    idempotency_key    text,
    attempts           bigint NOT NULL,
    recoveries         bigint,
    ticket             bigint,
    hold               json,
    input_tokens       bigint,
    cached_tokens      bigint,
    cache_write_tokens bigint,
    output_tokens      bigint,
    cost               numeric,
    due_at             timestamptz,
    created_at         timestamptz NOT NULL,
    started_at         timestamptz,
    finished_at        timestamptz,
    version            bigint NOT NULL,
    revision           bigint NOT NULL
) WITH (fillfactor = 90);
CREATE INDEX call_run ON harness.call (run_id);
CREATE INDEX call_person ON harness.call (purpose, id) WHERE kind = 'person';
-- An action enters this index in the transaction that performs it, which is how
-- a serializable guard that has read calls_of() comes to conflict with it.
CREATE INDEX call_performed ON harness.call (name, started_at)
    WHERE idempotency_key IS NOT NULL AND started_at IS NOT NULL;
CREATE INDEX call_delivery ON harness.call (name, id) WHERE kind = 'hook';
COMMENT ON TABLE harness.call IS
    'Everything that a run does or awaits: storage behind actions, model_calls, approvals, checks and deliveries';
COMMENT ON INDEX harness.call_run IS 'The calls of a run';
COMMENT ON INDEX harness.call_person IS 'For approvals and resolve(): what is asked of people';
COMMENT ON INDEX harness.call_performed IS 'For calls_of(): the calls of a tool that were made';
COMMENT ON INDEX harness.call_delivery IS
    'For deliveries and redeliver(): the deliveries to a hook';

CREATE TABLE harness.message (
    run_id     bigint NOT NULL,
    id         bigint NOT NULL,
    version    bigint NOT NULL,
    step_id    bigint,
    call_id    bigint,
    role       text NOT NULL,
    purpose    text NOT NULL,
    -- Null if it is the result of the call, which is not stored again.
    content    text,
    tool_calls json,
    native     json,
    origin     text,
    prefix     bigint,
    created_at timestamptz NOT NULL,
    attachments json,
    PRIMARY KEY (run_id, id)
);
COMMENT ON TABLE harness.message IS 'Storage behind harness.messages';

CREATE TABLE harness.event (
    run_id     bigint NOT NULL,
    id         bigint NOT NULL,
    type       text NOT NULL,
    data       json NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, id)
);
CREATE UNIQUE INDEX event_order ON harness.event (id);
COMMENT ON TABLE harness.event IS 'Storage behind harness.events';
COMMENT ON INDEX harness.event_order IS
    'For events_after(); the primary key serves one run''s events';

CREATE TABLE harness.queue (
    run_id   bigint PRIMARY KEY,
    version  bigint NOT NULL,
    tenant   text COLLATE "C" NOT NULL,
    priority bigint NOT NULL,
    stage    text NOT NULL,
    owner    bigint,
    wake_at  timestamptz,
    failures bigint NOT NULL,
    slow_code bigint
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 500);
CREATE INDEX queue_ready ON harness.queue (tenant, priority DESC, run_id) WHERE stage = 'ready';
CREATE INDEX queue_active ON harness.queue (tenant) WHERE stage = 'active';
CREATE INDEX queue_timer ON harness.queue (wake_at) WHERE wake_at IS NOT NULL AND stage <> 'ready';
CREATE INDEX queue_slow ON harness.queue (slow_code, tenant, priority DESC, run_id) WHERE stage = 'slow';
COMMENT ON TABLE harness.queue IS
    'One row for each run with work or deliveries left; not in dumps, so that a restored run does not go on by itself';
COMMENT ON INDEX harness.queue_ready IS
    'Each tenant''s ready runs, in the order in which they are taken';
COMMENT ON INDEX harness.queue_active IS 'Each tenant''s runs that are under way';
COMMENT ON INDEX harness.queue_slow IS 'The runs that wait for a place, by the slow code that they will execute';
COMMENT ON INDEX harness.queue_timer IS
    'The runs that wake at a time; a ready run''s wake_at is when it woke';

CREATE TABLE harness.inbox (
    run_id  bigint NOT NULL,
    id      bigint NOT NULL DEFAULT pg_catalog.nextval('harness.inbox_id'),
    command json NOT NULL,
    PRIMARY KEY (run_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE harness.inbox IS 'What a run''s owner has yet to be told';

CREATE TABLE harness.account (
    budget       text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    period_start timestamptz NOT NULL,
    used         numeric NOT NULL,
    held         numeric NOT NULL,
    -- Only for the budgets of runs and steps, which child runs read here.
    max          numeric,
    tenant_id    text,
    run_id       bigint,
    PRIMARY KEY (key, budget, period_start)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);
-- No update changes its columns, so updates stay HOT.
CREATE INDEX account_window ON harness.account (budget, period_start)
    WHERE period_start > '-infinity';
COMMENT ON TABLE harness.account IS 'The ledger: storage behind harness.budget_usage';
COMMENT ON INDEX harness.account_window IS 'For pruning: the past periods of a budget';

CREATE TABLE harness.ceiling (
    budget text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    max    numeric NOT NULL CONSTRAINT ceiling_not_negative CHECK (max >= 0),
    PRIMARY KEY (budget, key)
);
COMMENT ON TABLE harness.ceiling IS 'The ceilings that set_budget() gave to single keys';
COMMENT ON CONSTRAINT ceiling_not_negative ON harness.ceiling IS 'A ceiling is 0 or more';

CREATE TABLE harness.lease (
    resource   text NOT NULL,
    tenant_id  text,
    run_id     bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    CONSTRAINT lease_exclusive UNIQUE NULLS NOT DISTINCT (resource, tenant_id)
);
-- tenant_id may be null, so there is no primary key.  Without a replica identity,
-- a publication of all tables would forbid deleting from the table.
ALTER TABLE harness.lease REPLICA IDENTITY FULL;
CREATE INDEX lease_run ON harness.lease (run_id);
COMMENT ON TABLE harness.lease IS 'Storage behind harness.claims';
COMMENT ON CONSTRAINT lease_exclusive ON harness.lease IS
    'One holder for each resource of a tenant';
COMMENT ON INDEX harness.lease_run IS 'The leases that a run gives up when it ends';

CREATE TABLE harness.memory (
    id         bigint PRIMARY KEY DEFAULT pg_catalog.nextval('harness.memory_id'),
    role       text NOT NULL,
    role_id    regrole NOT NULL,
    tenant_id  text,
    user_id    text,
    run_id     bigint,
    content    text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    words      tsvector NOT NULL GENERATED ALWAYS AS (harness.memory_words(content)) STORED
);
CREATE INDEX memory_owner ON harness.memory
    (role, COALESCE(tenant_id, ''), COALESCE(user_id, ''), pg_catalog.hashtext(content));
COMMENT ON TABLE harness.memory IS 'Storage behind harness.memories';
COMMENT ON INDEX harness.memory_owner IS
    'The memories of one role, tenant and user; and for remember(), those that may have a text';

SELECT pg_catalog.pg_extension_config_dump('harness.run', '');
SELECT pg_catalog.pg_extension_config_dump('harness.step', '');
SELECT pg_catalog.pg_extension_config_dump('harness.call', '');
SELECT pg_catalog.pg_extension_config_dump('harness.message', '');
SELECT pg_catalog.pg_extension_config_dump('harness.event', '');
SELECT pg_catalog.pg_extension_config_dump('harness.inbox', '');
SELECT pg_catalog.pg_extension_config_dump('harness.account', '');
SELECT pg_catalog.pg_extension_config_dump('harness.ceiling', '');
SELECT pg_catalog.pg_extension_config_dump('harness.lease', '');
SELECT pg_catalog.pg_extension_config_dump('harness.memory', '');
SELECT pg_catalog.pg_extension_config_dump('harness.run_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.step_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.call_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.message_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.event_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.inbox_id', '');
SELECT pg_catalog.pg_extension_config_dump('harness.memory_id', '');

COMMENT ON SEQUENCE harness.run_id IS 'Ids of runs';
COMMENT ON SEQUENCE harness.step_id IS 'Ids of steps';
COMMENT ON SEQUENCE harness.call_id IS 'Ids of calls, which rise within a run';
COMMENT ON SEQUENCE harness.message_id IS 'Ids of messages, which rise within a thread';
COMMENT ON SEQUENCE harness.event_id IS 'Ids of events';
COMMENT ON SEQUENCE harness.inbox_id IS 'The order of commands in the inbox';
COMMENT ON SEQUENCE harness.memory_id IS 'Ids of memories';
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
-- Telling a copy of the database from the original.
--
-- Each run records its origin: a random number, which a dump does not carry,
-- mixed with the database's OID, which a template does not pass on.  A standby
-- and pg_upgrade keep both.  A run of another origin was restored or copied.

-- A physical copy also keeps the number and the OID.  To detect one, the row names the
-- server that last advanced the runs; see src/store/server.h.
CREATE TABLE harness.origin (
    seed   bigint NOT NULL,
    era    bigint NOT NULL DEFAULT 0,
    server json,
    secret uuid NOT NULL DEFAULT pg_catalog.gen_random_uuid()
);
ALTER TABLE harness.origin REPLICA IDENTITY FULL;
COMMENT ON TABLE harness.origin IS 'One random number for this installation; not in dumps, so that a restore shows';
COMMENT ON COLUMN harness.origin.secret IS 'Signs the buttons of messages to Slack';
ALTER TABLE harness.origin ENABLE ROW LEVEL SECURITY;
INSERT INTO harness.origin
VALUES (('x' || pg_catalog.right(pg_catalog.gen_random_uuid()::text, 12))::bit(48)::bigint);
-- Reading and changing the origin, which 25_origin.sql explains.

CREATE FUNCTION harness.current_origin() RETURNS bigint
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_current_origin';
COMMENT ON FUNCTION harness.current_origin IS 'For the views: the origin of the runs that were started here';

-- This requires harness.paused.  Otherwise a worker that had already checked a run's
-- origin could begin a call before this commits.
CREATE FUNCTION harness.mark_as_copy() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    era CONSTANT bigint := (SELECT o.era FROM harness.origin o);
BEGIN
    PERFORM harness.refuse_inside_run('mark the database as a copy');
    IF NOT current_setting('harness.paused')::boolean THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot mark the database as a copy unless harness.paused is on',
            HINT = 'Turn harness.paused on, and reload.';
    END IF;

    -- Unlike UPDATE, this makes every process read the seed again.
    TRUNCATE harness.origin;
    INSERT INTO harness.origin
    VALUES (('x' || right(gen_random_uuid()::text, 12))::bit(48)::bigint, era, harness.server_identity());
    RETURN (SELECT count(*) FROM harness.run WHERE finished_at IS NULL);
END
$$;
COMMENT ON FUNCTION harness.mark_as_copy IS
    'Has the unfinished runs of a physical copy wait as after a restore, and returns how many';

CREATE FUNCTION harness.is_in_doubt(action bigint) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'harness_is_in_doubt';
COMMENT ON FUNCTION harness.is_in_doubt IS
    'For the views: whether this is an open external write that the source of this copy may have made';

CREATE FUNCTION harness.server_identity() RETURNS json
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_server_identity';
COMMENT ON FUNCTION harness.server_identity IS 'What tells this server from its physical copies';

UPDATE harness.origin SET server = harness.server_identity();
-- The settings that keep tenants and users apart; src/store/separation.h says why they are kept.

CREATE TABLE harness.kept_setting (
    name    text NOT NULL,
    value   text NOT NULL,
    kept_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp()
);
ALTER TABLE harness.kept_setting REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY;
COMMENT ON TABLE harness.kept_setting IS
    'The values that harness.tenant_setting and harness.captured_settings have had, which hold where those are empty';

CREATE POLICY readers ON harness.kept_setting FOR SELECT USING (true);
COMMENT ON POLICY readers ON harness.kept_setting IS 'For every level, as the settings themselves are';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON harness.kept_setting
    FOR EACH STATEMENT EXECUTE FUNCTION harness.definition_changed();
ALTER TABLE harness.kept_setting ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON harness.kept_setting IS 'Has every process read the table again';

-- A dump also takes a value that has been set since the extension was last used.
SELECT pg_catalog.pg_extension_config_dump('harness.kept_setting', $$
    UNION ALL SELECT s.name, s.value, pg_catalog.now()
    FROM (SELECT name, pg_catalog.current_setting(name, true) AS value
          FROM pg_catalog.unnest('{harness.tenant_setting,harness.captured_settings}'::text[]) name) s
    WHERE s.value <> '' AND (s.name, s.value) NOT IN (SELECT name, value FROM harness.kept_setting)$$);
-- The levels of access, and what the policies ask about the current user.
-- 90_access.sql grants the levels.

-- A role has a level if it may execute the level's function.
CREATE FUNCTION harness.level_run() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_approve() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_monitor() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_admin() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_serve() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
COMMENT ON FUNCTION harness.level_run() IS 'Marks the roles with access level "run"';
COMMENT ON FUNCTION harness.level_approve() IS 'Marks the roles with access level "approve"';
COMMENT ON FUNCTION harness.level_monitor() IS 'Marks the roles with access level "monitor"';
COMMENT ON FUNCTION harness.level_admin() IS 'Marks the roles with access level "admin"';
COMMENT ON FUNCTION harness.level_serve() IS 'Marks the roles with access level "serve"';

CREATE FUNCTION harness.has_access(level text) RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_has_access';
COMMENT ON FUNCTION harness.has_access IS 'Whether the current user has a level of access';

CREATE FUNCTION harness.visible_tenant() RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_visible_tenant';
COMMENT ON FUNCTION harness.visible_tenant IS
    'The tenant that harness.tenant_setting confines the current user to; null if it is not in use';
-- Who sees which rows.  src/api/access.c has the same rules for the verbs.

-- The inbox has no policy: only the engine reads it.
ALTER TABLE harness.run ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.step ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.call ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.message ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.event ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.queue ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.inbox ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.account ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.ceiling ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.lease ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.memory ENABLE ROW LEVEL SECURITY;

-- The subqueries make each function run once a query, not once a row.
CREATE POLICY readers ON harness.run FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (started_by = CURRENT_USER::text
        AND started_by_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant()))));
COMMENT ON POLICY readers ON harness.run IS
    'For monitors, and the role that started it, within its tenant';

CREATE POLICY readers ON harness.step FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.step IS 'For monitors, and whoever sees the run';

-- Hooks belong to admins, so the run's starter sees neither their deliveries nor their errors.
-- An approval of medium risk is confirmed by the run's own user, so approvers do not see it.
CREATE POLICY readers ON harness.call FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR ((kind = 'person' OR status = 'unknown' OR purpose = 'compensate')
        AND detail ->> 'risk_tier' IS DISTINCT FROM 'medium'
        AND (SELECT harness.has_access('approve'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant())))
    OR (kind <> 'hook' AND EXISTS (SELECT FROM harness.run r WHERE r.id = run_id)));
COMMENT ON POLICY readers ON harness.call IS
    'For monitors; approvers, what they must decide; whoever sees the run, all but deliveries';

CREATE POLICY readers ON harness.message FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.message IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.event FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR ((type LIKE 'approval.%' OR type = 'run.unresolved')
        AND (SELECT harness.has_access('approve'))
        AND (SELECT true FROM harness.call c WHERE c.run_id = event.run_id LIMIT 1))
    OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.event IS
    'For monitors; approvers, those about what they must decide; whoever sees the run';

-- Not EXISTS: the planner might hash all runs for it, which would make stuck_runs slow.
CREATE POLICY readers ON harness.queue FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (SELECT true FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.queue IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.lease FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.lease IS 'For monitors, and whoever sees the run';

-- A budget's keys can name customers, so a role that starts runs sees only its own tenant's accounts.
CREATE POLICY readers ON harness.account FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (run_id IS NULL
        AND tenant_id = (SELECT harness.visible_tenant())
        AND (SELECT harness.has_access('run'))));
COMMENT ON POLICY readers ON harness.account IS
    'For monitors; roles that start runs, their own tenant''s shared budgets';

CREATE POLICY readers ON harness.ceiling FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR EXISTS (SELECT FROM harness.account a WHERE a.budget = ceiling.budget AND a.key IN (
        ceiling.key,
        (SELECT E'\x1f' || pg_catalog.octet_length(t)::text || ':' || t FROM harness.visible_tenant() t) || ceiling.key)));
COMMENT ON POLICY readers ON harness.ceiling IS
    'For monitors, and whoever sees an account of that key';

CREATE POLICY readers ON harness.memory FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (role = CURRENT_USER::text
        AND role_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant()))));
COMMENT ON POLICY readers ON harness.memory IS
    'For monitors, and the role that owns it, within its tenant';

CREATE POLICY readers ON harness.definition FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (kind = 'budget' AND (SELECT harness.has_access('run'))));
COMMENT ON POLICY readers ON harness.definition IS
    'For monitors; roles that start runs, the budgets';
-- The rows that calls changed.

-- Tables and columns can be renamed, and their names reused, so a change refers to them by number.
CREATE TYPE harness.catalog_ref;
CREATE FUNCTION harness.catalog_ref_in(cstring) RETURNS harness.catalog_ref
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_catalog_ref_in';
CREATE FUNCTION harness.catalog_ref_out(harness.catalog_ref) RETURNS cstring
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_catalog_ref_out';
CREATE TYPE harness.catalog_ref (
    INPUT = harness.catalog_ref_in, OUTPUT = harness.catalog_ref_out, LIKE = bigint);
COMMENT ON TYPE harness.catalog_ref IS 'A table or a column, followed through renames, dumps and upgrades';
COMMENT ON FUNCTION harness.catalog_ref_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.catalog_ref_out(harness.catalog_ref) IS 'I/O';

CREATE CAST (bigint AS harness.catalog_ref) WITHOUT FUNCTION;
CREATE CAST (harness.catalog_ref AS bigint) WITHOUT FUNCTION;
COMMENT ON CAST (bigint AS harness.catalog_ref) IS 'A table''s OID, with a column''s number in the upper half';
COMMENT ON CAST (harness.catalog_ref AS bigint) IS 'A table''s OID, with a column''s number in the upper half';

CREATE FUNCTION harness.key_hash(key jsonb) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
SELECT sum(jsonb_hash(value)) FROM jsonb_path_query($1, 'strict $.*', silent => true) value
$$;
COMMENT ON FUNCTION harness.key_hash IS 'For changes_of(): a hash of a key that does not depend on its columns'' names';

CREATE TABLE harness.change (
    run_id     bigint NOT NULL,
    action_id  bigint NOT NULL,
    ordinal    bigint NOT NULL,
    tool       text NOT NULL,
    approver   text,
    actor      text,
    table_name text NOT NULL,
    table_ref  harness.catalog_ref NOT NULL,
    key_refs   harness.catalog_ref[] NOT NULL, -- in the order of the key's members
    op         text NOT NULL,
    -- The key and the values hold only what the run's role could read.
    key        jsonb,
    key_hash   bigint GENERATED ALWAYS AS (harness.key_hash(key)) STORED,
    old_values jsonb,
    new_values jsonb,
    hidden     boolean NOT NULL,
    clipped    boolean NOT NULL,
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, action_id, ordinal)
);
CREATE INDEX change_row ON harness.change ((table_ref::bigint), key_hash);
CREATE INDEX change_key ON harness.change USING hash (key);
COMMENT ON TABLE harness.change IS 'Storage behind harness.changes';
COMMENT ON INDEX harness.change_row IS
    'For changes_of(); under row security no index can serve the equality of jsonb, which is not leakproof';
COMMENT ON INDEX harness.change_key IS 'The changes with a key, for roles that bypass row security';

CREATE TABLE harness.image (
    action_id bigint PRIMARY KEY,
    run_id    bigint NOT NULL,
    tables    json NOT NULL,
    refs      harness.catalog_ref[] NOT NULL -- those of "tables", in their order
);
CREATE INDEX image_run ON harness.image (run_id);
COMMENT ON TABLE harness.image IS
    'The whole rows that a reversible call changed, hidden ones too; only the engine reads it';
COMMENT ON INDEX harness.image_run IS 'For pruning: the images of a run';

CREATE SEQUENCE harness.write_number;
COMMENT ON SEQUENCE harness.write_number IS 'The order in which calls wrote, against which they are undone';

CREATE INDEX run_undone ON harness.run (undoes) WHERE undoes IS NOT NULL;
COMMENT ON INDEX harness.run_undone IS 'The runs that undo a run';

-- The images have no policy, since they hold what a run's role could not read.
ALTER TABLE harness.image ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.change ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.change FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR (SELECT true FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.change IS 'For monitors, and whoever sees the run';

SELECT pg_catalog.pg_extension_config_dump('harness.change', '');
SELECT pg_catalog.pg_extension_config_dump('harness.image', '');
SELECT pg_catalog.pg_extension_config_dump('harness.write_number', '');
-- Images and PDFs.  The record describes them, and only this table has their bytes.

CREATE SEQUENCE harness.attachment_id;
COMMENT ON SEQUENCE harness.attachment_id IS 'Ids of attachments';

CREATE TABLE harness.attachment (
    id          bigint PRIMARY KEY DEFAULT pg_catalog.nextval('harness.attachment_id'),
    role        text NOT NULL,
    role_id     regrole NOT NULL,
    tenant_id   text,
    name        text,
    media_type  text NOT NULL,
    width       bigint,
    height      bigint,
    pages       bigint,
    sha256      bytea NOT NULL,
    attached_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    content     bytea NOT NULL
);
-- Such files are compressed already.
ALTER TABLE harness.attachment ALTER content SET STORAGE EXTERNAL;
CREATE INDEX attachment_content ON harness.attachment (sha256);
CREATE INDEX attachment_age ON harness.attachment (attached_at);
COMMENT ON TABLE harness.attachment IS 'Storage behind harness.attachments';
COMMENT ON INDEX harness.attachment_content IS 'For attach(): a file that is stored already';
COMMENT ON INDEX harness.attachment_age IS 'For pruning: the oldest files';

CREATE TABLE harness.attachment_use (
    run_id        bigint NOT NULL,
    attachment_id bigint NOT NULL,
    PRIMARY KEY (run_id, attachment_id)
);
CREATE INDEX attachment_users ON harness.attachment_use (attachment_id);
COMMENT ON TABLE harness.attachment_use IS 'The files that each run was given, or got from its tools';
COMMENT ON INDEX harness.attachment_users IS 'The runs that use a file';

SELECT pg_catalog.pg_extension_config_dump('harness.attachment', '');
SELECT pg_catalog.pg_extension_config_dump('harness.attachment_use', '');
SELECT pg_catalog.pg_extension_config_dump('harness.attachment_id', '');

ALTER TABLE harness.attachment ENABLE ROW LEVEL SECURITY;
ALTER TABLE harness.attachment_use ENABLE ROW LEVEL SECURITY;

CREATE POLICY readers ON harness.attachment_use FOR SELECT USING (
    (SELECT harness.has_access('monitor')) OR EXISTS (SELECT FROM harness.run r WHERE r.id = run_id));
COMMENT ON POLICY readers ON harness.attachment_use IS 'For monitors, and whoever sees the run';

CREATE POLICY readers ON harness.attachment FOR SELECT USING (
    (SELECT harness.has_access('monitor'))
    OR (role = CURRENT_USER::text
        AND role_id = (SELECT pg_catalog.to_regrole(pg_catalog.quote_ident(CURRENT_USER)))
        AND (SELECT harness.has_access('run'))
        AND ((SELECT harness.visible_tenant()) IS NULL
             OR tenant_id = (SELECT harness.visible_tenant())))
    OR (SELECT true FROM harness.attachment_use u WHERE u.attachment_id = id LIMIT 1));
COMMENT ON POLICY readers ON harness.attachment IS
    'For monitors; the role that owns it, within its tenant; whoever sees a run that uses it';

CREATE VIEW harness.attachments WITH (security_invoker) AS
SELECT id, role, tenant_id, name, media_type, pg_catalog.octet_length(content)::bigint AS size,
       width, height, pages, sha256, content,
       ARRAY(SELECT u.run_id FROM harness.attachment_use u WHERE u.attachment_id = a.id ORDER BY 1) AS runs,
       attached_at
FROM harness.attachment a;
COMMENT ON VIEW harness.attachments IS 'The images and PDFs that were attached, or came from tools';

CREATE FUNCTION harness.attach(
    content bytea, media_type text, name text DEFAULT NULL, tenant_id text DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_attach';
COMMENT ON FUNCTION harness.attach IS 'Stores an image or a PDF for runs to be given, and returns its id';
-- Tokens: who a request to "pgharness serve" acts as.

CREATE TABLE harness.token (
    name       text PRIMARY KEY,
    hash       text COLLATE pg_catalog."C" NOT NULL,
    role       text NOT NULL,
    role_id    regrole NOT NULL,
    tenant_id  text,
    agent      text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    expires_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX token_hash ON harness.token (hash);
COMMENT ON TABLE harness.token IS 'Storage behind harness.tokens';
COMMENT ON COLUMN harness.token.hash IS 'The SHA-256 of the digest that use_token() is given';
COMMENT ON INDEX harness.token_hash IS 'For use_token()';

-- A dropped role is dumped as a number, which on another server may be a new role of the same name.
SELECT pg_catalog.pg_extension_config_dump('harness.token', 'WHERE role = pg_catalog.pg_get_userbyid(role_id)');

ALTER TABLE harness.token ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.token FOR SELECT USING ((SELECT harness.has_access('monitor')));
COMMENT ON POLICY readers ON harness.token IS 'For monitors';

CREATE VIEW harness.tokens WITH (security_invoker) AS
SELECT name, role, tenant_id, agent,
       CASE WHEN role <> pg_catalog.pg_get_userbyid(role_id) THEN 'role_changed'
            WHEN expires_at <= pg_catalog.statement_timestamp() THEN 'expired'
            ELSE 'active' END AS status,
       created_by, created_at, expires_at
FROM harness.token;
COMMENT ON VIEW harness.tokens IS 'The tokens that have not been revoked, without their secrets';

CREATE FUNCTION harness.create_token(
    name text, role text, agent text, tenant_id text DEFAULT NULL, expires_at timestamptz DEFAULT NULL
) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'harness_create_token';
COMMENT ON FUNCTION harness.create_token IS 'Makes a token for a role, an agent and a tenant, and shows it this once';

CREATE FUNCTION harness.revoke_token(name text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_revoke_token';
COMMENT ON FUNCTION harness.revoke_token IS 'Removes a token';

CREATE FUNCTION harness.use_token(digest text) RETURNS jsonb
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_use_token';
COMMENT ON FUNCTION harness.use_token IS 'Makes this session that of a token''s role and tenant, until DISCARD ALL';
-- Slack's users: who a click on an approval's button acts as.

CREATE TABLE harness.slack_user (
    team_id     text NOT NULL,
    user_id     text NOT NULL,
    role        text NOT NULL,
    role_id     regrole NOT NULL,
    tenant_id   text,
    all_tenants boolean NOT NULL,
    created_by  text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    PRIMARY KEY (team_id, user_id)
);
COMMENT ON TABLE harness.slack_user IS 'Storage behind harness.slack_users';

-- A dropped role is dumped as a number, which on another server may be a new role of the same name.
SELECT pg_catalog.pg_extension_config_dump('harness.slack_user', 'WHERE role = pg_catalog.pg_get_userbyid(role_id)');

ALTER TABLE harness.slack_user ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.slack_user FOR SELECT USING ((SELECT harness.has_access('monitor')));
COMMENT ON POLICY readers ON harness.slack_user IS 'For monitors';

CREATE VIEW harness.slack_users WITH (security_invoker) AS
SELECT team_id, user_id, role, tenant_id, all_tenants,
       CASE WHEN role <> pg_catalog.pg_get_userbyid(role_id) THEN 'role_changed' ELSE 'active' END AS status,
       created_by, created_at
FROM harness.slack_user;
COMMENT ON VIEW harness.slack_users IS 'The people who may press an approval''s buttons in Slack, and as which role';

-- Dumps leave this table out, since no button works in a restored database.
CREATE TABLE harness.slack_click (
    id          text COLLATE pg_catalog."C" PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp()
);
ALTER TABLE harness.slack_click ENABLE ROW LEVEL SECURITY;
COMMENT ON TABLE harness.slack_click IS 'The clicks of the last hour, so that none counts twice';

CREATE FUNCTION harness.map_slack_user(
    team_id text, user_id text, role text, tenant_id text DEFAULT NULL, all_tenants boolean DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_map_slack_user';
COMMENT ON FUNCTION harness.map_slack_user IS 'Lets a Slack user decide approvals as a role';

CREATE FUNCTION harness.unmap_slack_user(team_id text, user_id text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_unmap_slack_user';
COMMENT ON FUNCTION harness.unmap_slack_user IS 'Removes a Slack user''s mapping';

CREATE FUNCTION harness.press_slack_button(team_id text, user_id text, button text, click_id text) RETURNS jsonb
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_press_slack_button';
COMMENT ON FUNCTION harness.press_slack_button IS 'Decides a button''s approval as a Slack user''s role, or says why not';
-- What users read.  These views are the stable interface; the tables behind them may change.

CREATE VIEW harness.runs WITH (security_invoker) AS
SELECT id, agent, role, started_by, tenant_id, user_id, task_id, thread_id, parent_id, root_id,
       depth, continues,
       CASE WHEN is_foreign THEN 'paused' ELSE status END AS status,
       CASE WHEN is_foreign THEN 'restored' ELSE reason_code END AS reason_code,
       CASE WHEN is_foreign
            THEN 'It was restored or copied from another database, and waits for harness.resume().'
            ELSE reason END AS reason,
       contract ->> 'user_goal' AS goal,
       (contract -> 'input')::jsonb AS input,
       contract::jsonb AS contract,
       CASE WHEN status = 'completed' THEN answer END AS answer,
       output::jsonb AS output,
       -- A running run's row is not written at every turn, so its spend is added up from its calls.
       CASE WHEN status <> 'running' THEN tokens
            ELSE (SELECT (COALESCE(sum(c.input_tokens), 0) + COALESCE(sum(c.output_tokens), 0))::bigint
                  FROM harness.call c WHERE c.run_id = run.id) END AS tokens,
       CASE WHEN status <> 'running' THEN cost
            ELSE (SELECT sum(c.cost) FROM harness.call c WHERE c.run_id = run.id) END AS cost,
       CASE WHEN status <> 'running' THEN tool_calls
            ELSE (SELECT count(*) FROM harness.call c
                  WHERE c.run_id = run.id AND c.idempotency_key IS NOT NULL AND c.attempts > 0) END AS tool_calls,
       created_at, started_at, finished_at,
       answer AS last_answer,
       agent_version, dry_root_id IS NOT NULL AS dry_run, fork_of, caller,
       verified, unmade::jsonb AS unmade
FROM harness.run,
     -- A run that was paused before it was copied keeps its own reason.
     LATERAL (SELECT finished_at IS NULL AND origin <> harness.current_origin()
                     AND (status <> 'paused' OR reason_code = 'child_paused')) o (is_foreign);
COMMENT ON VIEW harness.runs IS 'One row for each run; its spend does not include its children''s';

CREATE VIEW harness.steps WITH (security_invoker) AS
SELECT id, run_id, spec ->> 'id' AS key, plan_version, spec ->> 'step' AS title, status,
       ARRAY(SELECT pg_catalog.json_array_elements_text(spec -> 'after')) AS after,
       COALESCE((spec -> 'done_criteria')::jsonb, '[]') AS done_criteria,
       CASE WHEN spec -> 'allowed_tools' IS NOT NULL
            THEN ARRAY(SELECT pg_catalog.json_array_elements_text(spec -> 'allowed_tools'))
       END AS allowed_tools,
       spec ->> 'agent' AS agent,
       retry_count, input::jsonb AS input, output::jsonb AS output, started_at, finished_at
FROM harness.step;
COMMENT ON VIEW harness.steps IS 'The steps of each run''s plan; a run without a plan has one';

CREATE VIEW harness.actions WITH (security_invoker) AS
SELECT id, run_id, step_id, tenant_id, name AS tool, purpose, args::jsonb AS args,
       CASE WHEN in_doubt THEN 'unknown' ELSE status END AS status,
       CASE WHEN in_doubt THEN 'restored' ELSE reason_code END AS reason_code,
       CASE WHEN in_doubt THEN 'The database that this one was copied from may have made the call.'
            ELSE reason END AS reason,
       result::jsonb AS result, diff::jsonb AS diff, wrote, attempts,
       (detail -> 'effect' ->> 'action')::bigint AS recovers_action_id,
       detail ->> 'compensate' AS compensate, detail ->> 'resolved_by' AS resolved_by,
       idempotency_key, (detail ->> 'run_id')::bigint AS child_run_id, cost,
       created_at, started_at, finished_at,
       detail -> 'dry_run' IS NOT NULL AS dry_run, detail -> 'needs_approval' IS NOT NULL AS needs_approval,
       (detail ->> 'recorded')::bigint AS recorded_action_id
FROM harness.call,
     LATERAL (SELECT CASE WHEN finished_at IS NULL AND kind IN ('http', 'mcp')
                          THEN harness.is_in_doubt(id) END) d (in_doubt)
WHERE idempotency_key IS NOT NULL;
COMMENT ON VIEW harness.actions IS 'Every call of a tool, made or not';

CREATE VIEW harness.approvals WITH (security_invoker) AS
SELECT id, run_id, tenant_id,
       CASE WHEN detail ->> 'kind' IN ('action', 'question') THEN parent_id
            ELSE (detail ->> 'action')::bigint END AS action_id,
       detail ->> 'kind' AS kind,
       detail ->> 'risk_tier' AS risk_tier,
       detail ->> 'approver' AS approver,
       detail ->> 'request' AS requested_action,
       args::jsonb AS args,
       detail ->> 'reason' AS reason,
       diff::jsonb AS diff,
       CASE status
           WHEN 'attempted' THEN
               CASE WHEN harness.is_in_doubt(parent_id) THEN 'cancelled' ELSE 'pending' END
           WHEN 'confirmed' THEN 'approved'
           ELSE status
       END AS status,
       due_at AS expires_at,
       detail ->> 'decided_by' AS decided_by,
       CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN finished_at END AS decided_at,
       detail ->> 'actor' AS actor,
       detail ->> 'comment' AS comment,
       CASE WHEN purpose = 'approve' THEN result::jsonb END AS edited_args,
       CASE WHEN purpose = 'ask' THEN result #>> '{}' END AS answer,
       created_at,
       ARRAY(SELECT pg_catalog.json_array_elements_text(detail -> 'said_since')) AS said_since
FROM harness.call
WHERE kind = 'person' AND purpose <> 'resolve';
COMMENT ON VIEW harness.approvals IS 'All that runs ask of people: approvals, questions and checks';

CREATE VIEW harness.resolutions WITH (security_invoker) AS
SELECT id, run_id, tenant_id, parent_id AS action_id, detail ->> 'kind' AS kind, detail ->> 'request' AS request,
       CASE WHEN detail ->> 'undoes' IS NULL THEN '{confirmed,failed}'
            ELSE '{compensated,stands}' END::text[] AS outcomes,
       CASE status WHEN 'attempted' THEN 'pending' WHEN 'confirmed' THEN 'resolved' ELSE status END AS status,
       detail ->> 'outcome' AS outcome, detail ->> 'decided_by' AS decided_by, detail ->> 'actor' AS actor,
       created_at, CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN finished_at END AS decided_at
FROM harness.call
WHERE kind = 'person' AND purpose = 'resolve';
COMMENT ON VIEW harness.resolutions IS 'The unknown outcomes and failed compensations that were put to a person';

CREATE VIEW harness.checks WITH (security_invoker) AS
SELECT id, run_id,
       CASE WHEN detail ->> 'scope' IN ('step', 'action') THEN step_id END AS step_id,
       detail ->> 'scope' AS scope,
       parent_id AS subject_id,
       detail ->> 'criterion' AS criterion,
       detail ->> 'criterion_kind' AS kind,
       NULLIF(verdict, 'none') = 'pass' AS passed,
       NULLIF(verdict, 'none') AS verdict,
       COALESCE(result::jsonb, pg_catalog.to_jsonb(reason),
                CASE WHEN detail ->> 'decided_by' IS NOT NULL THEN
                    pg_catalog.jsonb_build_object('decided_by', detail -> 'decided_by',
                                                  'actor', detail -> 'actor',
                                                  'comment', detail -> 'comment')
                END) AS evidence,
       created_at, finished_at
FROM harness.call
WHERE purpose = 'check' AND detail -> 'fallback' IS NULL;
COMMENT ON VIEW harness.checks IS
    'Every check of a criterion; those of one answer or plan share a subject_id';

CREATE VIEW harness.model_calls WITH (security_invoker) AS
SELECT id, run_id, step_id, tenant_id, name AS model, purpose, status, reason_code,
       reason AS error, detail ->> 'finish' AS finish, attempts,
       COALESCE(input_tokens, 0) AS input_tokens, COALESCE(cached_tokens, 0) AS cached_tokens,
       COALESCE(cache_write_tokens, 0) AS cache_write_tokens, COALESCE(output_tokens, 0) AS output_tokens, cost,
       detail -> 'estimated' IS NOT NULL AS estimated,
       finished_at - started_at AS duration, created_at, started_at, finished_at,
       detail ->> 'request_id' AS request_id,
       (detail ->> 'version')::bigint AS model_version, (detail ->> 'recorded')::bigint AS recorded_call_id
FROM harness.call
WHERE kind = 'model';
COMMENT ON VIEW harness.model_calls IS 'Every call of a model, with the spend of all its attempts';

CREATE VIEW harness.messages WITH (security_invoker) AS
SELECT id, run_id, step_id, call_id, role, purpose,
       COALESCE(content, (SELECT c.result #>> '{}' FROM harness.call c WHERE c.id = m.call_id),
                'null') AS content,
       tool_calls::jsonb AS tool_calls, created_at,
       ARRAY(SELECT (a ->> 'id')::bigint FROM pg_catalog.json_array_elements(m.attachments) a) AS attachments
FROM harness.message m;
COMMENT ON VIEW harness.messages IS 'The conversations, whole: a summary replaces nothing here';

CREATE VIEW harness.events WITH (security_invoker) AS
SELECT id, run_id, type, data::jsonb AS data, created_at
FROM harness.event;
COMMENT ON VIEW harness.events IS 'What happened to each run, in order of id';

CREATE VIEW harness.artifacts WITH (security_invoker) AS
SELECT id, run_id, args ->> 'name' AS name,
       COALESCE(args ->> 'media_type',
                CASE WHEN args ->> 'encoding' = 'base64' THEN 'application/octet-stream'
                     ELSE 'text/plain' END) AS media_type,
       CASE WHEN args ->> 'encoding' IS DISTINCT FROM 'base64' THEN args ->> 'content' END AS content,
       CASE WHEN args ->> 'encoding' = 'base64'
            THEN pg_catalog.decode(args ->> 'content', 'base64') END AS bytes,
       finished_at AS created_at
FROM harness.call
WHERE kind = 'builtin' AND name = 'save_artifact' AND status = 'confirmed'
UNION ALL
SELECT id, run_id, 'result-' || id::text,
       CASE WHEN pg_catalog.json_typeof(result) = 'string' THEN 'text/plain'
            ELSE 'application/json' END,
       result #>> '{}', NULL, finished_at
FROM harness.call c
WHERE purpose = 'context' AND status = 'confirmed'
   OR EXISTS (SELECT FROM harness.message m
              WHERE m.run_id = c.run_id AND m.call_id = c.id AND m.purpose = 'excerpt');
COMMENT ON VIEW harness.artifacts IS 'What runs saved, their context, and results too large to show';

CREATE VIEW harness.budget_usage WITH (security_invoker) AS
SELECT a.budget COLLATE pg_catalog."default" AS budget, plain_key COLLATE pg_catalog."default" AS key,
       a.period_start, a.used, a.held,
       COALESCE((SELECT c.max FROM harness.ceiling c WHERE c.budget = a.budget AND c.key = a.key),
                (SELECT c.max FROM harness.ceiling c WHERE c.budget = a.budget AND c.key = plain_key),
                (SELECT b.max FROM harness.budgets b WHERE b.name = a.budget)) AS max,
       a.tenant_id
-- In two parts, so that a search for a period can use account_window.
FROM (SELECT budget, key, period_start, used, held, tenant_id, run_id
      FROM harness.account WHERE period_start > '-infinity'
      UNION ALL
      SELECT budget, key, NULL, used, held, tenant_id, run_id
      FROM harness.account WHERE period_start = '-infinity') a,
     -- A tenant's own key begins with a mark and the tenant; see ledger_tenant_key().
     LATERAL (SELECT E'\x1f' || pg_catalog.octet_length(a.tenant_id)::text || ':' || a.tenant_id) t (prefix),
     LATERAL (SELECT CASE WHEN pg_catalog.starts_with(a.key, prefix)
                          THEN pg_catalog.substr(a.key, pg_catalog.length(prefix) + 1)
                          ELSE a.key END) k (plain_key)
WHERE a.run_id IS NULL;
COMMENT ON VIEW harness.budget_usage IS 'Used and held amounts by budget, key and period';

CREATE VIEW harness.claims WITH (security_invoker) AS
SELECT resource, tenant_id, run_id, expires_at
FROM harness.lease
WHERE expires_at > pg_catalog.clock_timestamp();
COMMENT ON VIEW harness.claims IS 'The leases that runs hold now';

CREATE VIEW harness.memories WITH (security_invoker) AS
SELECT id, role, tenant_id, user_id, run_id, content, created_at
FROM harness.memory;
COMMENT ON VIEW harness.memories IS 'Long-term memory';

CREATE FUNCTION harness.worker_processes(
    OUT kind text, OUT pid integer, OUT database oid, OUT run_id bigint, OUT started_at timestamptz
) RETURNS SETOF record LANGUAGE c AS 'MODULE_PATHNAME', 'harness_worker_processes';
COMMENT ON FUNCTION harness.worker_processes IS 'The rows of harness.workers, for monitors';

CREATE VIEW harness.workers WITH (security_invoker) AS
SELECT w.kind, w.pid, d.datname::text AS database, w.run_id, w.started_at
FROM harness.worker_processes() w LEFT JOIN pg_catalog.pg_database d ON d.oid = w.database;
COMMENT ON VIEW harness.workers IS 'The background workers, and the run whose code each is in';
-- Views for monitoring.  They have no indexes of their own, which would slow every run.

-- The view starts from the queue, which holds only the runs with work left.  OFFSET 0
-- keeps the planner from turning the look-up of each run into a scan of them all.
CREATE VIEW harness.stuck_runs WITH (security_invoker) AS
SELECT r.id AS run_id, r.agent, r.tenant_id, r.status, why.cause, seen.since,
       statement_timestamp() - seen.since AS waited, awaited.id AS call_id,
       CASE why.cause
           WHEN 'overdue' THEN 'It is due, but no executor has taken it up.'
           WHEN 'slow_call' THEN format('Call %s of "%s" has no outcome yet.', awaited.id, awaited.name)
           WHEN 'retrying' THEN format('Call %s of "%s" is to be tried again. %s',
                                       awaited.id, awaited.name, awaited.reason)
           WHEN 'busy_workers' THEN awaited.reason
           ELSE r.reason
       END AS reason,
       CASE why.cause
           WHEN 'approval' THEN
               format('Call harness.approve(%1$s) or harness.reject(%1$s).', awaited.id)
           WHEN 'question' THEN format('Call harness.answer(%s, text).', awaited.id)
           WHEN 'unknown_outcome' THEN
               format('Ask the receiver, then call harness.resolve(%s, outcome) with '
                      '''confirmed'' or ''failed''.', awaited.parent_id)
           WHEN 'compensation_failed' THEN
               format('Undo it by hand and call harness.resolve(%1$s, ''compensated''), or call '
                      'harness.resolve(%1$s, ''stands'').', awaited.detail ->> 'undoes')
           WHEN 'child' THEN format('See to its child, run %s.', awaited.detail ->> 'run_id')
           WHEN 'paused' THEN format('Call harness.resume(%1$s) or harness.cancel(%1$s).', r.id)
           WHEN 'budget' THEN
               CASE WHEN r.status = 'paused'
                    THEN format('Raise the limit, in harness.resume(%s, budget) or by '
                                'harness.set_budget(), and resume the run.', r.id)
                    ELSE 'Wait for the budget''s next period; see harness.budget_usage.' END
           WHEN 'thread' THEN 'See to the run ahead of it.'
           WHEN 'harness_paused' THEN 'Turn harness.paused off, and reload.'
           WHEN 'restored' THEN
               format('If the original will not go on, call harness.resume(%s).', r.id)
           WHEN 'internal_error' THEN 'Look for the warning in the server''s log.'
           WHEN 'retrying' THEN 'It tries again by itself. If that goes on, mend what the reason names.'
           WHEN 'server_wait' THEN 'It goes on by itself when the server does. See the provider''s status and limits.'
           WHEN 'shortage' THEN 'It goes on by itself when the server has what it lacks. See harness.doctor().'
           WHEN 'busy_workers' THEN
               'It goes on by itself. For more slow calls at once, raise max_worker_processes.'
           WHEN 'slow_call' THEN
               format('Check the endpoint or function, or call harness.cancel(%s).', r.id)
           WHEN 'overdue' THEN 'See harness.doctor(), and pg_stat_activity for busy executors.'
       END AS fix
FROM harness.queue q,
     LATERAL (SELECT r.id, r.agent, r.tenant_id, r.status, r.reason_code, r.reason,
                     COALESCE(r.started_at, r.created_at) AS began_at
              FROM harness.runs r WHERE r.id = q.run_id AND r.finished_at IS NULL OFFSET 0) r
     LEFT JOIN LATERAL (
         SELECT c.id, c.parent_id, c.kind, c.name, c.status, c.reason_code, c.reason, c.detail,
                COALESCE(c.started_at, c.created_at) AS began_at
         FROM harness.call c
         WHERE c.run_id = r.id AND c.finished_at IS NULL AND c.kind <> 'hook'
         ORDER BY c.kind = 'person' AND r.status <> 'paused' DESC, c.reason IS NULL,
                  c.kind = 'child', c.status = 'intended', c.id
         LIMIT 1) awaited ON true,
     LATERAL (
         SELECT GREATEST(
             r.began_at,
             (SELECT max(GREATEST(c.created_at, c.started_at, c.finished_at)) FROM harness.call c
              WHERE c.run_id = r.id AND c.kind <> 'hook'),
             (SELECT max(e.created_at) FROM harness.event e
              WHERE e.run_id = r.id AND e.type LIKE 'run.%')) AS since
         OFFSET 0) seen,
     LATERAL (
         SELECT CASE
             WHEN r.reason_code IN ('harness_paused', 'restored', 'internal_error') THEN r.reason_code
             WHEN CASE WHEN q.stage = 'ready' THEN GREATEST(q.wake_at, seen.since)
                       ELSE GREATEST(COALESCE(q.wake_at, 'infinity'), seen.since) END
                  < statement_timestamp() - interval '5 minutes' THEN 'overdue'
             WHEN r.reason_code IN ('child', 'child_paused') THEN 'child'
             WHEN r.reason_code IN ('server_wait', 'shortage') THEN r.reason_code
             WHEN r.status = 'waiting_for_approval' THEN 'approval'
             WHEN r.status = 'waiting_for_input' THEN 'question'
             WHEN r.status = 'unresolved' OR r.reason_code = 'thread' THEN r.reason_code
             WHEN r.status IN ('paused', 'queued') AND r.reason_code LIKE 'budget%' THEN 'budget'
             WHEN r.status = 'paused' THEN 'paused'
             WHEN 'slow_call' IN (r.reason_code, awaited.reason_code) THEN 'busy_workers'
             WHEN awaited.kind = 'child' THEN NULL
             WHEN awaited.reason IS NOT NULL THEN 'retrying'
             WHEN awaited.id IS NOT NULL
                  AND seen.since < statement_timestamp() - interval '5 minutes' THEN 'slow_call'
         END AS cause
         OFFSET 0) why
WHERE why.cause IS NOT NULL;
COMMENT ON VIEW harness.stuck_runs IS 'The unfinished runs that are held up: why, since when, and the fix';

CREATE VIEW harness.daily_spend WITH (security_invoker) AS
SELECT (c.created_at AT TIME ZONE 'UTC')::date AS day, c.tenant_id, r.agent,
       CASE WHEN c.kind = 'model' THEN c.name END AS model,
       CASE WHEN c.kind <> 'model' THEN c.name END AS tool,
       count(*) AS calls,
       COALESCE(sum(c.input_tokens), 0)::bigint AS input_tokens,
       COALESCE(sum(c.cached_tokens), 0)::bigint AS cached_tokens,
       COALESCE(sum(c.output_tokens), 0)::bigint AS output_tokens,
       sum(c.cost) AS cost
FROM harness.call c JOIN harness.run r ON r.id = c.run_id
WHERE (c.kind = 'model' AND c.attempts > 0) OR c.cost IS NOT NULL
GROUP BY 1, 2, 3, 4, 5;
COMMENT ON VIEW harness.daily_spend IS 'Tokens and cost by day (UTC), tenant, agent, and model or priced tool';

-- A SQL call that was rolled back has no start, and so no duration.
CREATE VIEW harness.daily_tools WITH (security_invoker) AS
SELECT (created_at AT TIME ZONE 'UTC')::date AS day, name AS tool,
       count(*) AS calls,
       count(*) FILTER (WHERE status IN ('confirmed', 'compensated')) AS confirmed,
       count(*) FILTER (WHERE status = 'failed') AS failed,
       count(*) FILTER (WHERE status = 'blocked') AS blocked,
       count(*) FILTER (WHERE status = 'rejected') AS rejected,
       count(*) FILTER (WHERE status = 'unknown') AS unknown,
       sum(GREATEST(attempts - 1, 0))::bigint AS retries,
       mode() WITHIN GROUP (ORDER BY reason_code) FILTER (WHERE status = 'failed') AS commonest_failure,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY duration) AS median_duration,
       percentile_disc(0.95) WITHIN GROUP (ORDER BY duration) AS p95_duration,
       max(duration) AS max_duration
FROM (SELECT created_at, name, status, reason_code, attempts,
             CASE WHEN detail -> 'resolved_by' IS NULL THEN finished_at - started_at END AS duration
      FROM harness.call c
      WHERE idempotency_key IS NOT NULL AND detail -> 'dry_run' IS NULL
        AND EXISTS (SELECT FROM harness.run r WHERE r.id = c.run_id)) c
GROUP BY 1, 2;
COMMENT ON VIEW harness.daily_tools IS 'Outcomes and latency by day (UTC) and tool';

CREATE VIEW harness.interruptions WITH (security_invoker) AS
SELECT i.kind, i.run_id, i.call_id, r.agent, r.tenant_id, i.name, i.reason_code, i.attempts,
       i.started_at, i.ended_at, COALESCE(i.ended_at, statement_timestamp()) - i.started_at AS duration
FROM (
    SELECT 'retry' AS kind, run_id, id AS call_id, name, reason_code, attempts,
           COALESCE(started_at, created_at) AS started_at, finished_at AS ended_at
    FROM harness.call
    WHERE attempts > 1 AND kind <> 'hook'

    UNION ALL
    SELECT 'duplicate', run_id, id, name, reason_code, attempts, created_at, finished_at
    FROM harness.call c
    WHERE purpose = 'act' AND idempotency_key IS NOT NULL
      AND (reason_code = 'already_pending'
           OR ((wrote OR status <> 'confirmed')
               AND EXISTS (SELECT FROM harness.call earlier
                           WHERE earlier.run_id = c.run_id AND earlier.id < c.id AND earlier.wrote
                             AND earlier.status = 'confirmed' AND earlier.name = c.name
                             AND earlier.args::jsonb = c.args::jsonb)))

    UNION ALL
    SELECT 'blocked', run_id, id, name, reason_code, attempts, finished_at, finished_at
    FROM harness.call
    WHERE status = 'blocked'

    UNION ALL
    SELECT CASE purpose WHEN 'resolve' THEN 'unresolved' ELSE 'person' END,
           run_id, id, name, detail ->> 'kind', attempts, created_at, finished_at
    FROM harness.call
    WHERE kind = 'person'

    UNION ALL
    SELECT 'unknown_outcome', run_id, id, name, reason_code, attempts,
           (SELECT min(e.created_at) FROM harness.event e
            WHERE e.run_id = c.run_id AND e.type = 'action.unknown'
              AND e.data ->> 'action_id' = c.id::text),
           finished_at
    FROM harness.call c
    WHERE status = 'unknown' OR (kind IN ('http', 'mcp') AND detail -> 'resolved_by' IS NOT NULL)

    -- A compensation lasts from when the run began to undo, after its latest model call,
    -- until the compensation was checked or resolved.
    UNION ALL
    SELECT 'compensation', run_id, id, name, reason_code, attempts,
           LEAST(created_at,
                 (SELECT min(e.created_at) FROM harness.event e
                  WHERE e.run_id = c.run_id AND e.type = 'run.compensating'
                    AND e.created_at >= ALL (SELECT m.created_at FROM harness.call m
                                             WHERE m.run_id = c.run_id AND m.id < c.id
                                               AND m.kind = 'model'))),
           CASE WHEN detail -> 'settled' IS NOT NULL THEN
               GREATEST(finished_at, (SELECT max(after.finished_at) FROM harness.call after
                                      WHERE after.run_id = c.run_id AND after.parent_id = c.id))
           END
    FROM harness.call c
    WHERE purpose = 'compensate'
) i JOIN harness.run r ON r.id = i.run_id;
COMMENT ON VIEW harness.interruptions IS
    'Each retry, duplicate, blocked call, wait for a person, unknown outcome and compensation, with its duration';
-- A thread as its user saw it.

-- An approver may not read a run's row, which holds far more than the conversation.
-- So this function gives approvers the conversation alone.
CREATE FUNCTION harness.conversation_to_decide(
    OUT thread_id text, OUT tenant_id text, OUT user_id text, OUT run_id bigint, OUT role text,
    OUT kind text, OUT content text, OUT attachments bigint[], OUT created_at timestamptz, OUT ordinal bigint
) RETURNS SETOF record LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'harness_conversation_to_decide';
COMMENT ON FUNCTION harness.conversation_to_decide IS
    'The rows of harness.conversation that a role sees only as an approver';

CREATE POLICY approvers ON harness.attachment FOR SELECT USING (
    id IN (SELECT pg_catalog.unnest(attachments) FROM harness.conversation_to_decide()));
COMMENT ON POLICY approvers ON harness.attachment IS 'For an approver who reads a conversation that has it';

CREATE VIEW harness.conversation WITH (security_invoker) AS
SELECT r.thread_id, r.tenant_id, r.user_id, r.id AS run_id, said.role, said.kind, said.content,
       ARRAY(SELECT (a ->> 'id')::bigint FROM pg_catalog.json_array_elements(r.attachments) a
             WHERE COALESCE((a ->> 'news')::bigint, 0) = said.news AND a -> 'inherited' IS NULL) AS attachments,
       said.created_at, said.ordinal
FROM harness.run r, LATERAL (
    SELECT turn ->> 'role', 'history', turn ->> 'content', NULL::bigint, r.created_at,
           n - 1 - pg_catalog.json_array_length(r.contract -> 'history')
    FROM pg_catalog.json_array_elements(r.contract -> 'history') WITH ORDINALITY h (turn, n)
    UNION ALL
    SELECT 'user', 'goal', r.contract ->> 'user_goal', 0, r.created_at, 0
    UNION ALL
    SELECT 'user', 'message', e.data ->> 'message', pg_catalog.row_number() OVER (ORDER BY e.id),
           e.created_at, e.id
    FROM harness.event e WHERE e.run_id = r.id AND e.type = 'run.message'
    UNION ALL
    SELECT q.role, q.kind, q.content, NULL, q.said_at, 0
    FROM harness.call c, LATERAL (VALUES ('assistant', 'question', c.detail ->> 'request', c.created_at),
                                         ('user', 'reply', c.result #>> '{}', c.finished_at)) q (role, kind, content, said_at)
    WHERE c.run_id = r.id AND c.kind = 'person' AND c.detail ->> 'kind' = 'question' AND q.content IS NOT NULL
    UNION ALL
    -- The last event's id sorts the answer after any message that the same batch took in.
    SELECT 'assistant', 'answer', r.answer, NULL, r.finished_at,
           (SELECT pg_catalog.max(e.id) FROM harness.event e WHERE e.run_id = r.id)
    WHERE r.status = 'completed'
) said (role, kind, content, news, created_at, ordinal)
WHERE r.agent IS NOT NULL AND r.parent_call_id IS NULL
  AND (r.caller IS NULL OR r.parent_id IS NOT NULL)
UNION ALL
SELECT * FROM harness.conversation_to_decide()
ORDER BY created_at, ordinal;
COMMENT ON VIEW harness.conversation IS
    'Each thread as its user saw it: their messages, the questions put to them, and the accepted answers';
-- The deliveries of events to hooks.

CREATE VIEW harness.deliveries WITH (security_invoker) AS
SELECT id, name AS hook, run_id, tenant_id,
       (args ->> 'id')::bigint AS event_id,
       args ->> 'type' AS event_type,
       CASE WHEN status IN ('intended', 'attempted') THEN 'pending'
            WHEN status = 'confirmed' THEN 'delivered'
            ELSE status END AS status,
       attempts, reason_code, reason AS error,
       due_at AS next_attempt_at,
       detail ->> 'key' AS idempotency_key,
       created_at, finished_at
FROM harness.call
WHERE kind = 'hook';
COMMENT ON VIEW harness.deliveries IS 'One row for each event and each hook that wanted it';

CREATE FUNCTION harness.redeliver(
    hook     text DEFAULT NULL,
    run      bigint DEFAULT NULL,
    delivery bigint DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_redeliver';
COMMENT ON FUNCTION harness.redeliver IS
    'Has the failed and waiting deliveries that match tried again now, and counts them';
-- The verbs.  None is SECURITY DEFINER: each needs to know who is calling.

CREATE FUNCTION harness.start(
    agent text, goal text DEFAULT NULL, contract harness.any_json DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_start';
COMMENT ON FUNCTION harness.start IS 'Queues a run in the caller''s transaction, and returns its id';

CREATE FUNCTION harness.start_from_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_start_from_trigger';
COMMENT ON FUNCTION harness.start_from_trigger IS
    'Row trigger (agent, goal, contract, columns): starts a run with the named columns as its input';

CREATE FUNCTION harness.wait(run bigint, timeout interval DEFAULT '30 seconds')
    RETURNS harness.runs LANGUAGE c AS 'MODULE_PATHNAME', 'harness_wait';
COMMENT ON FUNCTION harness.wait IS 'Waits until a run ends or needs a person, or the time is up';

CREATE PROCEDURE harness.await(
    run bigint, timeout interval DEFAULT '30 seconds',
    INOUT id bigint DEFAULT NULL, INOUT status text DEFAULT NULL, INOUT answer text DEFAULT NULL
) LANGUAGE c AS 'MODULE_PATHNAME', 'harness_await';
COMMENT ON PROCEDURE harness.await IS 'Commits, and waits as wait() does, but holds no snapshot meanwhile';

CREATE PROCEDURE harness.run(
    agent text, goal text DEFAULT NULL, contract harness.any_json DEFAULT NULL,
    INOUT id bigint DEFAULT NULL, INOUT status text DEFAULT NULL, INOUT answer text DEFAULT NULL
) LANGUAGE c AS 'MODULE_PATHNAME', 'harness_run';
COMMENT ON PROCEDURE harness.run IS 'Starts a run, commits, and waits for it, showing its progress';

CREATE FUNCTION harness.drive(run bigint) RETURNS harness.runs
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_drive';
COMMENT ON FUNCTION harness.drive IS
    'Advances a run in the caller''s transaction, with no worker and no network';

CREATE FUNCTION harness.pause(run bigint) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_pause';
COMMENT ON FUNCTION harness.pause IS 'Keeps a run from making further calls; false if it has ended';

CREATE FUNCTION harness.resume(run bigint, budget harness.any_json DEFAULT NULL) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_resume';
COMMENT ON FUNCTION harness.resume IS
    'Lets a run go on, with new limits if given; false if it has ended';

CREATE FUNCTION harness.cancel(run bigint, compensate boolean DEFAULT NULL) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_cancel';
COMMENT ON FUNCTION harness.cancel IS 'Ends a run and its children; false if it had ended';

CREATE FUNCTION harness.retry(run bigint, budget harness.any_json DEFAULT NULL) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_retry';
COMMENT ON FUNCTION harness.retry IS 'Takes a failed run up where it stopped, with new limits if given';

CREATE FUNCTION harness.to_decide() RETURNS TABLE (id bigint, turn_id bigint)
    LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'harness_to_decide';
COMMENT ON FUNCTION harness.to_decide IS 'The pending approvals and resolutions that the current user may decide';

CREATE FUNCTION harness.approve(
    approval bigint, comment text DEFAULT NULL, args harness.any_json DEFAULT NULL,
    actor text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_approve';
COMMENT ON FUNCTION harness.approve IS 'Approves, with "args" laid over the call''s arguments if given';

CREATE FUNCTION harness.reject(approval bigint, reason text DEFAULT NULL, actor text DEFAULT NULL)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_reject';
COMMENT ON FUNCTION harness.reject IS 'Refuses an approval or a question; the model is told the reason';

CREATE FUNCTION harness.answer(approval bigint, text text, actor text DEFAULT NULL)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_answer';
COMMENT ON FUNCTION harness.answer IS 'Answers a question that a run asked';

CREATE FUNCTION harness.resolve(
    action bigint, outcome text, result harness.any_json DEFAULT NULL, actor text DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_resolve';
COMMENT ON FUNCTION harness.resolve IS
    'Settles an unknown outcome (confirmed, failed) or a failed compensation (compensated, stands)';

CREATE FUNCTION harness.send(run bigint, message text, attachments bigint[] DEFAULT NULL) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_send';
COMMENT ON FUNCTION harness.send IS 'Tells a live run that something changed; false if it has ended';

CREATE FUNCTION harness.set_budget(name text, key text, max numeric, tenant_id text DEFAULT NULL) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_set_budget';
COMMENT ON FUNCTION harness.set_budget IS 'Gives one key of a budget its own ceiling; null removes it';

CREATE FUNCTION harness.current_run() RETURNS harness.runs
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_current_run';
COMMENT ON FUNCTION harness.current_run IS 'In a tool, guard or check: its run; elsewhere null';

CREATE FUNCTION harness.claim(resource text, ttl interval DEFAULT '5 minutes') RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_claim';
COMMENT ON FUNCTION harness.claim IS
    'In a guard or tool: takes a lease for this run, or returns false if another run has it';

CREATE FUNCTION harness.remember(content text, user_id text DEFAULT NULL, tenant_id text DEFAULT NULL)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_remember';
COMMENT ON FUNCTION harness.remember IS 'Keeps a text in long-term memory, and returns its id';

CREATE FUNCTION harness.recall(
    query text, user_id text DEFAULT NULL, tenant_id text DEFAULT NULL, max_rows bigint DEFAULT 5
) RETURNS TABLE (id bigint, content text, rank real, created_at timestamptz)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_recall';
COMMENT ON FUNCTION harness.recall IS 'The memories that share words with the query, the best first';

CREATE FUNCTION harness.forget(memory bigint, user_id text DEFAULT NULL, tenant_id text DEFAULT NULL)
    RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'harness_forget';
COMMENT ON FUNCTION harness.forget IS 'Removes a memory; false if there is no such one';
-- The gate, for an agent loop that runs elsewhere.

CREATE INDEX run_tool_key ON harness.run (tool_key, id) WHERE tool_key IS NOT NULL;
CREATE INDEX run_call_key ON harness.run (call_key, id) WHERE call_key IS NOT NULL;
COMMENT ON INDEX harness.run_tool_key IS 'An outside agent''s calls of one tool';
COMMENT ON INDEX harness.run_call_key IS 'An outside agent''s equal calls, of which a later may be the first sent again';

CREATE FUNCTION harness.call_tool(
    tool text, args harness.any_json DEFAULT NULL, contract harness.any_json DEFAULT NULL,
    agent text DEFAULT NULL, caller text DEFAULT NULL, repeat_of bigint DEFAULT NULL
) RETURNS jsonb LANGUAGE c AS 'MODULE_PATHNAME', 'harness_call_tool';
COMMENT ON FUNCTION harness.call_tool IS
    'Calls a tool through the gate, under an agent''s rules if one is named, and records it as a run';

CREATE FUNCTION harness.call_status(
    run bigint, contract harness.any_json DEFAULT NULL, agent text DEFAULT NULL, caller text DEFAULT NULL
) RETURNS jsonb LANGUAGE c AS 'MODULE_PATHNAME', 'harness_call_status';
COMMENT ON FUNCTION harness.call_status IS 'How a call_tool() stands now; only for whoever made it';

CREATE FUNCTION harness.list_tools(agent text, contract harness.any_json DEFAULT NULL)
    RETURNS json LANGUAGE c AS 'MODULE_PATHNAME', 'harness_list_tools';
COMMENT ON FUNCTION harness.list_tools IS 'The tools and constraints that an outside agent has under this agent''s rules';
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
-- Who changed a row, and taking a run back.

CREATE VIEW harness.changes WITH (security_invoker) AS
SELECT run_id, action_id, tool, approver, actor, table_name, op, key, old_values, new_values,
       hidden, clipped, changed_at
FROM harness.change;
COMMENT ON VIEW harness.changes IS 'A row for each row that a reversible or approved call changed';

-- Settings change how a value is written in JSON, so this has those under which a change is recorded.
CREATE FUNCTION harness.changes_of(relation regclass, key jsonb) RETURNS SETOF harness.changes
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres'
    SET extra_float_digits = 1 SET bytea_output = 'hex' AS $$
DECLARE
    root CONSTANT oid := COALESCE(pg_partition_root(relation), relation);
    key_columns text[];
    column_definitions text;
    typed_key jsonb;
BEGIN
    RETURN QUERY
    SELECT run_id, action_id, tool, approver, actor, table_name, op, c.key, old_values, new_values,
           hidden, clipped, changed_at
    FROM harness.change c
    WHERE table_ref::bigint = root::bigint
      AND key_hash = (SELECT harness.key_hash(changes_of.key))
      -- The key's columns may have been renamed since.
      AND changes_of.key = (
          SELECT jsonb_object_agg(attname, value)
          FROM ROWS FROM (jsonb_each(c.key), unnest(key_refs::bigint[])) k (name, value, ref)
               JOIN pg_attribute ON attrelid = table_ref::bigint::oid AND attnum = (ref >> 32)::smallint)
    ORDER BY changed_at, action_id;

    -- A change keeps the key that its table had then.  So today's key counts only if none was found.
    IF FOUND THEN
        RETURN;
    END IF;
    SELECT array_agg(attname::text ORDER BY attnum),
           string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
    INTO key_columns, column_definitions
    FROM pg_attribute
    WHERE attrelid = root AND attnum > 0 AND NOT attisdropped AND attgenerated <> 'v'
      AND COALESCE((SELECT attnum = ANY (indkey[:indnkeyatts - 1]) FROM pg_index
                    WHERE indrelid = root AND (indisprimary OR indisreplident)
                    ORDER BY indisprimary DESC LIMIT 1), true);
    IF key_columns IS NULL THEN
        RETURN;
    END IF;
    IF (CASE jsonb_typeof(key) WHEN 'object' THEN NOT key ?& key_columns OR key - key_columns <> '{}'
        ELSE true END) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('argument "key" must be a JSON object with the key columns of table %s', relation),
            DETAIL = format('The key is (%s).', column_definitions);
    END IF;

    -- One value has many spellings, such as 7 and "7", but a change holds that of the column's type.
    EXECUTE format('SELECT to_jsonb(typed.*) FROM jsonb_to_record($1) typed (%s)', column_definitions)
    INTO typed_key USING key;
    IF typed_key <> key THEN
        RETURN QUERY SELECT * FROM harness.changes_of(relation, typed_key);
    END IF;
END
$$;
COMMENT ON FUNCTION harness.changes_of IS 'The changes to one row, oldest first';

CREATE VIEW harness.undos WITH (security_invoker) AS
SELECT id AS run_id, undoes, started_by, inherited ->> 'actor' AS actor,
       (inherited -> 'not_undone')::jsonb AS not_undone
FROM harness.run
WHERE undoes IS NOT NULL;
COMMENT ON VIEW harness.undos IS 'The runs that undo() started';

CREATE FUNCTION harness.undo(run bigint, actions bigint[] DEFAULT NULL, actor text DEFAULT NULL)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_undo';
COMMENT ON FUNCTION harness.undo IS
    'Starts a run that takes back an ended run''s standing actions, and returns its id';
-- Following runs: their events, and their text as it arrives.

CREATE FUNCTION harness.follow(run bigint, after text DEFAULT NULL, timeout interval DEFAULT '30 seconds')
    RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_follow';
COMMENT ON FUNCTION harness.follow(bigint, text, interval) IS
    'The events and live text of a run after a cursor, as soon as there are any';

CREATE FUNCTION harness.follow(
    runs bigint[], after text DEFAULT NULL, timeout interval DEFAULT '30 seconds', own_cursors boolean DEFAULT false
) RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_follow_many';
COMMENT ON FUNCTION harness.follow(bigint[], text, interval, boolean) IS
    'The events and live text of several runs after a cursor, as soon as there are any';

-- Many drivers send a parameter without a type, which would fit the two above equally well.
CREATE FUNCTION harness.follow(
    run text, after text DEFAULT NULL, timeout interval DEFAULT '30 seconds', own_cursors boolean DEFAULT false
) RETURNS TABLE (run_id bigint, cursor text, type text, data jsonb)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT * FROM harness.follow(
    CASE WHEN ltrim(run) LIKE '{%' THEN run::bigint[] WHEN run IS NOT NULL THEN ARRAY[run::bigint] END,
    after, timeout, own_cursors)
$$;
COMMENT ON FUNCTION harness.follow(text, text, interval, boolean) IS
    'The same, for an id or an array of ids that is given as text';

CREATE FUNCTION harness.events_after(cursor bigint, max_events bigint DEFAULT 1000)
    RETURNS SETOF harness.events LANGUAGE c AS 'MODULE_PATHNAME', 'harness_events_after';
COMMENT ON FUNCTION harness.events_after IS
    'The events after the one with this id, in order, as far as no earlier one can still commit';
-- Several databases as one: each is a node, with a range of ids of its own.
--
-- An id is the node's number followed by 13 digits, and stays below 2^53.  The
-- number is kept nowhere but in the sequences, which dumps and standbys carry.

CREATE FUNCTION harness.node_of(id bigint) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
SELECT (id / 10000000000000)::integer
$$;
COMMENT ON FUNCTION harness.node_of IS 'The node that gave out an id';

CREATE FUNCTION harness.node() RETURNS integer
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
SELECT harness.node_of(last_value) FROM harness.run_id
$$;
COMMENT ON FUNCTION harness.node IS 'The number of this node; 0 until set_node() is called';

CREATE FUNCTION harness.set_node(node integer) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sequence regclass;
BEGIN
    PERFORM harness.refuse_inside_run('set the node');
    IF node IS NULL OR node NOT BETWEEN 0 AND 899 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'argument "node" must be between 0 and 899';
    END IF;

    -- One caller at a time, so that the second sees what the first has done.
    LOCK harness.definition IN SHARE UPDATE EXCLUSIVE MODE;
    IF node < harness.node() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot change node %s into node %s', harness.node(), node),
            DETAIL = 'Ids must keep rising, so the number can only be raised.';
    ELSIF node = harness.node() THEN
        RETURN;
    END IF;

    -- Unlike setval(), RESTART can be rolled back.  The value drawn marks the sequence as used.
    FOR sequence IN
        SELECT c.oid FROM pg_class c
        WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind = 'S' AND c.relname ~ '_id$'
        ORDER BY c.oid
    LOOP
        EXECUTE format('ALTER SEQUENCE %s RESTART %s', sequence, node * 10000000000000);
        PERFORM nextval(sequence);
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.set_node IS 'Makes all further ids come from the range of this node';
-- Removing records.

CREATE FUNCTION harness.prune(older_than interval, max_runs bigint DEFAULT 1000) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_prune';
COMMENT ON FUNCTION harness.prune IS 'Removes a batch of runs that ended long ago, and returns how many';

CREATE FUNCTION harness.erase_tenant(tenant_id text) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_erase_tenant';
COMMENT ON FUNCTION harness.erase_tenant IS
    'Removes all that is kept about a tenant whose runs have ended, and returns how many runs';
-- Trying a change on past runs.

CREATE FUNCTION harness.fork(
    run bigint, at bigint DEFAULT NULL, agent text DEFAULT NULL, contract harness.any_json DEFAULT NULL
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_fork';
COMMENT ON FUNCTION harness.fork IS 'Queues a dry run from a run''s history, up to the message "at", and returns its id';

CREATE FUNCTION harness.evaluate(
    name text, runs bigint[], agent text DEFAULT NULL, repetitions integer DEFAULT 1
) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'harness_evaluate';
COMMENT ON FUNCTION harness.evaluate IS 'Forks each run from its start, and returns their id in harness.evaluations';

CREATE FUNCTION harness.request(model_call bigint) RETURNS json
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_request';
COMMENT ON FUNCTION harness.request IS 'The request of a call of a model, rebuilt from the record';

-- A dry run pays for no tools, so only the cost of models is compared.  The writes leave
-- out those that the run itself compensated, but include those that a later run undid.
CREATE FUNCTION harness.run_outcome(
    run bigint,
    OUT writes jsonb[], OUT checks_passed bigint, OUT checks_failed bigint, OUT tokens bigint, OUT cost numeric
) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
WITH RECURSIVE family (id) AS (
    SELECT run
    UNION ALL
    SELECT r.id FROM family f JOIN harness.run r ON r.parent_id = f.id WHERE r.parent_call_id IS NOT NULL),
made AS (
    SELECT c.* FROM family f, LATERAL (
        SELECT id, kind, purpose, name, args, detail, wrote, verdict, input_tokens, output_tokens, cost
        FROM harness.call WHERE run_id = f.id OFFSET 0) c)
SELECT COALESCE(array_agg(jsonb_build_object('tool', name, 'args', args) ORDER BY id) FILTER (
           WHERE wrote AND purpose = 'act' AND id NOT IN (
               SELECT (u.detail -> 'effect' ->> 'action')::bigint FROM made u
               WHERE u.detail ->> 'settled' = 'compensated')), '{}'),
       count(*) FILTER (WHERE purpose = 'check' AND kind <> 'person' AND verdict = 'pass'),
       count(*) FILTER (WHERE purpose = 'check' AND kind <> 'person' AND verdict NOT IN ('pass', 'none')),
       (COALESCE(sum(input_tokens), 0) + COALESCE(sum(output_tokens), 0))::bigint,
       sum(cost) FILTER (WHERE kind = 'model')
FROM made
$$;
COMMENT ON FUNCTION harness.run_outcome IS 'For harness.evaluations: what a run and its children did and spent';

CREATE VIEW harness.evaluations WITH (security_invoker) AS
SELECT f.evaluation_id AS id, f.fork ->> 'evaluation' AS name, (f.fork ->> 'repetition')::integer AS repetition,
       o.id AS original_id, f.id AS fork_id, f.tenant_id,
       f.agent, f.agent_version, o.agent_version AS original_agent_version,
       f.status, o.status AS original_status,
       CASE WHEN f.finished_at IS NOT NULL THEN d.missing = '[]' AND d.extra = '[]' END AS writes_agree,
       d.missing AS missing_writes, d.extra AS extra_writes, f.unmade::jsonb AS unmade_writes,
       new.checks_passed, old.checks_passed AS original_checks_passed,
       new.checks_failed, old.checks_failed AS original_checks_failed,
       new.tokens, old.tokens AS original_tokens, new.cost, old.cost AS original_cost,
       f.active_ms * interval '1 millisecond' AS duration,
       o.active_ms * interval '1 millisecond' AS original_duration,
       f.created_at, f.finished_at
FROM harness.run f JOIN harness.run o ON o.id = f.fork_of,
     harness.run_outcome(f.id) new, harness.run_outcome(o.id) old,
     LATERAL (SELECT pg_catalog.to_jsonb(ARRAY(
                         SELECT pg_catalog.unnest(old.writes) EXCEPT ALL SELECT pg_catalog.unnest(new.writes) ORDER BY 1)),
                     pg_catalog.to_jsonb(ARRAY(
                         SELECT pg_catalog.unnest(new.writes) EXCEPT ALL SELECT pg_catalog.unnest(old.writes) ORDER BY 1))
     ) d (missing, extra)
WHERE f.evaluation_id IS NOT NULL;
COMMENT ON VIEW harness.evaluations IS 'Each fork of an evaluation beside its original: writes, checks, tokens, cost and time';
-- Finding runs in a large record.
--
-- An index on a run's status would keep its updates from being HOT.  So only what
-- never changes is indexed, and a status is found through the queue or an event.

CREATE INDEX run_created ON harness.run (created_at);
COMMENT ON INDEX harness.run_created IS 'The runs of a period';

CREATE INDEX event_stopped ON harness.event (type, run_id) WHERE type IN ('run.failed', 'run.cancelled');
COMMENT ON INDEX harness.event_stopped IS 'For find_runs(): the runs that have failed or were cancelled';

-- A GIN index returns rows in no order.  To find the newest runs first, each run is also indexed
-- under its block of 4096 ids, and a search goes back a block at a time until it has enough.
-- Any role may have to evaluate the expression, so it calls none of our functions.
-- The pending list is kept short, because a start() has to merge it and every search reads it.
CREATE INDEX run_keys ON harness.run USING gin ((
    pg_catalog.tsvector_to_array(pg_catalog.to_tsvector('pg_catalog.simple', pg_catalog.left(
        COALESCE(task_id || ' ', '') || COALESCE(user_id || ' ', '') || COALESCE(contract ->> 'user_goal', ''), 500)))
    || ARRAY['B' || (id / 4096)::text, 'R' || started_by, 'A' || agent, 'T' || tenant_id]
)) WITH (gin_pending_list_limit = 128);
COMMENT ON INDEX harness.run_keys IS 'For find_runs(): the words of a run, its starter, agent and tenant';

-- Under row security no GIN index can be used, so find_runs() calls this as the owner.
CREATE FUNCTION harness.search_runs(
    words text, of_status text, of_agent text, of_tenant text, of_user text, starter regrole,
    before bigint, max_rows bigint
) RETURNS SETOF harness.runs LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_bitmapscan = on SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    sought CONSTANT text[] := COALESCE(tsvector_to_array(to_tsvector('simple', left(words, 500))), '{}');
    keys text[] := array_remove(
        sought || ARRAY['R' || pg_get_userbyid(starter), 'A' || of_agent, 'T' || of_tenant], NULL);
    newest bigint;
    oldest bigint;
    candidates bigint[];
    taken bigint;
BEGIN
    IF sought = '{}' AND words ~ '\S' THEN
        RETURN;
    END IF;
    keys := keys || tsvector_to_array(to_tsvector('simple', left(of_user, 200)));

    WHILE max_rows > 0 LOOP
        SELECT max(id) INTO newest FROM harness.run WHERE id < before;
        EXIT WHEN newest IS NULL;
        oldest := newest / 4096 * 4096;

        -- A run that was restored from a dump is paused, and has neither a queue row nor an event.
        IF of_status IN ('failed', 'cancelled') THEN
            candidates := ARRAY(SELECT run_id FROM harness.event
                                WHERE type = 'run.' || of_status AND run_id BETWEEN oldest AND newest);
        ELSIF of_status NOT IN ('completed', 'paused') THEN
            candidates := ARRAY(SELECT run_id FROM harness.queue WHERE run_id BETWEEN oldest AND newest);
        END IF;

        RETURN QUERY
        SELECT * FROM harness.runs r
        WHERE id BETWEEN oldest AND newest AND (candidates IS NULL OR id = ANY (candidates))
          AND (keys = '{}' OR tsvector_to_array(to_tsvector('simple', left(
                  COALESCE(task_id || ' ', '') || COALESCE(user_id || ' ', '') || COALESCE(goal, ''), 500)))
                  || ARRAY['B' || (id / 4096)::text, 'R' || started_by, 'A' || agent, 'T' || tenant_id]
                  @> (keys || ('B' || (newest / 4096)::text)))
          AND (of_status IS NULL OR status = of_status) AND (of_user IS NULL OR user_id = of_user)
          AND (starter IS NULL OR (SELECT s.started_by_id FROM harness.run s WHERE s.id = r.id) = starter)
        ORDER BY id DESC LIMIT max_rows;

        GET DIAGNOSTICS taken = ROW_COUNT;
        max_rows := max_rows - taken;
        before := oldest;
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.search_runs IS 'For find_runs(), which says whose runs the caller may see';

CREATE FUNCTION harness.find_runs(
    words text DEFAULT NULL, status text DEFAULT NULL, agent text DEFAULT NULL, tenant_id text DEFAULT NULL,
    user_id text DEFAULT NULL, before bigint DEFAULT NULL, max_rows bigint DEFAULT 50
) RETURNS SETOF harness.runs LANGUAGE c STABLE ROWS 50 AS 'MODULE_PATHNAME', 'harness_find_runs';
COMMENT ON FUNCTION harness.find_runs IS 'The newest runs that match, from indexes';
-- The handoff report.

CREATE FUNCTION harness.report(run bigint, format text DEFAULT 'markdown') RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_report';
COMMENT ON FUNCTION harness.report IS
    'What a run did, proved, spent and left open, from its record; as markdown, json or html';

CREATE FUNCTION harness.thread_report(run bigint, format text DEFAULT 'markdown') RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_thread_report';
COMMENT ON FUNCTION harness.thread_report IS
    'The conversation of that run''s thread, and the report of each turn; as markdown, json or html';
-- What doctor() returns.

CREATE TYPE harness.diagnosis AS (check_name text, status text, finding text, fix text);
COMMENT ON TYPE harness.diagnosis IS 'A row of doctor()';
-- doctor(), and its parts.  Each part returns only what is wrong; only doctor() is granted.

CREATE FUNCTION harness.library_facts(
    OUT version text, OUT preloaded boolean, OUT other_workers integer, OUT max_open_files bigint,
    OUT curl_has_async_dns boolean, OUT curl_has_tls boolean, OUT builtin_tools text[]
) LANGUAGE c AS 'MODULE_PATHNAME', 'harness_library_facts';
COMMENT ON FUNCTION harness.library_facts IS 'For doctor(): what only the library knows';

CREATE FUNCTION harness.key_problem(server text, role oid) RETURNS text
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_key_problem';
COMMENT ON FUNCTION harness.key_problem IS 'For doctor(): why a mapping''s key cannot be had, or null';

CREATE FUNCTION harness.server_exposure(server text) RETURNS text
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_server_exposure';
COMMENT ON FUNCTION harness.server_exposure IS 'For doctor(): where a server''s options hold a credential, or null';

CREATE FUNCTION harness.is_readable(path text) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_is_readable';
COMMENT ON FUNCTION harness.is_readable IS 'For doctor(): whether the server may read a file';

CREATE FUNCTION harness.broken_guards(OUT finding text, OUT fix text) RETURNS SETOF record
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_broken_guards';
COMMENT ON FUNCTION harness.broken_guards IS 'For doctor(): the guards that row security would always break';

CREATE FUNCTION harness.predicate_lock_use(OUT percent integer, OUT holds_back boolean, OUT keeper integer)
    RETURNS SETOF record LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'harness_predicate_lock_use';
COMMENT ON FUNCTION harness.predicate_lock_use IS
    'For doctor(): if the workers are sparing predicate locks, how many are in use, and which process keeps them';

CREATE FUNCTION harness.present_shortages(
    OUT resource text, OUT since timestamptz, OUT failures bigint, OUT cause text, OUT advice text
) RETURNS SETOF record LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'harness_present_shortages';
COMMENT ON FUNCTION harness.present_shortages IS 'For doctor(): what the workers have just been lacking';

-- A trigger's arguments may be invalid JSON, so they are searched as text and not parsed.
CREATE FUNCTION harness.starting_triggers(
    OUT name text, OUT relation regclass, OUT names_columns boolean, OUT repeats_task boolean
) RETURNS SETOF record LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT tgname::text, tgrelid::regclass, COALESCE(args[4] ~ '"input"\s*:\s*["[]', false),
       tgtype & 24 <> 0 AND concat(args[3], args[4]) ~ '"task_id"\s*:'
FROM pg_trigger, string_to_array(encode(tgargs, 'escape'), '\000') args
WHERE tgfoid = 'harness.start_from_trigger'::regproc AND tgparentid = 0
$$;
COMMENT ON FUNCTION harness.starting_triggers IS
    'For doctor(): whether a trigger names its columns, and whether it gives a task_id on UPDATE or DELETE';

CREATE FUNCTION harness.diagnose_workers() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH facts AS (
    SELECT *, current_setting('harness.max_in_flight')::bigint AS in_flight,
           2 + COALESCE(NULLIF(current_setting('harness.max_executors')::int, 0), 4) AS wanted,
           current_setting('max_worker_processes')::int AS slots
    FROM harness.library_facts())
SELECT 'preload', 'error', 'The library is not preloaded, so there are no workers.',
       'Add harness to shared_preload_libraries, and restart the server.'
FROM facts WHERE NOT preloaded
UNION ALL
SELECT 'primary', 'warning', 'This is a standby, which advances no runs.',
       'Start and steer runs on the primary, or promote this server.'
WHERE pg_is_in_recovery()
UNION ALL
SELECT 'workers', 'skipped', 'Workers run only on a primary that has preloaded the library.', NULL
FROM facts WHERE NOT preloaded OR pg_is_in_recovery()
UNION ALL
SELECT 'workers', 'error', format('The %s is not running.', kind),
       'Look in the server''s log for the reason. If it found no slot, raise max_worker_processes '
       'and restart the server.'
FROM facts, unnest('{launcher,dispatcher}'::text[]) kind
WHERE preloaded AND NOT pg_is_in_recovery()
  AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'harness ' || kind)
UNION ALL
SELECT 'workers', 'warning', 'This database is a template, so its runs are not looked for after a restart.',
       format('ALTER DATABASE %I IS_TEMPLATE false', datname)
FROM pg_database WHERE datname = current_database() AND datistemplate
UNION ALL
SELECT 'worker_slots', CASE WHEN slots - other_workers < 3 THEN 'error' ELSE 'warning' END,
       format('Other workers leave %s of the %s slots, and harness may need %s.',
              slots - other_workers, slots, wanted),
       format('Raise max_worker_processes to %s or more, and restart the server.', other_workers + wanted)
FROM facts WHERE slots - other_workers < wanted
UNION ALL
SELECT 'paused', 'warning', 'harness.paused is on, so no call is made and nothing is delivered.',
       'If this server is not a clone, turn harness.paused off and reload.'
WHERE current_setting('harness.paused')::boolean
UNION ALL
SELECT 'libcurl', 'error', 'libcurl has no asynchronous name resolution, so the dispatcher cannot start.',
       'Install a libcurl built with the threaded resolver or c-ares, and restart the server.'
FROM facts WHERE NOT curl_has_async_dns
UNION ALL
SELECT 'libcurl', 'error', 'libcurl has no TLS, so no https address can be reached.',
       'Install a libcurl built with TLS, and restart the server.'
FROM facts WHERE NOT curl_has_tls
UNION ALL
SELECT 'open_files', 'warning',
       format('The hard limit on open files is %s, too low for %s requests at once.',
              max_open_files, in_flight),
       format('Raise it to %s (LimitNOFILE under systemd), or lower harness.max_in_flight.', needed)
FROM facts, LATERAL (SELECT GREATEST(in_flight * 6 / 5, in_flight + 64) AS needed) n
WHERE max_open_files < needed
$$;
COMMENT ON FUNCTION harness.diagnose_workers IS 'For doctor(): what keeps the workers from working';

CREATE FUNCTION harness.diagnose_shortages() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'shortages', 'error',
       format('The workers have lacked %s since %s, %s times. The latest cause is: %s.',
              resource, date_trunc('second', since), failures, cause),
       advice || ' Runs then go on by themselves.'
FROM harness.present_shortages()
UNION ALL
SELECT 'shortages', 'warning',
       format('Runs that wait out a shortage: %s, such as run %s.', count(*), min(r.id)),
       'For what they lack: SELECT * FROM harness.stuck_runs WHERE cause = ''shortage'''
FROM harness.queue q JOIN harness.run r ON r.id = q.run_id
WHERE r.reason_code = 'shortage' AND r.finished_at IS NULL
HAVING count(*) > 0
UNION ALL
SELECT 'predicate_locks', CASE WHEN holds_back THEN 'error' ELSE 'warning' END,
       concat_ws(' ',
           format('%s%% of the room for predicate locks is in use, so %s.', percent,
                  CASE WHEN holds_back THEN 'calls that write or have guards are held back'
                       ELSE 'calls lock whole tables' END),
           (SELECT format('Most are in database %I.', d.datname)
            FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE l.mode = 'SIReadLock'
            GROUP BY d.datname ORDER BY count(*) DESC LIMIT 1),
           CASE WHEN keeper = 0 THEN 'They are kept for a prepared transaction.'
                WHEN a.pid IS NOT NULL THEN
                    format('They are kept for the serializable transaction that process %s (%s, in database %I) began at %s.',
                           a.pid, a.backend_type, a.datname, date_trunc('second', a.xact_start))
           END) COLLATE "default",
       concat(CASE WHEN keeper = 0 THEN 'Find it in pg_prepared_xacts, and commit it or roll it back. '
                   WHEN a.pid IS NOT NULL THEN
                       format('Let that transaction end, or end it with pg_terminate_backend(%s). ', a.pid)
              END, 'For more room, raise max_pred_locks_per_transaction and restart the server.')
FROM harness.predicate_lock_use() LEFT JOIN pg_stat_activity a ON a.pid = keeper
UNION ALL
-- Parallel workers come and go, so they count only while they leave no slot free.
SELECT 'worker_slots', CASE WHEN executors = 0 THEN 'error' ELSE 'warning' END,
       format('Parallel queries hold %s of the %s slots and none is free, so %s executor can start.',
              parallel, slots, CASE WHEN executors = 0 THEN 'no' ELSE 'no further' END),
       'Lower max_parallel_workers and reload, or raise max_worker_processes and restart the server.'
FROM harness.library_facts(),
     (SELECT count(*) FILTER (WHERE backend_type = 'parallel worker') AS parallel,
             count(*) FILTER (WHERE backend_type = 'harness executor') AS executors,
             count(*) FILTER (WHERE backend_type LIKE 'harness %') AS own,
             current_setting('max_worker_processes')::int AS slots
      FROM pg_stat_activity) workers
WHERE parallel > 0 AND parallel + own + other_workers >= slots
  AND executors < COALESCE(NULLIF(current_setting('harness.max_executors')::int, 0), 4)
$$;
COMMENT ON FUNCTION harness.diagnose_shortages IS 'For doctor(): what the server lacks just now';

CREATE FUNCTION harness.diagnose_storage() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'durability', 'error', 'fsync is off: a power failure can lose the record of a request that was sent.',
       'Turn fsync on, and reload.'
WHERE NOT current_setting('fsync')::boolean
UNION ALL
SELECT 'durability', 'warning',
       'synchronous_commit is off: a crash can lose a start, a decision or an ending that was reported.',
       'Turn synchronous_commit on, and reload.'
FROM pg_settings WHERE name = 'synchronous_commit' AND reset_val = 'off'
UNION ALL
SELECT 'replication', 'error', 'No synchronous standby is connected, so no request can leave.',
       'Bring a standby back, or change synchronous_standby_names and reload.'
WHERE current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery()
  AND NOT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum'))
UNION ALL
SELECT 'replication', 'warning', 'The standbys are asynchronous: a failover can repeat external actions.',
       'If one of them may be promoted, name it in synchronous_standby_names.'
WHERE current_setting('synchronous_standby_names') = '' AND NOT pg_is_in_recovery()
  AND EXISTS (SELECT FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)
              WHERE r.state IN ('catchup', 'streaming') AND a.datid IS NULL)
UNION ALL
SELECT 'autovacuum', 'error', format('%s is off, so the queue grows and slows every run.', name),
       format('Turn %s on, and reload.', name)
FROM unnest('{autovacuum,track_counts}'::text[]) name WHERE NOT current_setting(name)::boolean
UNION ALL
SELECT 'autovacuum', 'error', format('Autovacuum is off for %s.', c.oid::regclass),
       format('ALTER TABLE %s RESET (autovacuum_enabled)', c.oid::regclass)
FROM pg_class c, pg_options_to_table(c.reloptions) o
WHERE c.relnamespace = 'harness'::regnamespace
  AND CASE WHEN o.option_name = 'autovacuum_enabled' THEN NOT o.option_value::boolean END
UNION ALL
SELECT 'old_snapshot', 'warning',
       format('%s keeps the queue from being vacuumed, and is %s transactions behind.', holder, behind), fix
FROM (SELECT format('Process %s', pid), GREATEST(age(backend_xmin), age(backend_xid)),
             format('End its transaction, if need be with pg_terminate_backend(%s).', pid)
      FROM pg_stat_activity
      WHERE (datname = current_database() OR datname IS NULL) AND backend_type <> 'autovacuum worker'
      UNION ALL
      SELECT format('Prepared transaction %L', gid), age(transaction),
             format('COMMIT PREPARED %1$L, or ROLLBACK PREPARED %1$L.', gid)
      FROM pg_prepared_xacts WHERE database = current_database()
      UNION ALL
      SELECT format('Replication slot "%s"', slot_name), age(xmin),
             'End the old transaction on its standby, or drop the slot if it is not in use.'
      FROM pg_replication_slots) holders (holder, behind, fix)
WHERE behind > 100000
UNION ALL
SELECT 'tables', 'error', format('harness.%s is not an ordinary table, so no run can be recorded.', name),
       'Put the extension''s own table back, and bound its size with harness.retention.'
FROM unnest('{run,step,call,message,event,queue,inbox,account,ceiling,origin}'::text[]) name
WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('harness.' || name) AND relkind = 'r')
UNION ALL
SELECT 'tables', 'warning',
       format('The runs that %s refers to through "%s" are never removed.', conrelid::regclass, conname),
       'If they should be, make that foreign key ON DELETE CASCADE or SET NULL.'
FROM pg_constraint k JOIN pg_class c ON c.oid = k.confrelid
WHERE c.relnamespace = 'harness'::regnamespace AND k.confdeltype IN ('a', 'r')
  AND k.conrelid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e' AND refobjid =
                         (SELECT oid FROM pg_extension WHERE extname = 'harness'))
UNION ALL
SELECT 'tables', 'error', format('%s has a rule, so no run can be recorded.', c.oid::regclass),
       format('DROP RULE %I ON %s, and use a trigger.', r.rulename, c.oid::regclass)
FROM pg_rewrite r JOIN pg_class c ON c.oid = r.ev_class
WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind = 'r'
UNION ALL
SELECT 'retention', 'warning', 'harness.retention is not set, so ended runs are kept for good.',
       'Set harness.retention, or call harness.prune() regularly.'
WHERE current_setting('harness.retention') = '0'
$$;
COMMENT ON FUNCTION harness.diagnose_storage IS 'For doctor(): what endangers or bloats the record';

CREATE FUNCTION harness.diagnose_access() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH server AS (
    SELECT s.* FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
    WHERE w.fdwname = 'harness'),
mapping AS (
    SELECT s.srvname::text, s.srvoptions, m.umuser, r.rolsuper,
           COALESCE(quote_ident(r.rolname), 'PUBLIC') AS grantee,
           ARRAY(SELECT option_name FROM pg_options_to_table(m.umoptions)) AS options
    FROM server s JOIN pg_user_mapping m ON m.umserver = s.oid
         LEFT JOIN pg_roles r ON r.oid = m.umuser)
SELECT 'keys', 'error', format('For %s: %s.', grantee, problem),
       'Mend that, or the user mapping. A new environment variable needs a restart of the server; '
       'on Debian and Ubuntu, it belongs in the file "environment" beside postgresql.conf.'
FROM mapping, LATERAL (SELECT CASE WHEN options && '{api_key_env,api_key_file}'::text[]
                                   THEN harness.key_problem(srvname, umuser) END AS problem) p
WHERE problem IS NOT NULL
UNION ALL
SELECT 'keys', 'error', format('The %s of server "%s" cannot be read.', o.option_name, srvname),
       format('Let the server''s user read "%s", or change the option.', o.option_value)
FROM server, pg_options_to_table(srvoptions) o
WHERE CASE WHEN o.option_name IN ('ca_file', 'token_ca_file')
           THEN NOT harness.is_readable(btrim(o.option_value, E' \t\r\n')) END
UNION ALL
SELECT 'secrets', 'error', exposure,
       'Move it to a user mapping, as "api_key", "headers" or "url", and replace the key.'
FROM server, harness.server_exposure(srvname::text) exposure WHERE exposure IS NOT NULL
UNION ALL
SELECT 'secrets', 'warning',
       format('Role %s can read the secret in its own user mapping for server "%s".', grantee, srvname),
       'Move it to the mapping for PUBLIC, or use api_key_env or api_key_file.'
FROM mapping WHERE NOT rolsuper AND options && '{api_key,tenant_keys,headers,url}'::text[]
UNION ALL
SELECT DISTINCT 'secrets', 'warning',
       format('Server "%s" is on another host, and is sent its key without TLS.', srvname),
       'Give it an https URL.'
FROM mapping, pg_options_to_table(srvoptions) o
WHERE options <> '{}'::text[] AND o.option_name IN ('url', 'token_url')
  AND o.option_value ~* '^\W*http://(?!(localhost|127(\.\d+){3}|\[::1\])([:/?]|$))'
  -- A webhook's key only signs.
  AND NOT (options <@ '{api_key,api_key_env,api_key_file}'::text[]
           AND EXISTS (SELECT FROM pg_options_to_table(srvoptions) api
                       WHERE api.option_name = 'api' AND api.option_value ~* 'webhook'))
UNION ALL
SELECT 'privileges', 'error', format('Row security is off for %s, so each role sees every row.', oid::regclass),
       format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', oid::regclass)
FROM pg_class WHERE relnamespace = 'harness'::regnamespace AND relkind = 'r' AND NOT relrowsecurity
UNION ALL
SELECT 'privileges', 'error', format('PUBLIC has privileges on %s.', object),
       format('REVOKE ALL ON %s FROM PUBLIC', object)
FROM (SELECT format('TABLE %s', oid::regclass), relacl FROM pg_class
      WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v')
      UNION ALL
      SELECT format('ROUTINE %s', oid::regprocedure), proacl FROM pg_proc
      WHERE pronamespace = 'harness'::regnamespace) objects (object, acl)
WHERE EXISTS (SELECT FROM aclexplode(acl) WHERE grantee = 0::oid)
$$;
COMMENT ON FUNCTION harness.diagnose_access IS 'For doctor(): keys that are missing, and what is too open';

-- Definitions name what they use as text, so PostgreSQL lets it be dropped or renamed.
CREATE FUNCTION harness.diagnose_definitions() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
WITH used (kind, name, what, target) AS (
    SELECT d.kind, d.name, p.what, target #>> '{}'
    FROM harness.definition d,
         (VALUES ('function', '$.function'), ('function', '$.preview'),
                 ('function', '$.contract.success_criteria[*].function'),
                 ('function', '$.contract.plan_criteria[*].function'),
                 ('function', '$.contract.plan[*].done_criteria[*].function'),
                 ('server', '$.server'), ('role', '$.run_as'), ('role', '$.approver'),
                 ('model', '$.uses.model[*]'), ('tool', '$.uses.tool[*]'),
                 ('agent', '$.uses.agent[*]')) p (what, path),
         jsonb_path_query(d.spec::jsonb, p.path::jsonpath) target
    WHERE d.replaced_at IS NULL),
present (what, target) AS (
    SELECT 'function', (pg_identify_object(tableoid, oid, 0)).identity FROM pg_proc
    UNION ALL SELECT 'server', srvname::text COLLATE "default" FROM pg_foreign_server
    UNION ALL SELECT 'role', rolname::text COLLATE "default" FROM pg_roles
    UNION ALL SELECT 'tool', unnest(builtin_tools) FROM harness.library_facts()
    UNION ALL SELECT kind COLLATE "default", name COLLATE "default" FROM harness.definition
    WHERE replaced_at IS NULL)
SELECT DISTINCT 'definitions', 'error',
       format('The %s "%s" uses the %s %s, which does not exist.', kind, name, what, target) COLLATE "default",
       format('Create that %s again, or change the %s with harness.define_%s().', what, kind, kind)
           COLLATE "default"
FROM used u
WHERE NOT EXISTS (SELECT FROM present p WHERE p.what = u.what AND p.target = u.target)
UNION ALL
SELECT 'definitions', 'error', finding, fix FROM harness.broken_guards()
UNION ALL
SELECT 'definitions', 'error',
       format('Trigger "%s" on %s names no columns, so every write that fires it fails.', name, relation),
       'Add "input": [...] to its fourth argument, or "input": "*" for all.'
FROM harness.starting_triggers() WHERE NOT names_columns
$$;
COMMENT ON FUNCTION harness.diagnose_definitions IS 'For doctor(): definitions and triggers that cannot work';

CREATE FUNCTION harness.diagnose_runs() RETURNS SETOF harness.diagnosis
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
SELECT 'runs', CASE WHEN cause IN ('overdue', 'internal_error') THEN 'error' ELSE 'warning' END,
       format('Runs held up by "%s": %s, such as run %s.', cause, count(*), min(run_id)),
       format('SELECT * FROM harness.stuck_runs WHERE cause = %L', cause)
FROM harness.stuck_runs
WHERE cause IN ('overdue', 'internal_error', 'unknown_outcome', 'compensation_failed')
GROUP BY cause
UNION ALL
SELECT 'servers', 'warning',
       format('Runs that wait for the server of model "%s": %s, since %s, such as run %s.',
              c.name, count(DISTINCT c.run_id), date_trunc('second', min(c.created_at)), min(c.run_id)),
       'They go on by themselves when it does. For its reason: '
       'SELECT * FROM harness.stuck_runs WHERE cause = ''server_wait'''
FROM harness.queue q JOIN harness.call c ON c.run_id = q.run_id
WHERE c.kind = 'model' AND c.finished_at IS NULL AND c.reason_code = 'server_wait'
GROUP BY c.name
UNION ALL
-- A dump has no queue, so stuck_runs cannot find these.
SELECT 'runs', 'warning',
       format('Runs that were restored or copied, and are paused: %s, such as run %s.', count(*), min(id)),
       'If their originals will not go on, resume or cancel the runs whose reason_code is ''restored''.'
FROM harness.runs WHERE finished_at IS NULL AND reason_code = 'restored'
HAVING count(*) > 0
UNION ALL
SELECT 'hooks', 'warning',
       format('Deliveries to hook "%s" that are failing: %s, such as delivery %s (%s).',
              hook, count(*), max(id), (array_agg(reason_code ORDER BY id DESC))[1]),
       format('Read the errors in harness.deliveries, mend the cause, and call harness.redeliver(%L).', hook)
FROM harness.deliveries
WHERE (status = 'failed' OR (status = 'pending' AND attempts > 0 AND reason_code <> 'server_busy'))
  AND hook IN (SELECT name COLLATE "default" FROM harness.hooks)
GROUP BY hook
UNION ALL
SELECT 'hooks', 'warning',
       format('Deliveries that wait after a restore or a copy: %s, such as one of run %s.', count(*), min(run_id)),
       'If the source will not make them, resume their runs, or call harness.redeliver() for those that have ended.'
FROM harness.deliveries d
WHERE status = 'pending'
  -- A template's copy has queue entries, which the workers only drop.
  AND NOT EXISTS (SELECT FROM harness.queue q JOIN harness.run r ON r.id = q.run_id
                  WHERE q.run_id = d.run_id AND r.origin = harness.current_origin())
HAVING count(*) > 0
UNION ALL
SELECT 'hooks', 'warning', format('Hook "%s" has buttons, but %s.', h.name, lack) COLLATE "default", fix
FROM harness.hooks h,
     (SELECT 'no Slack user is mapped to a role', 'Call harness.map_slack_user() for each approver.'
      WHERE NOT EXISTS (SELECT FROM harness.slack_users WHERE status = 'active')
      UNION ALL
      SELECT 'no login has the level "serve", so no server can take a click',
             'Give a login that level and no other, and start "pgharness serve" with it and '
             'PGHARNESS_SLACK_SIGNING_SECRET.'
      WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolcanlogin AND NOT rolsuper
                        AND has_function_privilege(oid, 'harness.level_serve()', 'EXECUTE'))) lacks (lack, fix)
WHERE h.buttons
$$;
COMMENT ON FUNCTION harness.diagnose_runs IS 'For doctor(): runs and deliveries that need attention';

-- This runs as the owner, because user mappings and other roles' processes are hidden from a monitor.
CREATE FUNCTION harness.doctor() RETURNS SETOF harness.diagnosis
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    library CONSTANT text := (harness.library_facts()).version;
    installed CONSTANT text := (SELECT extversion FROM pg_extension WHERE extname = 'harness');
BEGIN
    -- No run is advanced in another version's tables, so nothing else is worth checking.
    IF library <> installed THEN
        RETURN QUERY SELECT 'version', 'error',
            format('The extension is at version %s, but the loaded library is at %s.', installed, library),
            'Restart the server if the library has been replaced, then run ALTER EXTENSION harness UPDATE.';
        RETURN;
    END IF;

    PERFORM pg_stat_clear_snapshot();
    RETURN QUERY
    SELECT c.name, COALESCE(d.status, 'ok'), COALESCE(d.finding, c.if_ok), d.fix
    FROM (VALUES
        (1, 'version', format('The extension and its library are at version %s.', library)),
        (2, 'preload', 'The library is preloaded.'),
        (3, 'primary', 'This server is a primary.'),
        (4, 'workers', 'The launcher and the dispatcher are running.'),
        (5, 'worker_slots', 'There are slots for all the workers.'),
        (6, 'paused', 'Outbound work is not paused.'),
        (7, 'libcurl', 'libcurl has TLS and asynchronous name resolution.'),
        (8, 'open_files', 'The limit on open files allows harness.max_in_flight requests.'),
        (9, 'keys', 'Every key and certificate that an option refers to can be read.'),
        (10, 'secrets', 'No secret is in a server''s options or a role''s own mapping, or sent to another host without TLS.'),
        (11, 'privileges', 'Row security is on, and nothing is granted to PUBLIC.'),
        (12, 'definitions', 'All that the definitions use exists, row security breaks no guard, and triggers name their columns.'),
        (13, 'runs', 'No run is overdue, unresolved or waiting after a restore.'),
        (14, 'hooks', 'No delivery is failing or waiting after a restore, and no hook has buttons that nobody can press.'),
        (15, 'durability', 'Commits are flushed.'),
        (16, 'replication', 'No standby is missing or asynchronous.'),
        (17, 'autovacuum', 'Autovacuum is on.'),
        (18, 'old_snapshot', 'No old transaction holds vacuum back.'),
        (19, 'retention', format('Ended runs are removed after %s.', current_setting('harness.retention'))),
        (20, 'tables', 'Nothing that was added to the extension''s tables is in their way.'),
        (21, 'servers', 'No run waits for a model''s server.'),
        (22, 'shortages', 'No run waits for disk space, memory or a lock.'),
        (23, 'predicate_locks', 'There is room for predicate locks.')
    ) c (place, name, if_ok)
    LEFT JOIN (SELECT * FROM harness.diagnose_workers()
               UNION ALL SELECT * FROM harness.diagnose_shortages()
               UNION ALL SELECT * FROM harness.diagnose_storage()
               UNION ALL SELECT * FROM harness.diagnose_access()
               UNION ALL SELECT * FROM harness.diagnose_definitions()
               UNION ALL SELECT * FROM harness.diagnose_runs()) d ON d.check_name = c.name
    ORDER BY c.place, d.finding;
END
$$;
COMMENT ON FUNCTION harness.doctor IS 'Checks the installation, and names the fix for each finding';
-- What the built-in criteria do, for users' own guards and checks.

CREATE FUNCTION harness.validate_json(schema jsonb, value jsonb)
    RETURNS TABLE (path text, message text)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1 AS 'MODULE_PATHNAME', 'harness_validate_json';
COMMENT ON FUNCTION harness.validate_json IS
    'The ways in which a value violates a JSON Schema; no rows if it is valid';

CREATE FUNCTION harness.mask_pii(text text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_mask_pii';
COMMENT ON FUNCTION harness.mask_pii IS
    'The text with e-mail addresses, phone and card numbers, IBANs and US SSNs masked';
-- Levels of access, as ordinary grants.  Nothing is open to PUBLIC.

CREATE FUNCTION harness.refuse_inside_run(what text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_refuse_inside_run';
COMMENT ON FUNCTION harness.refuse_inside_run IS 'Raises an error if a run''s code is calling';

CREATE FUNCTION harness.level_routines(level text) RETURNS text[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
SELECT ARRAY['has_access', 'visible_tenant', 'worker_processes', 'validate_json', 'mask_pii',
             'conversation_to_decide', 'find_runs', 'to_decide',
             'current_run', 'calls_of', 'claim', 'any_json_in', 'any_json_out',
             'events_after', 'node', 'node_of', 'current_origin', 'is_in_doubt', 'changes_of', 'key_hash', 'run_outcome']
    || CASE WHEN level IN ('run', 'admin') THEN
           ARRAY['start', 'start_from_trigger', 'run', 'wait', 'await', 'follow', 'drive', 'pause', 'resume',
                 'cancel', 'retry', 'send', 'approve', 'reject', 'answer', 'call_tool', 'remember', 'recall', 'forget',
                 'call_status', 'list_tools',
                 'report', 'thread_report', 'attach', 'undo', 'fork', 'evaluate']
       END
    || CASE level
           WHEN 'approve' THEN ARRAY['approve', 'reject', 'answer', 'resolve']
           WHEN 'monitor' THEN ARRAY['wait', 'await', 'follow', 'report', 'thread_report', 'request', 'doctor']
           WHEN 'admin' THEN
               ARRAY['define_model', 'define_tool', 'define_agent', 'define_guard', 'define_budget',
                     'define_hook', 'redeliver', 'request', 'doctor',
                     'import_tools', 'prune', 'erase_tenant', 'resolve', 'set_budget', 'undefine',
                     'grant_access', 'revoke_access', 'function_name_in',
                     'function_name_out', 'set_node', 'mark_as_copy', 'create_token', 'revoke_token',
                     'map_slack_user', 'unmap_slack_user']
           WHEN 'serve' THEN ARRAY['use_token', 'press_slack_button']
       END
    || ('level_' || level)
$$;
COMMENT ON FUNCTION harness.level_routines IS 'The names of the routines that a level may execute';

CREATE FUNCTION harness.set_access(role text, level text, granted boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    all_levels CONSTANT text[] := '{run,approve,monitor,admin,serve}';
    role_id oid;
    levels text[];
    object text;
BEGIN
    PERFORM harness.refuse_inside_run('grant or revoke access');
    -- has_access() refuses all but a level's name, in any letter case and with any spaces around it.
    PERFORM harness.has_access(level);
    level := substring(lower(level COLLATE "C") FROM '[a-z]+');
    SELECT r.oid INTO role_id FROM pg_roles r WHERE r.rolname = role;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" does not exist', role),
            HINT = 'Give the name as pg_roles shows it, without quotes.';
    END IF;

    -- Concurrent changes to one object's privileges would fail.
    LOCK harness.definition IN SHARE UPDATE EXCLUSIVE MODE;
    SELECT array_agg(l) INTO levels FROM unnest(all_levels) l
    WHERE CASE WHEN l = level THEN granted ELSE EXISTS (
        SELECT FROM pg_proc p, aclexplode(p.proacl) a
        WHERE p.oid = format('harness.level_%s()', l)::regprocedure AND a.grantee = role_id) END;

    IF role_id = (SELECT extowner FROM pg_extension WHERE extname = 'harness') THEN
        RETURN;
    END IF;
    IF NOT granted THEN
        EXECUTE format('REVOKE ALL ON ALL ROUTINES IN SCHEMA harness FROM %1$I; '
                       'REVOKE ALL ON ALL TABLES IN SCHEMA harness FROM %1$I; '
                       'REVOKE ALL ON SCHEMA harness FROM %1$I', role);
    END IF;
    IF levels IS NULL THEN
        RETURN;
    END IF;

    -- Every level may read every relation; the row policies decide what it sees.
    FOR object IN
        SELECT 'USAGE ON SCHEMA harness'
        UNION ALL
        SELECT format('EXECUTE ON ROUTINE %s', p.oid::regprocedure) FROM pg_proc p
        WHERE p.pronamespace = 'harness'::regnamespace
          AND EXISTS (SELECT FROM unnest(levels) l WHERE p.proname = ANY (harness.level_routines(l)))
        UNION ALL
        SELECT format('SELECT ON %s', c.oid::regclass) FROM pg_class c
        WHERE c.relnamespace = 'harness'::regnamespace AND c.relkind IN ('r', 'v')
          AND c.relname NOT IN ('run', 'call', 'queue', 'inbox')
        UNION ALL
        SELECT 'SELECT (run_id, stage, wake_at) ON harness.queue'
        UNION ALL
        -- Captured settings may be credentials, so they and their hashes are left out.
        -- So are fingerprints, which are computed from rows that the role may not see.
        SELECT format('SELECT (%s) ON %s', string_agg(quote_ident(a.attname), ', '),
                      a.attrelid::regclass)
        FROM pg_attribute a
        WHERE a.attrelid IN ('harness.run'::regclass, 'harness.call'::regclass) AND a.attnum > 0
          AND NOT a.attisdropped AND a.attname NOT IN ('settings', 'fingerprint', 'key_seed', 'tool_key', 'call_key')
        GROUP BY a.attrelid
    LOOP
        EXECUTE format('GRANT %s TO %I', object, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION harness.set_access IS 'Gives a role exactly the grants of its levels';

CREATE FUNCTION harness.grant_access(role text, level text) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ SELECT harness.set_access(role, level, true) $$;
COMMENT ON FUNCTION harness.grant_access IS 'Gives a role a level: run, approve, monitor, admin or serve';

CREATE FUNCTION harness.revoke_access(role text, level text) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ SELECT harness.set_access(role, level, false) $$;
COMMENT ON FUNCTION harness.revoke_access IS 'Takes a level from a role';
-- PostgreSQL opens a new routine to PUBLIC.  The update script closes only those that it adds.

REVOKE ALL ON ALL ROUTINES IN SCHEMA harness FROM PUBLIC;
