-- Slack's users: who a click on an approval's button acts as.

CREATE TABLE harness.slack_user (
    team_id     text NOT NULL,
    user_id     text NOT NULL,
    role        text NOT NULL,
    role_id     regrole NOT NULL,
    tenant_id   text,
    all_tenants boolean NOT NULL,
    created_by  text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    PRIMARY KEY (team_id, user_id)
);
COMMENT ON TABLE harness.slack_user IS 'Storage behind harness.slack_users';

-- A dropped role is dumped as a number, which on another server may be a new role of the same name.
SELECT pg_catalog.pg_extension_config_dump('harness.slack_user', 'WHERE role = pg_catalog.pg_get_userbyid(role_id)');

ALTER TABLE harness.slack_user ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.slack_user FOR SELECT USING ((SELECT harness.has_access('monitor')));
COMMENT ON POLICY readers ON harness.slack_user IS 'For monitors';

CREATE VIEW harness.slack_users WITH (security_invoker) AS
SELECT team_id, user_id, role, tenant_id, all_tenants,
       CASE WHEN role <> pg_catalog.pg_get_userbyid(role_id) THEN 'role_changed' ELSE 'active' END AS status,
       created_by, created_at
FROM harness.slack_user;
COMMENT ON VIEW harness.slack_users IS 'The people who may press an approval''s buttons in Slack, and as which role';

-- Dumps leave this table out, since no button works in a restored database.
CREATE TABLE harness.slack_click (
    id          text COLLATE pg_catalog."C" PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp()
);
ALTER TABLE harness.slack_click ENABLE ROW LEVEL SECURITY;
COMMENT ON TABLE harness.slack_click IS 'The clicks of the last hour, so that none counts twice';

CREATE FUNCTION harness.map_slack_user(
    team_id text, user_id text, role text, tenant_id text DEFAULT NULL, all_tenants boolean DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'harness_map_slack_user';
COMMENT ON FUNCTION harness.map_slack_user IS 'Lets a Slack user decide approvals as a role';

CREATE FUNCTION harness.unmap_slack_user(team_id text, user_id text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_unmap_slack_user';
COMMENT ON FUNCTION harness.unmap_slack_user IS 'Removes a Slack user''s mapping';

CREATE FUNCTION harness.press_slack_button(team_id text, user_id text, button text, click_id text) RETURNS jsonb
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_press_slack_button';
COMMENT ON FUNCTION harness.press_slack_button IS 'Decides a button''s approval as a Slack user''s role, or says why not';
