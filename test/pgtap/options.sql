-- An option acts in every combination in which it is accepted.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('helper', '["Helped."]');
SELECT harness.define_agent('helper', 'helper');
SELECT harness.define_agent('stranger', 'helper');
SELECT harness.define_tool('delegate', agent => 'helper', risk => 'low', price => 3);
CALL script('actor', '[{"tool": "delegate", "args": {"goal": "Help."}}, "Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{delegate}');
CALL go();
SELECT is((SELECT cost FROM the_run), 3::numeric, 'the price of an agent tool is part of the run''s cost');

SELECT throws_like($$SELECT harness.define_budget('b', 9, 'calls', tools => '{delegate,ask_human}', settle => 'result.n')$$,
                   '%at settle: a call of an agent%', 'a budget that could settle nothing is refused');
SELECT throws_like($$SELECT harness.define_budget('b', 9, 'cost', tools => '{add}')$$,
                   '%none of these tools has a price', 'and so is one that would count nothing');
SELECT harness.define_budget('reported', 9, 'cost', tools => '{add}', settle => 'result');
CALL script('actor', '[{"tool": "add", "args": {"n": 7}}, {"tool": "add", "args": {"n": 3}}, "Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{add}');
CALL go();
SELECT is(actions(), 'add confirmed, add blocked budget_exhausted', 'a tool without a price can report its cost');
SELECT harness.undefine('budget', 'reported');

-- The approval options of a low-risk tool apply when a guard asks.
CREATE ROLE options_expert;
CREATE FUNCTION never() RETURNS boolean RETURN false;
CREATE FUNCTION shown(n int) RETURNS text RETURN 'would add ' || n;
SELECT harness.define_tool('add', 'add_entry', risk => 'low', preview => 'shown', approver => 'options_expert',
                           approval_timeout => '1 hour');
SELECT harness.define_guard('asks', 'never', '{add}', on_fail => 'ask');
CALL script('actor', '[{"tool": "add", "args": {"n": 7}}, "Done."]');
CALL go();
SELECT results_eq($$SELECT diff, approver, expires_at - created_at FROM the_approval$$,
                  $$VALUES ('"would add 7"'::jsonb, 'options_expert', '1 hour'::interval)$$,
                  'preview, approver and approval_timeout');

-- An approval is for what stood behind the tool's name, even if its preview is the same.
CREATE FUNCTION add_tenfold(n int) RETURNS int RETURN add_entry(10 * n);
SELECT harness.define_tool('add', 'add_tenfold', risk => 'low', preview => 'shown', approver => 'options_expert');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'waiting_for_approval: action{}', 'another function needs another approval');
SELECT harness.undefine('guard', 'asks');

SELECT harness.define_tool('delegate', agent => 'helper');
SELECT harness.define_agent('agent', 'actor', tools => '{delegate,add_gated}');
CALL script('actor', '[{"tool": "delegate", "args": {"goal": "Help."}}, "Done."]');
CALL go();
SELECT harness.define_tool('delegate', agent => 'stranger');
CALL steer('approve(id) FROM the_approval');
SELECT is_empty('SELECT FROM the_children', 'and so does another agent');
SELECT harness.define_tool('delegate', agent => 'stranger', description => 'Helps.');
CALL steer('approve(id) FROM the_approval');
SELECT is((SELECT agent FROM the_children), 'stranger', 'but not another description');

CALL script('actor', '[{"tool": "add_gated", "args": {"n": 1}}, "Done."]');
CALL go('{"approve_plan": true, "plan": [{"step": "Add", "calls": [{"tool": "add_gated", "args": {"n": 1}}]}]}');
SELECT harness.approve(id) FROM the_approval;
SELECT harness.define_tool('add_gated', 'add_tenfold');
SELECT harness.drive(this_run());
SELECT is(outcome() || entries()::text, 'waiting_for_approval: action{}', 'the same holds for the calls of a plan');

-- on_budget, for a limit that no call counts toward.
SELECT harness.define_agent('agent', 'actor', tools => '{replan}');
CALL script('actor', '[{"tool": "replan", "args": {"reason": "x"}}, {"steps": [{"step": "B"}]}, "Done."]');
CALL go('{"plan": [{"step": "A"}], "budget": {"max_replans": 0}, "on_budget": "pause"}');
SELECT is(outcome(), 'paused: budget_exhausted', 'a run pauses at max_replans');
SELECT is((SELECT data ->> 'budget' FROM harness.events WHERE run_id = this_run() AND type = 'budget.exhausted'),
          'run.max_replans', 'and the event names the limit');
CALL steer($$resume(this_run(), '{"max_replans": 1}')$$);
SELECT is(outcome(), 'completed', 'it goes on with more');

SELECT is(harness.mask_pii(text => 'ann@example.com'), '[email]', 'every argument has a name');

SELECT * FROM finish();
ROLLBACK;
