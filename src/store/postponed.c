/*
 * postponed.c
 *		The row of a run that no batch can advance just now.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/postponed.h"
#include "store/statement.h"

TimestampTz
store_active_since(int64 run_id)
{
	static Statement statement = {
		"SELECT active_since FROM harness.run WHERE id = $1 AND active_since IS NOT NULL",
		{INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id));

	if (rows.count == 0)
		return 0;
	return rows_time(&rows, 0, "active_since");
}

/* The new version tells an executor that has the run in memory to load it again. */
void
store_show_wait(int64 run_id, const char *reason_code, const char *reason, int64 worked_ms,
				TimestampTz until)
{
	static Statement show = {
		"UPDATE harness.run SET reason_code = $2, reason = $3, active_ms = active_ms + $4,"
		"  active_since = CASE WHEN active_since IS NOT NULL THEN $5 END "
		"WHERE id = $1 AND (active_since IS NOT NULL OR (status = 'queued' AND reason_code IS NULL))",
		{INT8OID, TEXTOID, TEXTOID, INT8OID, TIMESTAMPTZOID}};
	static Statement outdate = {"UPDATE harness.queue SET version = version + 1 WHERE run_id = $1",
								{INT8OID}};

	STATEMENT_RUN(&show, PARAM_INT(run_id), param_text(reason_code), param_text(reason),
				  PARAM_INT(worked_ms), PARAM_TIME(until));
	STATEMENT_RUN(&outdate, PARAM_INT(run_id));
}
