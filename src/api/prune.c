/*
 * prune.c
 *		prune().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/retention.h"

/* Once a call has removed a run, it reads at most one stretch for this many of its max_runs. */
#define RUNS_PER_STRETCH 25

/* Budget windows and definitions, for each run that it may remove. */
#define ROWS_PER_RUN 10

PG_FUNCTION_INFO_V1(harness_prune);

/*
 * Each call continues where this backend's last one stopped, so that a series of calls reads
 * the runs that stay only once.  It returns 0 only after it has seen them all.
 */
static int64
remove_runs(TimestampTz cutoff, int64 max_runs)
{
	static int64 after_id;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness prune", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Sweep sweep = {cutoff, max_runs, after_id};
	bool began_at_start = after_id == 0;

	for (int64 stretches = 0; !sweep.is_full; stretches++)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
		if (sweep.removed > 0 && stretches > max_runs / RUNS_PER_STRETCH)
			break;
		if (retention_sweep(&sweep))
			continue;
		if (began_at_start)
			break;
		began_at_start = true;
	}
	after_id = sweep.after_id;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return sweep.removed;
}

Datum
harness_prune(PG_FUNCTION_ARGS)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz cutoff =
		DatumGetTimestampTz(DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(now),
												required_datum(fcinfo, 0, "older_than")));
	int64 max_runs = required_bigint(fcinfo, 1, "max_runs");
	int64 removed;

	access_require_admin_command("prune");
	if (cutoff > now)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"older_than\" must not be negative"));
	if (max_runs < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"max_runs\" must be positive"));
	removed = remove_runs(cutoff, max_runs);
	(void) retention_tidy(cutoff, Min(max_runs, PG_INT32_MAX / ROWS_PER_RUN) * ROWS_PER_RUN);
	PG_RETURN_INT64(removed);
}
