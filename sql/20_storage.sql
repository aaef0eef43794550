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
