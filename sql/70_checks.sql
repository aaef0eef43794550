-- What the built-in criteria do, for users' own guards and checks.

CREATE FUNCTION harness.validate_json(schema jsonb, value jsonb)
    RETURNS TABLE (path text, message text)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1 AS 'MODULE_PATHNAME', 'harness_validate_json';
COMMENT ON FUNCTION harness.validate_json IS
    'The ways in which a value violates a JSON Schema; no rows if it is valid';

CREATE FUNCTION harness.mask_pii(text text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'harness_mask_pii';
COMMENT ON FUNCTION harness.mask_pii IS
    'The text with e-mail addresses, phone and card numbers, IBANs and US SSNs masked';
