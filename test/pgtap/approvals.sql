-- Who may decide what, what they are shown, and that what was approved is what runs.
BEGIN;
SELECT no_plan();
\ir include/desk.sql

CREATE ROLE desk_colleague;
CREATE ROLE desk_manager;
CREATE ROLE desk_auditor;
CREATE ROLE desk_lawyers;
CREATE ROLE desk_lawyer IN ROLE desk_lawyers;
CREATE ROLE desk_trainee IN ROLE desk_lawyers;
SELECT harness.grant_access(role, level)
FROM (VALUES ('desk_colleague', 'run'), ('desk_manager', 'approve'), ('desk_auditor', 'monitor'),
             ('desk_lawyer', 'approve'), ('desk_trainee', 'run')) v (role, level);

-- The roles that could approve the latest approval, and reject it too.
CREATE FUNCTION deciders() RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    name text;
    verb text;
    able text[] := '{}';
BEGIN
    FOREACH name IN ARRAY '{clerk,colleague,manager,auditor,lawyer,trainee}'::text[] LOOP
        FOREACH verb IN ARRAY '{approve,reject}'::text[] LOOP
            BEGIN
                EXECUTE format('SET LOCAL ROLE desk_%s; SELECT harness.%s(%s)', name, verb, (approval()).id);
                RAISE triggered_action_exception;
            EXCEPTION
                WHEN triggered_action_exception THEN able := able || name;
                WHEN insufficient_privilege OR undefined_object THEN NULL;
            END;
        END LOOP;
    END LOOP;
    RETURN ARRAY(SELECT CASE count(*) WHEN 2 THEN n ELSE n || ', in part' END
                 FROM unnest(able) n GROUP BY n ORDER BY n);
END
$$;

CREATE FUNCTION clerk_tries(risk text, approver text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcome text;
BEGIN
    PERFORM harness.define_tool('tiered', 'refund', risk => risk, approver => approver);
    SET LOCAL ROLE desk_clerk;
    outcome := try_refund(1, 9, tool => 'tiered');
    RESET ROLE;
    RETURN outcome;
END
$$;

CREATE FUNCTION statuses() RETURNS text[] LANGUAGE sql
    RETURN ARRAY(SELECT status FROM harness.approvals WHERE run_id = run() ORDER BY id);

-- The four tiers.
SELECT is(clerk_tries('low'), 'confirmed', 'low runs');
SELECT is(clerk_tries('medium'), 'waiting_for_approval');
SELECT is(deciders(), '{clerk}', 'medium: the starter alone');
SELECT is((approval()).diff -> 0 ->> 'op', 'insert', 'medium shows a diff');
SELECT is(clerk_tries('high'), 'waiting_for_approval');
SELECT is(deciders(), '{lawyer,manager}', 'high: any approver');
SELECT is(clerk_tries('high', 'desk_lawyers'), 'waiting_for_approval');
SELECT is(deciders(), '{lawyer}', 'high, with an approver: its members who may approve');
SELECT alike(clerk_tries('critical'), 'blocked%critical%', 'critical is blocked');
SELECT is(clerk_tries('critical', 'desk_lawyers'), 'waiting_for_approval');
SELECT is(deciders(), '{lawyer}', 'critical, with an approver: the same');
SELECT is(paid(), '{9}');

SELECT clerk_tries('medium');
SELECT harness.define_tool('tiered', 'refund', risk => 'high');
SET ROLE desk_clerk;
SELECT is(approved(), 'waiting_for_approval', 'a confirmation does not cover a tier raised since');
RESET ROLE;
SELECT is(deciders(), '{lawyer,manager}');
SELECT harness.define_tool('tiered', 'refund', risk => 'high', approver => 'desk_lawyers');
SELECT is(approved(), 'waiting_for_approval', 'nor an approval an approver named since');
SELECT harness.define_tool('tiered', 'refund', risk => 'critical', approver => '');
SELECT alike(approved(), 'blocked%critical%', 'nor a tool blocked since');
SELECT is(paid(), '{}');

-- Tenants.
SET LOCAL harness.tenant_setting = 'app.tenant';
SET LOCAL app.tenant = 'acme';
SELECT clerk_tries('medium');
SELECT is(deciders(), '{clerk}', 'a confirmation within the tenant');
SET LOCAL app.tenant = 'rival';
SELECT is(deciders(), '{}', 'and not from another');
SET LOCAL app.tenant = 'acme';
SELECT clerk_tries('high');
SELECT is(deciders(), '{lawyer,manager}', 'an approval within the tenant');
SET LOCAL app.tenant = 'rival';
SELECT is(deciders(), '{}', 'nobody of another tenant');
SET ROLE desk_manager;
SELECT is_empty('TABLE harness.approvals', 'who does not see it either');
RESET ROLE;
SET LOCAL app.tenant = '';
SELECT is(deciders(), '{}', 'nor of none');
RESET harness.tenant_setting;
DELETE FROM harness.kept_setting;

-- What an approval holds.
SELECT is(attempt('change_plan', '{"customer_id": 1, "new_plan": "annual"}'), 'waiting_for_approval',
          'a volatile function is of high risk by default');
SELECT results_eq(
    'SELECT kind, risk_tier, requested_action, args, diff, expires_at - created_at FROM approval()',
    $$VALUES ('action', 'high', 'change_plan', '{"customer_id": 1, "new_plan": "annual"}'::jsonb,
              '[{"table": "public.customers", "op": "update", "key": {"id": 1},
                 "changes": {"plan": ["monthly", "annual"]}}]'::jsonb, interval '3 days')$$);
SELECT is(plan_of(1), 'monthly', 'the rehearsal left nothing');
SELECT (approval()).id AS id \gset
SET ROLE desk_manager;
SELECT throws_ok(format($$SELECT harness.answer(%s, 'Yes.')$$, :id), '42809');
SELECT harness.approve(:id, 'Fine.', actor => 'maria');
SELECT throws_like(format('SELECT harness.%s(%s)', verb, :id), '%already approved')
FROM unnest('{approve,reject}'::text[]) verb;
RESET ROLE;
SELECT results_eq('SELECT status, decided_by, actor, comment, decided_at IS NOT NULL FROM approval()',
                  $$VALUES ('approved', 'desk_manager', 'maria', 'Fine.', true)$$, 'who, when and why');
SELECT is(outcome(), 'confirmed');
SELECT is((SELECT diff FROM harness.actions WHERE run_id = run()), (approval()).diff, 'the real diff is kept');
SELECT is(plan_of(1), 'annual');
SELECT throws_ok(format('SELECT harness.approve(%s)', id), '42704', NULL, 'only an approval can be approved')
FROM (VALUES (0), ((approval()).action_id)) v (id);

-- Stale.
SELECT attempt('change_plan', '{"customer_id": 2, "new_plan": "annual"}');
UPDATE customers SET plan = 'trial' WHERE id = 2;
SELECT is(approved(), 'waiting_for_approval', 'another diff needs another approval');
SELECT is(statuses(), '{stale,pending}');
SELECT is(plan_of(2), 'trial', 'nothing was written');
SELECT is((approval()).diff -> 0 -> 'changes', '{"plan": ["trial", "annual"]}');
UPDATE customers SET plan = 'trial' WHERE id = 3;
SELECT is(approved(), 'confirmed', 'a change to another row does not matter');

-- Guards and budgets come before the rehearsal, and again at execution.
CREATE SEQUENCE executions;
CREATE FUNCTION counted_refund(customer_id int, amount numeric) RETURNS jsonb LANGUAGE sql
    AS $$ SELECT nextval('executions'); SELECT refund(customer_id, amount) $$;
SELECT harness.define_tool('counted', 'counted_refund');
SELECT harness.define_guard('policy', 'within_policy', tools => '{counted}');
SELECT harness.define_budget('cap', max => 10, measure => 'args.amount', tools => '{counted,refund}');
INSERT INTO chargebacks VALUES (1, true);
SELECT alike(try_refund(1, 1, tool => 'counted'), 'blocked%"policy"%');
SELECT alike(try_refund(5, 11, tool => 'counted'), 'blocked%"cap"%');
SELECT ok(NOT is_called, 'a refused call has no rehearsal') FROM executions;
SELECT try_refund(5, 1, tool => 'counted');
INSERT INTO chargebacks VALUES (6, true);
SELECT alike(approved(), 'blocked%"policy"%', 'guards run again');
SELECT try_refund(8812, 10, tool => 'counted');
SELECT run() AS waiting, (approval()).id AS id \gset
SELECT is(try_refund(8812, 1), 'confirmed', 'a waiting call holds no budget');
SELECT harness.approve(:id), harness.drive(:waiting) IS NULL;
SELECT is((SELECT reason_code FROM harness.actions WHERE run_id = :waiting), 'budget_exhausted',
          'so its budget is checked again');
SELECT is(paid(), '{1}');

-- Edited arguments.
SELECT try_refund(8812, 9, tool => 'counted');
SELECT throws_ok(format('SELECT approved(%L)', edit), '22023', NULL, edit || ' is refused')
FROM unnest(ARRAY['{"amount": "lots"}', '{"tip": 1}', '[1]']) edit;
SELECT is(approved('{"amount": 4}'), 'confirmed', 'a valid edit runs');
SELECT results_eq('SELECT args -> ''amount'', edited_args -> ''amount'' FROM approval()',
                  $$VALUES ('9'::jsonb, '4'::jsonb)$$, 'both versions are kept');
SELECT is((SELECT used FROM harness.budget_usage WHERE budget = 'cap'), 5.0, 'the edit is what is charged');
SELECT try_refund(8812, 1, tool => 'counted');
SELECT alike(approved('{"amount": 6}'), 'blocked%"cap"%', 'an edit is held to budgets');
SELECT try_refund(8812, 1, tool => 'counted');
SELECT alike(approved('{"customer_id": 1}'), 'blocked%"policy"%', 'and to guards');
SELECT is(paid(), '{4}');
CALL clear_rules();

SELECT harness.define_tool('own_refund', 'refund', bind => '{"customer_id": "input.id"}');
SELECT attempt('own_refund', '{"amount": 1}', '{"input": {"id": 5}}');
SELECT throws_like($$SELECT approved('{"customer_id": 6}')$$, '%bound to input.id');

SELECT attempt('change_plan', '{"customer_id": 4, "new_plan": "annual"}');
UPDATE customers SET plan = 'trial' WHERE id = 4;
SELECT is(approved('{"new_plan": "weekly"}'), 'waiting_for_approval', 'an edit of a stale diff is stale');
SELECT is((approval()).diff -> 0 -> 'changes', '{"plan": ["trial", "weekly"]}', 'the edit is asked anew');
SELECT is(approved(), 'confirmed');
SELECT is(plan_of(4), 'weekly');
SELECT alike(told(), '%A person changed the arguments%weekly%');

CREATE FUNCTION is_small(amount numeric) RETURNS boolean RETURN amount <= 50;
SELECT harness.define_guard('small', 'is_small', tools => '{tiered}', on_fail => 'ask');
SELECT clerk_tries('medium');
SET ROLE desk_clerk;
SELECT is(approved('{"amount": 500}'), 'waiting_for_approval', 'a starter cannot edit past a guard that asks');
RESET ROLE;
SELECT is(deciders(), '{lawyer,manager}');
CALL clear_rules();

-- A preview replaces the rehearsal.
CREATE FUNCTION describe_refund(customer_id int, amount numeric) RETURNS text STABLE
    RETURN format('Pay %s to a %s customer.', amount, plan_of(customer_id));
SELECT harness.define_tool('counted', 'counted_refund', preview => 'describe_refund');
SELECT setval('executions', 100);
SELECT try_refund(5, 3, tool => 'counted');
SELECT is((approval()).diff, '"Pay 3 to a monthly customer."', 'a preview is shown');
UPDATE customers SET plan = 'trial' WHERE id = 5;
SELECT is(approved(), 'waiting_for_approval', 'it goes stale too');
SELECT is(approved(), 'confirmed');
SELECT is((SELECT last_value FROM executions), 101::bigint, 'the tool was executed once');
SELECT is(paid(), '{3}');
SELECT alike(try_refund(404, 1, tool => 'gated_refund'), 'failed%foreign key%',
             'the error of a rehearsal goes to the model');

-- Rejection, expiry and cancelling.
SELECT try_refund(1, 1, tool => 'gated_refund');
SELECT harness.reject((approval()).id, 'Not ours.');
SELECT is(outcome(), 'rejected: A person said no: Not ours.');
SELECT alike(told(), '%rejected%Not ours.%Do not make it again.%', 'the model is given the reason');
SELECT throws_like('SELECT approved()', '%already rejected');

SELECT harness.define_tool('hasty', 'refund', approval_timeout => '1 ms');
SELECT try_refund(1, 2, tool => 'hasty');
SELECT pg_sleep_until((approval()).expires_at + '1 ms');
SELECT throws_like('SELECT approved()', '%already expired', 'it expires before any worker has looked');
SELECT is(outcome(), 'rejected: Nobody decided in time.');

SELECT try_refund(1, 3, tool => 'gated_refund');
SELECT harness.cancel(run());
SELECT throws_like('SELECT approved()', '%already cancelled');

SELECT try_refund(1, 4, tool => 'gated_refund');
SELECT harness.pause(run());
SELECT alike(approved(), 'paused%', 'approving does not resume a paused run');
SELECT is(paid(), '{}');
SELECT harness.resume(run());
SELECT is(outcome(), 'confirmed');

-- ask_human and on_stuck.
SET ROLE desk_clerk;
SELECT is(attempt('ask_human', '{"question": "Which order?"}'), 'waiting_for_input');
SELECT results_eq('SELECT kind, requested_action FROM approval()', $$VALUES ('question', 'Which order?')$$);
SELECT throws_ok('SELECT approved()', '42809');
SELECT throws_ok('SELECT harness.answer((approval()).id, NULL)', '22004');
SET ROLE desk_colleague;
SELECT throws_ok($$SELECT harness.answer((approval()).id, 'Mine.')$$, '42704');
SET ROLE desk_clerk;
SELECT harness.answer((approval()).id, 'Order 7.');
SELECT is(outcome(), 'confirmed');
SELECT is(told(), 'Order 7.', 'the answer is the call''s result');
SELECT attempt('ask_human', '{"question": "Why?"}');
SELECT harness.reject((approval()).id, 'No idea.');
SELECT alike(outcome(), 'rejected%No idea.', 'a question can be declined');

SELECT script((SELECT jsonb_agg('{"tool": "plan_of", "args": {"customer_id": 1}}'::jsonb) || '"Done."'
               FROM generate_series(1, 5))::json);
SELECT harness.start('desk', 'Help.');
SELECT alike(outcome(), 'failed%kept repeating%', 'a stuck run fails by default');
SELECT harness.start('desk', 'Help.', '{"on_stuck": "ask"}');
SELECT is(outcome(), 'waiting_for_input', 'or asks');
SELECT is((approval()).kind, 'stuck');
SELECT harness.answer((approval()).id, 'Just finish.');
SELECT is((harness.drive(run())).answer, 'Done.');
SELECT isnt_empty($$SELECT FROM harness.messages WHERE run_id = run() AND content LIKE '%Just finish.'$$);
SELECT harness.start('desk', 'Help.', '{"on_stuck": "ask"}');
SELECT outcome();
SELECT harness.reject((approval()).id, 'Give up.');
SELECT alike(outcome(), 'failed%Give up.', 'declining fails it');
RESET ROLE;

SELECT finish();
ROLLBACK;
