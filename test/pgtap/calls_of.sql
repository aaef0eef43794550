-- Looking up past calls by an argument, and by time.
BEGIN;
SELECT no_plan();
SET client_min_messages = error;

CREATE FUNCTION mail(customer numeric, body text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF body = 'fail' THEN
        RAISE 'no mail today';
    END IF;
    RETURN 'sent';
END $$;
CREATE FUNCTION ask(lookup text) RETURNS text LANGUAGE sql AS 'SELECT lookup';
SELECT harness.define_tool('mail', 'mail', risk => 'low');
SELECT harness.define_tool('ask', 'ask', risk => 'low');

-- This guard refuses with the number of calls that the arguments of calls_of() find.
CREATE FUNCTION counter(lookup text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    total bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM harness.calls_of(%s)', lookup) INTO total;
    RAISE 'found %', total;
END $$;
SELECT harness.define_guard('counter', 'counter', tools => '{ask}');

CREATE FUNCTION attempt(tool text, args jsonb, contract jsonb DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    run bigint;
BEGIN
    PERFORM harness.define_model('script', replies => jsonb_build_array(
        jsonb_build_object('tool', tool, 'args', args), 'Done.'));
    PERFORM harness.define_agent('clerk', 'script', tools => '{mail,ask}');
    run := (harness.drive(harness.start('clerk', 'Go.', contract))).id;
    RETURN (SELECT coalesce(reason, status) FROM harness.actions WHERE run_id = run);
END $$;
CREATE FUNCTION found(lookup text) RETURNS text
    RETURN regexp_replace(attempt('ask', jsonb_build_object('lookup', lookup)), '^Refused by guard "counter": ', '');

CREATE FUNCTION finds_the_calls(how text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT is(found(lookup), 'found ' || total, format('%s: %s', how, lookup))
    FROM (VALUES
        ($q$'mail', 'customer', 7$q$, 2), ($q$'mail', 'customer', 7.00$q$, 2), ($q$'mail', 'customer', '7'$q$, 2),
        ($q$'mail', 'customer', 8$q$, 1), ($q$'mail', 'customer', 9$q$, 0),
        ($q$'mail', 'body', '7'$q$, 1), ($q$'mail', 'body', repeat('x', 300)$q$, 1),
        ($q$'mail', 'customer', 7, now()$q$, 2), ($q$'mail', 'customer', 7, clock_timestamp()$q$, 0),
        ($q$'mail', now()$q$, 3), ($q$'mail', since => clock_timestamp()$q$, 0), ($q$'mail'$q$, 3)) v (lookup, total)
$$;

SELECT is(attempt('mail', '{"customer": 7}'), 'confirmed');
SELECT is(attempt('mail', jsonb_build_object('customer', 7.0, 'body', repeat('x', 300))), 'confirmed');
SELECT is(attempt('mail', '{"customer": 8, "body": "7"}'), 'confirmed');
SELECT alike(attempt('mail', '{"customer": 7, "body": "fail"}'), '%no mail today%');
SELECT is(attempt('mail', '{"customer": 7}', '{"dry_run": true}'), 'confirmed');
SELECT is_empty('TABLE harness.call_argument', 'calls that no guard is known to look up are not filed');
SELECT finds_the_calls('searched');

CREATE FUNCTION is_first(customer numeric) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM harness.calls_of('mail', 'customer', customer));
END $$;
SELECT harness.define_guard('first', 'is_first', tools => '{mail}');
SELECT isnt_empty('TABLE harness.call_argument', 'a new guard files the past calls');
SELECT finds_the_calls('filed');

SELECT harness.undefine('guard', 'first');
SELECT is(attempt('mail', '{"customer": 9}'), 'confirmed');
SELECT harness.define_guard('first', 'is_first', tools => '{mail}');
SELECT alike(attempt('mail', '{"customer": 9}'), 'Refused%', 'and those made while it was gone');

SELECT alike(found($$'mail', 'custmer', 7$$), '%has no argument "custmer"%', 'a misspelt argument refuses');
SELECT alike(found($$'mail', 'customer', NULL::int$$), '%must not be null%', 'and so does a null');
SELECT throws_ok($$SELECT harness.calls_of('mail', 'customer', 7)$$, '42501');

SELECT finish();
ROLLBACK;
