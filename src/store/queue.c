/*
 * queue.c
 *		Which runs need an executor, and when.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "util/ids.h"
#include "util/text.h"

#include "store/queue.h"
#include "store/table.h"

static List *
read_entries(Rows rows)
{
	return mapping_read_all(&queue_mapping, &rows, sizeof(QueueEntry));
}

List *
queue_try_lock(const List *run_ids)
{
	static Statement statement = {
		"SELECT * FROM harness.queue WHERE run_id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED",
		{INT8ARRAYOID}};

	return read_entries(STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids))));
}

QueueEntry *
queue_lock(int64 run_id)
{
	static Statement lock_entry = {
		"SELECT * FROM harness.queue WHERE run_id = $1 FOR NO KEY UPDATE", {INT8OID}};
	static Statement lock_run = {"SELECT FROM harness.run WHERE id = $1 FOR NO KEY UPDATE",
								 {INT8OID}};
	List *entries = read_entries(STATEMENT_RUN(&lock_entry, PARAM_INT(run_id)));

	if (entries == NIL)
	{
		/* Whoever held the run's lock may have put it back in the queue. */
		STATEMENT_RUN(&lock_run, PARAM_INT(run_id));
		entries = read_entries(STATEMENT_RUN(&lock_entry, PARAM_INT(run_id)));
	}
	return entries ? linitial(entries) : NULL;
}

List *
queue_existing(const List *run_ids)
{
	static Statement statement = {"SELECT run_id FROM harness.queue WHERE run_id = ANY ($1)",
								  {INT8ARRAYOID}};

	return rows_ids(STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids))), "run_id");
}

/* One row for each tenant visited, or for each run taken from it. */
static Rows
take_ready_from(const char *first_tenant, int limit, bool idle_tenants_only)
{
	static Statement statement = {
		"WITH RECURSIVE waiting (tenant) AS ("
		"  SELECT min(tenant) FROM harness.queue WHERE stage = 'ready' AND tenant >= $1"
		"  UNION ALL"
		"  SELECT (SELECT min(q.tenant) FROM harness.queue q"
		"          WHERE q.stage = 'ready' AND q.tenant > w.tenant)"
		"  FROM waiting w WHERE w.tenant IS NOT NULL), "
		"served AS MATERIALIZED ("
		"  SELECT tenant FROM waiting w WHERE tenant IS NOT NULL AND NOT ($3 AND EXISTS ("
		"    SELECT FROM harness.queue q WHERE q.stage = 'active' AND q.tenant = w.tenant"
		"    OFFSET 0))"
		"  LIMIT $2) "
		"SELECT s.tenant, taken.run_id FROM served s LEFT JOIN LATERAL ("
		"  SELECT run_id FROM harness.queue q WHERE q.stage = 'ready' AND q.tenant = s.tenant"
		"  ORDER BY priority DESC, run_id LIMIT $2 / (SELECT greatest(count(*), 1) FROM served)"
		"  FOR NO KEY UPDATE SKIP LOCKED) taken ON true",
		{TEXTOID, INT8OID, BOOLOID}};

	return STATEMENT_RUN(&statement, param_text(first_tenant), PARAM_INT(limit),
						 PARAM(BoolGetDatum(idle_tenants_only)));
}

List *
queue_take_ready(int limit, bool idle_tenants_only, bool *any_left)
{
	static char *next_tenant;
	List *ids = NIL;
	bool has_begun_anew = false;

	for (;;)
	{
		Rows rows = take_ready_from(next_tenant ? next_tenant : "", limit, idle_tenants_only);
		bool saw_all = next_tenant == NULL;
		int tenants = 0;
		int of_tenant = 0;
		int most_of_one = 0;
		const char *tenant = NULL;

		for (int i = 0; i < rows.count; i++)
		{
			const char *previous = tenant;
			int64 id = rows_int(&rows, i, "run_id");

			tenant = rows_text(&rows, i, "tenant");
			of_tenant = text_equal(previous, tenant) ? of_tenant + 1 : 1;
			tenants += of_tenant == 1;
			most_of_one = Max(most_of_one, of_tenant);
			if (id != 0)
				ids = ids_append(ids, id);
		}

		*any_left = ids != NIL && !(saw_all && most_of_one < limit / tenants);
		has_begun_anew |= saw_all;
		if (next_tenant)
			pfree(next_tenant);
		next_tenant = NULL;
		if (tenants == limit)
			next_tenant = MemoryContextStrdup(TopMemoryContext, psprintf("%s\x01", tenant));

		/* What is ready may all be locked, so one pass from the first tenant ends the search. */
		if (ids != NIL || (has_begun_anew && next_tenant == NULL))
			return ids;
	}
}

List *
queue_slow_codes(void)
{
	static Statement statement = {"WITH RECURSIVE waiting (code) AS ("
								  "  SELECT min(slow_code) FROM harness.queue WHERE stage = 'slow'"
								  "  UNION ALL"
								  "  SELECT (SELECT min(q.slow_code) FROM harness.queue q"
								  "          WHERE q.stage = 'slow' AND q.slow_code > w.code)"
								  "  FROM waiting w WHERE w.code IS NOT NULL) "
								  "SELECT code FROM waiting WHERE code IS NOT NULL"};

	return rows_ids(statement_run(&statement, NULL), "code");
}

QueueEntry *
queue_take_slow(int64 code, const char *last_tenant)
{
	static Statement statement = {
		"SELECT * FROM harness.queue WHERE stage = 'slow' AND slow_code = $1 AND tenant >= $2 "
		"ORDER BY tenant, priority DESC, run_id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED",
		{INT8OID, TEXTOID}};
	List *entries = NIL;

	if (last_tenant != NULL)
		entries = read_entries(STATEMENT_RUN(&statement, PARAM_INT(code),
											 param_text(psprintf("%s\x01", last_tenant))));
	if (entries == NIL)
		entries = read_entries(STATEMENT_RUN(&statement, PARAM_INT(code), param_text("")));
	return entries ? linitial(entries) : NULL;
}

bool
queue_has_other_slow(int64 run_id)
{
	static Statement statement = {
		"SELECT FROM harness.queue WHERE stage = 'slow' AND run_id <> $1 LIMIT 1", {INT8OID}};

	return STATEMENT_RUN(&statement, PARAM_INT(run_id)).count > 0;
}

int
queue_release_slow(int64 code, int limit)
{
	static Statement statement = {
		"SELECT run_id FROM harness.queue WHERE stage = 'slow' AND slow_code = $1 "
		"LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED",
		{INT8OID, INT8OID}};
	List *run_ids =
		rows_ids(STATEMENT_RUN(&statement, PARAM_INT(code), PARAM_INT(limit)), "run_id");

	queue_make_ready(run_ids);
	return list_length(run_ids);
}

TimestampTz
queue_wake_due(TimestampTz earliest, TimestampTz now)
{
	static Statement next_time = {
		"SELECT min(wake_at) AS next FROM harness.queue WHERE stage <> 'ready' AND wake_at >= $1",
		{TIMESTAMPTZOID}};
	static Statement wake = {"WITH due AS MATERIALIZED (SELECT run_id FROM harness.queue"
							 "  WHERE stage <> 'ready' AND wake_at BETWEEN $1 AND $2"
							 "  ORDER BY wake_at LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED) "
							 "UPDATE harness.queue q SET stage = 'ready', wake_at = $2 "
							 "FROM due WHERE q.run_id = due.run_id",
							 {TIMESTAMPTZOID, TIMESTAMPTZOID}};

	for (bool woken = false;; woken = true)
	{
		Rows rows = STATEMENT_RUN(&next_time, PARAM_TIME(earliest));
		NullableDatum next = rows_datum(&rows, 0, "next", TIMESTAMPTZOID);

		if (next.isnull)
			return 0;
		if (woken || DatumGetTimestampTz(next.value) > now)
			return DatumGetTimestampTz(next.value);
		STATEMENT_RUN(&wake, PARAM_TIME(earliest), PARAM_TIME(now));
	}
}

List *
queue_active(bool owned_only)
{
	static Statement statement = {"SELECT run_id, owner FROM harness.queue "
								  "WHERE stage = 'active' AND (owner IS NOT NULL OR NOT $1)",
								  {BOOLOID}};

	return read_entries(STATEMENT_RUN(&statement, PARAM(BoolGetDatum(owned_only))));
}

void
queue_make_ready(const List *run_ids)
{
	static Statement statement = {
		"WITH free AS MATERIALIZED (SELECT run_id FROM harness.queue WHERE run_id = ANY ($1)"
		"  FOR NO KEY UPDATE SKIP LOCKED) "
		"UPDATE harness.queue q SET stage = 'ready',"
		"  wake_at = CASE WHEN stage = 'ready' THEN wake_at ELSE clock_timestamp() END "
		"FROM free WHERE q.run_id = free.run_id",
		{INT8ARRAYOID}};

	if (run_ids != NIL)
		STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids)));
}

void
queue_postpone(const QueueEntry *entry, TimestampTz until)
{
	static Statement statement = {"UPDATE harness.queue SET stage = 'active', wake_at = $2, "
								  "failures = $3, owner = nullif($4, 0) WHERE run_id = $1",
								  {INT8OID, TIMESTAMPTZOID, INT8OID, INT8OID}};

	STATEMENT_RUN(&statement, PARAM_INT(entry->run_id), PARAM_TIME(until),
				  PARAM_INT(entry->failures), PARAM_INT(entry->owner));
}

void
queue_save(const List *runs)
{
	static Statement remove = {"WITH leases AS (DELETE FROM harness.lease WHERE run_id = ANY ($1)) "
							   "DELETE FROM harness.queue WHERE run_id = ANY ($2)",
							   {INT8ARRAYOID, INT8ARRAYOID}};
	List *changed = NIL;
	List *ended = NIL;
	List *done = NIL;

	foreach_ptr(Run, run, runs)
	{
		if (run_has_ended(run) && (run->queue.row.stored || run->took_lease))
			ended = ids_append(ended, run->id);
		if (run_has_ended(run) && !run_needs_queue(run))
		{
			if (run->queue.row.stored)
				done = ids_append(done, run->id);
			run->queue.row = (RowState){0};
		}
		else if (run->queue.row.dirty)
		{
			run->queue.failures = 0;
			changed = lappend(changed, &run->queue);
		}
	}
	table_write(&queue_mapping, changed);
	if (ended != NIL)
		STATEMENT_RUN(&remove, PARAM(ids_to_array(ended)), PARAM(ids_to_array(done)));
}

bool
queue_has_ready(void)
{
	static Statement statement = {"SELECT FROM harness.queue WHERE stage = 'ready' LIMIT 1"};

	return statement_run(&statement, NULL).count > 0;
}

bool
queue_has_prepared_transactions(void)
{
	static Statement statement = {
		"SELECT FROM pg_prepared_xacts WHERE database = current_database() LIMIT 1"};

	return max_prepared_xacts > 0 && statement_run(&statement, NULL).count > 0;
}
