-- Ways round the gate that must stay closed.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

-- The reads of one reply share a transaction, and a guard still counts each.
CREATE FUNCTION at_most_two() RETURNS boolean RETURN (SELECT count(*) < 2 FROM harness.calls_of('look_up'));
SELECT harness.define_guard('two', 'at_most_two', '{look_up}');
CALL script('actor', '[[{"tool": "look_up", "args": {"key": "a"}}, {"tool": "look_up", "args": {"key": "b"}},
                        {"tool": "look_up", "args": {"key": "c"}}], "Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{look_up}');
CALL go();
SELECT is(actions(), 'look_up confirmed, look_up confirmed, look_up blocked guard',
          'calls_of() sees the earlier calls of the same reply');

-- A guard judges the default that the tool will use, not its own.
CREATE FUNCTION pay(amount int DEFAULT 500) RETURNS int RETURN add_entry(amount);
CREATE FUNCTION is_small(amount int DEFAULT 0) RETURNS boolean RETURN amount < 100;
SELECT harness.define_tool('pay', 'pay', risk => 'low');
SELECT harness.define_guard('small', 'is_small', '{pay}');
CALL script('actor', '[[{"tool": "pay"}, {"tool": "pay", "args": {"amount": 5}}], "Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{pay}');
CALL go();
SELECT is(entries(), '{5}', 'an omitted argument is judged as its default');

-- A step passes no gate, so a generated plan cannot give one to an agent whose tool needs approval.
CALL script('payer', '["Paid."]');
SELECT harness.define_agent('payer', 'payer');
SELECT harness.define_tool('delegate', agent => 'payer', risk => 'high');
SELECT harness.define_agent('agent', 'actor', tools => '{delegate}');
CALL script('actor', '[{"steps": [{"step": "Pay", "agent": "payer"}]}]');
CALL go('{"plan": "auto"}');
SELECT is(outcome(), 'failed: no_progress', 'the plan is refused each time');
SELECT is(times_asked('payer'), 0, 'and the agent never runs');

-- A new plan cannot shed the criteria or the tool limits of the given one.
SELECT harness.define_agent('agent', 'actor', tools => '{add,replan}');
CALL script('actor', '["ann@example.com", {"steps": []}]');
CALL go('{"budget": {"max_repairs": 0},
          "plan": [{"step": "A", "done_criteria": [{"text": "clean", "no_pii": true}]}, {"step": "B"}]}');
SELECT is(outcome(), 'failed: no_progress', 'a plan without the failed step is refused');
SELECT says(last_said('actor', 3), 'must keep a step', 'and the planner is told why');
CALL script('actor', '[{"tool": "replan", "args": {"reason": "x"}}, {"steps": [{"id": "free", "step": "Add"}]},
                       {"tool": "add", "args": {"n": 1}}, "Done."]');
CALL go('{"plan": [{"step": "A", "blocked_tools": ["add"]}]}');
SELECT is(actions(), 'replan confirmed, add blocked scope', 'a renamed step gains no tool');

-- A run's plan cannot have more repairs than its agent allows.
SELECT harness.define_agent('agent', 'actor', contract => '{"budget": {"max_repairs": 0}}');
CALL script('actor', '["ann@example.com"]');
CALL go('{"plan": [{"step": "A", "budget": {"max_repairs": 50}, "done_criteria": [{"text": "clean", "no_pii": true}]}]}');
SELECT is(times_asked('actor'), 1, 'the agent''s max_repairs holds');

-- A judge whose window is smaller than its instructions.
SELECT harness.define_model('tiny', replies => '["{\"verdict\": \"pass\"}"]', context_tokens => 512);
SELECT harness.define_agent('agent', 'actor', judge => 'tiny', contract => '{}');
CALL go('{"success_criteria": ["It is polite"]}');
SELECT is(outcome(), 'completed', 'a tiny window is no trouble');

-- A tool that changes its kind while a call waits.
CREATE SERVER shop FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'http://127.0.0.1:1');
SELECT harness.define_agent('agent', 'actor', tools => '{add_gated}');
CALL script('actor', '[{"tool": "add_gated", "args": {"n": 1}}, "Done."]');
CALL go();
SELECT harness.define_tool('add_gated', server => 'shop', path => '/entries');
SELECT harness.approve(id) FROM the_approval;
SELECT is((harness.drive(this_run())).status, 'completed', 'the run goes on');
SELECT is(actions(), 'add_gated failed unknown_tool', 'without the call');

SELECT * FROM finish();
ROLLBACK;
