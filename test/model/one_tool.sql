-- The smallest run with a tool, for a slow server: the answer is in the tool's result alone.

\o /dev/null
CREATE FUNCTION shop.stock(item text) RETURNS integer STABLE RETURN 4172;
SELECT harness.define_tool('stock', function => 'shop.stock');
SELECT harness.define_agent('counter', model => 'live', tools => '{stock}',
    instructions => 'Call stock, then answer in three words.',
    contract => '{"budget": {"max_model_calls": 3, "max_retries": 0}}');
\o

SET ROLE helpdesk;
CALL harness.run('counter', 'How many kettles are in stock?');
SELECT finish, input_tokens, cached_tokens, output_tokens, duration, request_id FROM harness.model_calls ORDER BY id;
SELECT role, content, tool_calls FROM harness.messages ORDER BY id;

DO $$
BEGIN
    ASSERT (SELECT status = 'completed' AND answer ~ '4,?172' FROM harness.runs),
        'the model did not answer from the tool';
END $$;
