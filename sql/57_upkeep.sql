-- Removing records.

CREATE FUNCTION harness.erase_tenant(tenant_id text) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'harness_erase_tenant';
COMMENT ON FUNCTION harness.erase_tenant IS
    'Removes all that is kept about a tenant whose runs have ended, and returns how many runs';

-- Only the rows of budgets with a period are in it, and no update changes its columns.
CREATE INDEX account_window ON harness.account (budget, period_start)
    WHERE period_start > '-infinity';
