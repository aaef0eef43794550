-- Two types that exist only for arguments.  No function takes both json and
-- jsonb, or both text and regproc, without a cast; overloads would be ambiguous,
-- and "any" refuses a driver's untyped parameter.

CREATE TYPE harness.any_json;
CREATE FUNCTION harness.any_json_in(cstring) RETURNS harness.any_json
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'json_in';
CREATE FUNCTION harness.any_json_out(harness.any_json) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'json_out';
CREATE TYPE harness.any_json (
    INPUT = harness.any_json_in, OUTPUT = harness.any_json_out, LIKE = json);
COMMENT ON TYPE harness.any_json IS 'An argument given as json, jsonb or text';
COMMENT ON FUNCTION harness.any_json_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.any_json_out(harness.any_json) IS 'I/O';

CREATE CAST (json AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (jsonb AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (text AS harness.any_json) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS harness.any_json) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (json AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (jsonb AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (text AS harness.any_json) IS 'For arguments';
COMMENT ON CAST (varchar AS harness.any_json) IS 'For arguments';

CREATE TYPE harness.function_name;
CREATE FUNCTION harness.function_name_in(cstring) RETURNS harness.function_name
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'textin';
CREATE FUNCTION harness.function_name_out(harness.function_name) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'textout';
CREATE TYPE harness.function_name (
    INPUT = harness.function_name_in, OUTPUT = harness.function_name_out, LIKE = text, CATEGORY = 'S');
COMMENT ON TYPE harness.function_name IS 'An argument given as text, regproc or regprocedure';
COMMENT ON FUNCTION harness.function_name_in(cstring) IS 'I/O';
COMMENT ON FUNCTION harness.function_name_out(harness.function_name) IS 'I/O';

CREATE CAST (text AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (name AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (regproc AS harness.function_name) WITH INOUT AS IMPLICIT;
CREATE CAST (regprocedure AS harness.function_name) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (text AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (varchar AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (name AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (regproc AS harness.function_name) IS 'For arguments';
COMMENT ON CAST (regprocedure AS harness.function_name) IS 'For arguments';
