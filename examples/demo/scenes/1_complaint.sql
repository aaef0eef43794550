-- A support agent, with scripted replies, settles a complaint.

\echo
\echo '== The orders of a small shop'
SELECT * FROM shop.orders ORDER BY id;

\echo '== Two of its functions become the tools of an agent, whose replies are scripted'
\o /dev/null
SELECT harness.define_model('script', replies => '[
    {"tool": "find_order", "args": {"order_id": 1042}},
    {"tool": "issue_refund", "args": {"order_id": 1042, "amount": 34.50}},
    "(Scripted.) I am sorry about the teapot. I have refunded $34.50."]');
\set ECHO queries
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low');
SELECT harness.define_agent('support', model => 'script', tools => '{find_order,issue_refund}',
    instructions => 'You settle complaints for a small shop.');
\o

\echo
\echo '== A complaint arrives; background workers run the agent with the rights of its caller'
SET ROLE helpdesk;
CALL harness.run('support', 'Order 1042 arrived broken. Please refund it.');
\set ECHO none

\echo '== The run is in tables'
\set ECHO queries
SELECT id, agent, role, status, reason, tool_calls, tokens FROM harness.runs;
SELECT tool, args, status, coalesce(result::text, reason) AS outcome FROM harness.actions ORDER BY id;
\set ECHO none

\echo '== So is the refund, committed together with its record'
SELECT r.order_id, o.item, o.status, r.amount, r.made_by
FROM shop.refunds r JOIN shop.orders o ON o.id = r.order_id;

DO $$
BEGIN
    IF EXISTS (SELECT FROM harness.runs WHERE status <> 'completed') THEN
        RAISE EXCEPTION 'the run did not complete: %', (SELECT reason FROM harness.runs);
    ELSIF NOT EXISTS (SELECT FROM shop.orders WHERE id = 1042 AND status = 'refunded') THEN
        RAISE EXCEPTION 'order 1042 was not refunded in full';
    END IF;
END $$;
