/*
 * workers.c
 *		The rows of harness.workers.  pg_stat_activity shows them only to superusers.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "shmem/pool.h"
#include "util/text.h"

#define TYPE_PREFIX "harness "

PG_FUNCTION_INFO_V1(harness_worker_processes);

/* A run's id means something only in its own database. */
static int64
current_run_of(int pid)
{
	int64 run_id = 0;

	LWLockAcquire(pool->lock, LW_SHARED);
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];

		if (slot->state == SLOT_BUSY && slot->database == MyDatabaseId &&
			slot->latch->owner_pid == pid)
			run_id = (int64) pg_atomic_read_u64(&slot->current_run);
	}
	LWLockRelease(pool->lock);
	return run_id;
}

static void
add_worker(ReturnSetInfo *result, const char *kind, const PgBackendStatus *status)
{
	int64 run_id = current_run_of(status->st_procpid);
	Datum values[] = {CStringGetTextDatum(kind), Int32GetDatum(status->st_procpid),
					  ObjectIdGetDatum(status->st_databaseid), Int64GetDatum(run_id),
					  TimestampTzGetDatum(status->st_proc_start_timestamp)};
	bool nulls[lengthof(values)] = {[3] = run_id == 0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
harness_worker_processes(PG_FUNCTION_ARGS)
{
	int count = pool && access_has(ACCESS_MONITOR) ? pgstat_fetch_stat_numbackends() : 0;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 1; i <= count; i++)
	{
		const PgBackendStatus *status = &pgstat_get_local_beentry_by_index(i)->backendStatus;
		const char *type = GetBackgroundWorkerTypeByPid(status->st_procpid);

		if (type && text_has_prefix(type, TYPE_PREFIX))
			add_worker((ReturnSetInfo *) fcinfo->resultinfo, type + strlen(TYPE_PREFIX), status);
	}
	return (Datum) 0;
}
