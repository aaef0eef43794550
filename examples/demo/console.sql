-- A month of the shop's help desk, so that every page of the console has something to show.
--
-- psql variables: password

INSERT INTO shop.customers VALUES (3, 'Cleo'), (4, 'Dev'), (5, 'Edith'), (6, 'Farid');
INSERT INTO shop.orders VALUES (1044, 3, 'Oak armchair', 240), (1045, 4, 'Linen curtains', 72);
INSERT INTO shop.orders
SELECT 2000 + n, 1 + n % 6,
       (ARRAY['Milk jug', 'Table runner', 'Photo frame', 'Salad bowl', 'Bread knife', 'Door mat', 'Vase'])[1 + n % 7],
       14.5 + n * 7 % 33
FROM generate_series(1, 140) n;

-- Stands in for a model.  It looks an order up, and then acts on the words of the last message.
CREATE FUNCTION shop.scripted_reply(request jsonb) RETURNS jsonb STABLE LANGUAGE plpgsql AS $$
DECLARE
    said text := jsonb_path_query_array(request, '$.messages[*] ? (@.role == "user").content') ->> -1;
    is_thrifty boolean := request #>> '{messages,0,content}' LIKE '%a quarter%';
    last_call text := request #>> '{messages,-2,tool_calls,0,function,name}';
    result text := request #>> '{messages,-1,content}';
    ordered shop.orders := shop.find_order(substring(said FROM '\m[12]\d{3}\M')::integer);
    amount numeric := ordered.amount_paid / CASE WHEN said !~* 'scratch' THEN 1 WHEN is_thrifty THEN 4 ELSE 2 END;
    reply text;
    tool text;
    args jsonb := jsonb_build_object('order_id', ordered.id);
BEGIN
    IF ordered IS NULL THEN
        reply := 'I am a script, and know only this shop. Try "Where is order 1042?" or "Order 1042 came broken."';
    ELSIF last_call IS NULL THEN
        tool := 'find_order';
    ELSIF last_call = 'ask_human' THEN
        reply := format('I asked a colleague, who says: %s', result);
    ELSIF last_call <> 'find_order' THEN
        reply := COALESCE('I am sorry about that. ' || substring(result FROM 'Refunded .* for order \d+\.'),
                          'I am sorry, but I could not make that refund.');
    ELSIF said ~* 'exchange' THEN
        tool := 'ask_human';
        args := jsonb_build_object('question', format('May we exchange order %s, although it was cut to size?', ordered.id));
    ELSIF said ~* 'refund|broke|torn|crack|scratch' THEN
        tool := CASE WHEN amount > 50 THEN 'large_refund' ELSE 'issue_refund' END;
        args := args || jsonb_build_object('amount', round(amount, 2));
        reply := format('The %s came damaged. The customer paid $%s, and I will refund $%s.',
                        lower(ordered.item), ordered.amount_paid, round(amount, 2));
    ELSE
        reply := format('Order %s, the %s, is %s.', ordered.id, lower(ordered.item), ordered.status);
    END IF;
    RETURN jsonb_build_object('content', reply, 'tool_calls', CASE WHEN tool IS NOT NULL THEN
        jsonb_build_array(jsonb_build_object('type', 'function', 'function',
            jsonb_build_object('name', tool, 'arguments', args::text))) END);
END $$;

SELECT harness.define_model('script', function => 'shop.scripted_reply', price => '{"input": 30, "output": 150}');
SELECT harness.define_tool('find_order', function => 'shop.find_order');
SELECT harness.define_tool('issue_refund', function => 'shop.issue_refund', risk => 'low', reversible => true);
SELECT harness.define_tool('large_refund', function => 'shop.issue_refund', risk => 'high', reversible => true);
SELECT harness.define_agent(name, model => 'script', run_as => 'helpdesk', instructions => instructions,
                            tools => '{find_order,issue_refund,large_refund,ask_human}',
                            contract => '{"success_criteria": [{"text": "No personal data", "no_pii": true}]}')
FROM (VALUES ('support', 'You settle complaints for a small shop. Look an order up before you act, and be kind.'),
             ('tracking', 'You say where an order is.'),
             ('brief', 'You settle complaints.'),
             ('thrifty', 'You settle complaints for a small shop. For a scratch, refund a quarter.')) agents (name, instructions);

CREATE ROLE manager LOGIN PASSWORD :'password' IN ROLE helpdesk;
SELECT harness.grant_access('manager', level) FROM unnest('{run,approve,monitor}'::text[]) level;

CREATE PROCEDURE pg_temp.settle() LANGUAGE sql AS $$
    SELECT harness.wait(id, '2 min') FROM harness.runs WHERE finished_at IS NULL;
$$;

-- The past month: runs that are made now, and then dated back.
SET ROLE manager;
SELECT harness.start(CASE WHEN id % 5 < 2 THEN 'tracking' ELSE 'support' END, format(
           (ARRAY['Where is my %2$s? It is order %1$s.', 'Has order %1$s been sent yet?',
                  'The %2$s of order %1$s arrived broken.', 'Order %1$s: there is a scratch on the %2$s.',
                  'Please refund order %1$s. The %2$s is cracked.'])[1 + id % 5], id, lower(item)))
FROM shop.orders WHERE id > 2000 ORDER BY id;
CALL pg_temp.settle();
RESET ROLE;

CREATE TEMPORARY VIEW ages AS
SELECT id AS run, interval '1 day' * greatest(29.5 * (1 - sqrt(id / 134.0)) + sin(id / 2.2) / 2, 0) AS age FROM harness.run;
UPDATE harness.step SET started_at = started_at - age, finished_at = finished_at - age FROM ages WHERE run = run_id;
UPDATE harness.call SET created_at = created_at - age, started_at = started_at - age, finished_at = finished_at - age
FROM ages WHERE run = run_id;
UPDATE harness.message SET created_at = created_at - age FROM ages WHERE run = run_id;
UPDATE harness.event SET created_at = created_at - age FROM ages WHERE run = run_id;
UPDATE harness.run SET created_at = created_at - age, started_at = started_at - age, finished_at = finished_at - age
FROM ages WHERE run = id;

SELECT harness.define_budget('daily_refunds', max => 500, period => '1 day',
    tools => '{issue_refund,large_refund}', measure => 'args.amount');
SELECT harness.define_budget('monthly_models', max => 18, period => '1 month', measure => 'cost', per => '{agent}');

SET ROLE manager;
SELECT harness.evaluate(name, '{132,133,134,135,138}', agent)
FROM (VALUES ('Shorter prompt', 'brief'), ('Less for scratches', 'thrifty')) trials (name, agent);
CALL pg_temp.settle();

-- Today: a chat that leads to an approval, another approval, a question, a failure and a pause.
\set chat '{"thread_id": "first", "user_id": "manager"}'
CALL harness.run('support', 'Has order 1041 been delivered?', :'chat');
CALL harness.run('support', 'I have found it, but it is torn along one edge. Please refund order 1041.', :'chat');
CALL harness.run('support', 'A leg of the armchair broke off. That is order 1044.');
CALL harness.run('support', 'The curtains of order 1045 are too short. Can I exchange them?');
CALL harness.run('support', 'Where is order 1042?', '{"budget": {"max_model_calls": 1}}');
SELECT harness.pause(harness.start('tracking', 'Has order 1042 been sent yet?'));

-- An order changes while its refund waits, so the approval goes stale and is asked again.
CALL harness.run('support', 'The lamp of order 1043 has a cracked shade.');
RESET ROLE;
UPDATE shop.orders SET status = 'returned' WHERE id = 1043;
SET ROLE manager;
SELECT harness.approve(max(id)) FROM harness.approvals;
CALL pg_temp.settle();
