-- A support agent settles a complaint.

\echo
\echo '== The orders of a small shop'
SELECT * FROM shop.orders ORDER BY id;

\echo '== Two of its functions become the tools of an agent'
\o /dev/null
\set ECHO queries
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low');
SELECT harness.define_agent('support', model => 'demo', tools => '{find_order,issue_refund}',
    instructions => 'You settle complaints for a small shop. First call find_order. '
        'Then call issue_refund with the amount paid. '
        'Then tell the customer in one sentence what you refunded.',
    contract => '{"budget": {"max_model_calls": 6, "max_retries": 2}}');
\o

\echo
\echo '== A complaint arrives; background workers run the agent with the rights of its caller'
SET ROLE helpdesk;
CALL harness.run('support', 'Order 1042 arrived broken. Please refund it.');
\set ECHO none

\echo '== The run is in tables'
\set ECHO queries
SELECT id, agent, role, status, reason, tool_calls, tokens FROM harness.runs;
SELECT model, status, input_tokens, output_tokens, duration, error FROM harness.model_calls;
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
        RAISE EXCEPTION 'the model answered without refunding order 1042 in full';
    END IF;
END $$;
