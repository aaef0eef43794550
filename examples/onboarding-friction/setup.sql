-- Onboarding calls, and an analyst whose answer is checked against what it really read.

CREATE SCHEMA onboarding;

CREATE TABLE onboarding.calls (
    id int PRIMARY KEY, outcome text NOT NULL, product_area text NOT NULL, transcript text NOT NULL);

-- 30 made-up calls, of which the first 25 failed.
INSERT INTO onboarding.calls
SELECT id, CASE WHEN id <= 25 THEN 'failed' ELSE 'succeeded' END, area,
       format('%s Write to me at customer%s@example.com.', complaints[(id - 1) / 5 % 2 + 1], id)
FROM generate_series(1, 30) AS id
JOIN (VALUES
    (1, 'Sign-in', ARRAY['The invitation link had expired.', 'My invitation was dead after a day.']),
    (2, 'Sign-in', ARRAY['Single sign-on loops back to the start.', 'SSO sends me round in circles.']),
    (3, 'Import',  ARRAY['The CSV import stops without a message.', 'The upload failed and I cannot see why.']),
    (4, 'Import',  ARRAY['Days and months were swapped.', 'All our dates came in wrong.']),
    (0, 'Billing', ARRAY['The trial asked for a card.', 'I cannot try it without paying details.'])
) AS topic (n, area, complaints) ON n = id % 5;

CREATE FUNCTION onboarding.list_failed_calls() RETURNS SETOF int STABLE
BEGIN ATOMIC
    SELECT id FROM onboarding.calls WHERE outcome = 'failed' ORDER BY id;
END;
COMMENT ON FUNCTION onboarding.list_failed_calls IS 'Lists the ids of the failed onboarding calls';

CREATE FUNCTION onboarding.read_call(id int) RETURNS onboarding.calls STABLE
RETURN (SELECT c FROM onboarding.calls c WHERE c.id = $1);
COMMENT ON FUNCTION onboarding.read_call IS 'Returns one call with its transcript';

-- From the run's record, not from what the model says that it read.
CREATE FUNCTION onboarding.failed_calls_read(run_id bigint) RETURNS SETOF int STABLE LANGUAGE sql AS $$
    SELECT DISTINCT (result ->> 'id')::int FROM harness.actions a
    WHERE a.run_id = $1 AND tool = 'read_call' AND status = 'confirmed' AND result ->> 'outcome' = 'failed'
$$;

-- Each check returns its violations, which become the repair request.
CREATE FUNCTION onboarding.too_few_calls(run_id bigint) RETURNS TABLE (calls_read bigint, needed int) STABLE
BEGIN ATOMIC
    SELECT count(*), 20 FROM onboarding.failed_calls_read(run_id) HAVING count(*) < 20;
END;

CREATE FUNCTION onboarding.not_five_points(output jsonb) RETURNS TABLE (points bigint, needed int) STABLE
BEGIN ATOMIC
    SELECT count(*), 5 FROM jsonb_path_query(output, '$.areas[*].friction_points[*]') HAVING count(*) <> 5;
END;

CREATE FUNCTION onboarding.lacking_examples(output jsonb, run_id bigint)
RETURNS TABLE (problem text, real_examples bigint) STABLE
BEGIN ATOMIC
    SELECT point ->> 'problem', found
    FROM jsonb_path_query(output, '$.areas[*].friction_points[*]') AS point,
         LATERAL (SELECT count(DISTINCT c.id)
                  FROM jsonb_path_query(point, '$.examples[*]') AS example
                  JOIN onboarding.calls c ON to_jsonb(c.id) = example -> 'call_id'
                  WHERE strpos(c.transcript, example ->> 'quote') > 0
                    AND c.id IN (SELECT onboarding.failed_calls_read(run_id))) AS examples (found)
    WHERE found < 2;
END;

CREATE FUNCTION onboarding.misfiled(output jsonb) RETURNS TABLE (call_id int, belongs_under text) STABLE
BEGIN ATOMIC
    SELECT c.id, c.product_area
    FROM jsonb_path_query(output, '$.areas[*]') AS area,
         jsonb_path_query(area, '$.friction_points[*].examples[*].call_id') AS cited
    JOIN onboarding.calls c ON to_jsonb(c.id) = cited
    WHERE c.product_area IS DISTINCT FROM area ->> 'area';
END;

SELECT harness.define_tool('list_failed_calls', function => 'onboarding.list_failed_calls');
SELECT harness.define_tool('read_call', function => 'onboarding.read_call');
SELECT harness.define_agent('onboarding', model => 'onboarding_model',
    tools => '{list_failed_calls,read_call,write_note}',
    instructions => 'You analyse onboarding calls. Quote word for word. Note what you did not cover as a known limit.',
    contract => '{
    "output_schema": {"type": "object", "required": ["areas"], "properties": {"areas": {"type": "array", "items":
        {"type": "object", "required": ["area", "friction_points"], "properties": {
            "area": {"type": "string"},
            "friction_points": {"type": "array", "items":
                {"type": "object", "required": ["problem", "examples"], "properties": {
                    "problem": {"type": "string"},
                    "examples": {"type": "array", "items":
                        {"type": "object", "required": ["call_id", "quote"], "properties": {
                            "call_id": {"type": "integer"},
                            "quote": {"type": "string", "minLength": 10}}}}}}}}}}}},
    "success_criteria": [
        {"text": "There are five friction points", "function": "onboarding.not_five_points"},
        {"text": "At least 20 failed calls were read", "function": "onboarding.too_few_calls"},
        {"text": "Each point quotes two calls that were read", "function": "onboarding.lacking_examples"},
        {"text": "No customer PII", "no_pii": true},
        {"text": "The points are grouped by product area", "function": "onboarding.misfiled"}],
    "budget": {"max_tokens": 180000, "max_tool_calls": 80, "max_runtime_minutes": 20}}');
