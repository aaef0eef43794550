-- Two refunds race for what is left of a daily limit, without the harness and with it.

\o /dev/null
INSERT INTO shop.customers VALUES (3, 'Cleo'), (4, 'Dev');
INSERT INTO shop.orders VALUES (2003, 3, 'Armchair', 400), (2004, 4, 'Armchair', 400);

-- The shop opened today, so every refund is one of today's.
CREATE FUNCTION shop.refunded_today(customer integer) RETURNS numeric STABLE
RETURN (SELECT sum(r.amount) FROM shop.refunds r JOIN shop.orders o ON o.id = r.order_id
        WHERE o.customer_id = customer);
SELECT shop.issue_refund(2003, 80);

\echo
\echo '== The limit is 200 a day. A customer has had 80; chat asks for 100 and voice for 110, at once'
\echo
\echo '== Without the harness, each application checks the limit and then refunds'
SELECT shop.refunded_today(3) AS seen, shop.refunded_today(3) + 100 <= 200 AS fits \gset
\echo 'chat  reads' :seen 'and finds room for 100'

-- Voice is a second connection, and comes between chat's check and its refund.
\! psql -XAt -c "SELECT format('voice reads %s and finds room for 110%svoice: %s', seen, chr(10), shop.issue_refund(2003, 110)) FROM shop.refunded_today(3) seen WHERE seen + 110 <= 200"
\if :fits
    SELECT shop.issue_refund(2003, 100) AS outcome \gset
    \echo 'chat: ' :outcome
\endif
\echo
\o
SELECT shop.refunded_today(3) AS "refunded today", 200 AS "limit";

\echo '== With the harness, the limit is a budget, charged in the transaction of the refund'
\o /dev/null
SELECT harness.define_tool('refund', function => 'shop.issue_refund', risk => 'low');
\set ECHO queries
SELECT harness.define_budget('daily_refunds', max => 200, period => '1 day',
    tools => '{refund}', measure => 'args.amount', per => '{input.customer_id}');
\set ECHO none

SELECT harness.define_model(channel, replies => jsonb_build_array(
           jsonb_build_object('tool', 'refund', 'args', jsonb_build_object('order_id', 2004, 'amount', amount)),
           '(Scripted.) Goodbye.')),
       harness.define_agent(channel, model => channel, tools => '{refund}')
FROM (VALUES ('email', 80), ('chat', 100), ('voice', 110)) AS asks (channel, amount);

SET ROLE helpdesk;
SELECT harness.start('email', 'Refund 80.', '{"input": {"customer_id": 4}}') AS run \gset
SELECT harness.wait(:run, '2 min');

\echo
\echo '== Another customer has had 80. Two agents, with scripted replies, start at once'
\set ECHO queries
SELECT harness.start('chat', 'Refund 100.', '{"input": {"customer_id": 4}}'),
       harness.start('voice', 'Refund 110.', '{"input": {"customer_id": 4}}');
\set ECHO none
SELECT harness.wait(id, '2 min') FROM harness.runs WHERE agent IN ('chat', 'voice');
\echo
\o
SELECT r.agent, a.status, coalesce(a.result #>> '{}', a.reason) AS outcome
FROM harness.actions a JOIN harness.runs r ON r.id = a.run_id
WHERE r.agent IN ('chat', 'voice') ORDER BY r.agent;
SELECT shop.refunded_today(4) AS "refunded today", 200 AS "limit";

DO $$
BEGIN
    IF shop.refunded_today(3) IS DISTINCT FROM 290 THEN
        RAISE EXCEPTION 'the applications did not both pass their check';
    ELSIF (shop.refunded_today(4) IN (180, 190)) IS NOT TRUE THEN
        RAISE EXCEPTION 'the budget did not let exactly one of the two refunds go';
    END IF;
END $$;
