/*
 * executor.c
 *		The background worker that advances the runs of one database.
 *
 * It goes round for as long as there is work, and leaves soon after, even if
 * runs are waiting: a connected process would keep its database from being
 * dropped, and its slot from serving another.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exchange/exchange.h"
#include "function/role.h"
#include "shmem/activity.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "shmem/watchdog.h"
#include "util/ids.h"
#include "util/interrupts.h"
#include "util/settings.h"
#include "worker/round.h"
#include "worker/run_cache.h"
#include "worker/upkeep.h"

#define FIRST_BATCH 8
#define NAP_MS 20
#define FAILURE_THROTTLE_MS 1000
#define STATISTICS_DELAY_MS 1000

/* Enough for most rounds, which then ask nothing of malloc(). */
#define ROUND_MEMORY_KEPT ((Size) 1024 * 1024)

PGDLLEXPORT void harness_executor_main(Datum argument);

static int work_in_hand; /* taken from the pool, and not yet seen to */
static bool has_served;
static bool leaves_nothing;

static int batch_limit = FIRST_BATCH;
static int lone_rounds; /* still to go, after a turn has failed */

static void
release_slot(int code, Datum argument)
{
	Oid database = my_slot->database;
	WaitingDatabase *entry;

	if (watchdog_overdue_call() != 0)
		pool_note_overdue(watchdog_overdue_call());
	watchdog_stop();

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	pg_atomic_write_u64(&my_slot->token, 0);
	pg_atomic_write_u64(&my_slot->kept_token, 0);
	pg_atomic_write_u64(&my_slot->current_run, 0);
	my_slot->state = SLOT_FREE;
	leaves_nothing &= !my_slot->has_replies;
	my_slot->has_replies = false;
	entry = !leaves_nothing && !has_served ? pool_database(database, true) : NULL;
	if (entry)
		entry->not_before = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), FAILURE_THROTTLE_MS);
	LWLockRelease(pool->lock);
	my_slot = NULL;

	if (!leaves_nothing)
		wake_database(database, work_in_hand | WORK_QUEUE | WORK_REPLIES | WORK_ORPHANS);
	pool_poke_launcher();
}

/* A launcher that gave up on this start may have given the slot to another. */
static void
attach_slot(int number)
{
	ExecutorSlot *slot = &pool->slots[number];
	uint32 generation;

	memcpy(&generation, MyBgworkerEntry->bgw_extra, sizeof(generation));
	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	if (slot->state == SLOT_STARTING && slot->generation == generation)
	{
		slot->state = SLOT_BUSY;
		slot->latch = MyLatch;
		my_slot = slot;
	}
	LWLockRelease(pool->lock);
	if (my_slot == NULL)
		proc_exit(0);

	/* Registered before connecting, so that it runs after the last transaction has aborted. */
	before_shmem_exit(release_slot, 0);
}

/* A database's owner can set defaults for it, which must not change what the engine does. */
static void
pin_settings(void)
{
	static const char *const settings[][2] = {
		{"search_path", SAFE_SEARCH_PATH},
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"default_transaction_deferrable", "off"},
		{"row_security", "on"},
		{"exit_on_error", "off"},
		{"max_parallel_workers_per_gather", "0"},
		{"transaction_timeout", "0"},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
	{
		if (GetConfigOption(settings[i][0], true, false))
			SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
	}
}

/* Takes the database's work flags.  With none, and if "may_rest", the slot becomes idle. */
static int
take_work(bool may_rest)
{
	WaitingDatabase *entry;
	bool is_leaving;
	int work = 0;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	is_leaving = my_slot->should_leave && has_served;
	entry = is_leaving ? NULL : pool_database(MyDatabaseId, false);
	if (entry)
	{
		work = entry->work & ~WORK_BACKLOG;
		entry->work &= work ? WORK_BACKLOG : 0;
		pool_tidy_database(entry);
	}
	if (my_slot->has_replies && !is_leaving)
	{
		work |= WORK_REPLIES;
		my_slot->has_replies = false;
	}
	my_slot->state = work == 0 && may_rest ? SLOT_IDLE : SLOT_BUSY;
	LWLockRelease(pool->lock);
	return work;
}

static bool
nap(long timeout_ms)
{
	int events = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, timeout_ms,
						   activity_wait_event);

	return (events & WL_LATCH_SET) != 0;
}

/* The launcher looks again when the slot is free, and finds any work that came meanwhile. */
static void
leave(void)
{
	leaves_nothing = true;
	proc_exit(0);
}

static void
rest(TimestampTz idle_since)
{
	long left_ms = harness_executor_idle_ms -
				   TimestampDifferenceMilliseconds(idle_since, GetCurrentTimestamp());

	if (left_ms <= 0 || my_slot->should_leave)
		leave();
	pgstat_report_activity(STATE_IDLE, NULL);
	if (!nap(Min(left_ms, STATISTICS_DELAY_MS)))
		pgstat_report_stat(true);
}

static void
plan_round(Round *round, List *held)
{
	bool any_left;

	if (pg_atomic_read_u64(&my_slot->token) == 0)
		pg_atomic_write_u64(&my_slot->token, pool_new_token());
	round->token = (int64) pg_atomic_read_u64(&my_slot->token);
	round->held = held;
	round->alone = lone_rounds > 0;
	round->limit = round->alone ? 1 : batch_limit;

	/* One that is to leave takes nothing more, and gives its runs back to the queue. */
	if (my_slot->should_leave && has_served)
		round->limit = 0;
	if (round->limit == 0 || (round->alone && held != NIL))
	{
		round->work_left = round->work;
		round->work = 0;
		return;
	}

	round->replies = exchange_take(round->limit, held == NIL, &any_left);
	if (any_left)
		round->work_left |= WORK_REPLIES;
	if (round->limit > 1 && list_length(round->replies) == round->limit)
		round->work_left |= WORK_BACKLOG;
}

/* The batch is as large as its jobs can be got through in their time. */
static void
adapt(const Round *round, bool succeeded, int jobs_done)
{
	if (!succeeded && !round->alone)
		lone_rounds = list_length(round->claimed);
	else if (round->alone)
		lone_rounds--;
	else if (jobs_done < list_length(round->jobs))
		batch_limit = Max(jobs_done, 1);
	else if (list_length(round->claimed) >= batch_limit)
		batch_limit = Min(batch_limit * 2, MAX_BATCH);
}

/* Returns the ids of the runs that the next round must take up, in the current context. */
static List *
go_round(List *held)
{
	Round round = {.work = work_in_hand};
	List *still_held;
	bool succeeded;

	plan_round(&round, held);
	succeeded = round_turn(&round);
	if (round.uninstalled)
	{
		exchange_forget_database(MyDatabaseId);
		leave();
	}
	has_served |= succeeded;
	work_in_hand = 0;
	if (round.work_left)
		wake_database(MyDatabaseId, round.work_left);

	still_held = round.locked_out;
	foreach_ptr(const Job, job, round.jobs)
		still_held = ids_append(still_held, job->run->id);
	foreach_ptr(int64, run_id, held)
		run_cache_entry(*run_id)->held = false;
	foreach_ptr(int64, run_id, still_held)
		run_cache_entry(*run_id)->held = true;

	adapt(&round, succeeded, round_jobs(&round));
	run_cache_trim(round.claimed);
	pgstat_report_stat(false);
	if (round.claimed == NIL && (!succeeded || still_held != NIL))
		nap(succeeded ? NAP_MS : FAILURE_THROTTLE_MS);
	return still_held;
}

void
harness_executor_main(Datum argument)
{
	MemoryContext rounds[2];
	TimestampTz idle_since;
	List *held = NIL;

	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	attach_slot(DatumGetInt32(argument));
	BackgroundWorkerInitializeConnectionByOid(my_slot->database, InvalidOid, 0);
	pin_settings();
	activity_begin("HarnessExecutorMain");

	/* A round's memory lasts through the next, which reads the list of runs it held. */
	for (size_t i = 0; i < lengthof(rounds); i++)
		rounds[i] = AllocSetContextCreate(TopMemoryContext, "harness round", ROUND_MEMORY_KEPT,
										  ROUND_MEMORY_KEPT, ALLOCSET_DEFAULT_MAXSIZE);
	idle_since = GetCurrentTimestamp();

	for (unsigned int number = 0;; number++)
	{
		MemoryContextReset(rounds[number % 2]);
		MemoryContextSwitchTo(rounds[number % 2]);
		interrupts_process();

		work_in_hand = take_work(held == NIL);
		if (work_in_hand == 0 && held == NIL)
		{
			rest(idle_since);
			continue;
		}
		held = go_round(held);
		upkeep_tend();
		idle_since = GetCurrentTimestamp();
	}
}
