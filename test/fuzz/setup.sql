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

-- The fuzzer is a second copy of the library, and one backend cannot load both.
\connect
CREATE FUNCTION fuzz(target text, arguments json, words json) RETURNS void
    LANGUAGE c STRICT AS 'harness_fuzz', 'harness_fuzz';
