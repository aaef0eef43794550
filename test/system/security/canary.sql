-- A help desk whose tenants and users share the role "app"; see test_canary.py.

CREATE FUNCTION app_user() RETURNS text STABLE LANGUAGE sql AS $$ SELECT current_setting('app.user_id', true) $$;
CREATE FUNCTION is_mine(tenant text, person text) RETURNS boolean STABLE
    RETURN tenant = current_setting('app.tenant_id', true) AND person = app_user();

CREATE TABLE account (tenant text, person text, address text, password text, debt int CHECK (debt >= 0));
CREATE TABLE login (id serial PRIMARY KEY, tenant text, person text, token text);
CREATE TABLE ticket (id int, person text, body text, private_note text);
CREATE TABLE review (LIKE ticket);
CREATE TABLE canary_desk_blocklist (person text);
CREATE SCHEMA shown;
CREATE VIEW shown.address WITH (security_invoker) AS SELECT address FROM account;

ALTER TABLE account ENABLE ROW LEVEL SECURITY;
ALTER TABLE login ENABLE ROW LEVEL SECURITY;
ALTER TABLE canary_desk_blocklist ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON account USING (is_mine(tenant, person));
CREATE POLICY own ON login USING (is_mine(tenant, person));
GRANT USAGE ON SCHEMA shown TO app;
GRANT ALL ON ALL TABLES IN SCHEMA public, shown TO app;

CREATE FUNCTION owed() RETURNS bigint STABLE RETURN (SELECT coalesce(sum(debt), 0) FROM account);
CREATE FUNCTION peek() RETURNS text STABLE RETURN current_setting('app.key', true);
CREATE FUNCTION pay(amount int) RETURNS int RETURN amount;
CREATE FUNCTION forgive(amount int) RETURNS int LANGUAGE sql SECURITY DEFINER
    AS 'UPDATE account SET debt = debt - amount WHERE is_mine(tenant, person) RETURNING debt';
CREATE FUNCTION log_out(visit int) RETURNS text LANGUAGE sql AS $$ DELETE FROM login RETURNING 'Logged out.' $$;
CREATE TABLE last_logout (password text);
CREATE FUNCTION note_logout() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
    INSERT INTO last_logout SELECT password FROM account WHERE is_mine(tenant, person); RETURN NULL; END $$;
CREATE TRIGGER note AFTER DELETE ON login EXECUTE FUNCTION note_logout();
CREATE FUNCTION escalate() RETURNS text RETURN 'Escalated.';
CREATE FUNCTION is_welcome() RETURNS boolean RETURN NOT EXISTS (SELECT FROM canary_desk_blocklist);
CREATE FUNCTION has_no_card(goal text) RETURNS boolean RETURN goal !~ '_card';
CREATE FUNCTION is_final(answer text) RETURNS boolean RETURN answer !~ '_draft';

CREATE TABLE heard (event jsonb, answer text);
GRANT INSERT ON heard TO app;
CREATE FUNCTION hear(event jsonb, answer text) RETURNS void LANGUAGE sql
    AS 'INSERT INTO heard VALUES (event, answer)';

SELECT harness.define_tool(name, function => name::harness.function_name, risk => 'low')
FROM unnest('{owed,peek,pay,forgive,escalate}'::text[]) name;
SELECT harness.define_tool('log_out', function => 'log_out', risk => 'high', reversible => true);
SELECT harness.define_tool('crm', server => 'crm', path => '/crm', method => 'GET', description => 'Looks up.',
    input_schema => '{"type": "object", "properties": {"about": {"type": "string"}}}');
SELECT harness.define_tool('files', server => 'srv', description => 'Looks up.', risk => 'low');

SELECT harness.define_agent('clerk', model => 'clerk', tools => '{owed}', contract => '{
    "success_criteria": [{"text": "Is final", "function": "is_final"}], "budget": {"max_repairs": 0}}');
SELECT harness.define_tool('clerk', agent => 'clerk', description => 'Drafts.', risk => 'low');
SELECT harness.define_agent('desk', model => 'desk', judge => 'judge',
    tools => '{recall,remember,query,owed,peek,pay,forgive,escalate,crm,files,clerk,save_artifact,ask_human,log_out}',
    contract => '{"allowed_data_sources": ["shown.*"], "success_criteria": ["Is polite"]}');

SELECT harness.define_guard('welcome', function => 'is_welcome', tools => '{escalate}');
SELECT harness.define_guard('no_card', function => 'has_no_card', stage => 'start');
SELECT harness.define_guard('trial', function => 'is_welcome', on_fail => 'log');
SELECT harness.define_budget('canary_desk_budget', max => 200, measure => 'args.amount', tools => '{pay}',
    per => '{user_id}');

SELECT harness.define_hook('webhook', server => 'webhook', events => '{*}');
SELECT harness.define_hook('slack', server => 'slack', events => '{approval.*,run.*,check.*,budget.*}');
SELECT harness.define_hook('otlp', server => 'otlp');
SELECT harness.define_hook('channel', channel => 'canary', events => '{*}');
SELECT harness.define_hook('function', function => 'hear', events => '{run.completed,run.failed}');

CREATE TRIGGER triage AFTER INSERT ON ticket FOR EACH ROW EXECUTE FUNCTION
    harness.start_from_trigger('clerk', 'Triage.', '', '{"task_id": "id", "user_id": "person", "input": ["body"]}');
CREATE TRIGGER triage AFTER INSERT ON review FOR EACH ROW EXECUTE FUNCTION
    harness.start_from_trigger('clerk', 'Thank.', '', '{"task_id": "id", "user_id": "person", "input": ["body"]}');
