-- A run's contract is laid over its agent's, and cannot loosen it.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
SET client_min_messages = error;

CREATE FUNCTION merged(agents json, runs json, key text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    run bigint;
BEGIN
    PERFORM harness.define_agent('a', 'm', contract => agents);
    run := harness.start('a', 'A goal.', runs::text::jsonb);
    RETURN (SELECT contract::jsonb -> key FROM harness.runs WHERE id = run);
END
$$;
SELECT harness.define_model('m', replies => '["Done."]', price => '{"input": 0, "output": 0}');

SELECT merged('{}', '{}', 'budget');
SELECT merged('{"budget": {"max_tokens": 9000000, "max_cost": 2, "max_repairs": 0, "deadline_at": "2100-01-01Z"}}',
              '{"budget": {"max_tokens": 9500000, "max_cost": 1.5, "max_repairs": 3, "deadline_at": "2101-01-01Z"}}',
              'budget');
SELECT merged('{"allowed_tools": ["recall", "remember"]}', '{"allowed_tools": ["write_note", "recall"]}', 'allowed_tools');
SELECT merged('{"allowed_data_sources": ["a"]}', '{"allowed_data_sources": ["b"]}', 'allowed_data_sources');
SELECT merged('{"forbidden_actions": ["a", "b"]}', '{"forbidden_actions": ["b", "c"]}', 'forbidden_actions');
SELECT merged('{"success_criteria": ["Kind"]}', '{"success_criteria": ["Brief", "Kind"]}', 'success_criteria');
SELECT merged('{"critique": "actions"}', '{"critique": "answer"}', 'critique');
SELECT merged('{"plan": "auto", "approve_plan": true}', '{"approve_plan": false}', 'approve_plan');
SELECT merged('{"priority": 5}', '{"priority": 1}', 'priority');
SELECT merged('{"input": {"a": 1}}', '{"input": {"b": 2, "a": null}}', 'input');

SELECT merged('{"input": {"a": 1}}', '{"input": {"a": 2}}', 'input');
SELECT merged('{"tenant_id": 1}', '{"tenant_id": 2}', 'tenant_id');
SELECT merged('{"plan": "auto"}', '{"plan": [{"step": "a"}]}', 'plan');
SELECT merged('{"output_schema": {"type": "object"}}', '{"output_schema": {}}', 'output_schema');
