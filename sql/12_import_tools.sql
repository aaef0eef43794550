-- Defining tools from the list of an MCP server.

CREATE FUNCTION harness.import_tools(
    server text,
    names  text[] DEFAULT NULL,
    risk   text DEFAULT NULL
) RETURNS TABLE (name text, path text, risk text, annotations jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_import_tools';
COMMENT ON FUNCTION harness.import_tools IS
    'Defines the tools that an MCP server lists, or those of them that are named';
