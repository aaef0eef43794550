\echo Use "CREATE EXTENSION harness" to load this file. \quit

-- The control file's "schema" implies this; it is stated for readers and for pgspot.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.<>) 'UTF8' THEN
        RAISE EXCEPTION 'harness requires a database with encoding UTF8'
            USING ERRCODE = 'feature_not_supported',
                  DETAIL = 'Models answer in Unicode, which other encodings cannot store.';
    END IF;
END
$$;

CREATE SCHEMA harness;
COMMENT ON SCHEMA harness IS 'A durable runtime for model-driven agents';
