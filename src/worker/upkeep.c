/*
 * upkeep.c
 *		What an executor does about harness.retention, between its cycles.
 *
 * The time of the next portion and the place that the sweep has reached are in
 * shared memory, so that one executor can take over from another, and none need
 * stay.  A sweep that finds nothing writes nothing.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "engine/retention.h"
#include "shmem/activity.h"
#include "shmem/pause.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "util/settings.h"
#include "worker/transaction.h"
#include "worker/upkeep.h"

#define PORTION_RUNS 100
#define PORTION_ROWS 1000
#define LOCK_TIMEOUT_MS 100

/* Sweeps begin a tenth of the retention apart, within these bounds. */
#define SHORTEST_INTERVAL_MS INT64CONST(1000)
#define LONGEST_INTERVAL_MS (INT64CONST(1000) * SECS_PER_HOUR)

typedef struct Portion
{
	Sweep sweep;
	bool has_more;
} Portion;

static TimestampTz
next_sweep_after(TimestampTz time)
{
	int64 interval_ms = (int64) harness_retention_s * 1000 / 10;

	return TimestampTzPlusMilliseconds(
		time, Min(Max(interval_ms, SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS));
}

/* Half of the pool's entries are left to the databases that have runs to advance. */
static void
schedule(TimestampTz time, int64 after_id)
{
	WaitingDatabase *entry;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	if (pool->database_count > MAX_WAITING_DATABASES / 2)
		time = 0;
	entry = pool_database(MyDatabaseId, time != 0);
	if (entry)
	{
		entry->prune_at = time;
		entry->pruned_through = after_id;
		pool_tidy_database(entry);
	}
	LWLockRelease(pool->lock);
	wake_at(time);
}

/* If a portion is due, puts the next one off, so that no other executor begins it too. */
static bool
take_portion(TimestampTz now, int64 *after_id)
{
	WaitingDatabase *entry;
	TimestampTz due_at;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	entry = pool_database(MyDatabaseId, false);

	/* A time further off than that is from a longer retention. */
	due_at =
		entry && entry->prune_at <= next_sweep_after(GetCurrentTimestamp()) ? entry->prune_at : 0;
	*after_id = entry ? entry->pruned_through : 0;
	if (entry && due_at <= now)
		entry->prune_at = next_sweep_after(now);
	LWLockRelease(pool->lock);

	if (due_at > now)
		wake_at(due_at);
	return due_at <= now;
}

static void
remove_portion(void *argument)
{
	Portion *portion = argument;

	transaction_begin(XACT_READ_COMMITTED);
	if (transaction_lock_installation())
		portion->has_more =
			retention_sweep(&portion->sweep) || retention_tidy(portion->sweep.cutoff, PORTION_ROWS);
	transaction_commit(DURABLE_LATER);
}

void
upkeep_tend(void)
{
	static bool may_be_scheduled = true;
	int lock_timeout = LockTimeout;
	TimestampTz now;
	TimestampTz next;
	ErrorData *error;
	Portion portion = {.sweep.max_runs = PORTION_RUNS};

	if (harness_retention_s == 0 || pause_is_on())
	{
		if (may_be_scheduled)
			schedule(0, 0);
		may_be_scheduled = false;
		return;
	}
	may_be_scheduled = true;
	now = GetCurrentTimestamp();
	if (!take_portion(now, &portion.sweep.after_id))
		return;

	activity_show(STATE_RUNNING, "removing old runs");
	portion.sweep.cutoff = now - harness_retention_s * USECS_PER_SEC;
	LockTimeout = LOCK_TIMEOUT_MS;
	error = transaction_try(remove_portion, &portion);
	LockTimeout = lock_timeout;
	if (error)
	{
		error->elevel = error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ? DEBUG1 : WARNING;
		ThrowErrorData(error);
	}

	/* It rests for as long as it worked, which leaves the runs half of one executor at least. */
	next = GetCurrentTimestamp();
	next = portion.has_more && !error ? next + (next - now) : next_sweep_after(next);
	schedule(next, portion.sweep.after_id);
}
