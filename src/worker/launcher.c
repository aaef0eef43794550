/*
 * launcher.c
 *		The background worker that starts executors for the databases with work.
 *
 * It joins no database.  It has each one probed when it starts, and from then
 * on follows shared memory.  When there are more databases with work than
 * executors, each is served for a while and then makes way.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "replication/syncrep.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exchange/exchange.h"
#include "shmem/activity.h"
#include "shmem/pause.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "shmem/wake.h"
#include "util/compat.h"
#include "util/interrupts.h"
#include "util/settings.h"
#include "util/text.h"
#include "worker/launcher.h"
#include "worker/share.h"
#include "worker/transaction.h"

/* How long an executor may stay while another database has none. */
#define QUANTUM_MS 250
#define START_TIMEOUT_MS 10000
#define NO_SLOT_RETRY_MS 100
#define CLOSED_DATABASE_RETRY_MS 1000
#define WARNING_INTERVAL_MS 60000
#define REPROBE_INTERVAL_MS 10000
#define PROBES_AT_ONCE 4
#define SHARE_INTERVAL_MS 100

PGDLLEXPORT void harness_launcher_main(Datum argument);

static List *to_probe; /* in TopMemoryContext */
static TimestampTz probed_at;
static TimestampTz next_look; /* 0 for none */
static bool lacks_slot;		  /* in this pass, with no executor at all */
static BackgroundWorkerHandle *handles[MAX_EXECUTORS];

static void
describe_worker(BackgroundWorker *worker, const char *type, const char *function)
{
	memset(worker, 0, sizeof(BackgroundWorker));
	worker->bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
	worker->bgw_start_time = BgWorkerStart_RecoveryFinished;
	strlcpy(worker->bgw_library_name, "harness", sizeof(worker->bgw_library_name));
	strlcpy(worker->bgw_function_name, function, sizeof(worker->bgw_function_name));
	strlcpy(worker->bgw_name, type, sizeof(worker->bgw_name));
	strlcpy(worker->bgw_type, type, sizeof(worker->bgw_type));
}

void
launcher_register(void)
{
	BackgroundWorker worker;

	describe_worker(&worker, "harness launcher", "harness_launcher_main");
	worker.bgw_restart_time = 1;
	RegisterBackgroundWorker(&worker);
}

static void
look_at(TimestampTz time)
{
	if (next_look == 0 || time < next_look)
		next_look = time;
}

/* Copies of the rows of pg_database. */
static List *
list_databases(void)
{
	List *databases = NIL;
	Relation catalog;
	TableScanDesc scan;
	HeapTuple tuple;

	transaction_begin(XACT_READ_COMMITTED);
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while (HeapTupleIsValid(tuple = heap_getnext(scan, ForwardScanDirection)))
	{
		if (!database_is_invalid_form((Form_pg_database) GETSTRUCT(tuple)))
			databases = lappend(databases, GETSTRUCT(heap_copytuple(tuple)));
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	transaction_commit(DURABLE_LATER);
	return databases;
}

/* A few at a time, so that the table of waiting databases does not fill with them. */
static void
probe_databases(TimestampTz now)
{
	if (to_probe == NIL && (probed_at == 0 || pool->overflowed))
	{
		if (probed_at != 0 && !TimestampDifferenceExceeds(probed_at, now, REPROBE_INTERVAL_MS))
		{
			look_at(TimestampTzPlusMilliseconds(probed_at, REPROBE_INTERVAL_MS));
			return;
		}
		pool->overflowed = false;
		probed_at = now;
		foreach_ptr(FormData_pg_database, database, list_databases())
		{
			MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

			if (!database->datistemplate)
				to_probe = lappend_oid(to_probe, database->oid);
			MemoryContextSwitchTo(caller);
		}
	}
	for (int i = 0; i < Min(pool->executor_limit, PROBES_AT_ONCE) && to_probe != NIL; i++)
	{
		wake_database(llast_oid(to_probe), WORK_RECOVERY);
		to_probe = list_delete_last(to_probe);
	}
	if (to_probe != NIL || probed_at == 0)
		look_at(TimestampTzPlusMilliseconds(now, NO_SLOT_RETRY_MS));
}

static void
add_work(WaitingDatabase *entry, int work, TimestampTz now)
{
	if (entry && entry->work == 0)
		entry->waiting_since = now;
	if (entry)
		entry->work |= work;
}

/* Frees the slots of executors that never started, and hears from those stuck in a tool. */
static void
tend_slots(TimestampTz now)
{
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];
		pid_t pid;

		if (pg_atomic_exchange_u32(&slot->left_orphans, 0))
			add_work(pool_database(slot->database, true), WORK_ORPHANS, now);
		if (slot->state != SLOT_STARTING)
			continue;
		if (handles[i] ? GetBackgroundWorkerPid(handles[i], &pid) == BGWH_STOPPED
					   : TimestampDifferenceExceeds(slot->launched_at, now, START_TIMEOUT_MS))
			slot->state = SLOT_FREE;
		else if (handles[i] == NULL)
			look_at(TimestampTzPlusMilliseconds(slot->launched_at, START_TIMEOUT_MS));
	}
}

static int
count_executors(Oid database, SlotState state)
{
	int count = 0;

	for (int i = 0; i < pool->slot_count; i++)
		count += pool->slots[i].state == state &&
				 (!OidIsValid(database) || pool->slots[i].database == database);
	return count;
}

static int
count_running(void)
{
	return pool->slot_count - count_executors(InvalidOid, SLOT_FREE);
}

static bool
another_would_help(Oid database)
{
	return count_executors(database, SLOT_IDLE) == 0 &&
		   count_executors(database, SLOT_STARTING) == 0 && !pool_has_enough_at_work(database);
}

/*
 * Code that turns slow without warning can stall every executor.  One more may then start beyond
 * the limit, on a worker slot that is usually left free.
 */
static bool
may_launch(void)
{
	int running = count_running();
	int stalled = 0;

	for (int i = 0; i < pool->slot_count; i++)
		stalled += pg_atomic_read_u32(&pool->slots[i].stalled) != 0;
	return running < pool->executor_limit || (harness_max_executors == SPARE_EXECUTORS &&
											  stalled == running && running < pool->slot_count);
}

/* Turns a time that has come into work. */
static void
ring(WaitingDatabase *entry, TimestampTz *alarm, int work, TimestampTz now)
{
	if (*alarm != 0 && *alarm <= now)
	{
		add_work(entry, work, now);
		*alarm = 0;
	}
	if (*alarm != 0)
		look_at(*alarm);
}

/* Those with no executor go first, then the longest waiting. */
typedef struct Need
{
	Oid database;
	bool attended; /* it has an executor, and only wants another */
	TimestampTz since;
} Need;

static int
compare_needs(const ListCell *a, const ListCell *b)
{
	const Need *left = lfirst(a);
	const Need *right = lfirst(b);

	if (left->attended != right->attended)
		return left->attended ? 1 : -1;
	return (left->since > right->since) - (left->since < right->since);
}

static List *
find_needs(TimestampTz now)
{
	List *needs = NIL;

	for (int i = pool->database_count - 1; i >= 0; i--)
	{
		WaitingDatabase *entry = &pool->databases[i];
		bool wants_another = (entry->work & WORK_BACKLOG) && another_would_help(entry->database);
		bool attended;

		entry->work &= ~WORK_BACKLOG;
		ring(entry, &entry->wake_at, WORK_QUEUE, now);
		ring(entry, &entry->slow_line_at, WORK_SLOW, now);

		/* No place should be kept free for a database that has stopped asking. */
		if (TimestampDifferenceExceeds(entry->asked_for_place_at, now, 3 * SLOW_LINE_POLL_MS))
			entry->wants_place_since = 0;

		attended = entry->work == 0 || pool_rouse_executor(entry->database);
		if (!attended && entry->not_before > now)
			look_at(entry->not_before);
		else if (!attended || wants_another)
		{
			needs = lappend(needs, palloc(sizeof(Need)));
			*(Need *) llast(needs) = (Need){entry->database, attended, entry->waiting_since};
		}
		pool_tidy_database(entry);
	}
	list_sort(needs, compare_needs);
	return needs;
}

/* Asks another database's executor to leave: an idle one, else the one that has stayed longest. */
static void
make_room(const Need *need, int waiting, TimestampTz now)
{
	ExecutorSlot *chosen = NULL;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];
		bool has_had_share = slot->state == SLOT_BUSY && !need->attended &&
							 TimestampDifferenceExceeds(slot->launched_at, now, QUANTUM_MS);

		if (slot->state == SLOT_FREE || pg_atomic_read_u32(&slot->stalled))
			continue;
		if (slot->should_leave)
			waiting--;
		else if (slot->database != need->database && (slot->state == SLOT_IDLE || has_had_share) &&
				 (chosen == NULL || slot->state > chosen->state ||
				  (slot->state == chosen->state && slot->launched_at < chosen->launched_at)))
			chosen = slot;
	}
	if (chosen && waiting > 0)
	{
		chosen->should_leave = true;
		SetLatch(chosen->latch);
	}
	LWLockRelease(pool->lock);
	if (!need->attended)
		look_at(TimestampTzPlusMilliseconds(now, NO_SLOT_RETRY_MS));
}

static void
warn_of_no_slot(TimestampTz now)
{
	static TimestampTz warned_at;

	if (count_running() > 0)
		return;
	lacks_slot = true;
	if (warned_at != 0 && !TimestampDifferenceExceeds(warned_at, now, WARNING_INTERVAL_MS))
		return;
	warned_at = now;
	ereport(WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("out of background worker slots"), errdetail("Runs of harness are waiting."),
			errhint("You might need to increase \"%s\".", "max_worker_processes"));
}

/* Only the launcher takes slots, so one found free stays free. */
static bool
launch(Oid database, TimestampTz now)
{
	BackgroundWorker worker;
	ExecutorSlot *slot = pool->slots;
	MemoryContext caller;
	int number;
	bool registered;

	if (!may_launch())
		return false;
	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	while (slot->state != SLOT_FREE)
		slot++;
	slot->state = SLOT_STARTING;
	slot->generation++;
	slot->database = database;
	slot->launched_at = now;
	slot->should_leave = false;
	LWLockRelease(pool->lock);

	number = (int) (slot - pool->slots);
	describe_worker(&worker, "harness executor", "harness_executor_main");
	worker.bgw_restart_time = BGW_NEVER_RESTART;
	worker.bgw_notify_pid = MyProcPid;
	worker.bgw_main_arg = Int32GetDatum(number);
	memcpy(worker.bgw_extra, &slot->generation, sizeof(slot->generation));

	if (handles[number])
		pfree(handles[number]);
	handles[number] = NULL;
	caller = MemoryContextSwitchTo(TopMemoryContext);
	registered = RegisterDynamicBackgroundWorker(&worker, &handles[number]);
	MemoryContextSwitchTo(caller);
	if (registered)
		return true;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	slot->state = SLOT_FREE;
	LWLockRelease(pool->lock);
	warn_of_no_slot(now);
	return false;
}

/* A database that is gone is forgotten; one that is closed to connections is tried later. */
static bool
is_open(Oid database, const List *databases, TimestampTz now)
{
	const FormData_pg_database *found = NULL;
	WaitingDatabase *entry;

	foreach_ptr(const FormData_pg_database, candidate, databases)
		found = candidate->oid == database ? candidate : found;
	if (found && found->datallowconn)
		return true;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	entry = pool_database(database, false);
	if (entry && found)
	{
		entry->not_before = TimestampTzPlusMilliseconds(now, CLOSED_DATABASE_RETRY_MS);
		look_at(entry->not_before);
	}
	else if (entry)
	{
		*entry = (WaitingDatabase){0};
		pool_tidy_database(entry);
	}
	LWLockRelease(pool->lock);
	if (found == NULL)
		exchange_forget_database(database);
	return false;
}

static void
serve_databases(TimestampTz now)
{
	List *needs;
	List *databases = NIL;
	int waiting = 0;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	tend_slots(now);
	needs = find_needs(now);
	LWLockRelease(pool->lock);

	foreach_ptr(const Need, need, needs)
	{
		if (!need->attended && databases == NIL)
			databases = list_databases();
		if ((need->attended || is_open(need->database, databases, now)) &&
			!launch(need->database, now))
			make_room(need, ++waiting, now);
	}
}

/* Only its own executor can tell what a new setting means for a database. */
static void
follow_settings(void)
{
	static int retention_s;
	static uint64 standbys;

	if (pause_publish() || retention_s != harness_retention_s ||
		standbys != text_hash(SyncRepStandbyNames, 0))
		probed_at = 0;
	retention_s = harness_retention_s;
	standbys = text_hash(SyncRepStandbyNames, 0);
}

static void
follow_other_workers(TimestampTz now)
{
	static TimestampTz counted_at;
	static int setting;

	if (setting == harness_max_executors && now >= counted_at &&
		!TimestampDifferenceExceeds(counted_at, now, SHARE_INTERVAL_MS))
		return;
	counted_at = now;
	setting = harness_max_executors;
	pool->executor_limit = share_executor_limit();
}

static void
note_lock_waits(void)
{
	for (int i = 0; i < pool->slot_count; i++)
	{
		if (pg_atomic_exchange_u32(&pool->slots[i].lacks_lock, 0))
			shortages_note_lock_wait(pool->slots[i].database);
	}
}

static void
show_activity(void)
{
	activity_show(STATE_IDLE, lacks_slot ? "out of background worker slots"
										 : psprintf("%d of %d executors running", count_running(),
													pool->executor_limit));
}

static void
withdraw_latch(int code, Datum argument)
{
	pool->launcher_latch = NULL;
}

void
harness_launcher_main(Datum argument)
{
	MemoryContext scratch;

	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	activity_begin("HarnessLauncherMain");
	pool->launcher_latch = MyLatch;
	before_shmem_exit(withdraw_latch, 0);

	scratch = AllocSetContextCreate(TopMemoryContext, "harness launcher", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(scratch);
	for (;;)
	{
		interrupts_process();

		next_look = 0;
		lacks_slot = false;
		note_lock_waits();
		follow_settings();
		follow_other_workers(GetCurrentTimestamp());
		probe_databases(GetCurrentTimestamp());
		serve_databases(GetCurrentTimestamp());
		show_activity();
		MemoryContextReset(scratch);
		pgstat_report_stat(false);

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (next_look ? WL_TIMEOUT : 0),
						 TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next_look),
						 activity_wait_event);
	}
}
