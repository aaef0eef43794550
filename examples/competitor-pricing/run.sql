-- Starts the run, which stops at the stale page.

CALL harness.run('pricing', 'What do these competitors charge?',
    '{"input": {"shops": ["acme", "globex"]}}') \gset run_

SELECT kind, args, reason, diff FROM harness.approvals WHERE run_id = :run_id;
