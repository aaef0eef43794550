-- Definitions: one table of versions, and a view for each kind.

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

CREATE VIEW harness.models WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         server text, model text, function text, replies json, context_tokens bigint,
         max_output_tokens bigint, price jsonb, options json, fallback text, search_path text)
WHERE d.kind = 'model' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.models IS 'The current models';

CREATE VIEW harness.tools WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         function text, agent text, server text, path text, method text, encoding text,
         headers jsonb, description text, input_schema json, output_schema json, bind jsonb,
         sources text[], timeout interval, price numeric, risk text, approver text,
         approval_timeout interval, preview text, idempotent boolean, compensate text,
         reconcile text, confirmed_if text, failed_if text, search_path text)
WHERE d.kind = 'tool' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.tools IS 'The current tools, less the built-in ones';

CREATE VIEW harness.agents WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         model text, instructions text, tools text[], contract json, judge text, run_as text)
WHERE d.kind = 'agent' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.agents IS 'The current agents';

CREATE VIEW harness.guards WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         function text, tools text[], agent text, stage text, on_fail text, message text,
         search_path text)
WHERE d.kind = 'guard' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.guards IS 'The current guards';

CREATE VIEW harness.budgets WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         max numeric, measure text, per text[], period interval, tools text[], agent text,
         settle text)
WHERE d.kind = 'budget' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.budgets IS 'The current budgets';

CREATE VIEW harness.hooks WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         events text[], agent text, function text, channel text, server text, link text,
         content boolean, search_path text)
WHERE d.kind = 'hook' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.hooks IS 'The current hooks';
