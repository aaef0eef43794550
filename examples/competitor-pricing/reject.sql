-- After run.sql: the person keeps the page from the model.

SELECT harness.reject(id, reason => 'Too old. Leave this shop out.')
FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, answer FROM harness.wait(:run_id);
