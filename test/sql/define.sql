-- Defining, redefining and removing models, tools, agents, guards and budgets.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
SET IntervalStyle = postgres;

CREATE SCHEMA shop;
SET search_path = shop, pg_temp, public;
CREATE FUNCTION find_order(id int, detailed boolean DEFAULT false) RETURNS text
    STABLE RETURN 'an order';
COMMENT ON FUNCTION find_order IS 'Finds an order.';
CREATE FUNCTION refund(customer_id int, amount numeric) RETURNS numeric RETURN amount;
CREATE FUNCTION echo(jsonb) RETURNS jsonb RETURN $1;
CREATE FUNCTION small(amount numeric, input jsonb) RETURNS boolean RETURN amount < 100;
CREATE FUNCTION polite(goal text) RETURNS boolean RETURN goal ~ 'please';
CREATE FUNCTION landed(result jsonb) RETURNS boolean RETURN true;
CREATE FUNCTION mistyped(args text) RETURNS boolean RETURN true;
CREATE SERVER provider FOREIGN DATA WRAPPER harness
    OPTIONS (api 'openai_chat', url 'http://127.0.0.1:1/v1');

-- Models
SELECT harness.define_model('script', replies => '["Hi", {"tool": "a"}, [{"tool": "b", "args": {}}]]');
SELECT harness.define_model('echo', function => 'echo', context_tokens => 8000);
SELECT harness.define_model(' Modèle ', server => 'provider', model => 'm ', fallback => 'script',
    price => jsonb_build_object('input', 1, 'output', 2.5), options => '{"top_p": 1, "a": 2}');
SELECT name, server, model, function, replies, max_output_tokens, price, options, fallback
FROM harness.models ORDER BY name;

SELECT harness.define_model(NULL, replies => '[]');
SELECT harness.define_model(repeat('m', 129), replies => '[]');
SELECT harness.define_model('bad');
SELECT harness.define_model('bad', function => 'echo', replies => '[]');
SELECT harness.define_model('bad', server => 'provider');
SELECT harness.define_model('bad', server => 'nowhere', model => 'm');
SELECT harness.define_model('bad', function => 'refund');
SELECT harness.define_model('bad', function => 'echo', model => 'm');
SELECT harness.define_model('bad', function => 'echo', options => '{"max_tokens": 5}');
SELECT harness.define_model('bad', function => 'echo', options => '{"structured_output": "yes"}');
SELECT harness.define_model('bad', function => 'echo', price => '{"input": 1}');
SELECT harness.define_model('bad', function => 'echo', price => '{"input": -1, "output": 1}');
SELECT harness.define_model('bad', function => 'echo', context_tokens => 10, max_output_tokens => 10);
SELECT harness.define_model('bad', replies => '["a", {"tool": "t", "arguments": {}}]');
SELECT harness.define_model('bad', replies => '[]', fallback => 'scrip');
SELECT harness.define_model('script', replies => '[]', fallback => 'Modèle');

-- Tools
SELECT harness.define_tool('find_order', 'find_order'::regproc);
SELECT harness.define_tool('refund', function => 'refund(int, numeric)'::regprocedure,
    bind => '{"customer_id": "input.customer.id"}', timeout => '1.5 s', price => 0.01,
    sources => '{orders, orders}', preview => 'small');
SELECT harness.define_tool('find_brief', function => 'find_order', risk => ' Medium',
    input_schema => '{"type": "object", "properties": {"why": {}, "id": {}}}',
    bind => '{"detailed": {"value": false}}', approval_timeout => '1 hour');
\x on
SELECT name, function, description, input_schema, bind, sources, timeout, price, risk,
       approval_timeout, preview, search_path
FROM harness.tools ORDER BY name;
\x off

SELECT harness.define_tool('find order', 'find_order');
SELECT harness.define_tool(repeat('t', 65), 'find_order');
SELECT harness.define_tool('query', 'find_order');
SELECT harness.define_tool('replan', 'find_order');
SELECT harness.define_tool('bad');
SELECT harness.define_tool('bad', 'refund', risk => 'none');
SELECT harness.define_tool('bad', 'refund', timeout => '0');
SELECT harness.define_tool('bad', 'refund', price => 'NaN');
SELECT harness.define_tool('bad', 'refund', approver => 'regress_nobody');
SELECT harness.define_tool('bad', 'refund', bind => '{"customerId": "user_id"}');
SELECT harness.define_tool('bad', 'refund', bind => '{"customer_id": "user"}');
SELECT harness.define_tool('bad', 'refund', bind => '{"customer_id": 7}');
SELECT harness.define_tool('bad', 'refund', input_schema => '{"type": "array"}');
SELECT harness.define_tool('bad', 'refund', input_schema => '{"type": "object", "properties": {"amount": {}}}');
SELECT harness.define_tool('bad', 'refund', preview => 'polite');
SELECT harness.define_tool('bad', server => 'provider', path => '/x');

-- Agents, and agents as tools
SELECT harness.define_agent('support', 'script', 'Be kind.', '{find_order, refund, ask_human}',
    '{"budget": {"max_tokens": 1e3}}'::jsonb, judge => 'echo');
SELECT harness.define_tool('ask_support', agent => 'support');
SELECT name, model, instructions, tools, contract, judge FROM harness.agents;
SELECT description, input_schema -> 'required', risk FROM harness.tools WHERE agent = 'support';

SELECT harness.define_agent('bad');
SELECT harness.define_agent('bad', 'Script');
SELECT harness.define_agent('bad', 'script', tools => '{findOrder}');
SELECT harness.define_agent('bad', 'script', tools => '{refund, NULL}');
SELECT harness.define_agent('bad', 'script', contract => '{"task_id": 1}');
SELECT harness.define_tool('bad', agent => 'support', timeout => '1 min');

-- Guards
SELECT harness.define_guard('small', 'small', tools => '{refund}', on_fail => 'ASK');
SELECT harness.define_guard('polite', 'polite', stage => 'start', agent => 'support');
SELECT harness.define_guard('landed', 'landed', stage => 'after', message => 'It did not land.');
SELECT name, function, tools, agent, stage, on_fail, message FROM harness.guards ORDER BY name;

SELECT harness.define_guard('bad', 'refund');
SELECT harness.define_guard('bad', 'small');
SELECT harness.define_guard('bad', 'small', tools => '{refund, find_order}');
SELECT harness.define_guard('bad', 'landed', tools => '{refund}');
SELECT harness.define_guard('bad', 'mistyped');
SELECT harness.define_guard('bad', 'small', tools => '{}');
SELECT harness.define_guard('bad', 'polite', stage => 'start', tools => '{refund}');

-- Budgets
SELECT harness.define_budget('refunds', 200, 'args.amount', '{args.customer_id}', '1 day',
    tools => '{refund}', settle => 'result');
SELECT harness.define_budget('tokens', 1e6, 'Tokens', '{Tenant_ID}', '3 months');
SELECT name, max, measure, per, period, tools, settle FROM harness.budgets ORDER BY name;

SELECT harness.define_budget('bad', -1, 'calls');
SELECT harness.define_budget('bad', 1, 'dollars');
SELECT harness.define_budget('bad', 1, 'tokens', tools => '{refund}');
SELECT harness.define_budget('bad', 1, 'tokens', per => '{args.id}');
SELECT harness.define_budget('bad', 1, 'result.amount');
SELECT harness.define_budget('bad', 1, 'args.amout', tools => '{refund}');
SELECT harness.define_budget('bad', 1, 'args.amount', settle => 'tenant_id');
SELECT harness.define_budget('bad', 1, 'calls', period => '1 month 1 day');
SELECT harness.define_budget('bad', 1, 'calls', period => '-1 day');

-- No limit on cost rests on a model without a price, in whatever order things are defined.
SELECT harness.define_budget('spend', 10, 'cost');
SELECT harness.define_model('script', replies => '[]', price => '{"input": 0, "output": 0}');
SELECT harness.define_budget('spend', 10, 'cost');
SELECT harness.define_agent('boss', 'script', tools => '{ask_support}', contract => '{"budget": {"max_cost": 1}}');
SELECT harness.define_agent('support', 'Modèle', tools => '{find_order, refund}', contract => '{}');
SELECT harness.define_budget('spend', 10, 'cost');
SELECT harness.define_agent('cheap', 'echo');
SELECT harness.define_model('script', replies => '[]');
SELECT count(*) FROM harness.definition WHERE name IN ('bad', 'boss', 'cheap');

-- Only a change makes a version, and the order of a schema's keys is a change.
SELECT harness.define_tool('find_order', 'shop.find_order');
SELECT harness.define_tool('find_order', 'find_order', output_schema => '{"title": "x", "type": "string"}');
SELECT harness.define_tool('find_order', 'find_order', output_schema => '{"title":"x","type":"string"}');
SELECT harness.define_tool('find_order', 'find_order', output_schema => '{"type": "string", "title": "x"}');
SELECT spec -> 'output_schema', replaced_at IS NULL FROM harness.definition
WHERE name = 'find_order' ORDER BY version;

-- The cache follows the transaction.
BEGIN;
SELECT harness.define_tool('fleeting', 'find_order');
SAVEPOINT before_removal;
SELECT harness.undefine('tool', 'fleeting');
SELECT harness.define_agent('user', 'script', tools => '{fleeting}');
ROLLBACK TO before_removal;
SELECT harness.define_agent('user', 'script', tools => '{fleeting}');
ROLLBACK;
SELECT harness.define_agent('user', 'script', tools => '{fleeting}');

-- A dropped function breaks only what calls it.
DROP FUNCTION find_order;
SELECT harness.define_agent('user', 'script', tools => '{find_brief}');

-- Removing
SELECT harness.undefine('tool', 'refund');
SELECT harness.undefine('model', 'script');
SELECT harness.undefine('tool', 'query');
SELECT harness.undefine('tools', 'refund');
SELECT harness.undefine('agent', 'usr');
SELECT harness.undefine('Agent', 'user');
SELECT harness.undefine('tool', 'find_brief');
SELECT name FROM harness.tools ORDER BY name;

-- Nothing of a dropped extension stays in the cache.
SELECT harness.define_agent('support', 'Modèle', tools => '{find_order, refund}', contract => '{}');
DROP SERVER provider;
DROP EXTENSION harness;
CREATE EXTENSION harness;
SELECT harness.define_agent('support', 'Modèle');
