-- Measures, keys and periods of budgets, and what a run does when one is spent.
BEGIN;
SELECT no_plan();
\ir include/desk.sql

CREATE FUNCTION used(name text) RETURNS jsonb LANGUAGE sql
    RETURN (SELECT jsonb_object_agg(key, used) FROM harness.budget_usage
            WHERE budget = name AND used > 0);

-- An amount.
SELECT harness.define_budget('daily', max => 200, measure => 'args.amount', tools => '{refund}',
                             per => '{args.customer_id}', period => '100 years');
SELECT is(try_refund(1, 199.9), 'confirmed');
SELECT is(try_refund(1, 0.11),
          'blocked: Budget "daily" for 1 has no room: 199.9 of 200 is used, and this call needs 0.11.',
          'a call that does not fit is refused, and the run goes on');
SELECT is(told(), 'Error: the call was blocked, and nothing was changed. A budget has no room for this call.
Say that it was not done, and why.',
          'the model is told neither the key nor the use');
SELECT is((SELECT data FROM harness.events WHERE run_id = run() AND type = 'budget.exhausted'),
          '{"budget": "daily", "key": "1"}', 'it is an event');
SELECT is(try_refund(1, 0.1), 'confirmed', 'the ceiling can be reached exactly');
SELECT is(try_refund(1, 0), 'confirmed', 'zero always fits');
SELECT alike(try_refund(2, -5), 'blocked%a number, 0 or more.', 'a negative amount is refused');
SELECT alike(try_refund(404, 5), 'failed%');
SELECT is(used('daily'), '{"1": 200}', 'refused and failed calls are not charged');

SELECT harness.set_budget('daily', '1', 250);
SELECT is(try_refund(1, 50), 'confirmed', 'set_budget() raises one key''s ceiling');
SELECT is((SELECT max FROM harness.budget_usage WHERE budget = 'daily' AND key = '1'), 250.0);
SELECT alike(try_refund(2, 201), 'blocked%', 'and no other''s');
SELECT harness.set_budget('daily', '2', 0);
SELECT alike(try_refund(2, 1), 'blocked%0 of 0%', 'it can lower one');
SELECT harness.set_budget('daily', '2', NULL);
SELECT is(try_refund(2, 1), 'confirmed', 'null restores the default');
SELECT throws_ok(format($$SELECT harness.set_budget('daily', %L, %L)$$, key, max), '22023')
FROM (VALUES ('1', '-1'), ('1', 'NaN'), ('1', 'Infinity'), ('', '1')) v (key, max);
SELECT throws_ok($$SELECT harness.set_budget('dialy', '1', 1)$$, '42704');
SET ROLE desk_clerk;
SELECT throws_ok($$SELECT harness.set_budget('daily', '1', 1000)$$, '42501');
SELECT is(used('daily'), NULL, 'the run level does not show other people''s keys');
RESET ROLE;
SELECT harness.define_budget('daily', max => 5, measure => 'args.amount', tools => '{refund}',
                             per => '{args.customer_id}', period => '100 years');
SELECT alike(try_refund(2, 5), 'blocked%1 of 5%', 'defining it again keeps what was used');
CALL clear_rules();

-- Amounts and keys of any JSON type.
CREATE FUNCTION pay(who jsonb DEFAULT NULL, amount jsonb DEFAULT '1') RETURNS void LANGUAGE sql AS '';
SELECT harness.define_tool('pay', 'pay', risk => 'low');
SELECT harness.define_budget('pay', max => 100, measure => 'args.amount', per => '{args.who}',
                             tools => '{pay}');
SELECT alike(attempt('pay', format('{"who": 1, "amount": %s}', amount)::json),
             'blocked%args.amount to be a number%', amount || ' is no amount')
FROM unnest(ARRAY['null', '"ten"', '""', '"NaN"', '"Infinity"', '"-1"', '-0.001', 'true', '[1]', '{}']) amount;
SELECT alike(attempt('pay', '{"who": 1, "amount": "1e999999"}'), 'blocked%', 'nor one out of range');
SELECT alike(attempt('pay', '{"who": 1}'), 'blocked%args.amount%', 'nor is a default');
SELECT alike(attempt('pay', format('{"who": %s, "amount": 1}', who)::json),
             'blocked%needs args.who%', left(who, 9) || ' is no key')
FROM unnest(ARRAY['null', '""', '" "', '[1]', '{}', to_json(repeat('x', 257))::text]) who;
SELECT alike(attempt('pay', '{"amount": 1}'), 'blocked%needs args.who%', 'a key must be there');
SELECT is(used('pay'), NULL);
SELECT attempt('pay', '{"who": 8812, "amount": 1}'), attempt('pay', '{"who": "8812", "amount": "2"}');
SELECT is(used('pay'), '{"8812": 3}', '8812 and "8812" are one customer, also for a void tool');
SELECT attempt('pay', format('{"who": %s, "amount": 1}', who)::json)
FROM unnest(ARRAY['8812.0', '8.812e3', '" 8812 "', '"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"',
                  '"{a0eebc999c0b4ef8bb6d6bb9bd380a11}"']) who;
SELECT is(used('pay'), '{"8812": 6, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11": 2}',
          'so are other spellings of a number or a UUID');
CALL clear_rules();

-- However a value is spelt, what reaches the function as one customer has one ceiling.
SELECT harness.define_tool('own_refund', 'refund', risk => 'low', bind => '{"customer_id": "input.id"}');
SELECT harness.define_budget('spelt', max => 10, measure => 'args.amount', per => '{args.customer_id}',
                             tools => '{refund,own_refund}');
SELECT is(try_refund(8812, 10), 'confirmed');
SELECT unnest(ARRAY[
    isnt(attempt('refund', format('{"customer_id": %s, "amount": 1}', id)::json), 'confirmed', id),
    isnt(attempt('own_refund', '{"amount": 1}', format('{"input": {"id": %s}}', id)::json),
         'confirmed', id || ', bound')])
FROM unnest(ARRAY['"8812"', '"08812"', '"+8812"', '"8812.0"', '"\t8812\n"', '"8_812"', '"0x226C"',
                  '8812.0', '8812.4']) id;
SELECT is(paid(), '{10}');

-- The second call comes from a session with other settings.
CREATE FUNCTION check_one_key(type text, first text, second text) RETURNS SETOF text
LANGUAGE plpgsql SET TimeZone = 'UTC' SET IntervalStyle = 'postgres' AS $$
BEGIN
    EXECUTE format('CREATE FUNCTION %I(key %s) RETURNS void LANGUAGE sql AS %L', 'by ' || type, type, '');
    PERFORM harness.define_tool('keyed', format('%I', 'by ' || type), risk => 'low');
    PERFORM harness.define_budget('keyed', max => 1, measure => 'calls', per => '{args.key}',
                                  tools => '{keyed}');
    RETURN NEXT is(attempt('keyed', json_build_object('key', first)), 'confirmed');
    SET LOCAL TimeZone = 'Asia/Tokyo';
    SET LOCAL IntervalStyle = 'iso_8601';
    RETURN NEXT alike(attempt('keyed', json_build_object('key', second)), 'blocked%no room%',
                      format('one %s is one key', type));
END
$$;
SELECT check_one_key(type, first, second) FROM (VALUES
    ('date', '2026-03-01', '2026-3-1'),
    ('timestamptz', '2026-03-01T12:00:00Z', '2026-03-01 13:00+01'),
    ('interval', '90 minutes', '01:30'),
    ('inet', '2001:db8::1', '2001:DB8:0::01'),
    ('macaddr', '08:00:2b:01:02:03', '0800.2B01.0203')) v (type, first, second);
CALL clear_rules();

-- Each kind of key.
SELECT harness.define_budget(path, max => 9, measure => 'calls', per => ARRAY[path])
FROM unnest('{tenant_id,user_id,agent,run_id,input.shop.id}'::text[]) path;
SELECT harness.define_budget('pair', max => 9, measure => 'calls', per => '{tenant_id,user_id}');
SELECT harness.define_budget('all', max => 9, measure => 'calls');
SELECT harness.define_budget('theirs', max => 0, measure => 'calls', agent => 'other_desk');
SELECT harness.define_budget('reads', max => 0, measure => 'calls', tools => '{plan_of}');
\set contract '{"tenant_id": "acme", "user_id": "ann", "input": {"shop": {"id": 7}}}'
SELECT is(try_refund(1, 1, :'contract'), 'confirmed');
SELECT is(used(name), jsonb_build_object(key, 1), 'per ' || name)
FROM (VALUES ('tenant_id', 'acme'), ('user_id', 'ann'), ('agent', 'desk'), ('run_id', run()::text),
             ('input.shop.id', '7'), ('pair', '["acme","ann"]'), ('all', '')) v (name, key);
SELECT alike(attempt('plan_of', '{"customer_id": 1}', :'contract'), 'blocked%"reads"%', 'per tool');
SELECT alike(attempt('refund', '{"customer_id": 1, "amount": 1}', :'contract', 'other_desk'),
             'blocked%"theirs"%', 'for one agent');
SELECT is(used('all'), '{"": 1}', 'a call that one budget refuses is charged to none');
SELECT harness.set_budget('pair', '["acme", "ann"]', 1);
SELECT alike(try_refund(1, 1, :'contract'), 'blocked%"pair"%', 'set_budget() takes a key of two parts');
SELECT alike(try_refund(1, 1, (:'contract'::jsonb - 'user_id')::json), 'blocked%needs user_id%',
             'a run that lacks a key is refused');
CALL clear_rules();

-- Periods are windows in the definer's time zone, whatever the caller's.
SET LOCAL TimeZone = 'Pacific/Kiritimati';
CREATE TABLE periods (period interval, unit text);
INSERT INTO periods VALUES ('1 hour', 'hour'), ('1 day', 'day'), ('1 week', 'week'),
                           ('1 month', 'month'), ('3 months', 'quarter'), ('1 year', 'year');
SELECT harness.define_budget(unit, max => 1000, measure => 'calls', period => period) FROM periods;
SET LOCAL TimeZone = 'America/Lima';
SELECT try_refund(1, 1);
SELECT ok((SELECT period_start = date_trunc(unit, started_at, 'Pacific/Kiritimati')
           FROM harness.budget_usage, harness.actions a WHERE budget = unit AND a.run_id = run()),
          'a calendar ' || unit)
FROM periods;
UPDATE harness.account SET period_start = period_start - period, used = 1000 FROM periods WHERE budget = unit;
SELECT is(try_refund(1, 1), 'confirmed', 'the last period''s use does not count');
CALL clear_rules();

-- settle.
CREATE FUNCTION refund_part(amount numeric, part numeric) RETURNS jsonb RETURN refund(1, part);
SELECT harness.define_tool('refund_part', 'refund_part', risk => 'low');
SELECT harness.define_budget('settled', max => 100, measure => 'args.amount', tools => '{refund_part}',
                             settle => 'result.refunded');
SELECT is(attempt('refund_part', '{"amount": 90, "part": 30}'), 'confirmed');
SELECT is(used('settled'), '{"": 30}', 'what was really spent is charged');
SELECT alike(attempt('refund_part', '{"amount": 90, "part": 1}'), 'blocked%', 'the measure must fit first');
SELECT alike(attempt('refund_part', '{"amount": 1, "part": 71}'), 'blocked%needs 71.', 'then the result');
SELECT alike(attempt('refund_part', '{"amount": 1, "part": -1}'), 'blocked%result.refunded%');
SELECT is(paid(), '{30}', 'a write that cannot be settled is rolled back');
SELECT harness.define_budget('settled', max => 100, measure => 'calls', tools => '{ask_human,refund_part}',
                             settle => 'result.n');
SELECT is(attempt('ask_human', '{"question": "Why?"}'), 'waiting_for_input');
SELECT is(used('settled'), '{"": 2}', 'a call that has no result to settle is charged its measure');
CALL clear_rules();

-- A tool's price.
SELECT harness.define_tool('lookup', 'plan_of', price => 0.4);
SELECT harness.define_budget('money', max => 1, measure => 'cost');
SELECT is(attempt('lookup', '{"customer_id": 1}'), 'confirmed') FROM generate_series(1, 2);
SELECT is((SELECT cost FROM harness.runs WHERE id = run()), 0.4, 'a price is part of the run''s cost');
SELECT alike(attempt('lookup', '{"customer_id": 1}'), 'blocked%0.8 of 1%', 'and of a cost budget');
CALL clear_rules();
SELECT alike(attempt('lookup', '{"customer_id": 1}', '{"budget": {"max_cost": 0.3}}'),
             'failed%run.max_cost%', 'and of max_cost');

-- An unknown price is not zero.
SELECT harness.define_model('unpriced', replies => '["Done."]');
SELECT harness.define_agent('unpriced', model => 'unpriced');
SELECT throws_like($$SELECT harness.start('unpriced', 'Go.', '{"budget": {"max_cost": 1}}')$$, '%no price%');
SELECT throws_like($$SELECT harness.define_budget('money', max => 1, measure => 'cost')$$, '%no price%');
SELECT harness.undefine('agent', 'unpriced');
SELECT harness.define_budget('money', max => 1, measure => 'cost');
SELECT throws_like($$SELECT harness.define_agent('unpriced', model => 'unpriced')$$, '%no price%');
SELECT throws_like($$SELECT harness.define_model('script', replies => '[]')$$, '%no price%');
CALL clear_rules();

-- on_budget.
SELECT harness.define_budget('tight', max => 10, measure => 'args.amount', tools => '{refund}');
SELECT alike(try_refund(1, 11, '{"on_budget": "pause"}'), 'paused%"tight"%', 'pause');
SELECT harness.resume(run());
SELECT alike(outcome(), 'paused%', 'resuming does not make room');
SELECT harness.set_budget('tight', '', 11), harness.resume(run());
SELECT is(outcome(), 'confirmed', 'raising the ceiling does');
SELECT alike(try_refund(1, 1, '{"on_budget": "wait"}'), 'blocked%', 'wait needs a period');
SELECT alike(try_refund(1, -1, '{"on_budget": "pause"}'), 'blocked%', 'a bad amount never pauses');
CALL clear_rules();

SELECT harness.define_tool('refund_slowly', 'refund', risk => 'low');
SELECT harness.define_budget('slow', max => 10, measure => 'args.amount', tools => '{refund_slowly}',
                             period => '100 years');
SELECT alike(try_refund(1, 11, '{"on_budget": "wait"}', 'refund_slowly'), 'blocked%', 'nor waits what could never fit');
SELECT try_refund(1, 10, tool => 'refund_slowly');
SELECT alike(try_refund(1, 1, '{"on_budget": "wait"}', 'refund_slowly'), 'queued%"slow"%', 'wait');
SELECT harness.set_budget('slow', '', 11), harness.resume(run());
SELECT is(outcome(), 'confirmed', 'resume() ends the wait');
CALL clear_rules();

SELECT harness.define_budget('words', max => 100000, measure => 'tokens', per => '{user_id}');
SELECT alike(try_refund(1, 1), 'failed%needs user_id%', 'a model call needs its key too');
SELECT harness.define_budget('words', max => 10, measure => 'tokens');
SELECT alike(try_refund(1, 1), 'failed%"words"%', 'a run fails when its model call does not fit');
SELECT alike(try_refund(1, 2, '{"on_budget": "pause"}'), 'paused%"words"%', 'or pauses');
SELECT harness.set_budget('words', '', 100000), harness.resume(run());
SELECT is(outcome(), 'confirmed');
SELECT is(used('words') -> '', (SELECT to_jsonb(tokens) FROM harness.runs WHERE id = run()));
CALL clear_rules();

-- A run's own limits.
CREATE FUNCTION check_limit(key text, tight int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    contract jsonb := jsonb_build_object('budget', jsonb_build_object(key, tight));
BEGIN
    PERFORM script('[{"tool": "refund", "args": {"customer_id": 1, "amount": 1}},
                     {"tool": "refund", "args": {"customer_id": 1, "amount": 2}}, "Done."]');
    PERFORM harness.start('desk', 'Help.', contract);
    RETURN NEXT alike(outcome(), format('failed%%run.%s%%', key), key || ' fails the run');
    PERFORM paid(), harness.start('desk', 'Help.', contract || '{"on_budget": "pause"}');
    RETURN NEXT alike(outcome(), format('paused%%run.%s%%', key), key || ' pauses it');
    PERFORM harness.resume(run(), jsonb_build_object(key, 100000));
    RETURN NEXT is(outcome(), 'confirmed', 'resume() raises ' || key);
    RETURN NEXT is(paid(), '{1,2}', 'and nothing is repeated');
END
$$;
SELECT check_limit('max_tool_calls', 1);
SELECT check_limit('max_model_calls', 1);
SELECT check_limit('max_tokens', 10);

SELECT is_empty('SELECT FROM harness.account WHERE held <> 0', 'no hold is left');
SELECT finish();
ROLLBACK;
