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
