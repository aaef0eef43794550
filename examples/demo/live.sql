-- A real model settles a complaint, and SQL decides whether it has.
--
-- A model that fails the job does not fail the scene, which then shows how the
-- harness ended the run.

\o /dev/null
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low');

\echo
\echo '== The job is done when this query finds no row, whatever the model says'
\set ECHO queries
CREATE FUNCTION shop.still_owed() RETURNS TABLE (order_id integer, status text) STABLE
BEGIN ATOMIC
    SELECT id, status FROM shop.orders WHERE id = 1043 AND status <> 'refunded';
END;
SELECT harness.define_agent('live_support', model => 'live', tools => '{issue_refund}',
    instructions => 'You settle complaints for a small shop. Call issue_refund with the amount paid. '
        'Then tell the customer in one sentence what you refunded.',
    contract => '{"context": [{"tool": "find_order", "args": {"order_id": 1043}}],
        "success_criteria": [{"text": "The order is refunded in full", "function": "shop.still_owed"}],
        "budget": {"max_runtime_minutes": 3, "max_model_calls": 6, "max_repairs": 1, "max_retries": 1}}');
\set ECHO none
\o

\echo
\echo '== Nothing is scripted now: the model chooses each call. Steps appear as the workers take them'
SET ROLE helpdesk;
\set ECHO queries
CALL harness.run('live_support', 'Order 1043 arrived broken. Please refund it.');
\set ECHO none
SELECT id AS run FROM harness.runs WHERE agent = 'live_support' \gset

\echo '== What the model did, and what the check found'
SELECT status, input_tokens, output_tokens, duration FROM harness.model_calls WHERE run_id = :run ORDER BY id;
SELECT tool, args, status, coalesce(result::text, reason) AS outcome
FROM harness.actions WHERE run_id = :run ORDER BY id;
SELECT criterion, passed, evidence FROM harness.checks WHERE run_id = :run ORDER BY id;
SELECT o.id AS "order", o.item, o.amount_paid, o.status,
       (SELECT coalesce(sum(r.amount), 0) FROM shop.refunds r WHERE r.order_id = o.id) AS refunded
FROM shop.orders o WHERE o.id = 1043;

SELECT status = 'completed' AS completed,
       (reason_code = 'checks_failed') IS TRUE AS caught,
       reason_code IN ('budget_exhausted', 'no_progress', 'unusable_replies') IS TRUE AS stopped,
       coalesce(reason, '') AS reason
FROM harness.runs WHERE id = :run \gset

\if :completed
    \echo '== The model did the job: the run is completed because the query says so'
\elif :caught
    \echo '== The model failed the job, and the harness caught it: it answered, but the order is not refunded in full'
    \echo :reason
\elif :stopped
    \echo '== The model did not finish the job, and the harness stopped the run'
    \echo :reason
\else
    DO $$
    BEGIN
        RAISE EXCEPTION 'the model could not be tried: %',
            (SELECT reason FROM harness.runs WHERE agent = 'live_support');
    END $$;
\endif
