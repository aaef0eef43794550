-- Removing records.

CREATE FUNCTION harness.prune(older_than interval, max_runs bigint DEFAULT 1000) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_prune';
COMMENT ON FUNCTION harness.prune IS 'Removes a batch of runs that ended long ago, and returns how many';

CREATE FUNCTION harness.erase_tenant(tenant_id text) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_erase_tenant';
COMMENT ON FUNCTION harness.erase_tenant IS
    'Removes all that is kept about a tenant whose runs have ended, and returns how many runs';
