-- The gate, for an agent loop that runs elsewhere.

CREATE INDEX run_tool_key ON harness.run (tool_key, id) WHERE tool_key IS NOT NULL;
CREATE INDEX run_call_key ON harness.run (call_key, id) WHERE call_key IS NOT NULL;
COMMENT ON INDEX harness.run_tool_key IS 'An outside agent''s calls of one tool';
COMMENT ON INDEX harness.run_call_key IS 'An outside agent''s equal calls, of which a later may be the first sent again';

CREATE FUNCTION harness.call_tool(
    tool text, args harness.any_json DEFAULT NULL, contract harness.any_json DEFAULT NULL,
    agent text DEFAULT NULL, caller text DEFAULT NULL, repeat_of bigint DEFAULT NULL
) RETURNS jsonb LANGUAGE c AS 'MODULE_PATHNAME', 'harness_call_tool';
COMMENT ON FUNCTION harness.call_tool IS
    'Calls a tool through the gate, under an agent''s rules if one is named, and records it as a run';

CREATE FUNCTION harness.call_status(
    run bigint, contract harness.any_json DEFAULT NULL, agent text DEFAULT NULL, caller text DEFAULT NULL
) RETURNS jsonb LANGUAGE c AS 'MODULE_PATHNAME', 'harness_call_status';
COMMENT ON FUNCTION harness.call_status IS 'How a call_tool() stands now; only for whoever made it';

CREATE FUNCTION harness.list_tools(agent text, contract harness.any_json DEFAULT NULL)
    RETURNS json LANGUAGE c AS 'MODULE_PATHNAME', 'harness_list_tools';
COMMENT ON FUNCTION harness.list_tools IS 'The tools and constraints that an outside agent has under this agent''s rules';
