/*
 * performed.c
 *		The calls of a tool that were made, by every run.
 *
 * There may be millions, so they are read a page at a time.  Each statement takes
 * the tool, the time and id after which its page begins, and the page's length.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/performed.h"
#include "store/statement.h"
#include "store/table.h"
#include "util/ids.h"
#include "util/text.h"

#define KEY_DIGITS 15 /* hexadecimal */

#define PAGE_ROWS 200
#define PAGE_TYPES TEXTOID, TIMESTAMPTZOID, INT8OID, INT8OID

/* A condition on harness.actions a.  Dry runs see only their own family's calls, by $5. */
#define STANDS_OR_MAY                                                                              \
	"a.tool = $1 AND a.status IN ('attempted', 'unknown', 'confirmed') AND (NOT a.dry_run "        \
	"OR ($5 <> 0 AND a.run_id IN (SELECT id FROM harness.run WHERE dry_root_id = $5))) "
#define SELECT_ACTIONS "SELECT a AS action, a.run_id, a.id, a.started_at, a.args::text AS args "

static PerformedCall
read_call(const Rows *rows, int row)
{
	bool isnull;
	Datum action = SPI_getbinval(rows->tuples[row], rows->descriptor, 1, &isnull);

	return (PerformedCall){rows_int(rows, row, "run_id"), rows_int(rows, row, "id"),
						   rows_time(rows, row, "started_at"), rows_text(rows, row, "args"),
						   isnull ? NULL : DatumGetHeapTupleHeader(action)};
}

static void
read_pages(Statement *statement, const char *tool, TimestampTz since, int64 dry_root_id, int64 key,
		   PerformedVisitor *visit, void *argument)
{
	MemoryContext page =
		AllocSetContextCreate(CurrentMemoryContext, "harness calls", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(page);
	PerformedCall last = {.started_at = since};
	Rows rows;

	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(page);
		rows = STATEMENT_RUN(statement, param_text(tool), PARAM_TIME(last.started_at),
							 PARAM_INT(last.id), PARAM_INT(PAGE_ROWS), PARAM_INT(dry_root_id),
							 PARAM_INT(key));
		for (int i = 0; i < rows.count; i++)
		{
			last = read_call(&rows, i);
			visit(&last, argument);
		}
	} while (rows.count == PAGE_ROWS);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(page);
}

void
performed_scan(const Run *run, const char *tool, TimestampTz since, PerformedVisitor *visit,
			   void *argument)
{
	static Statement statement = {SELECT_ACTIONS
								  "FROM harness.actions a WHERE " STANDS_OR_MAY
								  "AND started_at >= $2 AND (started_at > $2 OR id > $3) "
								  "ORDER BY started_at, id LIMIT $4",
								  {PAGE_TYPES, INT8OID}};

	read_pages(&statement, tool, since, run->dry_root_id, 0, visit, argument);
}

/* A call that began twice has two rows in call_argument.  Matching started_at picks the latest. */
void
performed_look_up(const Run *run, const char *tool, int64 key, TimestampTz since,
				  PerformedVisitor *visit, void *argument)
{
	static Statement statement = {
		SELECT_ACTIONS
		"FROM harness.call_argument k, LATERAL (SELECT * FROM harness.actions"
		"  WHERE id = k.call_id OFFSET 0) a "
		"WHERE k.key = $6 AND k.started_at >= $2 AND (k.started_at > $2 OR k.call_id > $3) "
		"AND a.started_at = k.started_at AND " STANDS_OR_MAY
		"ORDER BY k.started_at, k.call_id LIMIT $4",
		{PAGE_TYPES, INT8OID, INT8OID}};

	read_pages(&statement, tool, since, run->dry_root_id, key, visit, argument);
}

void
performed_scan_begun(const char *tool, PerformedVisitor *visit, void *argument)
{
	static Statement statement = {
		"SELECT NULL AS action, run_id, id, started_at, args::text AS args FROM harness.actions "
		"WHERE tool = $1 AND started_at >= $2 AND (started_at > $2 OR id > $3) "
		"ORDER BY started_at, id LIMIT $4",
		{PAGE_TYPES},
		.latest = true};

	read_pages(&statement, tool, DT_NOBEGIN, 0, 0, visit, argument);
}

int64
performed_key(const char *text)
{
	return strtoi64(pnstrdup(text_sha256(text), KEY_DIGITS), NULL, 16);
}

bool
performed_is_filed(int64 key, int64 except_run_id)
{
	Snapshot snapshot = table_register_snapshot(list_make1("call_argument"));
	Rows rows = table_find("call_argument", "call_argument_key", "key", key, snapshot);

	UnregisterSnapshot(snapshot);
	for (int i = 0; i < rows.count; i++)
	{
		if (rows_int(&rows, i, "run_id") != except_run_id)
			return true;
	}
	return false;
}

void
performed_file(const PerformedCall *call, const List *keys)
{
	static Statement statement = {
		"INSERT INTO harness.call_argument (run_id, call_id, key, started_at) "
		"SELECT $1, $2, unnest($3), $4 ON CONFLICT DO NOTHING",
		{INT8OID, INT8OID, INT8ARRAYOID, TIMESTAMPTZOID},
		.latest = true};

	if (keys != NIL)
		STATEMENT_RUN(&statement, PARAM_INT(call->run_id), PARAM_INT(call->id),
					  PARAM(ids_to_array(keys)), PARAM_TIME(call->started_at));
}
