CREATE EXTENSION harness;

-- What the seeds of contracts and plans name.
CREATE FUNCTION find_order(id int) RETURNS text STABLE RETURN 'an order';
CREATE FUNCTION send_email(body text) RETURNS boolean RETURN true;
CREATE FUNCTION long_enough(answer text) RETURNS boolean RETURN length(answer) > 3;
CREATE FUNCTION faults(run_id bigint) RETURNS SETOF text LANGUAGE sql AS 'SELECT ''none''';
SELECT harness.define_tool('find_order', 'find_order');
SELECT harness.define_tool('send_email', 'send_email');
SELECT harness.define_model('m', replies => '["Done."]');
SELECT harness.define_agent('helper', 'm');

-- The fuzzer sends nothing, and these hosts cannot exist.
CREATE SERVER http FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'https://tools.invalid/api');
CREATE SERVER mcp FOREIGN DATA WRAPPER harness OPTIONS (api 'mcp', url 'https://tools.invalid');
CREATE SERVER otlp FOREIGN DATA WRAPPER harness OPTIONS (api 'otlp', url 'https://hooks.invalid');
CREATE SERVER slack FOREIGN DATA WRAPPER harness OPTIONS (api 'slack', url 'https://hooks.invalid');
CREATE SERVER webhook FOREIGN DATA WRAPPER harness OPTIONS (api 'webhook', url 'https://hooks.invalid');
CREATE USER MAPPING FOR PUBLIC SERVER slack OPTIONS (url 'https://hooks.invalid/in/0123456789?a=b');
CREATE USER MAPPING FOR PUBLIC SERVER webhook OPTIONS (api_key_env 'HARNESS_FUZZ_KEY');

-- The tools that arguments.c calls.
CREATE FUNCTION keep_note(id int, note jsonb, "its tags" text[]) RETURNS boolean RETURN true;
SELECT harness.define_tool('keep_note', 'keep_note');
SELECT harness.define_tool('by_' || encoding, server => 'http', encoding => encoding,
                           path => 'orders/{id}/notes?tag={tag}', headers => '{"X-Note": "{note}"}')
FROM unnest(ARRAY['json', 'form', 'query']) encoding;

-- What the seeds of queries name.  A query may read orders and items.
CREATE DOMAIN quantity AS int CHECK (VALUE > 0);
CREATE DOMAIN mailed AS text CHECK (send_email(VALUE));
CREATE TABLE orders (id int PRIMARY KEY, note text, placed timestamptz, details jsonb);
CREATE TABLE items (id int, amount quantity, tags text[]);
CREATE TABLE others (id int);

-- The fuzzer is a second copy of the library, and one backend cannot load both.
\connect
CREATE FUNCTION fuzz(target text, arguments json, words json) RETURNS void
    LANGUAGE c STRICT AS 'harness_fuzz', 'harness_fuzz';
