CALL harness.run('coder', 'Implement share() in prices.py.') \gset run_

SELECT tool, purpose, status FROM harness.actions WHERE run_id = :run_id ORDER BY id;

-- The harness ran the tests itself, after each answer.
SELECT criterion, verdict, evidence FROM harness.checks WHERE run_id = :run_id ORDER BY id;

SELECT status, answer FROM harness.runs WHERE id = :run_id;
