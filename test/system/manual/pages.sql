-- What each page presupposes, beyond shop.sql.  A line with a page's path begins its section.

-- docs/reference/clients.md
SELECT harness.define_agent('analyst', model => 'gpt');
SET harness.tenant_setting = 'app.tenant_id';

-- docs/reference/slack-buttons.md
CREATE SERVER slack FOREIGN DATA WRAPPER harness OPTIONS (api 'slack');

-- docs/reference/tokens.md
SELECT harness.define_agent('support', model => 'gpt');

-- docs/concepts/approvals.md
CREATE FUNCTION shop.pay_out(customer_id int, amount numeric) RETURNS numeric RETURN amount;
SELECT harness.define_tool('pay_out', function => 'shop.pay_out');
SELECT harness.define_model('gpt', replies => '[{"tool": "pay_out", "args": {"customer_id": 8812, "amount": 60}}, "Paid."]');
SELECT harness.define_agent('support', model => 'gpt', tools => '{pay_out}');
SELECT harness.drive(harness.start('support', 'Pay me.')) FROM generate_series(1, 3);
SELECT ids[1] AS id_17, ids[2] AS id_18, ids[3] AS id_19 FROM (SELECT array_agg(id) AS ids FROM harness.approvals) a \gset

-- docs/concepts/attachments.md
CREATE TABLE uploads (id, photo) AS VALUES
    (1, '\x89504e470d0a1a0a0000000d494844520000000100000001'::bytea), (2, '%PDF-1.4 <</Type /Page>>');

-- docs/concepts/budgets.md
SELECT setval('harness.run_id', 41);
CALL harness.run('support', 'Think hard.', '{"tenant_id": "acme", "budget": {"max_tokens": 10}, "on_budget": "pause"}');

-- docs/concepts/guards.md
SELECT harness.define_tool('fetch_prices', function => 'shop.find_order');

-- docs/concepts/plans.md
SELECT harness.define_tool('list_calls', function => 'shop.find_order');
SELECT harness.define_agent('researcher', model => 'gpt');
SELECT harness.define_agent('analyst', model => 'gpt', tools => '{list_calls}');

-- docs/concepts/replanning.md
SELECT setval('harness.run_id', 40);
CREATE FUNCTION planner(request jsonb) RETURNS jsonb RETURN jsonb_build_object('content',
    CASE WHEN request::text ~ 'undo' THEN '{"undo": [], "steps": [{"id": "late", "step": "Tell the hotel"}]}' ELSE 'Done.' END);
SELECT harness.define_model('planner', function => 'planner');
SELECT harness.define_agent('travel', model => 'planner');
CALL harness.run('travel', 'Book a trip to Munich.');

-- docs/concepts/sagas.md
CREATE SERVER agency FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'https://agency.example');

-- docs/operations/removing.md
CALL harness.run('support', 'Where is order 1042?');
SELECT harness.start('support', 'And now?', jsonb_build_object('start_at', now() + interval '1 day'));

-- docs/operations/retention.md
SELECT harness.start('support', 'Later.', jsonb_build_object('tenant_id', 'acme', 'start_at', now() + interval '1 day'));

-- docs/reference/definitions.md
CREATE SERVER openai FOREIGN DATA WRAPPER harness OPTIONS (api 'openai_responses', url 'https://api.openai.com/v1');

-- docs/reference/diffs.md
CREATE TABLE accounts (id int PRIMARY KEY, plan text);
CREATE TABLE invoices (id serial PRIMARY KEY, amount int);
CREATE TABLE audit (what text);
INSERT INTO accounts VALUES (7, 'monthly');
SELECT setval('invoices_id_seq', 30);
CREATE FUNCTION go_annual(account int) RETURNS void SECURITY DEFINER
BEGIN ATOMIC
    UPDATE accounts SET plan = 'annual' WHERE id = account;
    INSERT INTO invoices (amount) VALUES (120);
    INSERT INTO audit VALUES ('annual');
END;
GRANT SELECT ON accounts, invoices TO app;
SELECT harness.define_tool('go_annual', function => 'go_annual');
SELECT harness.define_model('gpt', replies => '[{"tool": "go_annual", "args": {"account": 7}}]');
SELECT harness.define_agent('support', model => 'gpt', tools => '{go_annual}', run_as => 'app');
CALL harness.run('support', 'Move me to the annual plan.');

-- docs/reference/http-tools.md
-- The stub model's port hangs up on a request without a body, which leaves a write in doubt.
CREATE SERVER silent FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'https://silent.example');
SELECT harness.define_tool('void_charge', server => 'silent', method => 'DELETE', path => '/charge', risk => 'low');
SELECT harness.define_model('gpt', replies => '[{"tool": "void_charge", "args": {}}, "Done."]');
SELECT harness.define_agent('support', model => 'gpt', tools => '{void_charge}');
CALL harness.run('support', 'Void it.');
CALL harness.run('support', 'Void it.');
SELECT min(id) AS id_812, max(id) AS id_813 FROM harness.actions WHERE status = 'unknown' \gset

-- docs/reference/report.md
SELECT setval('harness.run_id', 41);
CALL harness.run('support', 'Where is order 1042?');

-- docs/reference/traces.md
SELECT harness.define_agent('desk', model => 'gpt', contract => '{"on_budget": "pause", "budget": {"max_tokens": 10}}');
