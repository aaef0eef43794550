-- start_from_trigger(), in each of its forms.
BEGIN;
SET client_min_messages = error;
SELECT no_plan();

SELECT harness.define_model('m', replies => '["Done."]');
SELECT harness.define_agent('a', 'm');
CREATE TABLE ticket (id int, org text, dropped int, body text);
ALTER TABLE ticket DROP dropped;

CREATE FUNCTION attach(arguments text, firing text DEFAULT 'AFTER INSERT ON ticket FOR EACH ROW')
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE TRIGGER t %s EXECUTE FUNCTION harness.start_from_trigger(%s)',
                   firing, arguments);
END
$$;
CREATE FUNCTION fire(arguments text) RETURNS void LANGUAGE sql AS $$
    SELECT attach(arguments);
    INSERT INTO ticket VALUES (1, 'acme', 'It''s "broken".');
$$;
CREATE VIEW latest AS SELECT * FROM harness.runs ORDER BY id DESC LIMIT 1;

SELECT fire($$'a', 'Answer it.', '{}', '{"input": "*"}'$$);
SELECT results_eq('SELECT goal, status, input FROM latest',
    $$VALUES ('Answer it.', 'queued', '{"id": 1, "org": "acme", "body": "It''s \"broken\"."}'::jsonb)$$,
    'the row is the input');
SELECT is((harness.drive(id)).answer, 'Done.', 'the run can be driven') FROM latest;

SELECT fire($$'a', 'g', '{"priority": 3, "input": {"queue": "eu"}}', '{"input": ["id"]}'$$);
SELECT results_eq($$SELECT input, contract ->> 'priority' FROM latest$$,
    $$VALUES ('{"id": 1, "queue": "eu"}'::jsonb, '3')$$, 'the contract and its input are kept');

SELECT fire($$'a', 'g', NULL, '{"task_id": "id", "tenant_id": "org", "input": "org"}'$$);
SELECT results_eq('SELECT task_id, tenant_id, input FROM latest',
    $$VALUES ('1', 'acme', '{"org": "acme"}'::jsonb)$$, 'columns supply keys');
INSERT INTO ticket VALUES (1, 'acme', 'Again.'), (1, 'zeta', ''), (2, NULL, '');
SELECT results_eq('SELECT task_id, tenant_id FROM harness.runs WHERE task_id IS NOT NULL ORDER BY id',
    $$VALUES ('1', 'acme'), ('1', 'zeta'), ('2', NULL)$$, 'a task starts once for each tenant');
SELECT throws_ok($$SELECT fire($a$'a', 'g', NULL, '{"task_id": "id", "tenant_id": "org", "input": "body"}'$a$)$$,
    '23505', NULL, 'another request under a used key is an error');

CREATE TABLE review (id int, org text) PARTITION BY LIST (org);
CREATE TABLE acme_review PARTITION OF review FOR VALUES IN ('acme');
SELECT attach($$'a', 'g', NULL, '{"task_id": "id", "tenant_id": "org", "input": "org"}'$$,
    'AFTER INSERT ON review FOR EACH ROW');
INSERT INTO review VALUES (1, 'acme'), (1, 'acme');
SELECT results_eq($$SELECT task_table FROM harness.run WHERE task_id = '1' AND tenant_id = 'acme' ORDER BY id$$,
    $$VALUES ('public.ticket'), ('public.review')$$, 'each table has its own keys');
SELECT harness.start('a', 'g', '{"task_id": 9, "tenant_id": "acme", "input": {"org": "acme"}}');
INSERT INTO review VALUES (9, 'acme');
SELECT is(count(*), 1::bigint, 'a request that start() has made is not made again')
FROM harness.runs WHERE task_id = '9';

SELECT fire($$'a', '', '{}', '{"user_goal": "body", "input": []}'$$);
SELECT is(goal, 'It''s "broken".', 'a column can be the goal') FROM latest;

SELECT attach($$'a', 'g', '{}', '{"input": "*"}'$$, 'BEFORE UPDATE OR DELETE ON ticket FOR EACH ROW');
UPDATE ticket SET body = 'new' WHERE id = 2;
SELECT is(input ->> 'body', 'new', 'an update gives the new row') FROM latest;
DELETE FROM ticket WHERE org = 'zeta';
SELECT is(input ->> 'org', 'zeta', 'a delete gives the old row') FROM latest;
SELECT results_eq($$SELECT body FROM ticket WHERE org IS DISTINCT FROM 'acme'$$, $$VALUES ('new')$$,
    'a BEFORE trigger lets the change through');

SELECT throws_ok(format('SELECT fire(%L)', arguments), sqlstate::char(5), NULL, arguments)
FROM (VALUES
    ($$'a'$$, '22023'),
    ($$'a', 'g'$$, '22023'),
    ($$'a', 'g', '{}', '{"task_id": "id"}'$$, '22023'),
    ($$'a', 'g', '{}', '{}', '{}'$$, '22023'),
    ($$'nobody', 'g'$$, '42704'),
    ($$'a', '', '{}', '{"input": "*"}'$$, '22004'),
    ($$'a', NULL, '{}', '{"input": "*"}'$$, '22004'),
    ($$'a', 'g', '{'$$, '22023'),
    ($$'a', 'g', '[]'$$, '22023'),
    ($$'a', 'g', '{"input": 1}'$$, '22023'),
    ($$'a', 'g', '{"budgte": {}}', '{"input": []}'$$, '22023'),
    ($$'a', 'g', '{"traceparent": 1}', '{"input": []}'$$, '22023'),
    ($$'a', 'g', '{}', '["id"]'$$, '22023'),
    ($$'a', 'g', '{}', '{"task_id": 1}'$$, '22023'),
    ($$'a', 'g', '{}', '{"task": "id", "input": []}'$$, '22023'),
    ($$'a', 'g', '{}', '{"task_id": "di"}'$$, '42703'),
    ($$'a', 'g', '{}', '{"input": ["id", "dropped"]}'$$, '42703'),
    ($$'a', 'g', '{"task_id": 1}', '{"task_id": "id"}'$$, '22023')
) AS bad (arguments, sqlstate);

CREATE FUNCTION hint_for(arguments text, OUT hint text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM fire(arguments);
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
END
$$;
SELECT alike(hint_for($$'a', 'g', '{"input": ["id"]}'$$), '%(agent, goal, contract, columns)%',
    'columns in the place of the contract get the order of the arguments');

SELECT attach($$'a', 'g', '{}', '{"input": "*"}'$$, 'AFTER INSERT ON ticket FOR EACH STATEMENT');
SELECT throws_ok('INSERT INTO ticket VALUES (3)', '39P01', NULL, 'a statement trigger is refused');
SELECT throws_ok('SELECT harness.start_from_trigger()', '39P01', NULL, 'so is a plain call');

CREATE ROLE triggers_writer;
CREATE ROLE triggers_clerk;
GRANT INSERT ON ticket TO triggers_writer;
SELECT attach($$'a', 'g', '{}', '{"input": "*"}'$$);
SET ROLE triggers_writer;
SELECT throws_ok('INSERT INTO ticket VALUES (3)', '42501', NULL, 'the writer needs level run');
RESET ROLE;
SELECT harness.define_agent('a', 'm', run_as => 'triggers_clerk');
SET ROLE triggers_writer;
INSERT INTO ticket VALUES (3);
RESET ROLE;
SELECT results_eq('SELECT role, started_by FROM latest', $$VALUES ('triggers_clerk', 'triggers_writer')$$,
    'unless the agent has run_as');

SELECT * FROM finish();
ROLLBACK;
