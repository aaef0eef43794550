-- Guards at each stage, and what they can use: bind, claim() and calls_of().
BEGIN;
SELECT no_plan();
\ir include/desk.sql

CREATE FUNCTION is_small(amount numeric) RETURNS boolean RETURN amount <= 50;
CREATE FUNCTION is_null() RETURNS boolean RETURN NULL::boolean;
CREATE FUNCTION never() RETURNS boolean RETURN false;
CREATE FUNCTION raises() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'no rules today'; END $$;

-- Before a call.
SELECT harness.define_guard('small', 'is_small', tools => '{refund}', message => 'At most 50.');
SELECT is(try_refund(1, 50), 'confirmed', 'a guard that holds lets the call run');
SELECT is(try_refund(1, 51), 'blocked: Refused by guard "small": At most 50.', 'false refuses');
SELECT alike(told(), '%blocked%At most 50.%corrected tool call%', 'the model is given the reason');
SELECT is((SELECT data ->> 'reason_code' FROM harness.events
           WHERE run_id = run() AND type = 'action.blocked'), 'guard', 'the refusal is an event');
SELECT is(paid(), '{50}', 'only the first was written');
SELECT is(attempt('plan_of', '{"customer_id": 1}'), 'confirmed', 'other tools are not guarded');

SELECT harness.define_guard('small', 'is_null');
SELECT is(try_refund(1, 1), 'blocked: Refused by guard "small".', 'null refuses');
SELECT alike(attempt('plan_of', '{"customer_id": 1}'), 'blocked%', 'the default is every tool');
SELECT harness.define_guard('small', 'raises');
SELECT is(try_refund(1, 1), 'blocked: Refused by guard "small": no rules today', 'an error refuses');
SELECT harness.define_guard('small', 'raises', on_fail => 'ask');
SELECT alike(try_refund(1, 1), 'blocked%no rules today', 'an error is not put to a person');

CREATE FUNCTION short_lived() RETURNS boolean RETURN true;
SELECT harness.define_guard('small', 'short_lived');
DROP FUNCTION short_lived;
SELECT alike(try_refund(1, 1), 'blocked%', 'a guard whose function is gone refuses');

SELECT harness.define_guard('small', 'never', agent => 'other_desk');
SELECT is(try_refund(1, 2), 'confirmed', 'another agent''s guard does not apply');
SELECT alike(attempt('refund', '{"customer_id": 1, "amount": 3}', agent => 'other_desk'),
             'blocked%', 'it applies to that agent');
SELECT is(paid(), '{2}');

CREATE FUNCTION sees_all(args jsonb, input jsonb, run_id bigint, amount numeric) RETURNS boolean
    RETURN args = '{"customer_id": 1, "amount": 4}' AND input = '{"a": 1}' AND amount = 4
           AND run_id = (harness.current_run()).id AND (harness.current_run()).user_id = 'ann';
SELECT harness.define_guard('small', 'sees_all', tools => '{refund}');
SELECT is(try_refund(1, 4, '{"input": {"a": 1}, "user_id": "ann"}'), 'confirmed',
          'a guard''s arguments are filled by name');

SELECT harness.define_guard('small', 'is_small', tools => '{refund}');
SELECT isnt(attempt('refund', '{"customer_id": 1, "amount": 1, "amount": 99}'), 'confirmed',
            'a repeated key does not slip past a guard');
SELECT is(paid(), '{4}');
CALL clear_rules();

-- A row that is hidden from the run's role does not pass for absent.
INSERT INTO chargebacks VALUES (2, true);
ALTER TABLE chargebacks ENABLE ROW LEVEL SECURITY;
SELECT harness.define_guard('policy', 'within_policy', tools => '{refund}');
SET ROLE desk_clerk;
SELECT is((SELECT count(*) FROM chargebacks), 0::bigint, 'the clerk sees no chargeback');
SELECT alike(try_refund(1, 5), 'blocked%row-level security%SECURITY DEFINER%',
             'the guard fails, with a hint');
RESET ROLE;
ALTER FUNCTION within_policy SECURITY DEFINER;
CREATE FUNCTION count_chargebacks(customer_id int) RETURNS bigint
    RETURN (SELECT count(*) FROM chargebacks);
SELECT harness.define_tool('count_chargebacks', 'count_chargebacks', risk => 'low');
SELECT harness.define_guard('policy', 'within_policy', tools => '{refund,count_chargebacks}');
SET ROLE desk_clerk;
SELECT is(try_refund(1, 5), 'blocked: Refused by guard "policy".', 'as its owner, it sees the row');
SELECT is(try_refund(5, 6), 'confirmed', 'and passes another household');
SELECT is(attempt('count_chargebacks', '{"customer_id": 5}'), 'confirmed');
SELECT is(told(), '0', 'the tool itself is under row security again');
RESET ROLE;
CALL clear_rules();

-- After a call.
CREATE FUNCTION total_is_small(result jsonb) RETURNS boolean STABLE
    RETURN (SELECT sum(amount) <= 50 FROM refunds) AND result ? 'refunded';
SELECT harness.define_guard('total', 'total_is_small', tools => '{refund,gated_refund}', stage => 'after');
SELECT harness.define_budget('spent', max => 1000, measure => 'args.amount', tools => '{refund}');
SELECT is(try_refund(1, 30), 'confirmed', 'an after guard sees the result');
SELECT is(try_refund(1, 31), 'blocked: Refused by guard "total".', 'and the write');
SELECT results_eq('SELECT result, wrote FROM harness.actions WHERE run_id = run()',
                  'VALUES (NULL::jsonb, false)', 'the result is withheld');
SELECT is((SELECT used FROM harness.budget_usage WHERE budget = 'spent'), 30.0, 'nothing is charged');
SELECT alike(try_refund(1, 31, tool => 'gated_refund'), 'blocked%', 'a rehearsal is guarded too');
SELECT is((approval()).id, NULL, 'so nobody is asked');
SELECT is(paid(), '{30}', 'the write is rolled back');

CREATE FUNCTION flag_customer() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM change_plan(NEW.customer, 'flagged'); RETURN NULL; END $$;
CREATE FUNCTION is_not_flagged(customer_id int) RETURNS boolean RETURN plan_of(customer_id) <> 'flagged';
CREATE CONSTRAINT TRIGGER flag AFTER INSERT ON refunds INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION flag_customer();
SELECT harness.define_guard('total', 'is_not_flagged', tools => '{refund}', stage => 'after');
SELECT alike(try_refund(1, 1), 'blocked%', 'it sees what deferred triggers write');
DROP TRIGGER flag ON refunds;

CREATE FUNCTION is_today() RETURNS boolean RETURN now() <= clock_timestamp();
SELECT harness.define_guard('total', 'is_today', stage => 'after');
SELECT is(try_refund(1, 1, tool => 'gated_refund'), 'waiting_for_approval',
          'the rehearsal''s probe of a later time is not guarded');
CALL clear_rules();

-- What an agent or a person has answered cannot be rolled back, but can be kept from the model.
CREATE FUNCTION is_public(result jsonb) RETURNS boolean RETURN result::text !~ 'secret';
CREATE FUNCTION consult(answer text) RETURNS text LANGUAGE sql AS $$
    SELECT harness.define_model('expert', replies => json_build_array(answer));
    SELECT harness.define_agent('expert', model => 'expert');
    SELECT harness.define_tool('expert', agent => 'expert', risk => 'low');
    SELECT script('[{"tool": "expert", "args": {"goal": "Advise."}}, "Done."]');
    SELECT harness.define_agent('desk', model => 'script', tools => '{expert}');
    SELECT harness.start('desk', 'Help.');
    SELECT outcome();
$$;
SELECT harness.define_guard('public', 'is_public', stage => 'after');
SELECT consult('It is red.');
SELECT is(told(), 'It is red.', 'an agent''s answer that passes is given to the model');
SELECT alike(consult('The secret is 4711.'), 'confirmed%', 'one that fails stays confirmed');
SELECT ok(told() !~ '4711' AND told() ~ '"public"', 'and is withheld');
SELECT attempt('ask_human', '{"question": "What is it?"}');
SELECT harness.answer((approval()).id, 'The secret is 4711.');
SELECT outcome();
SELECT ok(told() !~ '4711' AND told() ~ '"public"', 'so is a person''s');
SELECT harness.define_guard('public', 'is_public', stage => 'after', on_fail => 'ask');
SELECT is(consult('The secret is 4711.'), 'waiting_for_approval', 'or it is shown to a person first');
SELECT is((approval()).kind, 'result');
SELECT approved();
SELECT alike(told(), '%4711%', 'who lets it through');
SELECT consult('The secret is 4711.');
SELECT harness.reject((approval()).id);
SELECT outcome();
SELECT unalike(told(), '%4711%', 'or not');
CALL clear_rules();

-- At the start.
CREATE FUNCTION is_in_order(goal text, input jsonb) RETURNS boolean
    RETURN goal = 'Help.' AND input ? 'order';
SELECT harness.define_guard('order', 'is_in_order', stage => 'start', message => 'Name an order.');
SELECT is(try_refund(1, 1, '{"input": {"order": 7}}'), 'confirmed', 'a start guard sees the input');
SELECT is(try_refund(1, 2), 'failed: Refused by guard "order": Name an order.', 'it fails the run');
SELECT is_empty('SELECT FROM harness.model_calls WHERE run_id = run()', 'before any model call');
SELECT harness.define_guard('order', 'raises', stage => 'start');
SELECT alike(try_refund(1, 3), 'failed%no rules today', 'so does its error');
SELECT harness.define_guard('order', 'is_null', stage => 'start', agent => 'other_desk');
SELECT is(try_refund(1, 4), 'confirmed', 'another agent''s start guard does not apply');
SELECT is(paid(), '{1,4}');
CALL clear_rules();

-- on_fail => 'ask', at each stage.
CREATE FUNCTION check_ask(stage text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM harness.define_guard('doubt', 'never', stage => stage, on_fail => 'ask', message => 'Odd.');
    RETURN NEXT is(try_refund(1, 7), 'waiting_for_approval', stage || ': the run waits');
    RETURN NEXT is((approval()).risk_tier, 'high', stage || ': at high risk');
    RETURN NEXT is((approval()).kind, CASE stage WHEN 'start' THEN 'input' ELSE 'action' END);
    RETURN NEXT is((approval()).reason, 'Guard "doubt" asks for a decision: Odd.');
    RETURN NEXT is(paid(), '{}', stage || ': with nothing written');
    RETURN NEXT is(approved(), 'confirmed', stage || ': approval overrides the guard');
    RETURN NEXT is(paid(), '{7}', stage || ': once');
    PERFORM try_refund(1, 8);
    PERFORM harness.reject((approval()).id, 'Too odd.');
    RETURN NEXT alike(outcome(), '%said no: Too odd.', stage || ': or a person refuses');
    RETURN NEXT is(paid(), '{}');
END
$$;
SELECT check_ask(stage) FROM unnest('{start,before,after}'::text[]) stage;

SELECT harness.define_guard('doubt', 'never', on_fail => 'ask');
SELECT harness.define_guard('veto', 'never');
SELECT alike(try_refund(1, 1), 'blocked%"veto"%', 'a guard that blocks wins over one that asks');
CALL clear_rules();

-- Guards are the current ones, also for a call that was approved.
SELECT try_refund(1, 60, tool => 'gated_refund');
SELECT harness.define_guard('small', 'is_small', tools => '{gated_refund}');
SELECT alike(approved(), 'blocked%"small"%', 'a guard added mid-run refuses an approved call');
CALL clear_rules();

CREATE FUNCTION check_late_doubt(stage text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL clear_rules();
    PERFORM try_refund(1, 60, tool => 'gated_refund');
    PERFORM harness.define_guard('doubt', 'never', stage => stage, on_fail => 'ask');
    RETURN NEXT is(approved(), 'waiting_for_approval', stage || ': a new doubt is asked anew');
    RETURN NEXT alike((approval()).reason, '%"doubt"%');
    RETURN NEXT is(approved(), 'confirmed');
    RETURN NEXT is(paid(), '{60}');
END
$$;
SELECT check_late_doubt(stage) FROM unnest('{before,after}'::text[]) stage;
CALL clear_rules();

-- bind.
SELECT harness.define_tool('own_refund', 'refund', risk => 'low',
                           bind => '{"customer_id": "input.customer.id"}');
SELECT harness.define_tool('fixed_refund', 'refund', risk => 'low',
                           bind => '{"customer_id": "user_id", "amount": {"value": 5}}');
SELECT is(attempt('own_refund', '{"amount": 1}', '{"input": {"customer": {"id": 5}}}'), 'confirmed');
SELECT is(try_refund(6, 2, '{"input": {"customer": {"id": 5}}}', 'own_refund'), 'confirmed');
SELECT is((SELECT args FROM harness.actions WHERE run_id = run()), '{"customer_id": 5, "amount": 2}',
          'the record has the bound value');
SELECT is(attempt('fixed_refund', '{}', '{"user_id": "5"}'), 'confirmed');
SELECT results_eq('SELECT customer, amount::int FROM refunds ORDER BY id',
                  'VALUES (5, 1), (5, 2), (5, 5)', 'the model cannot choose a bound argument');
SELECT alike(try_refund(6, 3, tool => 'own_refund'), 'blocked%bound to input.customer.id%',
             'nor supply one that the run lacks');
SELECT harness.define_guard('policy', 'within_policy', tools => '{own_refund}');
SELECT alike(try_refund(8812, 4, '{"input": {"customer": {"id": 5}}}', 'own_refund'),
             'blocked%"policy"%', 'guards see the bound value');
CALL clear_rules();

-- claim().
CREATE FUNCTION has_customer(customer_id int, input jsonb) RETURNS boolean
    RETURN harness.claim('customer ' || customer_id, coalesce((input ->> 'ttl')::interval, '1 hour'));
SELECT harness.define_guard('claim', 'has_customer', tools => '{refund,gated_refund}');
SELECT is(try_refund(1, 1, tool => 'gated_refund'), 'waiting_for_approval');
SELECT run() AS holder, (approval()).id AS held_approval \gset
SELECT results_eq('SELECT resource, run_id FROM harness.claims',
                  format('VALUES (''customer 1'', %s::bigint)', :holder), 'a waiting run keeps its claim');
SELECT alike(try_refund(1, 2), 'blocked%"claim"%', 'another run is refused');
SELECT is(try_refund(2, 3), 'confirmed', 'another resource is free');
SELECT is(try_refund(1, 4, '{"tenant_id": "acme"}'), 'confirmed', 'so is another tenant''s');
SELECT harness.approve(:held_approval);
SELECT is((harness.drive(:holder)).status, 'completed', 'the holder can claim again');
SELECT is_empty('TABLE harness.claims', 'claims end with their runs');
SELECT try_refund(1, 5, '{"input": {"ttl": "1 microsecond"}}', 'gated_refund');
SELECT is(try_refund(1, 6), 'confirmed', 'an expired claim can be taken');
SELECT is(paid(), '{3,4,1,6}');
SELECT alike(try_refund(1, 7, '{"input": {"ttl": "0"}}'), 'blocked%must be positive');
SELECT throws_ok($$SELECT harness.claim('x')$$, '55000', NULL, 'there is no claim outside a run');
CALL clear_rules();

-- calls_of().
CREATE FUNCTION is_first(amount numeric) RETURNS boolean RETURN NOT EXISTS (
    SELECT FROM harness.calls_of('refund') c WHERE (c.args ->> 'amount')::numeric = amount);
SELECT harness.define_guard('once', 'is_first', tools => '{refund}');
SELECT alike(try_refund(404, 701), 'failed%');
SELECT is(try_refund(1, 701), 'confirmed', 'calls_of() leaves out failed calls, and this one');
SET ROLE desk_clerk;
SELECT alike(try_refund(1, 701), 'blocked%', 'it lists the calls of other roles');
RESET ROLE;
CREATE FUNCTION misspelt() RETURNS boolean RETURN NOT EXISTS (SELECT FROM harness.calls_of('refnud'));
SELECT harness.define_guard('once', 'misspelt', tools => '{refund}');
SELECT alike(try_refund(1, 702), 'blocked%refnud%', 'a misspelt tool refuses');
SELECT harness.define_tool('misspelt', 'misspelt', risk => 'low');
SELECT alike(attempt('misspelt', '{}'), 'failed%only in a guard%', 'a tool cannot use it');
SELECT throws_ok($$SELECT harness.calls_of('refund')$$, '42501');

SELECT finish();
ROLLBACK;
