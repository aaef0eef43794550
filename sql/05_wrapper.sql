-- Endpoints: every address that the extension may contact is a server of this wrapper.

CREATE FUNCTION harness.validate_options(options text[], catalog oid) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'harness_validate_options';
COMMENT ON FUNCTION harness.validate_options(text[], oid) IS
    'Checks the options of a server or user mapping of the wrapper harness';

CREATE FOREIGN DATA WRAPPER harness VALIDATOR harness.validate_options;
COMMENT ON FOREIGN DATA WRAPPER harness IS 'The addresses that runs may reach, and their keys';
