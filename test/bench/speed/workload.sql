-- Our side of the workload.  It needs a model "stub" and a role "app", which starts the runs.

CREATE TABLE effects (run text, n int, PRIMARY KEY (run, n));
CREATE TABLE forbidden (n int PRIMARY KEY);
INSERT INTO forbidden VALUES (-1);

CREATE FUNCTION record(run bigint, n int) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO effects VALUES (run, n);
    RETURN '{"ok":true}';
END $$;

-- 1 KB of random digits, so that compression hides no growth.
CREATE FUNCTION record_at_length(run bigint, n int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO effects VALUES (run, n);
    RETURN (SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 32));
END $$;

CREATE FUNCTION is_allowed(n int) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM forbidden f WHERE f.n = is_allowed.n);
END $$;

CREATE PROCEDURE define_record(function text DEFAULT 'record', risk text DEFAULT 'low')
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM harness.define_tool('record', function => function, risk => risk,
        description => 'Insert one row', bind => '{"run": "run_id"}');
END $$;

CALL define_record();
SELECT harness.define_guard('allowed', function => 'is_allowed', tools => '{record}');
SELECT harness.define_budget('tenant_tokens', max => 1e12, measure => 'tokens',
    per => '{tenant_id}');
SELECT harness.define_agent('recorder', model => 'stub', tools => '{record}',
    instructions => 'You keep records. Use the record tool.',
    contract => '{"budget": {"max_model_calls": 1e4, "max_tool_calls": 1e4, "max_tokens": 1e10}}');

SELECT harness.grant_access('app', 'run');
GRANT INSERT ON effects TO app;
GRANT SELECT ON forbidden TO app;
