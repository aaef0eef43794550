/*
 * delivery.c
 *		Finds deliveries across runs.
 */
#include "postgres.h"

#include "store/delivery.h"
#include "store/statement.h"

#define UNDELIVERED(condition)                                                                     \
	"SELECT run_id, json_agg(id) AS ids FROM harness.call c WHERE kind = 'hook' AND " condition    \
	" AND ($1 IS NULL OR name = $1) AND $2 IN (0, run_id) AND $3 IN (0, id) "                      \
	"AND (status IN ('failed', 'intended') OR (status = 'attempted' "                              \
	"  AND NOT EXISTS (SELECT FROM harness.queue q WHERE q.run_id = c.run_id))) "                  \
	"GROUP BY run_id ORDER BY run_id",                                                             \
	{                                                                                              \
		TEXTOID, INT8OID, INT8OID                                                                  \
	}

/* A statement for each index, since the plans are kept. */
List *
store_undelivered(const char *hook, int64 run_id, int64 delivery_id)
{
	static Statement by_id = {UNDELIVERED("id = $3")};
	static Statement by_run = {UNDELIVERED("run_id = $2")};
	static Statement by_hook = {UNDELIVERED("name = $1")};
	Statement *statement = delivery_id ? &by_id : run_id ? &by_run : &by_hook;
	Rows rows =
		STATEMENT_RUN(statement, param_text(hook), PARAM_INT(run_id), PARAM_INT(delivery_id));
	List *found = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		Undelivered *of_run = palloc(sizeof(Undelivered));

		of_run->run_id = rows_int(&rows, i, "run_id");
		of_run->ids = json_parse_stored(rows_text(&rows, i, "ids"));
		found = lappend(found, of_run);
	}
	return found;
}

/* OFFSET 0 keeps the cached plan from using the index of all the hook's deliveries. */
bool
store_delivery_is_untried(const char *hook, int64 run_id)
{
	static Statement statement = {
		"SELECT (attempts > 0 OR due_at IS NOT NULL)::int::bigint AS tried "
		"FROM (SELECT id, kind, name, status, attempts, due_at "
		"  FROM harness.call WHERE run_id = $2 OFFSET 0) c "
		"WHERE kind = 'hook' AND name = $1 AND status = 'intended' "
		"AND EXISTS (SELECT FROM harness.queue WHERE run_id = $2) ORDER BY id LIMIT 1",
		{TEXTOID, INT8OID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(hook), PARAM_INT(run_id));

	return rows.count > 0 && rows_int(&rows, 0, "tried") == 0;
}
