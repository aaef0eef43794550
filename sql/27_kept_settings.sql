-- The settings that keep tenants and users apart; src/store/separation.h says why they are kept.

CREATE TABLE harness.kept_setting (
    name    text NOT NULL,
    value   text NOT NULL,
    kept_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp()
);
ALTER TABLE harness.kept_setting REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY;
COMMENT ON TABLE harness.kept_setting IS
    'The values that harness.tenant_setting and harness.captured_settings have had, which hold where those are empty';

CREATE POLICY readers ON harness.kept_setting FOR SELECT USING (true);
COMMENT ON POLICY readers ON harness.kept_setting IS 'For every level, as the settings themselves are';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON harness.kept_setting
    FOR EACH STATEMENT EXECUTE FUNCTION harness.definition_changed();
ALTER TABLE harness.kept_setting ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON harness.kept_setting IS 'Has every process read the table again';

-- A dump also takes a value that has been set since the extension was last used.
SELECT pg_catalog.pg_extension_config_dump('harness.kept_setting', $$
    UNION ALL SELECT s.name, s.value, pg_catalog.now()
    FROM (SELECT name, pg_catalog.current_setting(name, true) AS value
          FROM pg_catalog.unnest('{harness.tenant_setting,harness.captured_settings}'::text[]) name) s
    WHERE s.value <> '' AND (s.name, s.value) NOT IN (SELECT name, value FROM harness.kept_setting)$$);
