-- A publication of all tables, as change data capture makes one, stops nothing.
BEGIN;
SELECT no_plan();
\ir scripted_runs.psql

CREATE PUBLICATION everything FOR ALL TABLES;

SELECT is_empty($$
    SELECT relname FROM pg_class c
    WHERE relnamespace = 'harness'::regnamespace AND relkind = 'r' AND relreplident <> 'f'
      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
      AND relname <> 'origin'
$$, 'every table that changes has a replica identity');

CREATE FUNCTION reserve() RETURNS boolean RETURN harness.claim('seat') AND harness.claim('seat');
SELECT harness.define_tool('reserve', 'reserve', risk => 'low');
SELECT harness.define_model('booker', replies => '[{"tool": "reserve"}, "Done."]');
SELECT harness.define_agent('booker', 'booker', tools => '{reserve}');

SELECT is(status, 'completed', 'a run ends')
FROM harness.drive(harness.start('booker', 'Book.', '{"tenant_id": "a"}'));
SELECT results_eq('SELECT result FROM harness.actions', $$VALUES ('true'::jsonb)$$,
                  'having taken and renewed a lease');
SELECT is_empty('SELECT FROM harness.claims', 'which it has given up');
SELECT is(harness.erase_tenant('a'), 1::bigint, 'and it can be erased');

SELECT finish();
ROLLBACK;
