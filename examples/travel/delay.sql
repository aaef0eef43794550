-- The next day, the airline moves the outbound flight. A new run continues the one that has ended.

UPDATE travel.offers SET starts = '2027-06-01 18:00', ends = '2027-06-02 07:00' WHERE id = 'F1';
SELECT jsonb_build_object('continues', max(id)) AS contract FROM harness.runs WHERE agent = 'travel' \gset

CALL harness.run('travel', 'Flight F1 is delayed: it lands on 2 June at 07:00.', :'contract') \gset run_

SELECT entry FROM harness.approvals, jsonb_array_elements(diff) AS entry WHERE run_id = :run_id;
SELECT harness.approve(id) FROM harness.approvals WHERE run_id = :run_id AND status = 'pending';
SELECT status, answer FROM harness.wait(:run_id);

SELECT tool, args, status FROM harness.actions WHERE run_id = :run_id AND wrote ORDER BY id;
