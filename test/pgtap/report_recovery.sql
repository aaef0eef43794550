-- What the report says of work that was undone, or could not be.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CREATE FUNCTION remove_entry(n int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    ASSERT n <> 1, 'entry 1 is permanent';
    DELETE FROM entries WHERE entries.n = remove_entry.n;
END $$;
SELECT harness.define_tool('remove', 'remove_entry');
SELECT harness.define_tool('book', 'add_entry', risk => 'low', compensate => 'remove');
CALL script('actor', '[{"tool": "book", "args": {"n": 1}}, {"tool": "book", "args": {"n": 2}}]');
SELECT harness.define_agent('agent', 'actor', tools => '{book}');

SELECT harness.start('agent', 'Book.', '{"budget": {"max_model_calls": 2}}') AS run \gset
CREATE FUNCTION listed(path jsonpath) RETURNS jsonb
    RETURN jsonb_path_query_array(harness.report(:run, 'json')::jsonb, path);

SELECT is((harness.drive(:run)).status, 'unresolved', 'the first booking cannot be undone');
SELECT is(listed('$.changes[*].status'), '["confirmed", "compensated", "confirmed"]',
          'an undone write is still listed as a change');
SELECT is(listed('$.changes[2].undoes'), listed('$.changes[1].id'), 'with what undid it');
SELECT says(harness.report(:run), '(since undone)', 'and is marked in Markdown');
SELECT ok(listed('$.unresolved[*].kind') ? 'compensation_failed', 'the failure is unresolved');

SELECT harness.resolve(id, 'stands') FROM harness.actions WHERE args = '{"n": 1}' AND tool = 'book';
SELECT is((harness.drive(:run)).status, 'failed', 'the run ends once a person lets it stand');
SELECT ok(listed('$.unresolved[*].kind') ? 'not_undone', 'and the report goes on saying so');
SELECT is(entries(), '{1}', 'which is true');

-- A step that is only half undone has not passed, and is not compensated either.
CALL script('actor', '[[{"tool": "book", "args": {"n": 5}}, {"tool": "add", "args": {"n": 6}}], "Done."]');
SELECT harness.define_agent('agent', 'actor', tools => '{book,add,add_gated}');
CALL go('{"plan": [{"step": "A"}, {"step": "B"}], "budget": {"max_model_calls": 2}}');
SELECT is(entries(), '{6}', 'what cannot be undone stands');
SELECT is(steps(), '1 cancelled, 2 failed', 'and its step says so');

-- The checks of a step that was planned away say nothing of the run.
CALL script('actor', '["{\"steps\": [{\"step\": \"A\", \"done_criteria\": [{\"text\": \"t\", \"no_pii\": true}]}, {\"step\": \"B\"}]}",
                       "ann@example.com", "{\"steps\": [{\"id\": \"c\", \"step\": \"C\"}]}", "Done."]');
CALL go('{"plan": "auto", "budget": {"max_repairs": 0}, "success_criteria": [{"text": "clean", "no_pii": true}]}');
SELECT is(harness.report(this_run(), 'json')::jsonb ->> 'verification', 'passed',
          'a run that was planned again is verified by its last plan');

SELECT * FROM finish();
ROLLBACK;
