-- Indexes that let a change of one definition read only the definitions that it may affect.
-- Their conditions are wrapped in CASE, so that the planner picks each index only for the
-- statement that it was made for.

CREATE INDEX definition_uses ON harness.definition USING gin (
    (CASE WHEN replaced_at IS NULL THEN (spec -> 'uses')::jsonb END) jsonb_path_ops) WITH (fastupdate = off);
COMMENT ON INDEX harness.definition_uses IS 'The current definitions that name another';

CREATE INDEX definition_general ON harness.definition (COALESCE(spec ->> 'agent', ''))
    WHERE CASE WHEN replaced_at IS NULL AND kind IN ('guard', 'budget') THEN spec -> 'tools' IS NULL END;
COMMENT ON INDEX harness.definition_general IS 'The current guards and budgets that name no tool';

CREATE INDEX definition_letters ON harness.definition ((
    CASE WHEN replaced_at IS NOT NULL THEN NULL
         WHEN pg_catalog.octet_length(name) <> pg_catalog.length(name) THEN ''
         ELSE pg_catalog.lower(pg_catalog.regexp_replace(name, '[^A-Za-z0-9]', '', 'g')) END));
COMMENT ON INDEX harness.definition_letters IS 'The names that differ only in letter case and punctuation';

CREATE INDEX definition_budget ON harness.definition (name, created_at) WHERE kind = 'budget';
COMMENT ON INDEX harness.definition_budget IS 'When a budget was first defined';
