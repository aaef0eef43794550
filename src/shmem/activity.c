/*
 * activity.c
 *		What the workers show in pg_stat_activity.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/stringinfo.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

#include "shmem/activity.h"
#include "util/compat.h"

#define MOST_RUNS_NAMED 8

uint32 activity_wait_event = PG_WAIT_EXTENSION;

void
activity_begin(const char *wait_event_name)
{
	/* As a setting, it reaches the log too, and comes back after a tool has changed it. */
	SetConfigOption("application_name", "harness", PGC_USERSET, PGC_S_OVERRIDE);
	activity_wait_event = new_wait_event(wait_event_name);
	pgstat_report_activity(STATE_IDLE, NULL);
}

void
activity_show(BackendState state, const char *query)
{
	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(state, query);
}

void
activity_show_batch(const List *run_ids)
{
	int count = list_length(run_ids);
	StringInfoData query;

	if (count == 0)
		return;
	initStringInfo(&query);
	appendStringInfoString(&query, count == 1 ? "advancing run" : "advancing runs");
	for (int i = 0; i < Min(count, MOST_RUNS_NAMED); i++)
		appendStringInfo(&query, "%s " INT64_FORMAT, i > 0 ? "," : "",
						 *(const int64 *) list_nth(run_ids, i));
	if (count > MOST_RUNS_NAMED)
		appendStringInfo(&query, " and %d more", count - MOST_RUNS_NAMED);
	pgstat_report_activity(STATE_RUNNING, query.data);
}
