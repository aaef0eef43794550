-- Starts the run, and then plays the person who approves.

CALL harness.run('travel', 'Book a week in Berlin and Munich, from Boston, leaving on 1 June.') \gset run_

-- The itinerary has passed its checks. Nothing is booked yet.
SELECT entry FROM harness.approvals, jsonb_array_elements(diff) AS entry WHERE run_id = :run_id;
SELECT harness.approve(id) FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, reason FROM harness.wait(:run_id);

-- The train has failed. The checks have refused two new plans; the third says what it would undo.
SELECT criterion, evidence FROM harness.checks WHERE run_id = :run_id AND NOT passed ORDER BY id;
SELECT entry FROM harness.approvals, jsonb_array_elements(diff) AS entry
WHERE run_id = :run_id AND status = 'pending';
SELECT harness.approve(id) FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, answer FROM harness.wait(:run_id);

SELECT tool, args, status FROM harness.actions WHERE run_id = :run_id AND wrote ORDER BY id;
