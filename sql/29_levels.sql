-- The levels of access, and what the policies ask about the current user.
-- 90_access.sql grants the levels.

-- A role has a level if it may execute the level's function.
CREATE FUNCTION harness.level_run() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_approve() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_monitor() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_admin() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
CREATE FUNCTION harness.level_serve() RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
COMMENT ON FUNCTION harness.level_run() IS 'Marks the roles with access level "run"';
COMMENT ON FUNCTION harness.level_approve() IS 'Marks the roles with access level "approve"';
COMMENT ON FUNCTION harness.level_monitor() IS 'Marks the roles with access level "monitor"';
COMMENT ON FUNCTION harness.level_admin() IS 'Marks the roles with access level "admin"';
COMMENT ON FUNCTION harness.level_serve() IS 'Marks the roles with access level "serve"';

CREATE FUNCTION harness.has_access(level text) RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_has_access';
COMMENT ON FUNCTION harness.has_access IS 'Whether the current user has a level of access';

CREATE FUNCTION harness.visible_tenant() RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'harness_visible_tenant';
COMMENT ON FUNCTION harness.visible_tenant IS
    'The tenant that harness.tenant_setting confines the current user to; null if it is not in use';
