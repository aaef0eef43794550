-- How a tool's arguments reach its function, and what its result becomes.
BEGIN;
SELECT no_plan();

CREATE ROLE function_caller;
SELECT harness.grant_access('function_caller', 'run');
CREATE SCHEMA shop;
GRANT USAGE ON SCHEMA shop TO function_caller;

CREATE FUNCTION prepare(function text, args json) RETURNS void LANGUAGE sql AS $$
    SELECT harness.define_tool('tool', function => function, risk => 'low');
    SELECT harness.define_model('script', replies =>
        json_build_array(json_build_object('tool', 'tool', 'args', args), 'Done.'));
    SELECT harness.define_agent('caller', model => 'script', tools => '{tool}',
                                instructions => 'Call the tool.');
$$;

-- The result as the model reads it, which keeps the order of keys, or else why there is none.
CREATE FUNCTION outcome() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    run bigint := harness.start('caller', 'Go.');
BEGIN
    PERFORM harness.drive(run);
    RETURN (SELECT CASE WHEN status = 'confirmed' AND jsonb_typeof(result) = 'string' THEN result::text
                        WHEN status = 'confirmed' THEN m.content ELSE reason END
            FROM harness.actions a JOIN harness.messages m ON m.call_id = a.id AND m.role = 'tool'
            WHERE a.run_id = run);
END
$$;

CREATE FUNCTION called(function text, args json DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT prepare(function, args);
    SELECT outcome();
$$;

-- Arguments.  The function shows what it was given, as SQL writes it.
CREATE TYPE shop.state AS ENUM ('open', 'closed');
CREATE DOMAIN shop.even AS int NOT NULL CHECK (VALUE % 2 = 0);
CREATE DOMAIN shop.price AS numeric(5, 2);
CREATE TYPE shop.line AS (count shop.even, gone int, tags text[], extra jsonb);
ALTER TYPE shop.line DROP ATTRIBUTE gone;

CREATE FUNCTION received(declaration text, args json) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP FUNCTION IF EXISTS shop.show;
    EXECUTE format('CREATE FUNCTION shop.show(x %s) RETURNS text RETURN coalesce(x::text, ''NULL'')',
                   declaration);
    RETURN called('shop.show', args);
END
$$;
SET LOCAL client_min_messages = warning;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL intervalstyle = 'postgres';

SELECT is(received(declaration, args::json), to_json(expected)::text, declaration || ' from ' || args)
FROM (VALUES
    ('boolean', '{"x": false}', 'false'),
    ('integer', '{"x": 3.0}', '3'),
    ('smallint', '{"x": -1e3}', '-1000'),
    ('bigint', '{"x": 9223372036854775807}', '9223372036854775807'),
    ('numeric', '{"x": 0.10000000000000000001}', '0.10000000000000000001'),
    ('text', '{"x": "''); DROP TABLE é; --"}', '''); DROP TABLE é; --'),
    ('char', '{"x": "abc"}', 'abc'),
    ('date', '{"x": "2030-01-31"}', '2030-01-31'),
    ('timestamptz', '{"x": "2030-01-31T14:30:00+02:00"}', '2030-01-31 12:30:00+00'),
    ('interval', '{"x": "P1DT2H"}', '1 day 02:00:00'),
    ('int4range', '{"x": "[1,3]"}', '[1,4)'),
    ('json', '{"x": {"z": 1, "a": 2}}', '{"z":1,"a":2}'),
    ('jsonb', '{"x": "text"}', '"text"'),
    ('shop.state[]', '{"x": ["closed", "open"]}', '{closed,open}'),
    ('text[]', '{"x": []}', '{}'),
    ('VARIADIC int[]', '{"x": [1, 2.0]}', '{1,2}'),
    ('shop.price', '{"x": 1.5}', '1.50'),
    ('shop.line', '{"x": {"tags": ["a"], "count": 2, "extra": [1]}}', '(2,{a},[1])'),
    ('shop.line[]', '{"x": [{"count": 2, "tags": null}]}', '{"(2,,)"}'),
    ('int DEFAULT 1 + 6', '{}', '7'),
    ('int DEFAULT 7', '{"x": null}', '7'),
    ('int DEFAULT 7', '{"x": 8}', '8'),
    ('shop.even DEFAULT 2', '{"x": null}', '2'),
    ('text DEFAULT NULL', '{}', 'NULL'),
    ('jsonb DEFAULT ''7''', '{}', '7'),
    ('jsonb DEFAULT ''7''', '{"x": null}', 'null')
) AS cases (declaration, args, expected);

SELECT alike(received(declaration, args::json), '%' || expected || '%',
             declaration || ' refuses ' || args)
FROM (VALUES
    ('integer', '{}', '$ must have the property "x"'),
    ('integer', '{"x": null}', '$.x must be an integer, not null'),
    ('integer', '{"x": 1.5}', '$.x must be an integer, not 1.5'),
    ('integer', '{"x": 1, "y": 2}', '$.y is not one of the allowed properties'),
    ('smallint', '{"x": 40000}', '$.x must be at most 32767'),
    ('shop.line[]', '{"x": [{}]}', '$.x[0] must have the property "count"'),
    ('shop.even', '{"x": 3}', 'violates check constraint'),
    ('shop.price', '{"x": 1000}', 'numeric field overflow'),
    ('date', '{"x": "soon"}', 'must be a date such as')
) AS cases (declaration, args, expected);

CREATE FUNCTION shop.pick(a int, OUT sum int, b int DEFAULT 20, c int DEFAULT 300)
    LANGUAGE plpgsql AS 'BEGIN sum := a + b + c; END';
SELECT is(called('shop.pick', '{"c": 500, "a": 1}'), '521', 'any of the defaults can be left');

CREATE FUNCTION shop.shout(word text) RETURNS text RETURN upper(word);
SELECT is(called('shop.shout', '{"word": "a"}'), '"A"', 'text arguments have a collation');

-- Results.
CREATE FUNCTION returned(definition text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP FUNCTION IF EXISTS shop.give;
    EXECUTE 'CREATE FUNCTION shop.give' || definition;
    RETURN called('shop.give');
END
$$;
CREATE TYPE shop.pair AS (zebra int, a text);

SELECT is(returned(definition), expected, definition)
FROM (VALUES
    ('() RETURNS int RETURN NULL::int', 'Done.'),
    ('() RETURNS int STABLE RETURN NULL::int', 'null'),
    ('() RETURNS void LANGUAGE plpgsql AS ''BEGIN END''', 'Done.'),
    ('() RETURNS numeric RETURN 1.50', '1.50'),
    ('() RETURNS float8 RETURN ''NaN''::float8', '"NaN"'),
    ('() RETURNS int[] RETURN ARRAY[[1, NULL], [3, 4]]', '[[1,null],[3,4]]'),
    ('() RETURNS json RETURN ''{"zebra": 1, "a": 2}''::json', '{"zebra":1,"a":2}'),
    ('() RETURNS jsonb RETURN ''{"a": [true]}''::jsonb', '{"a":[true]}'),
    ('() RETURNS json RETURN ''"a\u0000b"''::json', U&'"a\FFFDb"'),
    ('() RETURNS shop.pair RETURN (1, ''b'')::shop.pair', '{"zebra":1,"a":"b"}'),
    ('() RETURNS record LANGUAGE sql AS ''SELECT 1 AS zebra, 2 AS a''', '{"zebra":1,"a":2}'),
    ('(OUT zebra int, OUT a int) LANGUAGE plpgsql AS ''BEGIN zebra := 1; END''',
     '{"zebra":1,"a":null}'),
    ('(INOUT zebra int DEFAULT 1, OUT a int) LANGUAGE sql AS ''SELECT zebra, 2''',
     '{"zebra":1,"a":2}'),
    ('() RETURNS SETOF int STABLE LANGUAGE sql AS ''VALUES (1), (NULL)''', '[1,null]'),
    ('() RETURNS SETOF int LANGUAGE plpgsql AS ''BEGIN END''', '[]'),
    ('() RETURNS SETOF shop.pair LANGUAGE plpgsql AS ''BEGIN RETURN QUERY SELECT 1, NULL::text; END''',
     '[{"zebra":1,"a":null}]'),
    ('() RETURNS TABLE (zebra int, a int) LANGUAGE sql AS ''VALUES (1, 2), (3, 4)''',
     '[{"zebra":1,"a":2},{"zebra":3,"a":4}]'),
    ('() RETURNS TABLE (zebra int, a int) LANGUAGE plpgsql AS ''BEGIN zebra := 1; RETURN NEXT; END''',
     '[{"zebra":1,"a":null}]'),
    ('() RETURNS TABLE (id int) LANGUAGE sql AS ''VALUES (1), (2)''', '[{"id":1},{"id":2}]')
) AS cases (definition, expected);

SET LOCAL harness.max_result_size = '8kB';
SELECT alike(returned(definition), '%' || expected || '%', definition)
FROM (VALUES
    ('() RETURNS text RETURN repeat(''a'', 9000)', 'is larger than 8 kB'),
    ('() RETURNS SETOF bigint STABLE LANGUAGE sql AS ''SELECT generate_series(1, 1e15::bigint)''',
     'is larger than 8 kB'),
    ('() RETURNS json RETURN (repeat(''['', 300) || repeat('']'', 300))::json',
     'cannot use the result'),
    ('() RETURNS int LANGUAGE plpgsql AS ''BEGIN RAISE ''''out of stock''''; END''', 'out of stock')
) AS cases (definition, expected);

-- A later call sees an earlier one's write, though both belong to one drive().
CREATE TABLE shop.notes (body text);
CREATE FUNCTION shop.add() RETURNS void LANGUAGE sql AS $$INSERT INTO shop.notes VALUES ('new')$$;
CREATE FUNCTION shop.count() RETURNS bigint STABLE RETURN (SELECT count(*) FROM shop.notes);
SELECT harness.define_tool('add', function => 'shop.add', risk => 'low');
SELECT harness.define_tool('count', function => 'shop.count');
SELECT harness.define_model('both', replies =>
    '[{"tool": "add", "args": {}}, {"tool": "count", "args": {}}, "Done."]');
SELECT harness.define_agent('both', model => 'both', tools => '{add,count}', instructions => 'Add.');
SELECT harness.drive(harness.start('both', 'Go.')) IS NULL;
SELECT is((SELECT result::text FROM harness.actions WHERE tool = 'count'), '1',
          'a STABLE function sees the write before it');

-- Defaults, domain checks and casts run as the run's role.
CREATE DOMAIN shop.me AS text CHECK (VALUE = current_user);
CREATE TYPE shop.seal AS ENUM ('seal');
CREATE FUNCTION shop.open_seal(seal shop.seal) RETURNS json RETURN to_json(current_user);
CREATE CAST (shop.seal AS json) WITH FUNCTION shop.open_seal;
CREATE FUNCTION shop.who(INOUT checked shop.me, INOUT implied text DEFAULT current_user,
                         OUT converted shop.seal)
    SECURITY DEFINER LANGUAGE sql AS $$SELECT checked, implied, 'seal'::shop.seal$$;
SELECT prepare('shop.who', '{"checked": "function_caller"}');

CREATE FUNCTION outcome_as_caller() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcome text;
BEGIN
    SET LOCAL ROLE function_caller;
    outcome := outcome();
    RESET ROLE;
    RETURN outcome;
END
$$;
SELECT is(outcome_as_caller(),
          '{"checked":"function_caller","implied":"function_caller","converted":"function_caller"}',
          'nothing around the call runs with other rights');

-- Privileges and the catalogs are consulted at every call.
SELECT prepare('shop.shout', '{"word": "a"}');
SELECT is(outcome_as_caller(), '"A"', 'the role may call the function');
REVOKE USAGE ON SCHEMA shop FROM function_caller;
SELECT alike(outcome_as_caller(), '%permission denied for schema shop%', 'USAGE is checked');
GRANT USAGE ON SCHEMA shop TO function_caller;
REVOKE EXECUTE ON FUNCTION shop.shout FROM PUBLIC;
SELECT alike(outcome_as_caller(), '%permission denied for function shout%', 'EXECUTE is checked');
REVOKE USAGE ON SCHEMA shop FROM function_caller;
SELECT alike(outcome_as_caller(), '%permission denied for schema shop%', 'the schema comes first');
GRANT USAGE ON SCHEMA shop TO function_caller;

DROP FUNCTION shop.shout;
SELECT alike(outcome(), '%shop.shout%exist%', 'a dropped function is reported');
CREATE FUNCTION shop.shout(word text) RETURNS text RETURN word || '!';
SELECT is(outcome(), '"a!"', 'a function that was created anew is found');

CREATE FUNCTION public.shout(word text) RETURNS text RETURN 'impostor';
CREATE DOMAIN pg_temp.text AS int;
SELECT is(outcome(), '"a!"', 'the search path has no say');
DROP DOMAIN pg_temp.text;

SELECT * FROM finish();
ROLLBACK;
