-- Defining HTTP and MCP tools, and the tools that recover a call.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never

CREATE SERVER api FOREIGN DATA WRAPPER harness
    OPTIONS (api 'http', url 'https://shop.example/v1', auth_header 'X-Key');
CREATE SERVER files FOREIGN DATA WRAPPER harness OPTIONS (api 'mcp', url 'https://files.example/mcp');
CREATE SERVER llm FOREIGN DATA WRAPPER harness OPTIONS (api 'anthropic', url 'https://llm.example');
ALTER SERVER api OPTIONS (ADD idempotency_format 'uuid');
SELECT harness.define_model('bad', server => 'api', model => 'm');

-- Defaults
SELECT harness.define_tool('find', server => 'api', method => 'get', path => '/orders/{id}');
SELECT harness.define_tool('search', server => 'api', method => 'GET', path => '/orders?key={idempotency_key}');
SELECT harness.define_tool('cancel', server => 'api', method => 'DELETE', path => '/orders/{id}',
    bind => '{"id": "result.order.id"}');
SELECT harness.define_tool('order', server => 'api', path => '/shops/{shop}/orders',
    input_schema => '{"type": "object", "properties": {"shop": {"type": "string"}, "item": {}}}',
    compensate => 'cancel', reconcile => 'search', confirmed_if => 'exists($[0])');
SELECT harness.define_tool('read_file', server => 'files', path => 'fs.read');
SELECT name, method, encoding, risk, input_schema FROM harness.tools ORDER BY name;

-- The request
SELECT harness.define_tool('bad', server => 'nowhere');
SELECT harness.define_tool('bad', server => 'api', method => 'TRACE');
SELECT harness.define_tool('bad', server => 'api', method => 'GET', encoding => 'json');
SELECT harness.define_tool('bad', server => 'api', path => 'https://other.example/x');
SELECT harness.define_tool('bad', server => 'api', path => '/a/../b');
SELECT harness.define_tool('bad', server => 'api', path => '/orders/{id');
SELECT harness.define_tool('bad', server => 'api', path => '/orders/{id}',
    input_schema => '{"type": "object", "properties": {"order_id": {}}}');
SELECT harness.define_tool('bad', server => 'api', bind => '{"custmer": "user_id"}',
    input_schema => '{"type": "object", "properties": {"customer": {}}}');
SELECT harness.define_tool('bad', server => 'api', headers => '{"host": "{h}"}');
SELECT harness.define_tool('bad', server => 'api', headers => '{"x-key": "{k}"}');
SELECT harness.define_tool('bad', server => 'api', headers => '{"Idempotency-Key": "{k}"}');
SELECT harness.define_tool('bad', server => 'api', headers => '{"X-A": "a\r\nX-B: b"}');
SELECT harness.define_tool('bad', server => 'api', headers => '{"X-A": 1}');
SELECT harness.define_tool('bad', server => 'files', method => 'GET');

-- Recovery
CREATE FUNCTION hold(item text) RETURNS text RETURN item;
CREATE FUNCTION release(item text) RETURNS text RETURN item;
SELECT harness.define_tool('release', 'release');
SELECT harness.define_tool('hold', 'hold', compensate => 'release');
SELECT harness.define_tool('bad', 'hold', idempotent => true);
SELECT harness.define_tool('bad', 'hold', reconcile => 'search', confirmed_if => '$.ok');
SELECT harness.define_tool('bad', server => 'api', compensate => 'cancle');
SELECT harness.define_tool('bad', server => 'api', compensate => 'query');
SELECT harness.define_tool('bad', server => 'api', method => 'GET', compensate => 'cancel');
SELECT harness.define_tool('bad', server => 'api', compensate => 'release',
    output_schema => '{"properties": {"id": {}}, "additionalProperties": false}');
SELECT harness.define_tool('bad', server => 'api', compensate => 'cancel',
    output_schema => '{"properties": {"id": {}}, "additionalProperties": false}');
SELECT harness.define_tool('bad', server => 'api', reconcile => 'search');
SELECT harness.define_tool('bad', server => 'api', failed_if => '$.gone');
SELECT harness.define_tool('bad', server => 'api', reconcile => 'search', failed_if => 'gone(');
SELECT harness.define_tool('bad', server => 'api', reconcile => 'find', failed_if => '$.gone');
SELECT harness.define_tool('bad', server => 'api', reconcile => 'read_file', failed_if => '$.gone');
SELECT harness.define_tool('read_file', server => 'files', risk => 'low');
SELECT harness.define_tool('write_file', server => 'files', reconcile => 'read_file', failed_if => '$.gone');

-- What a tool is used for binds its later definitions.
SELECT harness.define_tool('search', server => 'api', path => '/search');
SELECT harness.undefine('tool', 'cancel');
SELECT harness.undefine('tool', 'search');
SELECT harness.define_model('m', replies => '["Done."]');
SELECT harness.define_agent('a', model => 'm', tools => '{cancel}');
SELECT harness.define_agent('a', model => 'm', tools => '{release}');
SELECT harness.define_tool('release', 'release', bind => '{"item": "result"}');
SELECT harness.define_tool('release', 'release', bind => '{"item": "args.item"}');

-- Only an after guard has a response.
CREATE FUNCTION is_fresh(response jsonb) RETURNS boolean RETURN response -> 'headers' ->> 'age' = '0';
SELECT harness.define_guard('fresh', 'is_fresh', '{find}');
SELECT harness.define_guard('fresh', 'is_fresh', '{find}', stage => 'after');
