-- Starts the run, and then plays the person who decides.

CALL harness.run('cleanup', 'Find duplicate customers and merge them.') \gset run_

-- The first merge waits. Nothing has been written yet.
SELECT args, change ->> 'table' AS "table", change ->> 'op' AS op, change -> 'key' AS key,
       change -> 'changes' AS changes
FROM harness.approvals, jsonb_array_elements(diff) AS change
WHERE run_id = :run_id AND status = 'pending';

SELECT harness.approve(id, comment => 'The same bakery.')
FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, reason FROM harness.wait(:run_id);

SELECT harness.reject(id, reason => 'Two firms that share an office.')
FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, answer FROM harness.wait(:run_id);

SELECT harness.report(:run_id) \g (format=unaligned tuples_only)
