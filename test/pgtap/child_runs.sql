-- Agents in steps and agents as tools, under drive().
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('actor', '["Done."]');
CALL script('helper', '["Helped."]');
CALL script('judge', '[{"verdict": "pass"}]');
SELECT harness.define_agent('helper', 'helper', 'You help.', '{add,add_gated,look_up}', judge => 'judge');
SELECT harness.define_tool('delegate', agent => 'helper', risk => 'low');
SELECT harness.define_agent('agent', 'actor', 'You lead.', '{count,delegate}', judge => 'judge');

\set in_step '{"plan": [{"id": "h", "step": "Help out", "agent": "helper"}]}'
\set delegates '[{"tool": "delegate", "args": {"goal": "Help out"}}, "Done."]'
\set adds '[{"tool": "add", "args": {"n": 1}}, "Helped."]'

-- An agent in a step

CALL script('helper', :'adds');
CALL go(:'in_step'::jsonb || '{"input": {"n": 5}, "tenant_id": "t", "user_id": "u", "constraints": ["Be kind."]}');
SELECT is(outcome() || '; ' || steps(), 'completed; h passed, answer passed', 'the parent answers after an agent''s step');
SELECT results_eq('SELECT agent, root_id, status, tenant_id, user_id, input FROM the_children',
                  $$VALUES ('helper', this_run(), 'completed', 't', 'u', '{"n": 5}'::jsonb)$$, 'the step is a child run');
SELECT is(offered('helper', 1), '{add,add_gated,look_up}', 'with its own agent''s tools');
SELECT says(prompt('helper', 1), part, 'it is told ' || part) FROM unnest(ARRAY['You help.', 'Be kind.', 'Help out']) part;
SELECT is((SELECT output FROM the_steps WHERE key = 'h'), '"Helped."', 'its answer is the step''s output');
SELECT says(prompt('actor', 1), 'h: Helped.', 'which the parent is told');

CALL script('actor', '[{"steps": [{"step": "Help out", "agent": "helper"}]}, "Done."]');
CALL go('{"plan": "auto"}');
SELECT is((SELECT outcome() || ' ' || agent FROM the_children),
          'completed helper', 'a generated plan can use an agent that is a tool');

-- An agent as a tool

CALL script('actor', :'delegates');
CALL script('helper', :'adds');
CALL script('judge', '[{"verdict": "pass"}]');
CALL go('{"allowed_tools": ["delegate"], "success_criteria": ["Is true"]}');
SELECT is(outcome() || '; ' || actions(), 'completed; delegate confirmed, add confirmed',
          'the parent''s allowed_tools do not bind a child');
SELECT is(last_said('actor', 2), 'Helped.', 'the child''s answer is the tool''s result');
SELECT is((SELECT c.goal FROM harness.actions a JOIN the_children c ON c.id = a.child_run_id),
          'Help out', 'the action names its child');
SELECT says(prompt('judge', 1), 'add {"n":1} confirmed', 'the parent''s judge sees the child''s actions');

-- What binds a child

CREATE FUNCTION bound(as_tool boolean, contract jsonb, step jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL script('actor', CASE WHEN as_tool THEN '[{"tool": "delegate", "args": {"goal": "Help"}}, "Done."]'::jsonb
                              ELSE '["Done."]' END);
    CALL script('helper', '[{"tool": "look_up", "args": {"key": "k"}}, {"tool": "add", "args": {"n": 1}},
                            {"tool": "add", "args": {"n": 2}}, {"tool": "add", "args": {"n": 3}}, "Helped."]');
    step := step || '{"step": "Help"}' || CASE WHEN as_tool THEN '{}' ELSE '{"agent": "helper"}' END::jsonb;
    CALL go(contract || jsonb_build_object('plan', jsonb_build_array(step)));
    RETURN (SELECT coalesce(string_agg(a.tool, ' ' ORDER BY a.id), '')
            FROM harness.actions a JOIN the_children c ON c.id = a.run_id WHERE a.status = 'confirmed');
END $$;

SELECT is(bound(as_tool, contract::jsonb, step::jsonb), CASE WHEN as_tool THEN made_as_tool ELSE made END,
          format('%s %s binds an agent %s', contract, step, CASE WHEN as_tool THEN 'as a tool' ELSE 'in a step' END))
FROM (VALUES
    ('{}', '{}', 'look_up add add add', 'look_up add add add'),
    ('{"forbidden_actions": ["add"]}', '{}', 'look_up', 'look_up'),
    ('{"allowed_data_sources": ["billing"]}', '{}', 'add add add', 'add add add'),
    ('{}', '{"blocked_tools": ["add"]}', 'look_up', 'look_up'),
    ('{"budget": {"max_tool_calls": 2}}', '{}', 'look_up add', 'look_up'),
    ('{"budget": {"max_model_calls": 2}}', '{}', 'look_up add', 'look_up'),
    ('{"budget": {"max_tokens": 10}}', '{}', '', ''),
    ('{}', '{"budget": {"max_tool_calls": 2}}', 'look_up add', 'look_up'),
    ('{}', '{"budget": {"max_model_calls": 2}}', 'look_up add', 'look_up'),
    ('{}', '{"budget": {"max_tokens": 10}}', '', '')
) AS cases (contract, step, made, made_as_tool), (VALUES (false), (true)) AS kinds (as_tool);

SELECT is(bound(false, '{}', '{"allowed_tools": ["look_up"]}'), 'look_up', 'a step''s allowed_tools narrow its agent''s');

CALL script('judge', '[{"verdict": "fail", "reason": "No."}]');
SELECT is(bound(as_tool, '{"critique": "actions"}', '{}'), 'look_up', 'the critique of writes covers a child''s')
FROM (VALUES (false), (true)) AS kinds (as_tool);

SELECT harness.define_agent('middle', 'actor', tools => '{delegate}');
CALL script('actor', :'delegates');
CALL script('helper', :'adds');
CALL go('{"forbidden_actions": ["add"], "plan": [{"step": "Pass it on", "agent": "middle"}]}');
SELECT is(outcome() || '; ' || actions(), 'completed; delegate confirmed, add blocked scope', 'prohibitions reach a grandchild');

CALL script('actor', :'delegates');
CALL go('{"forbidden_actions": ["helper"]}');
SELECT is(actions(), 'delegate blocked scope', 'forbidding an agent forbids its tool');

SELECT harness.define_agent('narcissus', 'actor');
SELECT harness.define_tool('reflect', agent => 'narcissus', risk => 'low');
SELECT harness.define_agent('narcissus', 'actor', tools => '{reflect}');
CALL script('actor', '[{"tool": "reflect", "args": {"goal": "Again"}}]');
CALL go('{"budget": {"max_model_calls": 30}}', 'narcissus');
SELECT results_eq('SELECT bool_and(status = ''failed''), max(depth) + 1 FROM harness.runs WHERE root_id = this_run()',
                  $$VALUES (true, current_setting('harness.max_run_depth')::bigint)$$, 'an agent that calls itself ends');
SELECT is(times_asked('actor'), 30, 'within its root''s budget');

-- A child that awaits a person

\set asks '[{"tool": "add_gated", "args": {"n": 1}}, "Helped."]'
CALL script('actor', '["Done."]');
CALL script('helper', :'asks');
CALL go(:'in_step');
SELECT is(outcome(), 'waiting_for_approval: child', 'the parent shows that its child awaits a person');
CALL steer('pause(this_run())');
SELECT is((SELECT status FROM the_children), 'paused', 'a child is paused with its parent');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'paused: paused{}', 'and makes no call meanwhile');
CALL steer('resume(this_run())');
SELECT is(outcome() || entries()::text, 'completed{1}', 'both go on after resume()');

CALL script('helper', :'asks');
CALL go(:'in_step');
CALL steer('cancel(this_run())');
SELECT is((SELECT concat_ws('; ', status, steps(), actions()) FROM the_children),
          'cancelled; h cancelled, answer cancelled; add_gated cancelled cancelled',
          'a child is cancelled with its parent');
SELECT is_empty('SELECT FROM the_approval', 'and so is its approval');

CALL script('helper', :'asks');
CALL go(:'in_step');
CALL steer('cancel(id) FROM the_children');
SELECT is(outcome(), 'failed: child_cancelled', 'cancelling a step''s child fails the parent');

CALL script('actor', :'delegates');
CALL script('helper', :'asks');
CALL go();
CALL steer('cancel(id) FROM the_children');
SELECT is(outcome() || '; ' || left(last_said('actor', 2), 6), 'completed; Error:', 'the end of a tool''s child is the tool''s error');

CALL script('actor', '["wrong"]');
CALL script('helper', :'asks');
CALL go('{"plan": [{"id": "h", "step": "Help", "agent": "helper"},
                   {"id": "own", "step": "Fail", "after": [], "done_criteria": [{"text": "t", "jsonpath": "$ == 1"}]}]}');
SELECT is((SELECT status || '; ' || steps() FROM the_children),
          'cancelled; h cancelled, own failed, answer skipped', 'a failed step cancels the child beside it');

CALL script('actor', '["Done."]');
CALL script('helper', :'asks');
CALL go('{"approve_plan": true,
          "plan": [{"step": "Help", "agent": "helper", "calls": [{"tool": "add_gated", "args": {"n": 1}}]}]}');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'completed{1}', 'accepting a plan approves the calls of an agent''s step');

-- Repair and retry

CALL script('helper', '[{"tool": "add", "args": {"n": 41}}, "wrong", "right"]');
CALL go('{"plan": [{"id": "h", "step": "Help", "agent": "helper",
                    "done_criteria": [{"text": "Is right", "jsonpath": "$ == \"right\""}]}]}');
SELECT results_eq($$SELECT outcome(), retry_count::int, output FROM the_steps WHERE key = 'h'$$,
                  $$VALUES ('completed', 1, '"right"'::jsonb)$$, 'an agent''s step is repaired');
SELECT says(prompt('helper', 3), part, 'the repair is told ' || to_json(part))
FROM unnest(ARRAY['wrong', E'These checks failed:\n- Is right', 'add {"n":41} confirmed']) part;

CALL script('helper', '[{"tool": "add", "args": {"n": 41}}, {"tool": "add_gated", "args": {"n": 2}}, "Helped."]');
CALL go(:'in_step');
CALL steer('cancel(id) FROM the_children');
CALL steer('retry(this_run())');
SELECT is(outcome(), 'completed', 'retry() takes up an agent''s step');
SELECT says(request('helper', 3)::text, '41', 'and the agent knows what it has already written');

SELECT is_empty('SELECT FROM harness.account WHERE held <> 0', 'no hold stays open');

SELECT finish();
ROLLBACK;
