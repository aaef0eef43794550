-- A contract's normal form, and what is refused.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
SET TimeZone = 'Asia/Tokyo';

CREATE FUNCTION find_order(id int) RETURNS text STABLE RETURN 'an order';
CREATE FUNCTION send_email(body text) RETURNS boolean RETURN true;
CREATE FUNCTION long_enough(answer text) RETURNS boolean RETURN length(answer) > 3;
CREATE FUNCTION faults(run_id bigint) RETURNS SETOF text LANGUAGE sql AS 'SELECT ''none''';
SELECT harness.define_tool('find_order', 'find_order'), harness.define_tool('send_email', 'send_email'),
       harness.define_model('m', replies => '["Done."]'), harness.define_agent('helper', 'm');

-- The normal form, which must be its own normal form; or the refusal.
CREATE FUNCTION normal(written json) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    first json;
    hint text;
BEGIN
    PERFORM harness.define_agent('a', 'm', contract => written);
    SELECT contract INTO first FROM harness.agents WHERE name = 'a';
    PERFORM harness.define_agent('a', 'm', contract => first);
    ASSERT first::text = (SELECT contract::text FROM harness.agents WHERE name = 'a');
    RETURN first;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END
$$;

-- Accepted
SELECT normal('{"plan": null, "budget": {"max_cost": null}}');
SELECT normal('{"user_id": 8812.0, "tenant_id": "Zürich", "input": {"b": null, "a": 1}}');
SELECT normal('{"critique": " Answer", "on_budget": "WAIT", "plan": "Auto", "priority": -1}');
SELECT normal('{"constraints": "Be brief.", "allowed_tools": ["query", " query "], "forbidden_actions": ["unheard_of"]}');
SELECT normal('{"budget": {"max_runtime_minutes": 0.5, "max_tokens": 1.8e5, "deadline_at": "2030-01-01 09:00"}}');
SELECT normal('{"output_schema": {"type": "object", "properties": {"reasoning": {}, "answer": {}}}}');
SELECT normal('{"context": [{"args": {"id": 1}, "tool": "find_order"}, {"tool": "query", "args": {"sql": "SELECT 1"}}]}');
SELECT normal('{"success_criteria": ["Kind", {"text": "Short"}, {"text": "a", "function": "long_enough"},
    {"text": "b", "function": "faults"}, {"text": "c", "jsonpath": "$.a > 1"}, {"text": "d", "no_pii": true},
    {"text": "e", "tool": "find_order"}, {"text": "f", "human": true}, {"text": "g", "schema": {"type": "array"}}]}');
SELECT normal('{"plan": [{"step": "Read"}, {"step": "Think", "id": "t", "done_criteria": "Thought"},
    {"step": "Delegate", "after": [], "agent": "helper", "budget": {"max_tokens": 5}},
    {"step": "Send", "after": ["t", 3, "3"], "calls": [{"tool": "send_email", "args": {"body": "Hi"}}]}]}');

-- Keys and types
SELECT normal('[]');
SELECT normal('"{}"');
SELECT normal('{"userGoal": "x"}');
SELECT normal('{"BUDGET": {}}');
SELECT normal('{"budget": {"maxTokens": 1}}');
SELECT normal('{"budget": {"dollars": 1}}');
SELECT normal('{"budget": {"max_tokens": 1, "max_tokens": 2}}');
SELECT normal('{"budget": {"max_tokens": "100"}}');
SELECT normal('{"budget": {"max_tokens": 1.5}}');
SELECT normal('{"budget": {"max_tokens": -1}}');
SELECT normal('{"budget": {"max_tokens": 1e30}}');
SELECT normal('{"budget": {"max_runtime_minutes": 0}}');
SELECT normal('{"budget": {"deadline_at": "01/02/2030"}}');
SELECT normal('{"budget": {"deadline_at": "2030-02-30"}}');
SELECT normal('{"approve_plan": "true"}');
SELECT normal('{"on_stuck": "wait"}');
SELECT normal('{"tenant_id": ""}');
SELECT normal('{"tenant_id": "acme "}');
SELECT normal(json_build_object('tenant_id', repeat('x', 257)));
SELECT normal('{"output_schema": {"properties": {"a": {"type": "text"}}}}');

-- Recovery
SELECT normal('{"continues": 1}');
SELECT normal('{"on_failure": "keep"}');
SELECT normal('{"budget": {"max_replans": 1}}');

-- A traceparent belongs to one run
SELECT normal('{"traceparent": "00"}');
SELECT normal('{"traceparent": 0}');

-- Not in this version
SELECT normal('{"plan": [{"step": "x", "budget": {"max_retries": 1}}]}');

-- Tools.  A prohibition that just misses its tool would forbid nothing.
SELECT normal('{"allowed_tools": ["find_orders"]}');
SELECT normal('{"forbidden_actions": ["sendEmail"]}');
SELECT normal('{"forbidden_actions": ["send_email\u00a0"]}');
SELECT normal('{"forbidden_actions": ["send_email, find_order"]}');
SELECT normal('{"forbidden_actions": "send_email"}');
SELECT normal('{"context": [{"tool": "send_email", "args": {"body": "Hi"}}]}');
SELECT normal('{"context": [{"tool": "find_order", "args": {"id": "one"}}]}');

-- Criteria
SELECT normal('{"success_criteria": [{"no_pii": true}]}');
SELECT normal('{"success_criteria": [{"text": "x", "no_pii": false}]}');
SELECT normal('{"success_criteria": [{"text": "x", "no_pii": true, "human": true}]}');
SELECT normal('{"success_criteria": [{"text": "x", "args": {}}]}');
SELECT split_part(normal('{"success_criteria": ["a", {"text": "x", "jsonpath": "$.["}]}'), ':', 1);
SELECT normal('{"success_criteria": [{"text": "x", "function": "find_order"}]}');
SELECT normal('{"success_criteria": [{"text": "x", "function": "send_email"}]}');
SELECT normal('{"plan_criteria": [{"text": "x", "function": "long_enough"}]}');

-- Plans
SELECT normal('{"plan": true}');
SELECT normal('{"plan": []}');
SELECT normal('{"plan": ["Read"]}');
SELECT normal('{"plan": [{"step": "a", "id": 2}, {"step": "b"}]}');
SELECT normal('{"plan": [{"step": "a", "id": "read"}, {"step": "b"}, {"step": "c", "after": ["Read"]}]}');
SELECT normal('{"plan": [{"step": "a", "after": [3]}, {"step": "b"}, {"step": "c"}]}');
SELECT normal('{"plan": [{"step": "a", "after": [1]}]}');
SELECT normal('{"plan": [{"step": "a", "agent": "helpers"}]}');
SELECT left(normal(json_build_object('plan', json_agg('{"step": "a"}'::json))), 90)
FROM generate_series(1000, 1001) steps, generate_series(1, steps) GROUP BY steps ORDER BY steps;

-- What a contract names cannot be undefined.
SELECT normal('{"plan": [{"step": "a", "agent": "helper", "allowed_tools": ["send_email"]}]}') IS NOT NULL;
SELECT harness.undefine('agent', 'helper');
SELECT harness.undefine('tool', 'send_email');
