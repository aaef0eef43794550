/*
 * wake.c
 *		Tells the workers, through shared memory, that a database has work.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "shmem/pool.h"
#include "shmem/wake.h"
#include "util/ids.h"

/* How often to look at a run when there are no workers to announce a change. */
#define POLL_MS 50

StaticAssertDecl(WATCH_CHANNELS <= 64, "the channels must fit a uint64");

static bool has_committed;
static int work_pending;
static TimestampTz time_pending;
static uint64 channels_pending;
static uint64 records_pending;	 /* channels too */
static List *interrupts_pending; /* in TopTransactionContext */

void
wake_database(Oid database, int work)
{
	WaitingDatabase *entry;
	bool attended;

	if (pool == NULL)
		return;
	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	entry = pool_database(database, true);
	if (entry && entry->work == 0)
		entry->waiting_since = GetCurrentTimestamp();
	if (entry)
		entry->work |= work;
	attended = entry && !(work & WORK_BACKLOG) && pool_rouse_executor(database);
	LWLockRelease(pool->lock);

	if (!attended)
		pool_poke_launcher();
}

void
wake_for_replies(Oid database)
{
	wake_database(database, WORK_REPLIES);
}

/* Needs the lock.  Returns whether the launcher must be told. */
static bool
set_alarm(Oid database, TimestampTz time)
{
	WaitingDatabase *entry = pool_database(database, true);
	bool sooner = entry == NULL || entry->wake_at == 0 || time < entry->wake_at;

	if (entry && sooner)
		entry->wake_at = time;
	return sooner;
}

void
wake_at(TimestampTz time)
{
	bool sooner;

	if (pool == NULL || time == 0)
		return;
	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	sooner = set_alarm(MyDatabaseId, time);
	LWLockRelease(pool->lock);

	if (sooner)
		pool_poke_launcher();
}

void
wake_for_slow_line_at(TimestampTz time)
{
	WaitingDatabase *entry;
	bool sooner;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	entry = pool_database(MyDatabaseId, true);
	sooner = entry == NULL || entry->slow_line_at == 0 || time < entry->slow_line_at;
	if (entry && sooner)
		entry->slow_line_at = time;
	LWLockRelease(pool->lock);

	if (sooner)
		pool_poke_launcher();
}

/* A busy sender may be a long time about it, so the others are to look later. */
void
wake_sender(ExecutorSlot *sender, Oid database)
{
	bool attends;
	bool sooner = false;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	attends = pool_slot_attends(sender, database);
	sender->has_replies |= attends;
	if (attends && sender->state == SLOT_IDLE)
	{
		sender->state = SLOT_BUSY;
		SetLatch(sender->latch);
	}
	else if (attends)
		sooner = set_alarm(database,
						   TimestampTzPlusMilliseconds(GetCurrentTimestamp(), REPLY_RESERVED_MS));
	LWLockRelease(pool->lock);

	if (!attends)
		wake_for_replies(database);
	if (sooner)
		pool_poke_launcher();
}

static void
interrupt_run(int64 run_id)
{
	LWLockAcquire(pool->lock, LW_SHARED);
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];

		if (slot->database != MyDatabaseId)
			continue;
		pg_atomic_write_u32(&slot->has_mail, 1);
		if ((int64) pg_atomic_read_u64(&slot->current_run) == run_id)
			pg_atomic_write_u64(&slot->cancelled_run, run_id);
	}
	LWLockRelease(pool->lock);
}

uint64
wake_channel(int64 run_id)
{
	return UINT64CONST(1) << ((uint64) run_id % WATCH_CHANNELS);
}

void
wake_followers(uint64 channels)
{
	if (channels != 0)
		ConditionVariableBroadcast(&pool->followers[WATCH_CHANNELS]);
	for (; channels != 0; channels &= channels - 1)
		ConditionVariableBroadcast(&pool->followers[pg_rightmost_one_pos64(channels)]);
}

static void
announce_records(uint64 channels)
{
	for (uint64 left = channels; left != 0; left &= left - 1)
		pg_atomic_fetch_add_u32(&pool->record_changes[pg_rightmost_one_pos64(left)], 1);
	wake_followers(channels);
}

/*
 * An abort wakes the workers too, since they pass over locked runs.  After
 * PREPARE TRANSACTION they poll for as long as a prepared transaction remains.
 */
static void
wake_for_transaction(bool is_commit)
{
	if (is_commit)
	{
		wake_at(time_pending);
		announce_records(records_pending);
		foreach_ptr(int64, run_id, interrupts_pending)
			interrupt_run(*run_id);
		for (int i = 0; channels_pending != 0 && i < WATCH_CHANNELS; i++)
		{
			if (channels_pending & (UINT64CONST(1) << i))
				ConditionVariableBroadcast(&pool->watchers[i]);
		}
	}
	if (work_pending)
		wake_database(MyDatabaseId, is_commit ? work_pending : WORK_QUEUE);

	work_pending = 0;
	time_pending = 0;
	channels_pending = 0;
	records_pending = 0;
	interrupts_pending = NIL;
}

static void
at_transaction_end(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_COMMIT)
		has_committed = true;
	else if (event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
		wake_for_transaction(false);
}

/*
 * PostgreSQL sends a commit's invalidations after its callbacks.  A worker that was
 * woken before would miss a guard or hook that was defined along with its run.
 */
static void
at_resource_release(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *argument)
{
	if (!has_committed || phase != RESOURCE_RELEASE_AFTER_LOCKS)
		return;
	has_committed = false;
	wake_for_transaction(true);
}

static bool
follow_transactions(void)
{
	static bool registered;

	if (pool && !registered)
	{
		RegisterXactCallback(at_transaction_end, NULL);
		RegisterResourceReleaseCallback(at_resource_release, NULL);
		registered = true;
	}
	return registered;
}

void
wake_at_commit(void)
{
	if (follow_transactions())
		work_pending |= WORK_QUEUE;
}

void
wake_for_new_run_at_commit(void)
{
	if (follow_transactions())
		work_pending |= WORK_READY;
}

void
wake_after_commit_at(TimestampTz time)
{
	if (follow_transactions() && time != 0 && (time_pending == 0 || time < time_pending))
		time_pending = time;
}

void
wake_watchers_at_commit(int64 run_id)
{
	if (follow_transactions())
		channels_pending |= wake_channel(run_id);
}

void
wake_interrupt_at_commit(int64 run_id)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (follow_transactions())
		interrupts_pending = ids_append(interrupts_pending, run_id);
	MemoryContextSwitchTo(caller);
}

void
wake_prepare_to_watch(int64 run_id)
{
	if (pool)
		ConditionVariablePrepareToSleep(&pool->watchers[(uint64) run_id % WATCH_CHANNELS]);
}

/* "signal" is NULL where there are no workers. */
static void
sleep_on(ConditionVariable *signal, long timeout_ms)
{
	if (signal != NULL)
	{
		ConditionVariableTimedSleep(signal, timeout_ms, PG_WAIT_EXTENSION);
		ConditionVariableCancelSleep();
	}
	else
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 Min(timeout_ms, POLL_MS), PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
	CHECK_FOR_INTERRUPTS();
}

void
wake_watch(int64 run_id, long timeout_ms)
{
	sleep_on(pool ? &pool->watchers[(uint64) run_id % WATCH_CHANNELS] : NULL, timeout_ms);
}

void
wake_followers_at_commit(int64 run_id)
{
	if (follow_transactions())
		records_pending |= wake_channel(run_id);
}

uint32
wake_record_changes(int64 run_id)
{
	return pool ? pg_atomic_read_u32(&pool->record_changes[(uint64) run_id % WATCH_CHANNELS]) : 0;
}

static ConditionVariable *
signal_for(uint64 channels)
{
	return &pool->followers[pg_popcount64(channels) == 1 ? pg_rightmost_one_pos64(channels)
														 : WATCH_CHANNELS];
}

void
wake_prepare_to_follow(uint64 channels)
{
	if (pool)
		ConditionVariablePrepareToSleep(signal_for(channels));
}

void
wake_follow(uint64 channels, long timeout_ms)
{
	sleep_on(pool ? signal_for(channels) : NULL, timeout_ms);
}
