-- Criteria, the judge, repair and critique.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CALL script('actor', '["Done."]');
CALL script('judge', '[{"verdict": "pass"}]');
SELECT harness.define_agent('agent', 'actor', 'Private instructions.', '{add,count,look_up}', judge => 'judge');

-- A write that was claimed but never made

CREATE FUNCTION entry_was_added(run_id bigint) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM harness.actions a JOIN entries e ON to_jsonb(e.n) = a.result
                   WHERE a.run_id = entry_was_added.run_id AND a.tool = 'add' AND a.status = 'confirmed');
\set added '{"success_criteria": [{"text": "The entry was added", "function": "entry_was_added"}]}'

CALL script('actor', '["I called add and it returned 7. The entry was created."]');
CALL go(:'added');
SELECT is(outcome(), 'failed: checks_failed', 'an invented result does not complete');
SELECT is(checks(), 'function fail, function fail, function fail', 'a SQL check catches it each time');
SELECT is(times_asked('judge'), 0, 'with no judge');

CALL script('actor', '[{"tool": "add", "args": {"n": "seven"}}, "The entry was created."]');
CALL go(:'added');
SELECT is(outcome(), 'failed: checks_failed', 'nor does a claim that rests on a failed call');

CALL script('actor', '["The entry was created.", {"tool": "add", "args": {"n": 7}}, "The entry was created."]');
CALL go(:'added');
SELECT is(outcome() || entries()::text, 'completed{7}', 'the same words pass once the repair has made the write');

-- Each kind of criterion

CREATE FUNCTION is_short(answer text) RETURNS boolean IMMUTABLE RETURN length(answer) < 5;
CREATE FUNCTION long_words(answer text) RETURNS TABLE (word text, letters int) IMMUTABLE
BEGIN ATOMIC SELECT w, length(w) FROM string_to_table(answer, ' ') w WHERE length(w) > 4; END;
CREATE FUNCTION is_asked_for(input jsonb, output jsonb) RETURNS boolean IMMUTABLE RETURN input -> 'n' = output -> 'n';
CREATE FUNCTION is_positive(answer text) RETURNS boolean IMMUTABLE RETURN answer::int > 0;
CREATE FUNCTION passes_by_writing() RETURNS boolean RETURN add_entry(1) = 1;
CREATE FUNCTION run_tests(answer text, suite text DEFAULT 'all') RETURNS jsonb STABLE
    RETURN jsonb_build_object('exit_code', (answer <> 'good')::int, 'log', suite || ' ran');
CREATE FUNCTION echo(output jsonb) RETURNS jsonb STABLE RETURN output;
SELECT harness.define_tool('run_tests', function => 'run_tests'), harness.define_tool('echo', function => 'echo');

-- The evidence against the bad answer, if the good one then completed the run.
CREATE FUNCTION evidence(criterion jsonb, bad jsonb, good jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL script('actor', jsonb_build_array(bad, good));
    CALL go(jsonb_build_object('input', '{"n": 1}'::jsonb,
                               'success_criteria', jsonb_build_array(criterion || '{"text": "It holds"}')));
    RETURN CASE WHEN outcome() = 'completed' THEN last_said('actor', 2) ELSE outcome() END;
END $$;

SELECT says(evidence(criterion::jsonb, bad::jsonb, good::jsonb), shown, what)
FROM (VALUES
    ('{"function": "is_short"}', '"lengthy"', '"ok"', E'- It holds\n\n', 'a boolean function'),
    ('{"function": "long_words"}', '"a lengthy one"', '"ok"', '[{"word":"lengthy","letters":7}]', 'rows are violations'),
    ('{"function": "is_asked_for"}', '{"m": 1}', '{"n": 1}', '{"returned":null}', 'null is no pass'),
    ('{"function": "is_positive"}', '"x"', '"1"', 'invalid input syntax', 'an error is no pass'),
    ('{"schema": {"type": "object", "required": ["n"]}}', '{"m": 1}', '{"n": 1}', '\"n\"', 'a schema'),
    ('{"schema": {"type": "object"}}', '"prose"', '"```json\n{}\n```"', 'not JSON', 'a schema, on prose and on a fence'),
    ('{"jsonpath": "$.n > 1"}', '{"n": 1}', '{"n": 2}', '"found":[false]', 'a jsonpath predicate'),
    ('{"jsonpath": "$.n > 1"}', '{"n": "x"}', '{"n": 2}', '"found":[null]', 'a predicate that is unknown'),
    ('{"jsonpath": "$.n ? (@ > 1)"}', '{"n": 1}', '{"n": 2}', '"found":[]', 'a jsonpath that finds nothing'),
    ('{"jsonpath": "strict $.n"}', '{"m": 1}', '{"n": 2}', 'does not contain', 'a jsonpath that raises an error'),
    ('{"no_pii": true}', '"Ask ann@example.com."', '"Ask Ann."', '"text":"a**@*******.***"', 'PII'),
    ('{"no_pii": true}', '"{\"to\": \"ann\\u0040example.com\"}"', '"{}"', 'a**@*******.***', 'PII behind a JSON escape'),
    ('{"tool": "run_tests", "args": {"suite": "unit"}}', '"bad"', '"good"', 'unit ran', 'a tool with an exit code'),
    ('{"tool": "echo"}', '{"passed": false}', '{"passed": true}', '"passed":false', 'a tool that says "passed"'),
    ('{"tool": "echo"}', '{"fine": true}', '"true"', '"fine":true', 'a tool''s unreadable result is no pass')
) AS cases (criterion, bad, good, shown, what);

CALL go('{"success_criteria": [{"text": "t", "function": "passes_by_writing"}]}');
SELECT is(outcome() || entries()::text, 'failed: checks_failed{}', 'a check''s function cannot write');

CALL script('actor', '[{"n": "one"}, {"n": 1}]');
CALL go('{"output_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}');
SELECT is(checks() || ' ' || output::text, 'schema fail, schema pass {"n": 1}', 'output_schema is a criterion') FROM the_run;

CALL script('actor', '["first", "second"]');
CALL go('{"success_criteria": [{"text": "Reads well", "human": true}]}');
SELECT is((SELECT args FROM the_approval), '{"answer": "first"}', 'a person is shown the answer');
CALL steer($$reject(id, 'Too curt.') FROM the_approval$$);
SELECT says(last_said('actor', 2), 'Too curt.', 'their rejection is the evidence');
CALL steer($$approve(id, 'Better.') FROM the_approval$$);
SELECT is(outcome() || '; ' || checks(), 'completed; human fail, human pass', 'their approval is a pass');
SELECT is((SELECT evidence ->> 'comment' FROM the_checks WHERE passed), 'Better.', 'which is kept');

-- Their order

CALL script('actor', '["ann@example.com", "bad", "good"]');
CALL script('judge', '[{"verdict": "fail", "reason": "Dull."}, {"verdict": "pass"}]');
CALL go('{"budget": {"max_repairs": 3}, "success_criteria": [
    {"text": "A person likes it", "human": true}, "The judge likes it", {"text": "Tests pass", "tool": "run_tests"},
    {"text": "Is short", "function": "is_short"}, {"text": "Is text", "schema": {"type": "string"}},
    {"text": "Has no PII", "no_pii": true}]}');
SELECT results_eq(
    $$SELECT string_agg(concat_ws(' ', kind, verdict), ', ' ORDER BY id) FROM the_checks GROUP BY subject_id ORDER BY subject_id$$,
    ARRAY['function fail, schema pass, no_pii fail',
          'function pass, schema pass, no_pii pass, tool fail',
          'function pass, schema pass, no_pii pass, tool pass, judge fail',
          'function pass, schema pass, no_pii pass, tool pass, judge pass, human'],
    'cheap checks go first, a failure spares the dearer ones, and all run again after a repair');

-- Repair

SELECT is(last_said('actor', 2), $$These checks failed:
- Is short
- Has no PII
  Evidence: [{"kind":"email","text":"a**@*******.***"}]

If something is still to be done, reply with nothing but the tool call that does it. If only the answer is wrong, write the whole answer anew.$$,
    'the request lists only the failed checks, with their evidence');

\set strict '{"success_criteria": [{"text": "Is short", "function": "is_short"}, {"text": "No x", "schema": {"not": {"const": "x"}}}]}'
CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, "lengthy", "x", "lengthier", "ok"]');
CALL go(:'strict');
SELECT says(last_said('actor', 4), 'No x', 'a repair that breaks another check is caught');
SELECT results_eq('SELECT status, reason_code, answer, last_answer, output FROM the_run',
                  $$VALUES ('failed', 'checks_failed', NULL, 'lengthier', NULL::jsonb)$$,
                  'max_repairs ends the run, and the last answer is kept');
SELECT says(reason, 'Is short', 'the reason names the check') FROM the_run;
CALL steer('retry(this_run())');
SELECT results_eq('SELECT status, reason, answer FROM the_run', $$VALUES ('completed', NULL, 'ok')$$,
                  'retry() gives it further repairs');
SELECT is(entries(), '{1}', 'and repeats no write');

CALL script('actor', '["lengthy", "ok"]');
CALL go(:'strict'::jsonb || '{"budget": {"max_repairs": 0}}');
SELECT is(outcome() || times_asked('actor'), 'failed: checks_failed1', 'max_repairs can be 0');

CALL script('actor', '["lengthy", "ok"]');
CALL go(:'strict'::jsonb || '{"budget": {"max_model_calls": 1}}');
SELECT is(outcome() || ' ' || last_answer, 'failed: budget_exhausted lengthy', 'the answer is kept if the budget ends a repair')
FROM the_run;

CALL script('actor', '["The entry is there."]');
CALL go('{"budget": {"max_repairs": 0}, "success_criteria": [{"text": "t", "tool": "echo", "args": {"output": false}}]}');
SELECT is(outcome(), 'failed: checks_failed', 'a criterion''s own arguments win over the answer');

-- The judge

CALL script('actor', '[{"tool": "look_up", "args": {"key": "k"}}, {"tool": "add", "args": {"n": "x"}},
                       "An early draft.", "The final answer."]');
CALL script('judge', '[{"verdict": "unsure", "reason": "Cannot tell."}, "```json\n{\"verdict\": \"PASS\", \"reason\": \"Yes.\"}\n```"]');
CALL go('{"constraints": ["Be brief."], "success_criteria": ["Is true"]}');
SELECT is(outcome() || '; ' || checks(), 'completed; judge unsure, judge pass, claim unreadable', '"unsure" is no pass');
SELECT is((SELECT evidence FROM the_checks WHERE passed), '"Yes."', 'the judge''s reason is the evidence');
SELECT is(jsonb_path_query_array(request('judge', 2), '$.messages[*].role'), '["system", "user"]', 'its context is fresh');
SELECT is(offered('judge', 2), '{}', 'it has no tools');
SELECT says(prompt('judge', 2), part, 'it sees ' || part)
FROM unnest(ARRAY['Do the job.', 'Be brief.', 'Is true', 'The final answer.',
                  'look_up {"key":"k"} confirmed: "the value of k"', 'add {"n":"x"} failed']) part;
SELECT omits(prompt('judge', 2), part, 'it does not see ' || part)
FROM unnest(ARRAY['Private instructions.', 'An early draft.', 'Cannot tell.']) part;

CREATE FUNCTION judged(verdict jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL script('actor', '["Done."]');
    CALL script('judge', jsonb_build_array(verdict));
    CALL go('{"success_criteria": ["Is true"]}');
    RETURN concat_ws(' ', outcome(), times_asked('judge'), times_asked('actor'), (SELECT last_answer FROM the_run));
END $$;

SELECT is(judged(verdict::jsonb), 'failed: unverified 3 1 Done.', 'an unreadable verdict is no pass: ' || verdict)
FROM unnest(ARRAY['"pass"', '""', '"\"pass\""', '"It does not pass."', '{"verdict": true}', '{"verdict": "passable"}',
                  '{"reason": "pass"}', '"{\"verdict\": \"pass\""', '{"tool": "pass"}']) verdict;
CALL script('judge', '["Hm.", {"verdict": "pass"}]');
CALL steer('retry(this_run())');
SELECT is(outcome() || times_asked('actor'), 'completed1', 'the judge is asked again, not the agent');

-- Critique of the answer

CALL script('actor', '["first", "second"]');
CALL script('judge', '[{"verdict": "fail", "reason": "Unfounded."}, {"verdict": "pass"}]');
CALL go('{"critique": "answer"}');
SELECT is(outcome() || '; ' || checks(), 'completed; critique fail, critique pass', 'a critique sends the answer back');
SELECT says(last_said('actor', 2), 'Unfounded.', 'with its reason');

CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, "first", "second"]');
CALL script('judge', '[{"verdict": "unsure", "reason": "Odd."}]');
CALL go('{"critique": "answer"}');
SELECT is(entries()::text || times_asked('judge'), '{1}1', '"answer" does not review writes');
SELECT is((SELECT kind || ': ' || reason FROM the_approval),
          'critique: The judge could not decide: Odd.', 'an unsure judge calls a person');
CALL steer($$reject(id, 'Wrong.') FROM the_approval$$);
SELECT says(last_said('actor', 3), 'Wrong.', 'who can send the answer back');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome() || ' ' || answer, 'completed second', 'or accept it') FROM the_run;

-- Critique of writes

CALL script('actor', '[{"tool": "count"}, {"tool": "add", "args": {"n": 900}}, {"tool": "add", "args": {"n": 9}}, "Done."]');
CALL script('judge', '[{"verdict": "fail", "reason": "Too much."}, {"verdict": "pass"}]');
CALL go('{"critique": "actions"}');
SELECT is(actions(), 'count confirmed, add blocked critique, add confirmed', 'a critique sends a write back');
SELECT is(outcome() || entries()::text, 'completed{9}', 'before it is made');
SELECT says(prompt('judge', 1), 'add {"n":900}', 'the judge sees the call');
SELECT says(last_said('actor', 3), 'Too much.', 'the model gets its reason');
SELECT is(times_asked('judge'), 4, 'each write, the answer and its claim are reviewed, and no read');

CALL script('actor', '[{"tool": "add", "args": {"n": 1}}, {"tool": "add", "args": {"n": 2}}, "Done."]');
CALL script('judge', '[{"verdict": "unsure", "reason": "Odd."}, "Hm.", {"verdict": "pass"}]');
CALL go('{"critique": "actions"}');
SELECT is((SELECT concat_ws(' ', kind, risk_tier, reason, entries()) FROM the_approval),
          'action high The judge could not decide: Odd. {}', 'an unsure judge leaves a write to a person');
CALL steer('approve(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'waiting_for_approval: action{1}', 'and so does an unreadable one');
CALL steer('reject(id) FROM the_approval');
SELECT is(outcome() || entries()::text, 'completed{1}', 'only the approved write is made');

CALL script('actor', '[[{"tool": "add", "args": {"n": 1}}, {"tool": "add", "args": {"n": 2}}], "Done."]');
CALL script('judge', '[{"verdict": "pass"}, {"verdict": "fail"}, {"verdict": "pass"}]');
CALL go('{"critique": "actions"}');
SELECT is(actions(), 'add confirmed, add blocked critique', 'the writes of one reply are reviewed one by one');

SELECT finish();
ROLLBACK;
