-- Tokens: who a request to "pgharness serve" acts as.

CREATE TABLE harness.token (
    name       text PRIMARY KEY,
    hash       text COLLATE pg_catalog."C" NOT NULL,
    role       text NOT NULL,
    role_id    regrole NOT NULL,
    tenant_id  text,
    agent      text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    expires_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX token_hash ON harness.token (hash);
COMMENT ON TABLE harness.token IS 'Storage behind harness.tokens';
COMMENT ON COLUMN harness.token.hash IS 'The SHA-256 of the digest that use_token() is given';
COMMENT ON INDEX harness.token_hash IS 'For use_token()';

-- A dropped role is dumped as a number, which on another server may be a new role of the same name.
SELECT pg_catalog.pg_extension_config_dump('harness.token', 'WHERE role = pg_catalog.pg_get_userbyid(role_id)');

ALTER TABLE harness.token ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON harness.token FOR SELECT USING ((SELECT harness.has_access('monitor')));
COMMENT ON POLICY readers ON harness.token IS 'For monitors';

CREATE VIEW harness.tokens WITH (security_invoker) AS
SELECT name, role, tenant_id, agent,
       CASE WHEN role <> pg_catalog.pg_get_userbyid(role_id) THEN 'role_changed'
            WHEN expires_at <= pg_catalog.statement_timestamp() THEN 'expired'
            ELSE 'active' END AS status,
       created_by, created_at, expires_at
FROM harness.token;
COMMENT ON VIEW harness.tokens IS 'The tokens that have not been revoked, without their secrets';

CREATE FUNCTION harness.create_token(
    name text, role text, agent text, tenant_id text DEFAULT NULL, expires_at timestamptz DEFAULT NULL
) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'harness_create_token';
COMMENT ON FUNCTION harness.create_token IS 'Makes a token for a role, an agent and a tenant, and shows it this once';

CREATE FUNCTION harness.revoke_token(name text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_revoke_token';
COMMENT ON FUNCTION harness.revoke_token IS 'Removes a token';

CREATE FUNCTION harness.use_token(digest text) RETURNS jsonb
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_use_token';
COMMENT ON FUNCTION harness.use_token IS 'Makes this session that of a token''s role and tenant, until DISCARD ALL';
