/*
 * erase.c
 *		Removes all that is kept about one tenant.
 *
 * No index leads with the tenant, since every run would pay for it and this is
 * rare.  So these statements read whole tables, as of the latest commit.
 */
#include "postgres.h"

#include "store/attachment.h"
#include "store/erase.h"
#include "store/identity.h"
#include "store/ledger.h"
#include "store/prune.h"
#include "store/statement.h"
#include "util/ids.h"

List *
erase_find_runs(const char *tenant_id)
{
	static Statement statement = {
		"WITH RECURSIVE found (id) AS (SELECT id FROM harness.run WHERE tenant_id = $1 UNION"
		"  SELECT r.id FROM found f,"
		"  LATERAL (SELECT id FROM harness.run WHERE parent_id = f.id OFFSET 0) r) "
		"SELECT id FROM found",
		{TEXTOID},
		.latest = true};

	return rows_ids(STATEMENT_RUN(&statement, param_text(tenant_id)), "id");
}

bool
erase_lock_runs(const List *run_ids)
{
	static Statement lock_entries = {
		"WITH entry AS MATERIALIZED (SELECT stage, owner FROM harness.queue"
		"  WHERE run_id = ANY ($1) ORDER BY run_id FOR UPDATE) "
		"SELECT count(*) AS busy FROM entry WHERE stage = 'active' OR owner IS NOT NULL",
		{INT8ARRAYOID},
		.latest = true};
	static Statement lock_runs = {
		"SELECT count(*) FROM (SELECT FROM harness.run WHERE id = ANY ($1) ORDER BY id FOR UPDATE) r",
		{INT8ARRAYOID},
		.latest = true};
	NullableDatum ids = PARAM(ids_to_array(run_ids));
	Rows rows;

	/* Whoever had a run's lock may have put it back in the queue. */
	STATEMENT_RUN(&lock_entries, ids);
	STATEMENT_RUN(&lock_runs, ids);
	rows = STATEMENT_RUN(&lock_entries, ids);
	return rows_int(&rows, 0, "busy") == 0;
}

Census
erase_census(const List *run_ids)
{
	static Statement statement = {
		"SELECT count(*) AS unfinished, min(id) AS first, (SELECT count(*) FROM harness.call"
		"  WHERE run_id = ANY ($1) AND kind = 'hook' AND finished_at IS NULL) AS undelivered "
		"FROM harness.run WHERE id = ANY ($1) AND finished_at IS NULL",
		{INT8ARRAYOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids)));

	return (Census){rows_int(&rows, 0, "unfinished"), rows_int(&rows, 0, "first"),
					rows_int(&rows, 0, "undelivered")};
}

/*
 * A ceiling has no tenant_id.  It is the tenant's if its key is one of the tenant's own, if its
 * account is the tenant's, or if the tenant is the part of its key that the budget's "per"
 * calls tenant_id.  A key of several parts is a JSON array.
 */
static void
erase_ceilings(const char *tenant_id, const char *key)
{
	static Statement statement = {
		"DELETE FROM harness.ceiling c WHERE EXISTS (SELECT FROM harness.account a"
		"  WHERE a.key = c.key AND a.budget = c.budget AND a.tenant_id = $1) "
		"OR EXISTS (SELECT FROM harness.definition d,"
		"  json_array_elements_text(d.spec -> 'per') WITH ORDINALITY AS per (path, n)"
		"  WHERE d.kind = 'budget' AND d.name = c.budget AND per.path = 'tenant_id'"
		"  AND $2 = CASE WHEN json_array_length(d.spec -> 'per') = 1 THEN c.key"
		"    WHEN c.key ~ $3 THEN c.key::json ->> (per.n::int - 1) END) "
		"OR starts_with(c.key, $4) "
		"OR (c.key = $2 AND NOT EXISTS (SELECT FROM harness.definition d"
		"  WHERE d.kind = 'budget' AND d.name = c.budget))",
		{TEXTOID, TEXTOID, TEXTOID, TEXTOID},
		.latest = true};

	/* A string as json_write() spells it, so that no other key reaches the cast to json. */
	const char *string =
		"\"([^\"\\\\\\x01-\\x1f]|\\\\[\"\\\\bfnrt]|\\\\u00[01][1-9a-f]|\\\\u0010)*\"";

	STATEMENT_RUN(&statement, param_text(tenant_id), param_text(key),
				  param_text(psprintf("^\\[%s(, ?%s)+\\]$", string, string)),
				  param_text(ledger_tenant_key(tenant_id, "")));
}

bool
erase_tenant_rows(const char *tenant_id, const char *key, const List *run_ids)
{
	static Statement statement = {
		"WITH entries AS (DELETE FROM harness.queue WHERE run_id = ANY ($2)), "
		"claims AS (DELETE FROM harness.lease WHERE tenant_id = $1), "
		"memories AS (DELETE FROM harness.memory"
		"  WHERE tenant_id = $1 OR run_id IN (SELECT unnest($2))), "
		"accounts AS (DELETE FROM harness.account WHERE tenant_id = $1 RETURNING held) "
		"SELECT count(*) AS holds FROM accounts WHERE held <> 0",
		{TEXTOID, INT8ARRAYOID},
		.latest = true};
	Rows rows;

	erase_ceilings(tenant_id, key);
	attachment_erase(tenant_id, run_ids);
	identity_erase_tenant(tenant_id);
	prune_delete_runs(run_ids);
	rows = STATEMENT_RUN(&statement, param_text(tenant_id), PARAM(ids_to_array(run_ids)));
	return rows_int(&rows, 0, "holds") == 0;
}
