-- Definitions: one table has every version of every kind.

CREATE SEQUENCE harness.definition_version;
COMMENT ON SEQUENCE harness.definition_version IS 'Numbers the versions of all definitions';

CREATE TABLE harness.definition (
    version     bigint PRIMARY KEY DEFAULT pg_catalog.nextval('harness.definition_version'),
    kind        text COLLATE pg_catalog."C" NOT NULL
                CONSTRAINT definition_kind_known
                CHECK (kind IN ('model', 'tool', 'agent', 'guard', 'budget', 'hook')),
    name        text COLLATE pg_catalog."C" NOT NULL,
    spec        json NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    replaced_at timestamptz
);
COMMENT ON TABLE harness.definition IS
    'Every version of every definition; runs refer to the versions that they started with';
COMMENT ON CONSTRAINT definition_kind_known ON harness.definition IS
    'The kinds that have a define_ function';
COMMENT ON COLUMN harness.definition.spec IS
    'The checked arguments; json, because the order of a schema''s keys reaches the model';
COMMENT ON COLUMN harness.definition.replaced_at IS
    'When it was redefined or undefined; NULL for the current version';

CREATE UNIQUE INDEX definition_current ON harness.definition (kind, name) WHERE replaced_at IS NULL;
COMMENT ON INDEX harness.definition_current IS 'One current version for each kind and name';

ALTER SEQUENCE harness.definition_version OWNED BY harness.definition.version;
ALTER TABLE harness.definition ENABLE ROW LEVEL SECURITY;
SELECT pg_catalog.pg_extension_config_dump('harness.definition', '');
SELECT pg_catalog.pg_extension_config_dump('harness.definition_version', '');

CREATE FUNCTION harness.definition_changed() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_definition_changed';
COMMENT ON FUNCTION harness.definition_changed() IS 'Empties the caches of definitions';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON harness.definition
    FOR EACH STATEMENT EXECUTE FUNCTION harness.definition_changed();
ALTER TABLE harness.definition ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON harness.definition IS 'Empties the caches of definitions';
