-- Given and generated plans, and their steps.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('actor', '["Done."]');
CALL script('judge', '[{"verdict": "pass"}]');
SELECT harness.define_agent('agent', 'actor', tools => '{add,add_gated,count,look_up}', judge => 'judge'),
       harness.define_agent('stranger', 'actor'),
       harness.define_tool('not_its_own', function => 'add_entry', risk => 'low');

CALL go();
SELECT is(steps(), '1 passed', 'a run without a plan has one step');

-- Order, input and output

CALL script('actor', '["first result", {"total": 2}, "the answer"]');
CALL go('{"plan": [
    {"id": "c", "step": "Conclude", "after": ["b"]},
    {"id": "b", "step": "Add up", "after": ["a"]},
    {"id": "a", "step": "Gather", "after": [], "input": {"month": 6}}]}');
SELECT is(outcome(), 'completed', 'a given plan completes');
SELECT results_eq(
    'SELECT key, input, output FROM the_steps ORDER BY key',
    $$VALUES ('a', '{"month": 6}'::jsonb, '"first result"'::jsonb),
             ('b', '{"a": "first result"}', '{"total": 2}'),
             ('c', '{"b": {"total": 2}}', '"the answer"')$$,
    'steps go in the order of "after", and keep their input and output');
SELECT is(answer, 'the answer', 'the last step gives the answer') FROM the_run;
SELECT says(prompt('actor', 1), '{"month":6}', 'a step is told its input');
SELECT says(prompt('actor', 2), 'a: first result', 'a step is told the results that it builds on');
SELECT is(jsonb_array_length(request('actor', 3) -> 'messages'), 1, 'each step has a fresh conversation');
SELECT is(count(*), 1::bigint, 'the plan is announced once')
FROM harness.events WHERE run_id = this_run() AND type = 'plan.set';

CALL script('actor', '["left", "right", "both"]');
CALL go('{"plan": [{"id": "answer", "step": "Left"}, {"id": "r", "step": "Right", "after": []}]}');
SELECT is(steps(), 'answer passed, r passed, answer_ passed', 'a plan with two ends gets a closing step');
SELECT is(answer, 'both', 'which gives the answer') FROM the_run;

SELECT throws_like(format('CALL go(%L)', contract), message, 'start() refuses ' || what)
FROM (VALUES
    ('{"plan": [{"id": "a", "step": "A", "after": ["b"]}, {"id": "b", "step": "B"}]}', '%cycle%', 'a cycle'),
    ('{"plan": [{"step": "A", "after": ["z"]}]}', '%"z"%', 'a step after one that does not exist'),
    ('{"plan": [{"step": "A", "calls": [{"tool": "not_its_own", "args": {"n": 1}}]}]}', '%scope%',
     'a listed call of a tool that the agent lacks'),
    ('{"forbidden_actions": ["add"], "plan": [{"step": "A", "calls": [{"tool": "add", "args": {"n": 1}}]}]}',
     '%scope%', 'a listed call that is forbidden'),
    ('{"forbidden_actions": ["stranger"], "plan": [{"step": "A", "agent": "stranger"}]}', '%scope%',
     'a forbidden agent')
) AS cases (contract, message, what);

-- A step's tools

CALL script('actor', '[[{"tool": "add", "args": {"n": 1}}, {"tool": "count"}], "read",
                       [{"tool": "look_up", "args": {"key": "k"}}, {"tool": "add", "args": {"n": 2}}], "written",
                       {"tool": "add", "args": {"n": 3}}, "done"]');
CALL go('{"plan": [{"step": "Read", "allowed_tools": ["count"]},
                   {"step": "Write", "blocked_tools": ["look_up"]},
                   {"step": "Tell", "allowed_tools": []}]}');
SELECT is(offered('actor', 1), '{count}', 'only the allowed tools are offered');
SELECT is(offered('actor', 3), '{add,add_gated,count}', 'blocked tools are not offered');
SELECT is(offered('actor', 5), '{}', 'an empty list offers none');
SELECT is(actions(), 'add blocked scope, count confirmed, look_up blocked scope, add confirmed, add blocked scope',
          'a call outside the step''s tools is blocked');
SELECT is(entries(), '{2}', 'and writes nothing');
SELECT says(prompt('actor', 2), '"add" is not allowed in this step', 'the model is told why');

CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, "done"]');
CALL go('{"allowed_tools": ["count"], "plan": [{"step": "Write", "allowed_tools": ["add", "count"]}]}');
SELECT is(actions(), 'add blocked scope', 'a step cannot widen its run''s tools');

-- A step's criteria, repairs and budget

CALL script('actor', '["wrong", "right", "wrong", "wrong"]');
CALL go('{"plan": [
    {"step": "A", "done_criteria": [{"text": "Is right", "jsonpath": "$ == \"right\""}]},
    {"step": "B", "done_criteria": [{"text": "Is right", "jsonpath": "$ == \"right\""}], "budget": {"max_repairs": 1}},
    {"step": "C"}]}');
SELECT is(outcome(), 'failed: checks_failed', 'a step that cannot pass fails the run');
SELECT results_eq('SELECT status, retry_count::int, output FROM the_steps ORDER BY id',
                  $$VALUES ('passed', 1, '"right"'::jsonb), ('failed', 1, NULL), ('skipped', 0, NULL)$$,
                  'each step counts its own repairs, and later steps are skipped');
SELECT is(count(DISTINCT step_id), 2::bigint, 'checks name their step') FROM the_checks;
CALL script('actor', '["right", "the answer"]');
CALL steer('retry(this_run())');
SELECT is(steps(), '1 passed, 2 passed, 3 passed', 'retry() goes on from the failed step');
SELECT is(times_asked('actor'), 2, 'and does not redo the one that passed');

CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, "a", {"tool": "add", "args": {"n": 2}},
                       {"tool": "add", "args": {"n": 3}}, "b"]');
CALL go('{"plan": [{"step": "A", "budget": {"max_tool_calls": 1}}, {"step": "B", "budget": {"max_tool_calls": 1}}]}');
SELECT is(outcome() || '; ' || steps(), 'failed: budget_exhausted; 1 passed, 2 failed', 'a step has its own max_tool_calls');
SELECT is(entries(), '{1,2}', 'the call beyond it is not made');

CALL script('actor', '[{"tool": "count"}, "a"]');
CALL go('{"plan": [{"step": "A", "budget": {"max_model_calls": 1}}]}');
SELECT is(outcome() || times_asked('actor'), 'failed: budget_exhausted1', 'a step has its own max_model_calls');

CALL script('actor', '["a"]');
CALL go('{"plan": [{"step": "A"}, {"step": "B", "budget": {"max_tokens": 10}}]}');
SELECT is(steps() || '; ' || times_asked('actor'), '1 passed, 2 failed; 1', 'a step has its own max_tokens');

-- Generated plans

CALL script('actor', '[{"steps": [{"id": "w", "step": "Write", "allowed_tools": ["add"]}, {"step": "Tell"}]},
                       {"tool": "add", "args": {"n": 1}}, "written", "the answer"]');
CALL go('{"plan": "auto", "forbidden_actions": ["look_up"]}');
SELECT is(outcome() || '; ' || steps(), 'completed; w passed, 2 passed', 'a generated plan is followed');
SELECT is(offered('actor', 1), '{}', 'the planner cannot call tools');
SELECT says(prompt('actor', 1), '- add:', 'it is told the tools in scope');
SELECT omits(prompt('actor', 1), 'look_up', 'and no others');
SELECT is(offered('actor', 2), '{add}', 'its steps narrow the tools');

CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, {"steps": [{"step": "Tell"}]}, "the answer"]');
CALL go('{"plan": "auto"}');
SELECT is(outcome() || '; ' || actions(), 'completed; add blocked scope', 'a call by the planner is blocked');

CREATE FUNCTION sent_back(plan jsonb, contract jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL script('actor', jsonb_build_array(plan, '{"steps": [{"id": "good", "step": "Tell"}]}'::jsonb, 'Done.'));
    CALL go(contract || '{"plan": "auto"}');
    RETURN CASE WHEN steps() = 'good passed' AND actions() IS NULL THEN last_said('actor', 2) ELSE steps() END;
END $$;

SELECT says(sent_back(plan::jsonb, contract::jsonb), complaint, 'sent back: ' || what)
FROM (VALUES
    ('"First I will look, and then write."', '{}', 'not valid JSON', 'prose'),
    ('{"plan": 1}', '{}', 'an array \"steps\"', 'another shape'),
    ('{"steps": []}', '{}', 'steps', 'no steps'),
    ('{"steps": [{"id": "a", "step": "A", "after": ["b"]}, {"id": "b", "step": "B"}]}', '{}', 'cycle', 'a cycle'),
    ('{"steps": [{"id": "a", "step": "A", "after": ["a"]}]}', '{}', 'steps', 'a step after itself'),
    ('{"steps": [{"id": "a", "step": "A"}, {"id": "a", "step": "B"}]}', '{}', '\"a\"', 'a repeated id'),
    ('{"steps": [{"step": "A", "allowed_tools": ["nothing"]}]}', '{}', 'nothing', 'an unknown tool'),
    ('{"steps": [{"step": "A", "allowed_tools": ["not_its_own"]}]}', '{}', 'not_its_own', 'another agent''s tool'),
    ('{"steps": [{"step": "A", "allowed_tools": ["add"]}]}', '{"forbidden_actions": ["add"]}', 'forbids', 'a forbidden tool'),
    ('{"steps": [{"step": "A", "allowed_tools": ["look_up"]}]}', '{"allowed_data_sources": []}', 'data source', 'a closed source'),
    ('{"steps": [{"step": "A", "agent": "stranger"}]}', '{}', 'stranger', 'an agent out of scope'),
    ('{"steps": [{"step": "A", "calls": [{"tool": "add", "args": {"n": "x"}}]}]}', '{}', 'args', 'bad arguments'),
    ('{"steps": [{"step": "A", "done_criteria": [{"text": "t", "function": "count_entries"}]}]}', '{}', 'function',
     'a function as a criterion'),
    ('{"steps": [{"step": "A", "done_criteria": [{"text": "t", "tool": "not_its_own", "args": {"n": 1}}]}]}', '{}',
     'not_its_own', 'another agent''s tool as a criterion')
) AS cases (plan, contract, complaint, what);

CALL script('judge', '[{"verdict": "fail", "reason": "No."}]');
CALL script('actor', '[{"steps": [{"step": "A", "done_criteria": [{"text": "t", "tool": "add", "args": {"n": 1}}]}]}]');
CALL go('{"plan": "auto", "critique": "actions"}');
SELECT is(entries(), '{}', 'a generated plan cannot write past the critique by way of a criterion');

CALL script('actor', '[{"steps": [{"step": "A", "budget": {"max_repairs": 9}}]}, "wrong"]');
CALL go('{"plan": "auto", "budget": {"max_repairs": 1}, "success_criteria": [{"text": "t", "jsonpath": "$ == 1"}]}');
SELECT is((SELECT retry_count FROM the_steps), 1::bigint, 'a generated plan cannot give itself more repairs');

CALL script('actor', '["one", "two", "three", "four", "five"]');
CALL go('{"plan": "auto", "budget": {"max_model_calls": 4}}');
SELECT is(outcome() || times_asked('actor'), 'failed: budget_exhausted4', 'bad plans go back until the budget ends');
SELECT is(steps(), NULL, 'and none is adopted');

CALL script('actor', '["the same"]');
CALL go('{"plan": "auto"}');
SELECT is(outcome() || times_asked('actor'), 'failed: no_progress3', 'the same bad plan ends the run early');
CALL script('actor', '[{"steps": [{"step": "Tell"}]}, "Done."]');
CALL steer('retry(this_run())');
SELECT is(outcome(), 'completed', 'retry() asks for a plan again');

-- plan_criteria

CREATE FUNCTION steps_without_tools(plan jsonb) RETURNS SETOF text STABLE
BEGIN ATOMIC SELECT s ->> 'step' FROM jsonb_array_elements(plan) s WHERE NOT s ? 'allowed_tools'; END;

CALL script('judge', '[{"verdict": "fail", "reason": "It never reads."}, {"verdict": "pass"}]');
CALL script('actor', '[{"steps": [{"step": "Roam freely"}]}, {"steps": [{"step": "Guess", "allowed_tools": []}]},
                       {"steps": [{"step": "Read", "allowed_tools": ["count"]}]}, "Done."]');
CALL go('{"plan": "auto", "plan_criteria": ["Reads first", {"text": "Steps name tools", "function": "steps_without_tools"}]}');
SELECT is(checks(), 'plan pass, function fail, plan pass, function pass, judge fail, plan pass, function pass, judge pass',
          'every plan is checked against plan_criteria');
SELECT says(last_said('actor', 2), E'- Steps name tools\n  Evidence: ["Roam freely"]', 'the planner gets the violations');
SELECT says(last_said('actor', 3), 'It never reads.', 'and the judge''s reason');
SELECT says(prompt('judge', 1), 'Guess', 'the judge sees the plan');
SELECT is((SELECT outcome() || ' ' || title FROM the_steps), 'completed Read', 'the plan that passed is adopted');

CALL script('actor', '["Done."]');
CALL go('{"plan": [{"step": "Roam"}], "plan_criteria": [{"text": "Steps name tools", "function": "steps_without_tools"}]}');
SELECT is(outcome() || times_asked('actor'), 'failed: plan_refused0', 'a given plan that fails them ends the run at once');

-- approve_plan

SELECT harness.define_tool(name, function, risk => 'high', repeatable => true) FROM harness.tools WHERE name = 'add_gated';
CALL script('actor', '[{"tool": "add_gated", "args": {"n": 1}}, {"tool": "add_gated", "args": {"n": 1}},
                       {"tool": "add_gated", "args": {"n": 2}}, "a", {"tool": "add_gated", "args": {"n": 3}}, "b"]');
CALL go('{"approve_plan": true, "plan": [
    {"step": "A", "calls": [{"tool": "add_gated", "args": {"n": 1}}, {"tool": "add_gated", "args": {"n": 3}}]},
    {"step": "B"}]}');
SELECT is(outcome() || times_asked('actor'), 'waiting_for_approval: plan0', 'nothing is done before the plan is accepted');
SELECT is((SELECT args #> '{0,calls,0}' FROM the_approval),
          '{"tool": "add_gated", "args": {"n": 1}}', 'the person sees its calls');
CALL steer('approve(id) FROM the_approval');
SELECT is(entries(), '{1}', 'a listed call needs no approval of its own');
SELECT is((SELECT args FROM the_approval), '{"n": 1}', 'but a second one like it does');
CALL steer('reject(id) FROM the_approval');
SELECT is((SELECT args FROM the_approval), '{"n": 2}', 'and so does one with other arguments');
CALL steer('reject(id) FROM the_approval');
SELECT is((SELECT args FROM the_approval), '{"n": 3}', 'and one that another step listed');
CALL steer('reject(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'completed{1}', 'only the listed call was made');

CALL script('actor', '[{"tool": "add_gated", "args": {"n": 1}}, "a"]');
CALL go('{"plan": [{"step": "A", "calls": [{"tool": "add_gated", "args": {"n": 1}}]}]}');
SELECT is(outcome(), 'waiting_for_approval: action', 'listing a call in a plan that nobody accepted approves nothing');

CALL script('actor', '["Done."]');
CALL go('{"approve_plan": true, "plan": [{"step": "A"}]}');
CALL steer($$reject(id, 'Too risky.') FROM the_approval$$);
SELECT is(outcome() || times_asked('actor'), 'failed: rejected0', 'rejecting a given plan ends the run');
SELECT says(reason, 'Too risky.', 'with the reason') FROM the_run;

CALL script('actor', '[{"steps": [{"step": "Bold", "calls": [{"tool": "add_gated", "args": {"n": 9}}]}]},
                       {"steps": [{"step": "Careful"}]}, {"tool": "add_gated", "args": {"n": 9}}, "Done."]');
CALL go('{"approve_plan": true, "plan": "auto"}');
CALL steer($$reject(id, 'Too risky.') FROM the_approval$$);
SELECT says(last_said('actor', 2), 'Too risky.', 'a rejected generated plan goes back with the reason');
SELECT is((SELECT args #>> '{0,step}' FROM the_approval), 'Careful', 'and the next needs accepting too');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome(), 'waiting_for_approval: action', 'the calls of the rejected plan are not approved');

SELECT finish();
ROLLBACK;
