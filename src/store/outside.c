/*
 * outside.c
 *		Finds the earlier calls of an outside agent.
 */
#include "postgres.h"

#include "store/outside.h"
#include "store/statement.h"

/* With "=" the key would drop out of the order, and the planner could walk the primary key. */
#define NEWEST_WITH(key)                                                                           \
	"SELECT * FROM harness.run WHERE " key " BETWEEN $1 AND $1 ORDER BY " key " DESC, id DESC "

int64
store_newest_equal_call(const Run *like)
{
	static Statement statement = {NEWEST_WITH("call_key") "LIMIT 1", {TEXTOID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(like->call_key));

	return rows.count > 0 ? rows_int(&rows, 0, "id") : 0;
}

bool
store_other_call_came_after(const Run *run)
{
	static Statement statement = {
		"SELECT FROM harness.run WHERE (tool_key, id) > ($1, $2) AND tool_key <= $1 "
		"AND status = 'completed' AND call_key IS DISTINCT FROM $3 LIMIT 1",
		{TEXTOID, INT8OID, TEXTOID},
		.latest = true};

	return STATEMENT_RUN(&statement, param_text(run->tool_key), PARAM_INT(run->id),
						 param_text(run->call_key))
			   .count > 0;
}

TimestampTz
store_last_result_at(const char *tool_key)
{
	static Statement statement = {
		"SELECT finished_at FROM (" NEWEST_WITH(
			"tool_key") "OFFSET 0) r "
						"WHERE status = 'completed' AND output IS NOT NULL LIMIT 1",
		{TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(tool_key));

	return rows.count > 0 ? rows_time(&rows, 0, "finished_at") : 0;
}
