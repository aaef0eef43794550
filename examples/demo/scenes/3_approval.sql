-- A risky call waits for a person, who sees the rows that it would change.

\echo
\echo '== A tool of high risk needs approval'
\o /dev/null
\set ECHO queries
SELECT harness.define_tool('large_refund', function => 'shop.issue_refund', risk => 'high');
\set ECHO none
SELECT harness.define_model('returns', replies => '[
    {"tool": "large_refund", "args": {"order_id": 1041, "amount": 80}},
    "(Scripted.) I have refunded $80 for the blanket."]');
SELECT harness.define_agent('returns', model => 'returns', tools => '{large_refund}');
CREATE ROLE manager;
SELECT harness.grant_access('manager', 'approve');

\echo
\echo '== An agent, with scripted replies, calls it; the run waits and nothing is written'
SET ROLE helpdesk;
SELECT harness.start('returns', 'The blanket of order 1041 is torn. Please refund it.') AS run \gset
\o
SELECT r.status AS run, o.status AS "order 1041"
FROM harness.wait(:run, '2 min') r, shop.orders o WHERE o.id = 1041;

\echo '== A manager sees the call, and the rows that a rehearsal of it changed'
SET ROLE manager;
SELECT id AS approval FROM harness.approvals WHERE run_id = :run AND status = 'pending' \gset
SELECT id AS approval, requested_action, args FROM harness.approvals WHERE id = :approval;
SELECT entry ->> 'table' AS "table", entry ->> 'op' AS op, entry #>> '{key,id}' AS id,
       change.key AS "column", change.value ->> 0 AS old, change.value ->> 1 AS new
FROM harness.approvals, jsonb_array_elements(diff) entry, jsonb_each(entry -> 'changes') change
WHERE id = :approval AND change.key <> 'id';

\echo '== The manager approves; the call commits only if it still makes those changes'
\o /dev/null
\set ECHO queries
SELECT harness.approve(:approval, comment => 'Saw the photo.');
\set ECHO none
\o
\echo
SET ROLE helpdesk;
SELECT status AS run, answer FROM harness.wait(:run, '2 min');
SELECT o.id AS "order", o.status, r.amount AS refund, r.made_by, a.decided_by AS approved_by
FROM shop.orders o JOIN shop.refunds r ON r.order_id = o.id, harness.approvals a
WHERE o.id = 1041 AND a.id = :approval;

DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM shop.orders WHERE id = 1041 AND status = 'refunded') THEN
        RAISE EXCEPTION 'the approved refund was not made';
    END IF;
END $$;
