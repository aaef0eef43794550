-- The current definitions: a view for each kind.  Add a new column at the end of its view,
-- because the update script uses CREATE OR REPLACE.

CREATE VIEW harness.models WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         server text, model text, function text, replies json, context_tokens bigint,
         max_output_tokens bigint, price jsonb, options json, fallback text, search_path text)
WHERE d.kind = 'model' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.models IS 'The current models';

CREATE VIEW harness.tools WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'repeatable', d.spec ->> 'hinted_repeatable', 'false')::boolean AS repeatable,
       COALESCE(d.spec ->> 'confirm', CASE s.risk WHEN 'medium' THEN 'button' ELSE 'none' END) AS confirm,
       COALESCE(d.spec ->> 'reversible', 'false')::boolean AS reversible,
       ARRAY(SELECT pg_catalog.json_array_elements_text(d.spec -> 'after')) AS after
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
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'shared_memory', 'false')::boolean AS shared_memory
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
SELECT d.name, s.*, d.version, d.created_at,
       CASE WHEN s.period IS NOT NULL THEN COALESCE(d.spec ->> 'time_zone', 'UTC') END AS time_zone,
       COALESCE(d.spec ->> 'shared', 'false')::boolean AS shared
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         max numeric, measure text, per text[], period interval, tools text[], agent text,
         settle text)
WHERE d.kind = 'budget' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.budgets IS 'The current budgets';

CREATE VIEW harness.hooks WITH (security_invoker) AS
SELECT d.name, s.*, d.version, d.created_at,
       COALESCE(d.spec ->> 'buttons', 'false')::boolean AS buttons
FROM harness.definition d,
     pg_catalog.json_to_record(d.spec) AS s (
         events text[], agent text, function text, channel text, server text, link text,
         content boolean, search_path text)
WHERE d.kind = 'hook' AND d.replaced_at IS NULL;
COMMENT ON VIEW harness.hooks IS 'The current hooks';
