CREATE FUNCTION harness.validate_json(schema jsonb, value jsonb)
RETURNS TABLE (path text, message text)
AS 'MODULE_PATHNAME', 'harness_validate_json'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION harness.validate_json(jsonb, jsonb) IS
    'The ways in which a value violates a JSON Schema; no rows if it is valid';

