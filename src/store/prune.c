/*
 * prune.c
 *		Finds and removes what is no longer needed.
 *
 * An index on a run's ending would cost every batch.  Ids rise with time, so the
 * old runs are found at the start of the primary key instead.
 */
#include "postgres.h"

#include "store/prune.h"
#include "store/statement.h"
#include "store/table_sql.h"
#include "util/ids.h"

Stretch
prune_stretch(int64 after_id, int length, TimestampTz cutoff)
{
	static Statement statement = {
		"SELECT id, created_at < $3 AS is_old, parent_id IS NULL AND finished_at < $3 AS is_due "
		"FROM harness.run WHERE id > $1 ORDER BY id LIMIT $2",
		{INT8OID, INT8OID, TIMESTAMPTZOID}};
	Rows rows =
		STATEMENT_RUN(&statement, PARAM_INT(after_id), PARAM_INT(length), PARAM_TIME(cutoff));
	Stretch stretch = {.is_last = true};

	for (int i = 0; i < rows.count; i++)
	{
		stretch.last_id = rows_int(&rows, i, "id");
		if (rows_bool(&rows, i, "is_due"))
			stretch.roots = ids_append(stretch.roots, stretch.last_id);
		if (rows_bool(&rows, i, "is_old") && rows.count == length)
			stretch.is_last = false;
	}
	return stretch;
}

/*
 * A run that is kept needs its family, the other runs of its thread, and the one that it continues
 * or forks. After a restore, pending deliveries have no queue entry.
 */
List *
prune_unneeded(const List *root_ids, TimestampTz cutoff)
{
	static Statement statement = {
		"WITH RECURSIVE family (root, id) AS (SELECT id, id FROM unnest($1) id UNION ALL"
		"  SELECT f.root, r.id FROM family f,"
		"  LATERAL (SELECT id FROM harness.run WHERE parent_id = f.id OFFSET 0) r), "
		"member AS MATERIALIZED (SELECT * FROM family f, LATERAL ("
		"  SELECT finished_at, thread_id, started_by, coalesce(tenant_id, '') AS tenant,"
		"  coalesce(user_id, '') AS person FROM harness.run WHERE id = f.id OFFSET 0) r), "
		"thread AS MATERIALIZED (SELECT DISTINCT thread_id, started_by, tenant, person FROM member"
		"  WHERE thread_id IS NOT NULL), "
		"kept_thread AS MATERIALIZED (SELECT * FROM thread t WHERE (SELECT true FROM harness.run"
		"  WHERE thread_id = t.thread_id AND started_by = t.started_by"
		"  AND coalesce(user_id, '') = t.person"
		"  AND coalesce(tenant_id, '') = t.tenant AND (finished_at < $2) IS NOT TRUE"
		"  LIMIT 1)), "
		"needed AS MATERIALIZED (SELECT root FROM member m WHERE (finished_at < $2) IS NOT TRUE"
		"  OR (thread_id, started_by, tenant, person) IN (SELECT * FROM kept_thread)"
		"  OR EXISTS (SELECT FROM harness.queue WHERE run_id = m.id OFFSET 0)"
		" OR EXISTS (SELECT FROM harness.run WHERE undoes = m.id AND finished_at IS NULL OFFSET 0)"
		"  OR EXISTS (SELECT FROM harness.run"
		"    WHERE fork_of = m.id AND (finished_at < $2) IS NOT TRUE OFFSET 0)"
		"  OR EXISTS (SELECT FROM harness.call"
		"    WHERE run_id = m.id AND kind = 'hook' AND finished_at IS NULL OFFSET 0)"
		"  OR EXISTS (SELECT FROM harness.run"
		"    WHERE continues = m.id AND (finished_at < $2) IS NOT TRUE OFFSET 0)) "
		"SELECT root, id FROM member WHERE root NOT IN (SELECT root FROM needed) "
		"ORDER BY root, id DESC",
		{INT8ARRAYOID, TIMESTAMPTZOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM(ids_to_array(root_ids)), PARAM_TIME(cutoff));
	List *lineages = NIL;
	Lineage *lineage = NULL;

	for (int i = 0; i < rows.count; i++)
	{
		if (lineage == NULL || lineage->root_id != rows_int(&rows, i, "root"))
		{
			lineage = palloc(sizeof(Lineage));
			*lineage = (Lineage){rows_int(&rows, i, "root")};
			lineages = lappend(lineages, lineage);
		}
		lineage->ids = ids_append(lineage->ids, rows_int(&rows, i, "id"));
	}
	return lineages;
}

List *
prune_try_lock(const List *run_ids)
{
	static Statement statement = {
		"WITH locked AS MATERIALIZED (SELECT id FROM harness.run WHERE id = ANY ($1)"
		"  FOR UPDATE SKIP LOCKED) "
		"SELECT id FROM unnest($1) id EXCEPT SELECT id FROM locked",
		{INT8ARRAYOID}};

	return rows_ids(STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids))), "id");
}

/* The key of a run's or a step's own account is its id. */
void
prune_delete_runs(const List *run_ids)
{
	static Statement statement = {
		"WITH steps AS (DELETE FROM harness.step WHERE run_id = ANY ($1) RETURNING id), "
		"calls AS (DELETE FROM harness.call WHERE run_id = ANY ($1)), "
		"arguments AS (DELETE FROM harness.call_argument WHERE run_id = ANY ($1)), "
		"changes AS (DELETE FROM harness.change WHERE run_id = ANY ($1)), "
		"images AS (DELETE FROM harness.image WHERE run_id = ANY ($1)), "
		"messages AS (DELETE FROM harness.message WHERE run_id = ANY ($1)), "
		"events AS (DELETE FROM harness.event WHERE run_id = ANY ($1)), "
		"dry_writes AS (DELETE FROM harness.dry_write WHERE run_id = ANY ($1)), "
		"horizons AS (DELETE FROM harness.horizon WHERE run_id = ANY ($1)), "
		"revisions AS (DELETE FROM harness.revised_turn WHERE run_id = ANY ($1)), "
		"commands AS (DELETE FROM harness.inbox WHERE run_id = ANY ($1)), "
		"uses AS (DELETE FROM harness.attachment_use WHERE run_id = ANY ($1)), "
		"own AS (DELETE FROM harness.account"
		"  WHERE key = ANY (($1 || ARRAY(SELECT id FROM steps))::text[])"
		"  AND run_id IN (SELECT unnest($1)) IS TRUE), "
		"per_run AS (DELETE FROM harness.account WHERE key = ANY ($1::text[])"
		"  AND budget = ANY (ARRAY(SELECT name FROM harness.budgets WHERE per = '{run_id}'))) "
		"DELETE FROM harness.run WHERE id = ANY ($1)",
		{INT8ARRAYOID},
		.latest = true};
	static Statement kept = {
		"SELECT FROM harness.run WHERE id = ANY ($1)", {INT8ARRAYOID}, .latest = true};
	NullableDatum ids = PARAM(ids_to_array(run_ids));

	if (run_ids != NIL && STATEMENT_RUN(&statement, ids).count < list_length(run_ids) &&
		STATEMENT_RUN(&kept, ids).count > 0)
		table_sql_report_skipped("run");
}

List *
prune_windowed_budgets(void)
{
	static Statement statement = {
		"WITH RECURSIVE windowed (name) AS ("
		"  SELECT min(budget) FROM harness.account WHERE period_start > '-infinity'"
		"  UNION ALL"
		"  SELECT (SELECT min(budget) FROM harness.account"
		"          WHERE period_start > '-infinity' AND budget > w.name)"
		"  FROM windowed w WHERE w.name IS NOT NULL) "
		"SELECT name, name IN (SELECT name FROM harness.definition WHERE kind = 'budget')"
		"  AS has_versions FROM windowed WHERE name IS NOT NULL"};
	Rows rows = statement_run(&statement, NULL);
	List *budgets = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		WindowedBudget *budget = palloc(sizeof(WindowedBudget));

		*budget =
			(WindowedBudget){rows_text(&rows, i, "name"), rows_bool(&rows, i, "has_versions")};
		budgets = lappend(budgets, budget);
	}
	return budgets;
}

int
prune_windows(const char *budget, TimestampTz started_before, int64 limit)
{
	static Statement statement = {
		"DELETE FROM harness.account WHERE ctid = ANY (ARRAY("
		"  SELECT ctid FROM harness.account WHERE budget = $1 AND held = 0"
		"  AND period_start > '-infinity' AND period_start < $2"
		"  ORDER BY period_start LIMIT $3 FOR UPDATE SKIP LOCKED))",
		{TEXTOID, TIMESTAMPTZOID, INT8OID}};

	return STATEMENT_RUN(&statement, param_text(budget), PARAM_TIME(started_before),
						 PARAM_INT(limit))
		.count;
}

/*
 * Only a run that was started before a version was replaced can use it.  So it
 * is enough to read the oldest runs, and to spare what was replaced after them,
 * or after the start of a transaction that may yet commit a run.  The day allows
 * for the time that the replacing transaction took to commit.
 */
static List *
unused_versions(TimestampTz cutoff, int64 limit)
{
	static Statement statement = {
		"WITH oldest AS MATERIALIZED (SELECT id, agent_version, tool_versions, created_at"
		"  FROM harness.run ORDER BY id LIMIT 1000), "
		"used (version) AS (SELECT agent_version::text FROM oldest"
		"  UNION SELECT value FROM oldest, json_each_text(tool_versions)"
		"  UNION SELECT detail ->> 'version' FROM harness.call"
		"    WHERE run_id = ANY (ARRAY(SELECT id FROM oldest))) "
		"SELECT version AS id FROM harness.definition WHERE CASE WHEN replaced_at < $1 THEN"
		"  replaced_at + '24 hours' < (SELECT least(now(),"
		"    (SELECT max(created_at) FROM oldest HAVING count(*) = 1000),"
		"    (SELECT min(xact_start) FROM pg_stat_activity WHERE datname = current_database()),"
		"    (SELECT min(prepared) FROM pg_prepared_xacts WHERE database = current_database())))"
		"  AND version::text NOT IN (SELECT version FROM used WHERE version IS NOT NULL) END "
		"LIMIT $2",
		{TIMESTAMPTZOID, INT8OID},
		.latest = true};

	return rows_ids(STATEMENT_RUN(&statement, PARAM_TIME(cutoff), PARAM_INT(limit)), "id");
}

int
prune_definitions(TimestampTz cutoff, int64 limit)
{
	static Statement statement = {
		"DELETE FROM harness.definition WHERE version = ANY (ARRAY("
		"  SELECT version FROM harness.definition WHERE version = ANY ($1) FOR UPDATE SKIP LOCKED))",
		{INT8ARRAYOID}};
	List *versions = unused_versions(cutoff, limit);

	/* Even a DELETE of nothing would empty every cache of definitions. */
	return versions ? STATEMENT_RUN(&statement, PARAM(ids_to_array(versions))).count : 0;
}

void
prune_check_deferred_keys(void)
{
	static Statement statement = {
		"DO $$ DECLARE key text; BEGIN FOR key IN"
		"  SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint"
		"  WHERE condeferrable AND confrelid IN"
		"    (SELECT oid FROM pg_class WHERE relnamespace = 'harness'::regnamespace) "
		"LOOP EXECUTE format('SET CONSTRAINTS %s IMMEDIATE', key); END LOOP; END $$"};

	statement_run(&statement, NULL);
}
