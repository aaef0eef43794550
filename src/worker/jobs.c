/*
 * jobs.c
 *		The transactions in which an executor runs users' code, one for each job.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "function/role.h"
#include "isolation/exclusion.h"
#include "isolation/predicate_locks.h"
#include "shmem/activity.h"
#include "shmem/pause.h"
#include "shmem/places.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "shmem/watchdog.h"
#include "store/key_lock.h"
#include "store/run.h"
#include "util/fault.h"
#include "util/ids.h"
#include "util/settings.h"
#include "worker/cycle.h"
#include "worker/run_cache.h"
#include "worker/slow_line.h"
#include "worker/transaction.h"

/* After this long, the executor leaves its remaining jobs and takes up waiting replies. */
#define JOBS_TIME_MS 100

/* After so many serialization failures, a job waits until it has its tool to itself. */
#define CONFLICTS_BEFORE_QUEUEING 2

/* After this many serialization failures, a job goes alone; see isolation/exclusion.h. */
#define CONFLICTS_BEFORE_GOING_ALONE 4

/* A job that fails this often is probably raising the error itself, so its call fails. */
#define MAX_CONFLICTS 100

/*
 * By now the user's deferred triggers have run.  What remains of the commit is the wait for a
 * standby, which the watchdog must not cancel.
 */
static void
relax_before_commit(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT)
		watchdog_relax();
}

/*
 * The run's last executor exited during this job.  That is counted in a transaction of its own
 * before the job is repeated, so that a call that kills its process is not repeated for ever.
 */
static void
count_recovery(void *argument)
{
	const Job *job = argument;

	transaction_begin(XACT_READ_COMMITTED);
	if (!transaction_lock_installation())
		proc_exit(0);
	apply_recovery(job->run, linitial(job->calls));
	store_save_calls(job->run);
	transaction_commit(DURABLE_AS_SET);
}

typedef struct JobRun
{
	Job *job;
	int64 code; /* what it is timed under: its own code, never that of its keys */
	bool goes_alone;
	TimestampTz began_at;
	int64 key_wait_ms; /* left out of that time */
	bool has_begun;	   /* it is past waiting for its locks */
	bool is_committing;
} JobRun;

/*
 * Waits for the job's budget keys.  The wait is timed under the keys' code, so that a busy key
 * does not make the tool look slow.
 *
 * A slow job that held the keys throughout would block every other call of those budgets.  So it
 * releases them at once, and the gate locks them again when it charges the call.  Waiting here is
 * still useful: it keeps the tool from starting while another transaction is holding a key for
 * long.  A late lock can make the job fail and be repeated, so a job that has had several
 * conflicts keeps its keys.
 */
static void
lock_budget_keys(JobRun *attempt, int conflicts)
{
	Job *job = attempt->job;
	int64 key_code = slow_line_key_code(job);
	TimestampTz asked_at = GetCurrentTimestamp();

	place_switch_code(key_code);
	keys_lock(job->budget_keys);
	if (attempt->code == key_code)
		attempt->code = slow_line_own_code(job);
	place_switch_code(attempt->code);
	attempt->key_wait_ms = TimestampDifferenceMilliseconds(asked_at, GetCurrentTimestamp());
	slowness_note_call(key_code, attempt->key_wait_ms, EXERTION_UNKNOWN);

	job->locks_late = conflicts < CONFLICTS_BEFORE_QUEUEING && slowness_is_slow(attempt->code) &&
					  job_can_lock_late(job);
	if (job->locks_late)
		keys_unlock(job->budget_keys);
}

static void
lock_before_snapshot(JobRun *attempt, int conflicts)
{
	const Job *job = attempt->job;
	List *tool = ids_append(NIL, key_for("tool", job->tool ? job->tool : ""));

	if (conflicts >= CONFLICTS_BEFORE_QUEUEING)
		keys_lock(tool);
	else if (job->is_guarded)
		keys_lock_shared(tool);
	job_lock(job, false);
	if (job->budget_keys != NIL)
		lock_budget_keys(attempt, conflicts);
}

/* A run's events are delivered even after its deadline. */
static int64
longest_lock_wait_ms(const JobRun *attempt)
{
	const Job *job = attempt->job;

	if (((const Call *) linitial(job->calls))->kind == CALL_HOOK)
		return harness_tool_timeout_ms;
	return job_ms_before_deadline(job->run, harness_tool_timeout_ms, attempt->began_at);
}

static void
perform(void *argument)
{
	JobRun *attempt = argument;
	Job *job = attempt->job;
	int conflicts = run_cache_entry(job->run->id)->conflicts;

	transaction_begin(attempt->goes_alone ? XACT_READ_COMMITTED : job->isolation);
	if (attempt->goes_alone)
		exclusion_go_alone();
	watchdog_watch(0, longest_lock_wait_ms(attempt));
	if (!transaction_lock_installation())
		proc_exit(0);
	lock_before_snapshot(attempt, conflicts);
	attempt->has_begun = true;
	watchdog_relax();

	role_adopt_session(job->role);
	job_perform(job, false);
	attempt->is_committing = true;
	FAULT_POINT("job.before_commit");
	watchdog_watch(((const Call *) linitial(job->calls))->id, harness_tool_timeout_ms);
	transaction_commit(job->isolation == XACT_SERIALIZABLE ? DURABLE_AS_SET : DURABLE_LATER);
	FAULT_POINT("job.after_commit");
}

/*
 * A shortage that the user's code caused is not reported as the server's.  That also keeps the
 * text of the user's error out of the log.
 */
static void
note_shortage(CachedRun *entry, const JobRun *attempt, const Shortage *shortage)
{
	int64 call_id = attempt->job->last_call_id ? attempt->job->last_call_id : entry->failed_call;

	if (shortage->blame != BLAME_WORK)
		shortages_note(shortage);
	run_cache_set_short_try(
		entry, &(ShortTry){call_id, *shortage, attempt->began_at, GetCurrentTimestamp()});
}

/*
 * The job's transaction was rolled back, so the failure is kept in the cache entry.  The run's
 * next batch reloads the run and records it.
 */
static void
note_failure(CachedRun *entry, const JobRun *attempt, const ErrorData *error, WatchdogAlarm alarm)
{
	const Shortage *shortage = shortage_of_error(error);

	run_cache_distrust(entry);

	/*
	 * The job timed out waiting for a lock, before its first call or in its commit.  A timeout
	 * within a call arrives here as a shortage already; see pass_on_shortage().
	 */
	if (alarm == ALARM_TIMEOUT && watchdog_was_blocked())
		shortage = shortage_of_lock_wait();
	if (shortage)
	{
		note_shortage(entry, attempt, shortage);
		return;
	}

	/*
	 * The job catches the errors of users' code, except those deferred to the commit.  So an error
	 * from before the commit arose in our own bookkeeping.
	 */
	entry->failed_to_record =
		!attempt->is_committing && alarm == ALARM_NONE && !job_error_is_transient(error);
	if (job_error_is_transient(error) && entry->conflicts < MAX_CONFLICTS)
		entry->conflicts++;
	else if (attempt->has_begun && alarm != ALARM_CANCELLED)
		run_cache_set_job_error(entry, error->message);
}

/* Only a job that commits is timed, since one that failed may have stopped at any point. */
static void
note_success(CachedRun *entry, const JobRun *attempt)
{
	int64 elapsed_ms = TimestampDifferenceMilliseconds(attempt->began_at, GetCurrentTimestamp());

	slowness_note_call(attempt->code, elapsed_ms - attempt->key_wait_ms, watchdog_exertion());
	entry->conflicts = 0;
}

/* Only the guards on a run's input, or on a result from outside, have no name. */
static const char *
shown_name(const Call *call)
{
	if (call->name)
		return call->name;
	return call->parent_id != 0 ? "after guards" : "start guards";
}

/* Chooses how the job is to be isolated, and returns whether the server has room for that. */
static bool
is_admitted(CachedRun *entry, JobRun *attempt)
{
	const Job *job = attempt->job;
	const Call *call = linitial(job->calls);
	const Shortage *shortage = NULL;

	entry->failed_call = call->id;
	entry->conflicts = Max(entry->conflicts, (int) call->detail.conflicts);
	attempt->goes_alone =
		job->isolation != XACT_READ_COMMITTED && entry->conflicts >= CONFLICTS_BEFORE_GOING_ALONE;
	if (job->isolation == XACT_SERIALIZABLE && !attempt->goes_alone)
		shortage = predicate_locks_shortage();
	if (shortage)
		note_shortage(entry, attempt, shortage);
	return shortage == NULL;
}

/* Performs the job under the watchdog, and leaves what came of it in the run's cache entry. */
static void
try_job(const Cycle *cycle, CachedRun *entry, JobRun *attempt)
{
	Job *job = attempt->job;
	ErrorData *error = NULL;
	WatchdogAlarm alarm;

	predicate_locks_economize();
	if (ids_contain(cycle->recovered, job->run->id))
		error = transaction_try(count_recovery, job);
	if (error == NULL)
		error = transaction_try(perform, attempt);

	alarm = watchdog_relax();
	if (((const Call *) linitial(job->calls))->kind != CALL_HOOK)
		entry->time = watchdog_job_time();
	watchdog_stop();
	predicate_locks_relax();
	role_release_session();

	if (error)
		note_failure(entry, attempt, error, alarm);
	else
		note_success(entry, attempt);
}

/* A job that may not begin is left to the run's next batch, which delays it or puts it in line. */
static void
run_job(Cycle *cycle, Job *job)
{
	CachedRun *entry = run_cache_entry(job->run->id);
	const Call *call = linitial(job->calls);
	JobRun attempt = {job, entry->code, .began_at = GetCurrentTimestamp()};
	bool has_place = cycle->slow_run != 0;

	activity_show(STATE_RUNNING,
				  psprintf("run " INT64_FORMAT ": %s", job->run->id, shown_name(call)));
	if (!is_admitted(entry, &attempt) || (!has_place && !place_begin_without(entry->code)))
		return;
	try_job(cycle, entry, &attempt);

	/* A place that was taken beforehand is given up later, by the executor's settle_place(). */
	if (!has_place)
		cycle->freed_place |= place_leave();
}

int
cycle_jobs(Cycle *cycle)
{
	static bool registered;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness job", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	TimestampTz started_at = GetCurrentTimestamp();
	int done = 0;

	if (!registered)
		RegisterXactCallback(relax_before_commit, NULL);
	registered = true;

	foreach_ptr(Job, job, cycle->jobs)
	{
		/* After a cancellation the inboxes come first: it may be for one of these runs. */
		if (pg_atomic_read_u64(&my_slot->token) == 0 || pg_atomic_read_u32(&my_slot->has_mail) ||
			TimestampDifferenceExceeds(started_at, GetCurrentTimestamp(), JOBS_TIME_MS) ||
			pause_is_on())
			break;
		if (role_needs_fresh_process(job->role))
			proc_exit(0);

		pg_atomic_write_u64(&my_slot->cancelled_run, 0);
		pg_atomic_write_u64(&my_slot->current_run, job->run->id);
		if (cycle->slow_run != 0 && cycle->locked_out != NIL)
			pool_yield_runs();
		run_job(cycle, job);
		pg_atomic_write_u64(&my_slot->current_run, 0);
		MemoryContextReset(scratch);
		done++;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return done;
}
