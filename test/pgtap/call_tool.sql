-- The gate and the record, for a loop outside the database.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT no_plan();
\ir include/desk.sql

CREATE FUNCTION call(amount numeric, contract json DEFAULT NULL, tool text DEFAULT 'refund')
    RETURNS jsonb LANGUAGE sql
    RETURN harness.call_tool(tool, json_build_object('customer_id', 1, 'amount', amount), contract);
CREATE FUNCTION is_small(amount numeric) RETURNS boolean RETURN amount <= 50;
CREATE FUNCTION is_not_13(result jsonb) RETURNS boolean RETURN result -> 'refunded' <> '13';
CREATE FUNCTION is_no_test(input jsonb) RETURNS boolean RETURN NOT input ? 'test';
SELECT script('[]');
SELECT harness.define_guard('small', 'is_small', tools => '{refund}', message => 'At most 50.');
SELECT harness.define_guard('lucky', 'is_not_13', tools => '{refund}', stage => 'after');
SELECT harness.define_guard('real', 'is_no_test', stage => 'start');
SELECT harness.define_budget('cap', max => 60, measure => 'args.amount', tools => '{refund}');
SELECT harness.define_budget('agents', max => 0, measure => 'calls', agent => 'desk');
SELECT harness.define_tool('own_refund', 'refund', risk => 'low', bind => '{"customer_id": "input.id"}');
CREATE FUNCTION nested() RETURNS jsonb RETURN call(1);
SELECT harness.define_tool('nested', 'nested', risk => 'low');

SET ROLE desk_clerk;
SELECT is(call(40) - 'run_id', '{"status": "confirmed", "result": {"refunded": 40}, "reason": null,
                                 "reason_code": null, "approval_id": null}');
SELECT results_eq('SELECT r.status, r.role, r.agent, a.tool, a.status
                   FROM harness.runs r JOIN harness.actions a ON a.run_id = r.id',
                  $$VALUES ('completed', 'desk_clerk', NULL::text, 'refund', 'confirmed')$$,
                  'the call is recorded as a run');
SELECT is(call(51) - 'run_id',
          '{"status": "blocked", "result": null, "reason_code": "guard", "approval_id": null,
            "reason": "Refused by guard \"small\": At most 50."}');
SELECT is(call(13) ->> 'reason_code', 'guard', 'after guards apply');
SELECT is(call(1, '{"input": {"test": 1}}') ->> 'status', 'blocked', 'start guards apply');
SELECT is(call(21) ->> 'reason_code', 'budget_exhausted', 'budgets apply');
SELECT is(call(1, '{"forbidden_actions": ["refund"]}') ->> 'status', 'blocked', 'scope applies');
SELECT is(call(1, '{"allowed_tools": []}') ->> 'status', 'blocked');
SELECT is(harness.call_tool('refund', '{"amount": 1}') ->> 'reason_code', 'invalid_arguments');
SELECT is(harness.call_tool('refund', '{"customer_id": 404, "amount": 1}') ->> 'status', 'failed',
          'a tool''s error does not abort the caller');
SELECT alike(harness.call_tool('nested') ->> 'reason', '%inside a run%');
SELECT is(paid(), '{40}');
SELECT is(call(2, '{"input": {"id": 5}}', 'own_refund') ->> 'status', 'confirmed');
SELECT is((SELECT customer FROM refunds), 5, 'bind applies');

SELECT is(call(3, '{"task_id": "a"}'), call(3, '{"task_id": "a"}'), 'a task_id returns the first reply');
SELECT is(call(52, '{"task_id": "b"}'), call(52, '{"task_id": "b"}'), 'a refusal too');
SELECT throws_ok($$SELECT call(4, '{"task_id": "a"}')$$, '23505', NULL, 'but not for another call');
SELECT is(paid(), '{2,3}');

SELECT throws_ok($$SELECT harness.call_tool('refnud')$$, '42704');
SELECT throws_ok($$SELECT harness.call_tool('ask_human', '{"question": "?"}')$$, '0A000');
SELECT throws_ok($$SELECT harness.call_tool('refund', '[]')$$, '22023');
SELECT throws_like($$SELECT call(1, '{"critique": "actions"}')$$, '%does not apply to call_tool()');

RESET ROLE;
REVOKE INSERT ON refunds FROM PUBLIC;
SET ROLE desk_clerk;
SELECT is(call(1) ->> 'reason_code', 'permission_denied', 'the call has its caller''s rights');
RESET ROLE;

SELECT finish();
ROLLBACK;
