-- What define_tool makes of a function's signature.
BEGIN;
SELECT no_plan();

CREATE SCHEMA shop;
CREATE TYPE shop.state AS ENUM ('open', 'closed');
ALTER TYPE shop.state ADD VALUE 'held' BEFORE 'closed';
CREATE DOMAIN shop.share AS numeric CHECK (VALUE > 0 AND 1 >= VALUE);
CREATE DOMAIN shop.small_share AS shop.share CHECK (VALUE <= 0.1);
CREATE DOMAIN shop.quantity AS smallint NOT NULL CHECK (VALUE BETWEEN 1 AND 99);
CREATE DOMAIN shop.sku AS varchar(9) CHECK (VALUE ~ '^[A-Z]\d+$' AND length(VALUE) < 6);
CREATE DOMAIN shop.word AS text CHECK (VALUE <> '' AND VALUE ~ '\mx');
CREATE DOMAIN shop.size AS varchar CHECK (VALUE IN ('S', 'L'));
CREATE DOMAIN shop.tags AS text[] CHECK (cardinality(VALUE) > 0);
CREATE DOMAIN shop.given AS text CHECK (VALUE IS NOT NULL);
CREATE DOMAIN shop.finite AS float8 CHECK (VALUE < 'Infinity');
COMMENT ON DOMAIN shop.size IS 'As on the label.';
CREATE TYPE shop.line AS (quantity shop.quantity, gone int, size shop.size, note shop.given);
ALTER TYPE shop.line DROP ATTRIBUTE gone;
CREATE TABLE shop.address (zip char(5) NOT NULL, city text);
COMMENT ON COLUMN shop.address.city IS 'In English.';

CREATE FUNCTION schema_of(arguments text) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    DROP FUNCTION IF EXISTS shop.f;
    EXECUTE format('CREATE FUNCTION shop.f(%s) RETURNS int RETURN 1', arguments);
    PERFORM harness.define_tool('f', function => 'shop.f');
    RETURN (SELECT input_schema FROM harness.tools WHERE name = 'f');
END
$$;
SET LOCAL client_min_messages = warning;

SELECT is((schema_of('x ' || declaration) #> '{properties,x}')::jsonb, expected::jsonb, declaration)
FROM (VALUES
    ('boolean', '{"type": "boolean"}'),
    ('smallint', '{"type": "integer", "minimum": -32768, "maximum": 32767}'),
    ('integer', '{"type": "integer", "minimum": -2147483648, "maximum": 2147483647}'),
    ('bigint',
     '{"type": "integer", "minimum": -9223372036854775808, "maximum": 9223372036854775807}'),
    ('numeric', '{"type": "number"}'),
    ('real', '{"type": "number"}'),
    ('text', '{"type": "string"}'),
    ('uuid', '{"type": "string", "format": "uuid"}'),
    ('date', '{"type": "string", "format": "date"}'),
    ('timestamptz', '{"type": "string", "format": "date-time"}'),
    ('interval', '{"type": "string", "format": "duration"}'),
    ('time', '{"type": "string", "description": "A time of day, such as 14:30:00."}'),
    ('inet',
     '{"type": "string", "description": "A literal of the PostgreSQL type pg_catalog.inet."}'),
    ('json', '{}'),
    ('jsonb DEFAULT ''{}''', '{}'),
    ('VARIADIC text[]', '{"type": "array", "items": {"type": "string"}}'),
    ('shop.state', '{"type": "string", "enum": ["open", "held", "closed"]}'),

    ('numeric DEFAULT 5', '{"type": ["number", "null"], "default": 5}'),
    ('text DEFAULT NULL', '{"type": ["string", "null"]}'),
    ('text DEFAULT current_user', '{"type": ["string", "null"]}'),
    ('shop.state DEFAULT ''open''',
     '{"type": ["string", "null"], "enum": ["open", "held", "closed", null], "default": "open"}'),

    ('shop.share', '{"type": "number", "exclusiveMinimum": 0, "maximum": 1}'),
    ('shop.small_share', '{"type": "number", "exclusiveMinimum": 0, "maximum": 0.1}'),
    ('shop.sku', '{"type": "string", "maxLength": 5, "pattern": "^[A-Z]\\d+$"}'),
    ('shop.word',
     '{"type": "string", "minLength": 1, "description": "Must satisfy (VALUE ~ ''\\mx''::text)."}'),
    ('shop.tags', '{"type": "array", "items": {"type": "string"}, "minItems": 1}'),
    ('shop.finite',
     '{"type": "number", "description": "Must satisfy (VALUE < ''Infinity''::double precision)."}'),

    ('shop.line[]', '{"type": "array", "items": {
        "type": "object", "required": ["quantity", "note"], "additionalProperties": false,
        "properties": {
            "quantity": {"type": "integer", "minimum": 1, "maximum": 99},
            "size": {"type": ["string", "null"], "enum": ["S", "L", null],
                     "description": "As on the label."},
            "note": {"type": "string"}}}}'),
    ('shop.address', '{
        "type": "object", "required": ["zip"], "additionalProperties": false,
        "properties": {"zip": {"type": "string", "maxLength": 5},
                       "city": {"type": ["string", "null"], "description": "In English."}}}')
) AS cases (declaration, expected);

SELECT is(schema_of('zebra json, OUT result int, "an ant" json, b json DEFAULT NULL')::text,
          '{"type":"object","properties":{"zebra":{},"an ant":{},"b":{}},'
          '"required":["zebra","an ant"],"additionalProperties":false}',
          'input arguments come in the order of the signature');
SELECT is(schema_of('')::text, '{"type":"object","properties":{},"additionalProperties":false}',
          'a function without arguments takes an empty object');

-- Naming a function.
CREATE FUNCTION shop.twice(n int) RETURNS int RETURN 2 * n;
CREATE FUNCTION shop.twice(n numeric) RETURNS numeric RETURN 2 * n;
CREATE FUNCTION shop."odd (name)"(s shop.state[]) RETURNS int RETURN 1;
COMMENT ON FUNCTION shop.twice(int) IS 'Doubles a number.';

SET LOCAL search_path = public, shop;
SELECT harness.define_tool('twice', function => 'twice(int4)');
SELECT harness.define_tool('odd', function => '"odd (name)"');
RESET search_path;
SELECT results_eq(
    $$SELECT function, description FROM harness.tools WHERE name = 'twice'$$,
    $$VALUES ('shop.twice(integer)', 'Doubles a number.')$$,
    'argument types pick a function, and its comment describes it');
SELECT is((SELECT function FROM harness.tools WHERE name = 'odd'),
          'shop."odd (name)"(shop.state[])', 'the stored signature is qualified');

-- What cannot be a tool.
CREATE PROCEDURE shop.procedure() LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION shop.trigger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION shop.polymorphic(x anyelement) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION shop.unnamed(a int, int) RETURNS int RETURN 1;
CREATE FUNCTION shop.records() RETURNS SETOF record LANGUAGE sql AS 'SELECT 1, 2';
CREATE FUNCTION pg_temp.fleeting() RETURNS int RETURN 1;

CREATE FUNCTION refusal_of(name text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM harness.define_tool('refused', function => name);
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN SQLSTATE || ' ' || coalesce(nullif(detail, ''), SQLERRM);
END
$$;

SELECT is(refusal_of(name), expected, name || ' is refused')
FROM (VALUES
    ('shop.missing', '42883 function "shop.missing" does not exist'),
    ('shop.twice(text)', '42883 function "shop.twice(text)" does not exist'),
    ('shop.twice', '42725 function name "shop.twice" is not unique'),
    ('shop.procedure', '42809 It is a procedure.'),
    ('sum(integer)', '42809 It is an aggregate function.'),
    ('row_number', '42809 It is a window function.'),
    ('shop.trigger', '42809 It is a trigger function.'),
    ('concat', '42809 Argument 1 has the pseudo-type "any".'),
    ('shop.polymorphic', '42809 Argument 1 has the pseudo-type anyelement.'),
    ('shop.unnamed', '42809 Argument 2 has no name.'),
    ('shop.records', '42809 It returns a set of records whose columns are not declared.'),
    ('pg_temp.fleeting', '0A000 Runs are advanced by other processes, which cannot see it.')
) AS cases (name, expected);

SELECT * FROM finish();
ROLLBACK;
