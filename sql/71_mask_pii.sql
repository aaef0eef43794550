CREATE FUNCTION harness.mask_pii(text text)
RETURNS text
AS 'MODULE_PATHNAME', 'harness_mask_pii'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION harness.mask_pii(text) IS
    'The text with e-mail addresses, phone and card numbers, IBANs and US SSNs masked';

