\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never

CREATE FUNCTION judge(schema jsonb, value jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT coalesce(string_agg(path || ' ' || message, E'\n'), 'valid')
            FROM harness.validate_json(schema, value));
EXCEPTION WHEN invalid_parameter_value THEN
    DECLARE
        detail text;
    BEGIN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RETURN 'refused: ' || detail;
    END;
END
$$;

-- Every violation is reported, with its place and what to mend.
SELECT judge('{
    "type": "object", "required": ["id", "lines"], "additionalProperties": false,
    "dependentRequired": {"code": ["country"]},
    "properties": {
        "id": {"type": "integer"},
        "code": {"pattern": "^[A-Z]{3}$", "maxLength": 3},
        "state": {"enum": ["open", "closed"]},
        "unit price": {"exclusiveMinimum": 0, "multipleOf": 0.01},
        "tags": {"uniqueItems": true, "items": {"type": ["string", "null"]}, "maxItems": 2}}}',
    '{"id": "7", "code": "éabc", "state": "Open", "unit price": -0.005,
      "tags": ["a", 1, "a"], "staet": 1, "zzzzzzzz": 2}');
SELECT judge('{"propertyNames": {"maxLength": 2}, "minProperties": 2}', '{"abc": 1}');
SELECT judge('{"contains": {"const": 1}, "not": {"minItems": 1}}', '[2]');
SELECT judge('{"allOf": [{"properties": {"a": true}}], "unevaluatedProperties": false}',
             '{"a": 1, "b": 2}');

-- Of alternatives, the one that was meant is explained.
\set pets '{"oneOf": [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}, {"type": "null"}], "$defs": {"cat": {"type": "object", "properties": {"kind": {"const": "cat"}}, "required": ["lives"]}, "dog": {"type": "object", "properties": {"kind": {"const": "dog"}}, "required": ["breed"]}}}'
SELECT judge(:'pets', value)
FROM unnest('{"{\"kind\": \"dog\"}", "{\"kind\": \"eel\"}", "{}", 3,
              "{\"lives\": 9, \"breed\": 1}", "null"}'::jsonb[]) AS value;

-- Arithmetic is exact.
SELECT judge('{"multipleOf": 0.01}', '19.99'), judge('{"type": "integer"}', '3.0'),
       judge('{"const": [1, {"a": 100}]}', '[1.00, {"a": 1e2}]');
SELECT judge('{"maximum": 9007199254740992}', '9007199254740993');
SELECT judge('{"multipleOf": 1e-16383}', '1e131071');

-- Formats are annotations.
SELECT judge('{"format": "date"}', '"soon"');

-- Older drafts, where they are declared.
SELECT judge('{"$schema": "http://json-schema.org/draft-07/schema#",
               "items": [{"$ref": "#/definitions/n", "maximum": 0}, {"$ref": "#word"}],
               "additionalItems": {"dependencies": {"a": ["b"], "c": {"required": ["d"]}}},
               "definitions": {"n": {"type": "number"}, "w": {"$id": "#word", "type": "string"}}}',
             '[1, 2, {"a": 1, "c": 1}]');
SELECT judge('{"$schema": "http://json-schema.org/draft-04/schema#",
               "minimum": 1, "exclusiveMinimum": true}', '1');

-- Their spellings, and OpenAPI's, where no draft is declared.
SELECT judge(schema::jsonb, value::jsonb) FROM (VALUES
    ('{"items": [{"type": "null"}], "additionalItems": false}', '[1, 2]'),
    ('{"minimum": 1, "exclusiveMinimum": true, "maximum": 1, "exclusiveMaximum": false}', '1'),
    ('{"items": {"type": "string", "enum": ["a"], "nullable": true}}', '["a", null, "b"]'),
    ('{"properties": {"a": {"type": "any", "required": true}, "b": {"required": false}}}', '{}'),
    ('{"required": null, "items": null, "$ref": null, "properties": [], "const": null}', '1'),
    ('{"$recursiveAnchor": true, "type": "array", "items": {"$recursiveRef": "#"}}', '[[1]]')
) AS cases (schema, value);

-- References are resolved as URIs, and may point under unknown keywords.
SELECT judge('{"$id": "https://example.com/a/b/c.json", "$ref": "../d/./e.json#/x/a~1b%20c/0",
               "$defs": {"e": {"$id": "/a/d/e.json", "x": {"a/b c": [{"type": "null"}]}}}}', '1');

-- A bad schema is refused whatever the value, even where it would not be reached.
SELECT judge(schema::jsonb, 'null') FROM (VALUES
    ('3'), ('{"type": "int"}'), ('{"type": []}'), ('{"properties": {"a": "string"}}'),
    ('{"properties": [1]}'), ('{"required": true}'), ('{"required": [1]}'), ('{"enum": "a"}'),
    ('{"minLength": -1}'), ('{"maxItems": 1.5}'), ('{"minimum": "1"}'), ('{"multipleOf": 0.0}'),
    ('{"anyOf": []}'), ('{"items": [true], "prefixItems": [true]}'), ('{"$defs": {"unused": {"pattern": "("}}}'),
    ('{"patternProperties": {"[": true}}'), ('{"$schema": "https://example.com/mine"}'),
    ('{"$ref": 1}'), ('{"$ref": "#/$defs/gone"}'), ('{"$ref": "#gone"}'), ('{"$ref": "#/%00%ff"}'),
    ('{"$ref": "https://example.com/schema.json"}'), ('{"$recursiveRef": "#"}'),
    ('{"allOf": [{"$anchor": "a"}, {"$anchor": "a"}]}'), ('{"allOf": [{"$id": "a"}, {"$id": "a"}]}'),
    ('{"$ref": "#"}'), ('{"$dynamicAnchor": "a", "not": {"$dynamicRef": "#a"}}'),
    ('{"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/b"}]}, "b": {"$ref": "#/$defs/a"}}}')
) AS bad (schema);

-- Patterns mean what they do in ECMA-262.  Any row is a mistake.
SELECT pattern, hit, miss
FROM (VALUES
    ('\bcat\b', 'a cat.', 'cats'), ('a\Bb', 'ab', 'a b'), ('^a.b$', 'a😀b', E'a\nb'),
    ('^a$', 'a', E'a\n'), ('^\d$', '7', '٧'), ('^\w$', '_', 'é'), ('^\W\D$', 'é٧', 'a7'),
    ('^\s$', U&'\00A0', 'a'), ('^[\S]$', '😀', U&'\FEFF'), ('^[^\s\d]$', 'a', '1'),
    ('^[\s\S]$', E'\n', ''), ('^[^]$', E'\n', ''), ('a[]|b', 'b', 'a'), ('^[\b]$', E'\b', 'b'),
    ('^[[:alpha:]]$', ':]', 'b'), ('^[\w-.]+$', 'a-.', ','), ('^[+-]\-[a-c-]$', '--b', '+-d'),
    ('^\x41B\u0043\u{44}\cJ$', E'ABCD\n', 'ABCD'), ('^\ud83d\ude00$', '😀', 'a'),
    ('^(?<year>\d{4})-(?:a|)$', '2030-', '203-a'), ('^a+?b??$', 'aa', 'b'),
    ('^(?=.*\d)(?!a).(?<=b)(?<!c)', 'b1', 'a1'), ('^{a}x{,2}$', '{a}x{,2}', '{a}x'),
    ('^.{1,1000}$', repeat('a', 1000), repeat('a', 1001)),
    ('^(ab){300,}$', repeat('ab', 300), repeat('ab', 299)),
    ('^[\p{L}\p{N} ]{1,200}$', 'Zoë 2 東京', 'a-b'), ('^\P{Lu}\pL$', 'éÉ', 'Éé'),
    ('^[^\p{Script=Greek}\P{Letter}]$', 'a', 'α'), ('^(\p{Extended_Pictographic}|\p{Emoji_Component})+$', '👍🏽', 'a'),
    ('(?i)^é[a-c][^x]$', 'ÉBy', 'éaX'), ('(?s)^a.$', E'a\n', 'a'), ('\A(?P<n>a)\Z', 'a', 'ab'),
    ('^(a+)+$', 'aaa', repeat('a', 10000) || '!')
) AS cases (pattern, hit, miss), jsonb_build_object('pattern', pattern) AS schema
WHERE judge(schema, to_jsonb(hit)) <> 'valid' OR judge(schema, to_jsonb(miss)) NOT LIKE '$ must%';

-- Bounds above the engine's 255 are exact too.
SELECT array_agg(n) FROM unnest('{0,259,260,261,514,515,516,770,1025,1029,1030,1031}'::int[]) AS n
WHERE judge('{"pattern": "^a{260,1030}$"}', to_jsonb(repeat('a', n))) = 'valid';

SELECT judge(jsonb_build_object('pattern', pattern), '""')
FROM unnest(ARRAY['\p{Nope}', '\p{L', '(a)\1', 'a(?i)', '(?x)a', '\Ga',
                  '***=a', 'a**', 'a{2,1}', 'a)', '[z-a]', 'a\',
                  '\u12', '\u{110000}', 'a{99999999999999999999}']) AS pattern;

-- There are 2^100 ways through this schema.
SELECT keyword, judge(jsonb_build_object('$ref', '#/$defs/0', '$defs', definitions), value)
FROM unnest('{allOf,anyOf}'::text[]) AS keyword, unnest('{1,true}'::jsonb[]) AS value,
     LATERAL (SELECT jsonb_object_agg(n, jsonb_build_object(keyword, jsonb_build_array(next, next)))
                     || '{"100": {"type": "integer"}}'
              FROM generate_series(0, 99) AS n,
                   jsonb_build_object('$ref', '#/$defs/' || n + 1) AS next) AS d (definitions);

-- Too deep a value fails, even under "not"; too deep a schema is refused.
SELECT judge('{"items": {"$ref": "#"}}', (repeat('[', 1000) || repeat(']', 1000))::jsonb);
SELECT judge('{"not": false}', (repeat('[', 1001) || repeat(']', 1001))::jsonb);
SELECT judge((repeat('{"not":', 1001) || 'true' || repeat('}', 1001))::jsonb, '1');
SET max_stack_depth = '200kB';
SELECT judge('{"not": {"$ref": "#/$defs/a"}, "$defs": {"a": {"items": {"$ref": "#"}}}}',
             (repeat('[', 500) || repeat(']', 500))::jsonb);
RESET max_stack_depth;

-- Large values.
SELECT judge('{"uniqueItems": true}', jsonb_agg(n) || '7.0') FROM generate_series(1, 100000) AS n;
SELECT count(*)
FROM harness.validate_json('{"items": false}', (SELECT jsonb_agg(n) FROM generate_series(1, 5000) AS n));

-- More schemas than the cache holds, twice over.
SELECT count(*) FROM generate_series(0, 599) AS n
WHERE judge(jsonb_build_object('pattern', '^' || n % 300 || '$'), to_jsonb((n % 300)::text)) = 'valid';
