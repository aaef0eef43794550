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
