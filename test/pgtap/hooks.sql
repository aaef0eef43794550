-- define_hook(), and the deliveries that drive() makes.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('model', '[{"tool": "add", "args": {"n": 1}}, "It''s \"done\"; --"]');
SELECT harness.define_agent('agent', 'model', tools => '{add,add_gated}');
CREATE TABLE heard (n serial, event jsonb, run_id bigint, answer text, output jsonb, input jsonb,
                    goal text, status text, role name);
CREATE FUNCTION hear(event jsonb, run_id bigint, answer text, output jsonb, input jsonb, goal text)
RETURNS void LANGUAGE sql AS $$
    INSERT INTO heard (event, run_id, answer, output, input, goal, status, role)
    VALUES (event, run_id, answer, output, input, goal, (harness.current_run()).status, current_user)
$$;
CREATE FUNCTION types() RETURNS text[] STABLE
    RETURN ARRAY(SELECT event ->> 'type' FROM heard WHERE run_id = this_run() ORDER BY n);
CREATE FUNCTION deliveries(name text) RETURNS text STABLE
    RETURN (SELECT string_agg(concat_ws(' ', event_type, status, attempts, reason_code), ', ' ORDER BY id)
            FROM harness.deliveries WHERE run_id = this_run() AND hook = name);
CREATE FUNCTION is_queued() RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM harness.queue WHERE run_id = this_run());
CREATE SERVER web FOREIGN DATA WRAPPER harness OPTIONS (api 'webhook', url 'http://127.0.0.1:9/');
CREATE SERVER chat FOREIGN DATA WRAPPER harness OPTIONS (api 'slack');
CREATE SERVER traces FOREIGN DATA WRAPPER harness OPTIONS (api 'otlp', url 'http://127.0.0.1:9/');
CREATE SERVER shop FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'http://127.0.0.1:9/');

-- Definitions

CREATE FUNCTION refusal(arguments text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
    EXECUTE format('SELECT harness.define_hook(''h'', %s)', arguments);
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN SQLERRM || ' ' || hint;
END $$;
CREATE FUNCTION wrong_type(event text) RETURNS void LANGUAGE sql AS '';

SELECT says(refusal(arguments), expected, 'refused: ' || arguments) FROM (VALUES
    ($$'{run.complete}', channel => 'c'$$, 'no event "run.complete" Perhaps you meant "run.completed"'),
    ($$'{aproval.*}', channel => 'c'$$, 'Perhaps you meant "approval.*"'),
    ($$'{run.c*}', channel => 'c'$$, 'no event "run.c*"'),
    ($$'{*.failed}', channel => 'c'$$, 'no event "*.failed"'),
    ($$'{NULL}', channel => 'c'$$, 'events[0]'),
    ($$'{}', channel => 'c'$$, 'the list is empty'),
    ($$channel => 'c'$$, 'must name its events'),
    ($$server => 'web'$$, 'must name its events'),
    ($$'{*}'$$, 'exactly one of'),
    ($$'{*}', channel => 'c', function => 'hear'$$, 'exactly one of'),
    ($$'{*}', 'agnt', channel => 'c'$$, 'agent "agnt" does not exist'),
    ($$'{*}', channel => repeat('c', 64)$$, 'longer than 63 bytes'),
    ($$'{*}', function => 'absent'$$, 'does not exist'),
    ($$'{*}', function => 'add_entry'$$, 'nothing can be bound to argument "n"'),
    ($$'{*}', function => 'wrong_type'$$, 'must be of type jsonb'),
    ($$'{*}', server => 'absent'$$, 'does not exist'),
    ($$'{*}', server => 'shop'$$, 'does not receive events'),
    ($$'{*}', server => 'web', link => 'https://app.example/{run_id}'$$, 'only a message to Slack'),
    ($$server => 'chat', link => 'https://app.example/{id}'$$, 'no placeholder {id}'),
    ($$server => 'chat', link => 'javascript:{run_id}'$$, 'not an http or https URL'),
    ($$server => 'chat', link => 'https://{tenant_id}/x'$$, 'fixed host'),
    ($$'{*}', server => 'web', content => true$$, 'only a trace'),
    ($$'{run.*}', server => 'traces'$$, 'a trace is sent when its run ends')
) AS cases (arguments, expected);

SELECT harness.define_hook('slack', server => 'chat', link => 'https://app.example/a/{approval_id}');
SELECT harness.define_hook('otlp', agent => 'agent', server => 'traces', content => true);
SELECT results_eq('SELECT name COLLATE "default", events, content FROM harness.hooks ORDER BY 1',
    $$VALUES ('otlp', '{run.completed,run.failed,run.cancelled}'::text[], true),
             ('slack', '{approval.pending}', false)$$, 'Slack and traces have default events');
SELECT throws_ok($$SELECT harness.undefine('agent', 'agent')$$, '2BP01', NULL, 'a hook keeps its agent');
SELECT harness.undefine('hook', name) FROM harness.hooks;

-- Function hooks

SELECT harness.define_hook('all', '{*}', function => 'hear');
CALL go('{"input": {"order": 7}, "task_id": "t1"}');
SELECT is(types(), ARRAY(SELECT type FROM harness.events WHERE run_id = this_run() ORDER BY id),
    'every event arrives once, in order');
SELECT results_eq(
    $$SELECT answer, input, goal, status, event ->> 'task_id' FROM heard ORDER BY n DESC LIMIT 1$$,
    $$VALUES ('It''s "done"; --', '{"order": 7}'::jsonb, 'Do the job.', 'completed', 't1')$$,
    'arguments are bound by name');
SELECT set_eq($$SELECT (event ->> 'id')::bigint, event -> 'data' FROM heard$$,
    'SELECT id, data FROM harness.events', 'the event is the one in harness.events');
SELECT set_eq('SELECT event_id, status FROM harness.deliveries',
    $$SELECT id, 'delivered' FROM harness.events$$, 'each delivery is on record');
SELECT is(actions(), 'add confirmed', 'deliveries are no actions');
SELECT is(tool_calls, 1::bigint, 'and count toward nothing') FROM the_run;
SELECT ok(NOT is_queued(), 'the run leaves the queue');

CALL script('model', '[{"tool": "add_gated", "args": {"n": 1}}, "Done."]');
SELECT harness.define_hook('all', '{approval.*,run.waiting,run.paused,run.cancelled}', function => 'hear');
CALL go();
SELECT is(types(), '{approval.pending,run.waiting}', 'events arrive while the run waits for a person');
CALL steer('pause(this_run())');
SELECT is(outcome() || ', ' || (types())[3], 'paused: paused, run.paused', 'and while it is paused');
CALL steer('cancel(this_run())');
SELECT is((types())[4:], '{approval.cancelled,run.cancelled}', 'cancelling a run cancels no delivery');

SELECT harness.cancel(harness.start('agent', 'Never mind.'));
SELECT ok(is_queued(), 'a run that ended before it began stays queued for its delivery');
SELECT harness.drive(this_run());
SELECT results_eq('SELECT types(), answer, is_queued() FROM heard WHERE run_id = this_run()',
    $$VALUES ('{run.cancelled}'::text[], NULL::text, false)$$, 'which is made');

-- Failing hooks

CALL script('model', '["Done."]');
CREATE FUNCTION break_down(event jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO entries VALUES (99);
    RAISE 'out of order';
END $$;
SELECT harness.define_hook('all', '{run.*}', function => 'hear');
SELECT harness.define_hook('a_bad_one', '{run.*}', function => 'break_down');
CALL go();
SELECT is(outcome(), 'completed', 'a failing hook does not fail the run');
SELECT is(types(), '{run.started,run.completed}', 'nor hold up another hook');
SELECT matches(deliveries('a_bad_one'), '^run.started pending \d+ hook_error, run.completed pending 0$',
    'its later events wait behind the one that failed');
SELECT is(entries(), '{}', 'what it wrote is undone');
SELECT results_eq(
    $$SELECT error, next_attempt_at > created_at FROM harness.deliveries WHERE reason_code IS NOT NULL$$,
    $$VALUES ('out of order', true)$$, 'the error and the next try show');

SELECT harness.define_hook('a_bad_one', '{run.completed}', function => 'hear');
SELECT is(harness.redeliver('a_bad_one'), 2::bigint, 'redeliver() counts');
SELECT harness.drive(this_run());
SELECT is(deliveries('a_bad_one'), 'run.started cancelled 0 hook_changed, run.completed delivered 1',
    'pending deliveries follow the current definition');
SELECT is(harness.redeliver('a_bad_one'), 0::bigint, 'what has arrived is not sent again');
SELECT harness.undefine('hook', 'all');

CREATE FUNCTION doomed() RETURNS void LANGUAGE sql AS '';
SELECT harness.define_hook('a_bad_one', '{run.completed}', function => 'doomed');
DROP FUNCTION doomed;
CALL go();
SELECT is((SELECT error FROM harness.deliveries WHERE run_id = this_run()),
          'function public.doomed() does not exist', 'a dropped function shows');
SELECT harness.undefine('hook', 'a_bad_one');
SELECT harness.drive(this_run());
SELECT matches(deliveries('a_bad_one'), 'cancelled', 'undefining a hook cancels its deliveries');
SELECT ok(NOT is_queued(), 'and frees the run');

SELECT throws_ok('SELECT harness.redeliver()', '22004', NULL, 'redeliver() needs an argument');
SELECT throws_ok($$SELECT harness.redeliver('absent')$$, '42704', NULL, 'and a hook that exists');

-- Servers are left to the workers, so their deliveries stay open here.

SELECT harness.define_hook('web', '{run.failed,run.retried,run.completed}', server => 'web');
CALL script('model', '[{"tool": "add", "args": {"n": 1}}, "Done."]');
CALL go('{"budget": {"max_model_calls": 1}, "on_failure": "keep"}');
SELECT is(deliveries('web'), 'run.failed pending 0', 'drive() sends no request');
CALL steer($$retry(this_run(), '{"max_model_calls": 5}')$$);
SELECT is(outcome() || ', ' || deliveries('web'),
    'completed, run.failed pending 0, run.retried pending 0, run.completed pending 0',
    'a run with open deliveries can be retried');

-- As after a restore.
DELETE FROM harness.queue;
SELECT harness.drive(this_run());
SELECT ok(NOT is_queued(), 'restored deliveries are not sent by themselves');
SELECT is(harness.redeliver(delivery => min(id)), 1::bigint, 'redeliver() takes one by its id')
FROM harness.deliveries WHERE run_id = this_run();
SELECT ok(is_queued(), 'and queues its run');
SELECT harness.undefine('hook', 'web');

-- Children, call_tool(), and hooks that start runs

CALL script('helper_model', '["Helped."]');
SELECT harness.define_agent('helper', 'helper_model');
SELECT harness.define_tool('ask_helper', agent => 'helper', description => 'Helps.', risk => 'low');
SELECT harness.define_agent('agent', 'model', tools => '{ask_helper}');
SELECT harness.define_hook('helpers', '{run.completed}', 'helper', function => 'hear');
CALL script('model', '[{"tool": "ask_helper", "args": {"goal": "Help."}}, "Done."]');
TRUNCATE heard;
CALL go();
SELECT results_eq('SELECT run_id, answer FROM heard', $$SELECT id, 'Helped.' FROM the_children$$,
    'a hook of one agent hears its child runs, and not their parent');
SELECT harness.undefine('hook', 'helpers');

SELECT harness.define_hook('actions', '{action.confirmed}', function => 'hear');
SELECT harness.call_tool('add', '{"n": 5}');
SELECT is(deliveries('actions'), 'action.confirmed pending 0', 'call_tool() leaves deliveries to others');
SELECT harness.drive(this_run());
SELECT is(types(), '{action.confirmed}', 'such as drive()');
SELECT harness.undefine('hook', 'actions');

CREATE FUNCTION again() RETURNS bigint RETURN harness.start('helper', 'Again.');
SELECT harness.define_hook('again', '{run.completed}', 'helper', function => 'again');
SET LOCAL harness.max_run_depth = 2;
CALL go(agent => 'helper');
SELECT harness.drive(id) FROM the_children;
SELECT results_eq($$SELECT status, error ~ 'more than 2 deep' FROM harness.deliveries
                    WHERE hook = 'again' ORDER BY id$$,
    $$VALUES ('delivered', NULL), ('failed', true)$$, 'hooks that start runs stop at the depth limit');
SELECT harness.undefine('hook', 'again');

-- Roles

CREATE ROLE hooks_starter;
CREATE ROLE hooks_approver;
CREATE ROLE hooks_monitor;
SELECT harness.grant_access('hooks_starter', 'run'), harness.grant_access('hooks_approver', 'approve'),
       harness.grant_access('hooks_monitor', 'monitor');
GRANT ALL ON ALL TABLES IN SCHEMA public TO hooks_starter;
SELECT harness.define_hook('all', '{run.completed}', function => 'hear');
SET LOCAL ROLE hooks_starter;
CALL go(agent => 'helper');
SELECT is(count(*), 0::bigint, 'a starter sees no deliveries') FROM harness.deliveries;
SELECT throws_ok($$SELECT harness.redeliver('all')$$, '42501', NULL, 'and cannot redeliver');
SET LOCAL ROLE hooks_approver;
SELECT is(count(*), 0::bigint, 'nor does an approver') FROM harness.deliveries;
SET LOCAL ROLE hooks_monitor;
SELECT matches(deliveries('all'), 'pending \d+ permission_denied',
    'a monitor does: the hook had only the rights of the run''s role');
RESET ROLE;

GRANT ALL ON heard_n_seq TO hooks_starter;
ALTER ROLE hooks_starter RENAME TO hooks_other;
SELECT harness.drive(this_run());
SELECT matches(deliveries('all'), 'failed \d+ role_changed', 'a role that is gone fails the delivery');
ALTER ROLE hooks_other RENAME TO hooks_starter;
SELECT harness.redeliver(run => this_run());
SELECT harness.drive(this_run());
SELECT is((SELECT role FROM heard WHERE run_id = this_run()), 'hooks_starter', 'a failed delivery can be made again');

SELECT * FROM finish();
ROLLBACK;
