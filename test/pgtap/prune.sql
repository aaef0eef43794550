-- Finished runs can be removed, and live ones stay whole.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

SELECT harness.define_model('writer', replies => '[{"tool": "add", "args": {"n": 1}}, "Done."]');
SELECT harness.define_model('asker', replies => '[{"tool": "add_gated", "args": {"n": 2}}, "Done."]');
SELECT harness.define_agent('writer', 'writer', tools => '{add}');
SELECT harness.define_agent('asker', 'asker', tools => '{add_gated}');
SELECT harness.define_budget('adds', 5000, 'calls', tools => '{add}');

SELECT is(count(*) FILTER (WHERE (harness.drive(harness.start('writer', 'Write.'))).status = 'completed'),
          1000::bigint, 'a thousand runs finish') FROM generate_series(1, 1000);
SELECT (harness.drive(harness.start('writer', 'First.', '{"thread_id": "t"}'))).id AS earlier \gset
SELECT (harness.drive(harness.start('asker', 'Second.', '{"thread_id": "t"}'))).id AS live \gset

CREATE VIEW all_rows AS
    SELECT run_id FROM harness.step UNION ALL SELECT run_id FROM harness.call
    UNION ALL SELECT run_id FROM harness.message UNION ALL SELECT run_id FROM harness.event
    UNION ALL SELECT run_id FROM harness.account WHERE run_id IS NOT NULL;
SELECT count(*) AS needed FROM all_rows WHERE run_id IN (:earlier, :live) \gset

SELECT is(harness.prune('1 day'), 0::bigint, 'recent runs stay');
SELECT is(harness.prune('0', max_runs => 600), 600::bigint, 'a call removes one batch');
SELECT is(harness.prune('0'), 400::bigint, 'and the next the rest');
SELECT results_eq('SELECT id FROM harness.runs ORDER BY id', ARRAY[:earlier, :live]::bigint[],
                  'a waiting run stays, with its thread');
SELECT is((SELECT count(*) FROM all_rows), :needed::bigint, 'with all of their rows, and no others');
SELECT is((SELECT used FROM harness.budget_usage WHERE budget = 'adds'), 1001::numeric,
          'what was spent stays spent');

SELECT harness.approve(id) FROM harness.approvals;
SELECT is((harness.drive(:live)).status, 'completed', 'the waiting run goes on');
SELECT throws_ok($$SELECT harness.prune('-1 day')$$, '22023');

SELECT * FROM finish();
ROLLBACK;
