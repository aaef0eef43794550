-- After run.sql: the person lets the model have the page.

SELECT harness.approve(id, comment => 'They confirmed the price by phone.')
FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, answer FROM harness.wait(:run_id);
