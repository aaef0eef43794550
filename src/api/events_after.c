/*
 * events_after.c
 *		events_after(), with which a client follows all runs.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"

#include "api/access.h"
#include "api/arguments.h"
#include "shmem/durable.h"
#include "store/event.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_events_after);

static void
check_can_follow(void)
{
	/* Only the primary has the locks that say which events have yet to commit. */
	access_require_primary("follow events");
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot follow events above isolation level READ COMMITTED"),
				errdetail("The transaction's snapshot could hide an event for good."));
}

static void
check_cursor(int64 cursor)
{
	if (cursor < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" must not be negative", "cursor"));
	if (cursor > event_last_id())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cursor " INT64_FORMAT " is ahead of this database's events", cursor),
				errdetail("It is from another database, or events were lost in a restore or in "
						  "an asynchronous failover."),
				errhint("Go on from an earlier event."));
}

Datum
harness_events_after(PG_FUNCTION_ARGS)
{
	int64 cursor = PG_ARGISNULL(0) ? 0 : PG_GETARG_INT64(0);
	int64 max_events = required_bigint(fcinfo, 1, "max_events");
	Tuplestorestate *rows;

	if (max_events < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" must be positive", "max_events"));
	check_can_follow();
	check_cursor(cursor);

	InitMaterializedSRF(fcinfo, 0);
	rows = ((ReturnSetInfo *) fcinfo->resultinfo)->setResult;
	events_read(cursor, event_horizon(), max_events, rows);

	/*
	 * Wait until these events are durable.  If a crash lost them, new events would reuse their
	 * ids, and the client's cursor would skip those.
	 */
	if (tuplestore_tuple_count(rows) > 0)
		durable_wait_for_all();
	return (Datum) 0;
}
