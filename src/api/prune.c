/*
 * prune.c
 *		prune().
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "store/prune.h"

PG_FUNCTION_INFO_V1(harness_prune);

Datum
harness_prune(PG_FUNCTION_ARGS)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz cutoff =
		DatumGetTimestampTz(DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(now),
												required_datum(fcinfo, 0, "older_than")));
	int64 max_runs = required_id(fcinfo, 1, "max_runs");

	access_require(ACCESS_ADMIN);
	access_refuse_inside_run("prune");
	access_require_primary("prune");
	if (cutoff > now || max_runs < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"older_than\" must not be negative, and \"max_runs\" must be positive"));
	PG_RETURN_INT64(prune_runs(cutoff, max_runs));
}
