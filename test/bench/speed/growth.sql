-- What the jobs of growth_jobs.py share.  The models are functions, so no network is measured.

-- This budget of workload.sql would require every run to name a tenant.
SELECT harness.undefine('budget', 'tenant_tokens');

CREATE TABLE item (id int PRIMARY KEY, amount int NOT NULL DEFAULT 0);
CREATE TABLE entry (n int);

CREATE FUNCTION enter(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO entry VALUES (n) RETURNING n';
CREATE FUNCTION look(n int) RETURNS int STABLE RETURN n;
CREATE FUNCTION raise_all() RETURNS void LANGUAGE sql AS 'UPDATE item SET amount = amount + 1';
CREATE FUNCTION always() RETURNS boolean RETURN true;

SELECT harness.define_tool('enter', function => 'enter', risk => 'low');
SELECT harness.define_tool('look', function => 'look');
SELECT harness.define_tool('raise_all', function => 'raise_all', risk => 'low', reversible => true);

-- A model that asks for the calls n = 1, 2, ... of a tool, so many in each reply.
CREATE PROCEDURE define_caller(agent text, tool text, calls int, a_reply int DEFAULT 1)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM harness.define_model(agent, replies => (
        SELECT jsonb_agg(reply ORDER BY turn) || '"Done."' FROM (
            SELECT (n - 1) / a_reply AS turn,
                   jsonb_agg(jsonb_build_object('tool', tool, 'args', jsonb_build_object('n', n))
                             ORDER BY n) AS reply
            FROM generate_series(1, calls) n GROUP BY 1) replies));
    PERFORM harness.define_agent(agent, model => agent, tools => ARRAY[tool],
        contract => '{"budget": {"max_model_calls": 1e5, "max_tool_calls": 1e5, "max_tokens": 1e12}}');
END $$;

CALL define_caller('writer', 'look', 2);

-- The window holds about 20 turns, so a longer thread is summarised again and again.
CREATE FUNCTION chat(request jsonb) RETURNS jsonb
    RETURN jsonb_build_object('content', repeat('So it is. ', 40));
SELECT harness.define_model('chat', function => 'chat', context_tokens => 4000, max_output_tokens => 500);
SELECT harness.define_agent('chat', model => 'chat');

-- It enters the next number until there are "wanted" entries; with none wanted, it enters one.
CREATE SEQUENCE numbers;
CREATE TABLE wanted AS SELECT 0 AS entries;
CREATE FUNCTION clerk(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF request -> 'tools' IS NULL OR (request #>> '{messages,-1,role}' = 'tool'
                                      AND (SELECT last_value >= entries FROM numbers, wanted)) THEN
        RETURN '{"content": "All is entered so far."}';
    END IF;
    RETURN jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
        'id', 'call', 'type', 'function',
        'function', jsonb_build_object('name', 'enter', 'arguments', format('{"n": %s}', nextval('numbers'))))));
END $$;
SELECT harness.define_model('clerk', function => 'clerk', context_tokens => 2000, max_output_tokens => 200);
SELECT harness.define_agent('clerk', model => 'clerk', tools => '{enter}',
    contract => '{"budget": {"max_model_calls": 1e5, "max_tool_calls": 1e5, "max_tokens": 1e12}}');

SELECT harness.define_model('brief', replies => '["Done."]');
SELECT harness.define_agent('brief', model => 'brief',
    contract => '{"budget": {"max_model_calls": 1e5, "max_tool_calls": 1e5, "max_tokens": 1e12}}');
