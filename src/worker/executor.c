/*
 * executor.c
 *		The background worker that advances the runs of one database.
 *
 * It repeats its cycle for as long as there is work, and leaves soon after, even if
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
#include "shmem/places.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "shmem/watchdog.h"
#include "util/ids.h"
#include "util/interrupts.h"
#include "util/settings.h"
#include "worker/cycle.h"
#include "worker/run_cache.h"
#include "worker/upkeep.h"

#define FIRST_BATCH 8
#define NAP_MS 20
#define FAILURE_THROTTLE_MS 1000
#define STATISTICS_DELAY_MS 1000

/* Enough for most cycles, which then ask nothing of malloc(). */
#define CYCLE_MEMORY_KEPT ((Size) 1024 * 1024)

PGDLLEXPORT void harness_executor_main(Datum argument);

static int work_in_hand; /* taken from the pool, and not yet seen to */
static int64 slow_run;	 /* the run that it keeps a place for */
static bool has_served;
static bool leaves_nothing;

static int batch_limit = FIRST_BATCH;
static int lone_cycles; /* still to go, after a batch has failed */

static void
release_slot(int code, Datum argument)
{
	Oid database = my_slot->database;
	WaitingDatabase *entry;

	if (watchdog_overdue_call() != 0)
		pool_note_overdue(watchdog_overdue_call());
	watchdog_stop();
	place_leave();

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
		slot->process = MyProc;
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

/*
 * Takes the database's work flags.  If there are none and "may_rest" is set, the slot becomes
 * idle.  A burst of slow calls leaves more executors than quick work needs; the surplus take no
 * work.
 */
static int
take_work(bool may_rest)
{
	WaitingDatabase *entry = NULL;
	bool is_leaving;
	int work = 0;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	is_leaving = my_slot->should_leave && has_served;
	if (!is_leaving && slow_run == 0 && !pool_can_spare_me())
		entry = pool_database(MyDatabaseId, false);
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
plan_cycle(Cycle *cycle, List *kept)
{
	bool any_left;

	if (pg_atomic_read_u64(&my_slot->token) == 0)
		pg_atomic_write_u64(&my_slot->token, pool_new_token());
	cycle->token = (int64) pg_atomic_read_u64(&my_slot->token);
	cycle->kept = kept;
	cycle->alone = lone_cycles > 0;
	cycle->limit = cycle->alone ? 1 : batch_limit;

	/* One that is to leave takes nothing more, and gives its runs back to the queue. */
	if (my_slot->should_leave && has_served)
		cycle->limit = 0;
	if (cycle->limit == 0 || (cycle->alone && kept != NIL))
	{
		cycle->work_left = cycle->work;
		cycle->work = 0;
		return;
	}

	cycle->replies = exchange_take(cycle->limit, kept == NIL, &any_left);
	if (any_left)
		cycle->work_left |= WORK_REPLIES;
	if (cycle->limit > 1 && list_length(cycle->replies) == cycle->limit)
		cycle->work_left |= WORK_BACKLOG;
}

/* Sizes the next batch so that its jobs fit in the time that a cycle has for jobs. */
static void
adapt(const Cycle *cycle, bool succeeded, int jobs_done)
{
	if (!succeeded && !cycle->alone)
		lone_cycles = list_length(cycle->picked);
	else if (cycle->alone)
		lone_cycles--;
	else if (cycle->slow_run != 0)
		return;
	else if (jobs_done < list_length(cycle->jobs))
		batch_limit = Max(jobs_done, 1);
	else if (list_length(cycle->picked) >= batch_limit)
		batch_limit = Min(batch_limit * 2, MAX_BATCH);
}

/*
 * Only this executor knows how many conflicts a job has had, so it keeps its place to repeat such
 * a job.  Otherwise it gives the place up, and is then the first to look in the slow line.
 */
static void
settle_place(const Cycle *cycle)
{
	slow_run = 0;
	if (cycle->slow_run != 0 && cycle->jobs != NIL &&
		run_cache_entry(cycle->slow_run)->conflicts > 0)
		slow_run = cycle->slow_run;
	else if (place_leave() || cycle->freed_place)
		work_in_hand = WORK_SLOW;
}

/* Returns the ids of the runs that the next cycle must take up, in the current context. */
static List *
run_cycle(List *kept)
{
	Cycle cycle = {.work = work_in_hand, .slow_run = slow_run};
	List *still_kept;
	bool succeeded;

	plan_cycle(&cycle, kept);
	succeeded = cycle_batch(&cycle);
	if (cycle.uninstalled)
	{
		exchange_forget_database(MyDatabaseId);
		leave();
	}
	has_served |= succeeded;
	work_in_hand = 0;
	if (cycle.work_left)
		wake_database(MyDatabaseId, cycle.work_left);

	still_kept = cycle.locked_out;
	foreach_ptr(const Job, job, cycle.jobs)
		still_kept = ids_append(still_kept, job->run->id);
	foreach_ptr(int64, run_id, kept)
		run_cache_entry(*run_id)->kept = false;
	foreach_ptr(int64, run_id, still_kept)
		run_cache_entry(*run_id)->kept = true;

	adapt(&cycle, succeeded, cycle_jobs(&cycle));
	settle_place(&cycle);
	run_cache_trim(cycle.picked);
	pgstat_report_stat(false);
	if (cycle.picked == NIL && (!succeeded || still_kept != NIL))
		nap(succeeded ? NAP_MS : FAILURE_THROTTLE_MS);
	return still_kept;
}

void
harness_executor_main(Datum argument)
{
	MemoryContext cycles[2];
	TimestampTz idle_since;
	List *kept = NIL;

	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	attach_slot(DatumGetInt32(argument));
	BackgroundWorkerInitializeConnectionByOid(my_slot->database, InvalidOid, 0);
	pin_settings();
	activity_begin("HarnessExecutorMain");

	/* A cycle's memory lasts through the next, which reads the list of runs it kept. */
	for (size_t i = 0; i < lengthof(cycles); i++)
		cycles[i] = AllocSetContextCreate(TopMemoryContext, "harness cycle", CYCLE_MEMORY_KEPT,
										  CYCLE_MEMORY_KEPT, ALLOCSET_DEFAULT_MAXSIZE);
	idle_since = GetCurrentTimestamp();

	for (unsigned int number = 0;; number++)
	{
		MemoryContextReset(cycles[number % 2]);
		MemoryContextSwitchTo(cycles[number % 2]);
		interrupts_process();

		work_in_hand |= take_work(kept == NIL && work_in_hand == 0);
		if (work_in_hand == 0 && kept == NIL)
		{
			rest(idle_since);
			continue;
		}
		kept = run_cycle(kept);
		upkeep_tend();
		idle_since = GetCurrentTimestamp();
	}
}
