-- With these, a change of one definition reads only those that it may concern.  A condition
-- is hidden in a CASE, so that the planner uses each index for its own statement alone.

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
