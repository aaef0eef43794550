-- The verbs in one transaction, as a user's own tests would call them, and their bad arguments.
BEGIN;
SET client_min_messages = error;
SELECT no_plan();

CREATE TABLE effect (n int);
CREATE FUNCTION add(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO effect VALUES (n) RETURNING n';
SELECT harness.define_tool('add', function => 'add', risk => 'low');
SELECT harness.define_model('m', replies => '[{"tool": "add", "args": {"n": 1}}, "Done."]');
SELECT harness.define_agent('a', 'm', tools => '{add}');

SELECT harness.start('a', 'Go.') AS run \gset
SELECT ok(harness.pause(:run), 'a queued run can be paused');
SELECT is((harness.drive(:run)).status, 'paused', 'drive() leaves it paused');
SELECT ok(harness.resume(:run), 'and resumed');
SELECT results_eq(format('SELECT status, answer, tool_calls FROM harness.drive(%s)', :run),
    $$VALUES ('completed', 'Done.', 1::bigint)$$, 'drive() takes it to its end');
SELECT is((harness.drive(:run)).status, 'completed', 'and no further');
SELECT is((harness.wait(:run)).status, 'completed', 'wait() returns an ended run at once');
SELECT results_eq('TABLE effect', 'VALUES (1)', 'the tool wrote once');

SELECT harness.start('a', 'Go.', '{"start_at": "2999-01-01"}') AS later \gset
SELECT is((harness.drive(:later)).status, 'queued', 'drive() keeps to start_at');
SELECT ok(harness.cancel(:later), 'a queued run can be cancelled');
SELECT is((harness.drive(:later)).status, 'cancelled', 'at once');

SELECT harness.start('a', 'Go.', '{"budget": {"max_tool_calls": 0}, "on_budget": "pause"}') AS short \gset
SELECT is((harness.drive(:short)).reason_code, 'budget_exhausted', 'a run pauses at its limit');
SELECT ok(harness.resume(:short, '{"max_tool_calls": 1}'), 'resume() takes a new one');
SELECT is((harness.drive(:short)).status, 'completed', 'with which it ends');

SELECT harness.start('a', 'First.', '{"thread_id": "t"}') AS first \gset
SELECT harness.start('a', 'Second.', '{"thread_id": "t"}') AS second \gset
SELECT is((harness.drive(:second)).reason_code, 'thread', 'a run waits for the one before it');
SELECT is((harness.drive(:first)).status, 'completed', 'until that has ended');
SELECT is((harness.drive(:second)).status, 'completed', 'and then goes on');

SELECT harness.start('a', 'Go.') AS orphan \gset
SELECT harness.undefine('agent', 'a'), harness.undefine('tool', 'add');
SELECT is((harness.drive(:orphan)).status, 'completed', 'a run outlives its agent''s definition');
SELECT is((SELECT reason_code FROM harness.actions WHERE run_id = :orphan),
          'unknown_tool', 'but cannot call a tool that is gone');
SELECT harness.define_agent('a', 'm');

SELECT throws_ok('SELECT harness.' || verb, sqlstate::char(5), NULL, verb)
FROM (VALUES
    ($$start(NULL, 'g')$$, '22004'),
    ($$start('nobody', 'g')$$, '42704'),
    ($$start('a')$$, '22004'),
    ($$start('a', ' ')$$, '22004'),
    ($$start('a', 'g', '{"user_goal": "h"}')$$, '22023'),
    ($$start('a', 'g', '[]')$$, '22023'),
    ($$start('a', 'g', '{"budget": {"max_cost": 1}}')$$, '55000'),
    ($$start('a', 'g', '{"continues": 999999}')$$, '42704'),
    ($$start('a', 'g', '{"on_failure": "undo"}')$$, '22023'),
    ($$start('a', 'g', '{"traceparent": 1}')$$, '22023'),
    ($$start('a', 'g', '{"budget": {"max_replans": -1}}')$$, '22023'),
    ($$send(1, ' ')$$, '22023'),
    ($$wait(NULL)$$, '22004'),
    ($$wait(1, NULL)$$, '22004'),
    ($$wait(0)$$, '42704'),
    ($$drive(-1)$$, '42704'),
    ($$pause(999)$$, '42704'),
    ($$cancel(NULL)$$, '22004'),
    ($$resume(1, '{"tokens": 1}')$$, '22023'),
    ($$resume(1, '5')$$, '22023'),
    ($$retry(1)$$, '55000')
) AS bad (verb, sqlstate);

SELECT * FROM finish();
ROLLBACK;
