/*
 * batch.c
 *		The transaction in which an executor advances a batch of runs.
 *
 * It runs at READ COMMITTED and executes no user's code.  Its requests are
 * staged before the commit and sent after it, so none leaves without its intent.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/advance.h"
#include "engine/arrival.h"
#include "engine/deliver.h"
#include "engine/obey.h"
#include "engine/stop.h"
#include "exchange/exchange.h"
#include "shmem/activity.h"
#include "shmem/places.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "shmem/slowness.h"
#include "shmem/wake.h"
#include "store/installation.h"
#include "store/origin.h"
#include "store/queue.h"
#include "store/run.h"
#include "util/fault.h"
#include "util/ids.h"
#include "util/text.h"
#include "worker/cycle.h"
#include "worker/run_cache.h"
#include "worker/slow_line.h"
#include "worker/transaction.h"

/* A user's open transaction may hold a budget or a thread.  Only its runs should wait. */
#define BATCH_LOCK_TIMEOUT_MS 2000
#define LONE_LOCK_TIMEOUT_MS 100

#define MAX_BATCH_FAILURES 3
#define MAX_RECOVERIES 10

/* The time in which no executor could record anything is not a run's working time. */
static void
excuse_halt(Batch *batch, Run *run)
{
	int64 halted_ms = run->active_since != 0 ? shortages_halted_ms(run->active_since) : 0;

	if (halted_ms > 0)
		apply_halt(batch, run, halted_ms);
}

/*
 * Corrects the run's working time for its last job.  If the clock was running, the job's waits for
 * locks are taken off, or the whole job if it met a shortage.  The clock is stopped while a run
 * waits out a shortage, so the work of the try that finally succeeds is added.
 *
 * This must come before any decision, since without it the run's time may seem to be up.
 */
static void
correct_for_job(Batch *batch, Run *run)
{
	CachedRun *entry = run_cache_entry(run->id);
	int64 change_ms = 0;

	if (run->active_since != 0)
		change_ms = entry->short_try ? -short_try_ms(entry->short_try) : -entry->time.locked_ms;
	else if (entry->short_try == NULL && text_equal(run->reason_code, WAITS_OUT_SHORTAGE))
		change_ms = entry->time.worked_ms;
	entry->time = (JobTime){0};
	if (change_ms != 0)
		apply_working_time(batch, run, change_ms);
}

static void
bring_in_replies(const Cycle *cycle, Batch *batch, Run *run)
{
	/* A reply may be what makes this run's batches fail, so it is no longer given any. */
	if (run->queue.failures >= MAX_BATCH_FAILURES)
		return;
	foreach_ptr(const ExchangeReply, arrival, cycle->replies)
	{
		if (arrival->run_id == run->id)
			arrival_take(batch, run, arrival->ticket, &arrival->reply);
	}
	foreach_ptr(int64, ticket, list_concat(run_tickets(run), run_delivery_tickets(run)))
	{
		if (!exchange_has(*ticket))
			arrival_take(batch, run, *ticket, NULL);
		else if (exchange_is_queued(*ticket))
			batch->unsent = ids_append(batch->unsent, *ticket);
	}
}

/* Returns false if none of the job's calls is the one that met the shortage. */
static bool
wait_out_shortage(Batch *batch, const Job *job, const ShortTry *failed)
{
	foreach_ptr(Call, call, failed ? job->calls : NIL)
	{
		const Outcome *ending;

		if (call->id != failed->call_id)
			continue;
		ending = shortage_wait(batch, job->run, call, failed);
		if (ending)
			job_fail(batch, job, call, *ending);
		else if (failed->shortage.resource == RESOURCE_LOCK)
		{
			/*
			 * A call that has met a lock has a new code.  Marking that as slow makes the next try
			 * take a place, and leave its budget keys free while it waits for the lock.
			 */
			slowness_note_call(slow_line_own_code(job), short_try_ms(failed), EXERTION_WAITS);
		}
		return true;
	}
	return false;
}

/* Records what the run's last job could not, and returns whether there was anything. */
static bool
settle_trouble(const Cycle *cycle, Batch *batch, const Job *job)
{
	CachedRun *entry = run_cache_entry(job->run->id);
	const Call *call = linitial(job->calls);
	bool recovered = ids_contain(cycle->recovered, job->run->id);
	const Call *overdue = NULL;
	bool troubled = true;

	foreach_ptr(const Call, suspect, recovered ? job->calls : NIL)
		overdue = pool_was_overdue(suspect->id) ? suspect : overdue;

	if (overdue)
		job_fail(
			batch, job, overdue,
			outcome_of(CALL_FAILED, "timeout",
					   "The call timed out and ignored its cancellation. Nothing was changed."));
	else if (entry->job_error && entry->failed_call == call->id)
		job_fail(batch, job, call,
				 entry->failed_to_record ? outcome_of_internal_error(entry->job_error)
										 : outcome_of(CALL_FAILED, "tool_error", entry->job_error));
	else if (recovered && call->recoveries >= MAX_RECOVERIES)
		job_fail(batch, job, call,
				 outcome_of(CALL_FAILED, "crashed",
							"The process that made the call kept ending. Nothing was changed."));
	else
		troubled = wait_out_shortage(batch, job, entry->short_try);

	if (entry->job_error)
		entry->conflicts = 0;
	run_cache_set_job_error(entry, NULL);
	run_cache_set_short_try(entry, NULL);
	return troubled;
}

/*
 * The count of conflicts is only in this executor's memory.  Another executor may make the call
 * next, so the count is stored with the call.
 */
static void
hand_on_conflicts(CachedRun *entry, Run *run, Call *call)
{
	if (entry->conflicts > 0 && entry->failed_call == call->id)
		apply_notes(run, call, NULL, &(CallDetail){.conflicts = entry->conflicts});
	entry->conflicts = 0;
}

/* Keeps the job for this cycle, or leaves it to the slow line or to any executor. */
static void
assign_job(Cycle *cycle, Batch *batch, Job *job)
{
	Run *run = job->run;
	int64 code = slow_line_code(job);
	bool has_place = run->id == cycle->slow_run && code == place_held();
	bool needs_place = !has_place && slowness_is_slow(code);

	if (!needs_place && (has_place || cycle->slow_run == 0) &&
		list_length(cycle->jobs) < cycle->limit)
	{
		run_cache_entry(run->id)->code = code;
		cycle->jobs = lappend(cycle->jobs, job);
		slow_line_clear_reason(batch, job);
		batch_schedule(batch, run, cycle->token, false);
		return;
	}

	hand_on_conflicts(run_cache_entry(run->id), run, linitial(job->calls));
	if (!needs_place)
	{
		cycle->work_left |= WORK_QUEUE | WORK_BACKLOG;
		batch_schedule(batch, run, 0, true);
		return;
	}

	/*
	 * The run's last executor may have exited in this job.  The executor that takes the run from
	 * the slow line cannot know that, so the recovery is counted now.
	 */
	if (ids_contain(cycle->recovered, run->id))
	{
		apply_recovery(run, linitial(job->calls));
		batch->must_last = true;
	}
	slow_line_join(cycle, batch, job, code);
}

static const char *
why_batches_fail(const Run *run)
{
	return text_equal(run->reason_code, WAITS_OUT_SHORTAGE) ? WAITS_OUT_SHORTAGE : "internal_error";
}

static void
advance(Cycle *cycle, Batch *batch, Run *run)
{
	CachedRun *entry = run_cache_entry(run->id);
	Job *job;

	if (run->queue.failures >= MAX_BATCH_FAILURES && !run_has_ended(run))
		stop_run(batch, run, &(Ending){RUN_FAILED, why_batches_fail(run), run->reason});
	do
	{
		batch_advance(batch, run);
		job = job_next(batch, run);
	} while (job && settle_trouble(cycle, batch, job));

	if (job)
		assign_job(cycle, batch, job);
	else
	{
		entry->conflicts = 0;
		run_cache_set_job_error(entry, NULL);
		run_cache_set_short_try(entry, NULL);
		batch_schedule(batch, run, 0, false);
	}
}

/* A notification leaves when its job commits, so its event must be safe before that. */
static bool
notifications_follow(const Cycle *cycle, const Batch *batch)
{
	foreach_ptr(const Job, job, cycle->jobs)
	{
		if (deliver_due_notifications(batch, job->run) != NIL)
			return true;
	}
	return false;
}

static void
commit_and_send(const Cycle *cycle, Batch *batch)
{
	Durability durability = batch->must_last ? DURABLE_AS_SET : DURABLE_LATER;

	if (notifications_follow(cycle, batch))
		durability = DURABLE_FOR_SURE;
	foreach_ptr(const Outbound, outbound, batch->requests)
	{
		if (ids_contain(batch->abandoned, outbound->ticket))
			continue;
		exchange_stage(outbound->ticket, outbound->run->id, outbound->run->queue.tenant,
					   outbound->run->contract->priority, outbound->request);
		durability = DURABLE_FOR_SURE;
	}

	FAULT_POINT("batch.before_commit");
	transaction_commit(durability);
	FAULT_POINT("batch.after_commit");

	foreach_ptr(int64, ticket, batch->abandoned)
		exchange_cancel(*ticket);
	exchange_commit();
}

/*
 * If the extension is there after all, either its version is wrong, and the
 * error says so in the log, or it was created again while this process waited,
 * and the open requests are the new installation's.
 */
static void
give_up_database(Cycle *cycle)
{
	cycle->uninstalled = true;
	if (OidIsValid(get_extension_oid("harness", true)))
	{
		installation_require_current();
		proc_exit(0);
	}
	transaction_commit(DURABLE_LATER);
}

static void
take_batch(void *argument)
{
	Cycle *cycle = argument;
	Batch *batch;

	for (;;)
	{
		transaction_begin(XACT_READ_COMMITTED);
		if (!transaction_lock_installation())
		{
			give_up_database(cycle);
			return;
		}
		if (!origin_needs_storing())
			break;
		origin_store();
		transaction_commit(DURABLE_LATER);
	}

	batch = batch_begin(run_cache_load(cycle_pick(cycle), cycle->token), false);
	activity_show_batch(cycle->picked);
	batch->count_deliveries = exchange_count_deliveries;
	batch_lock(batch);
	foreach_ptr(Run, run, batch->runs)
	{
		excuse_halt(batch, run);
		correct_for_job(batch, run);
		bring_in_replies(cycle, batch, run);
	}
	obey_inboxes(batch);
	foreach_ptr(Run, run, batch->runs)
		advance(cycle, batch, run);
	batch_save(batch);
	commit_and_send(cycle, batch);
}

bool
cycle_batch(Cycle *cycle)
{
	int lock_timeout = LockTimeout;
	TimestampTz began_at = GetCurrentTimestamp();
	ErrorData *error;

	pg_atomic_exchange_u32(&my_slot->has_mail, 0);
	activity_show(STATE_RUNNING, "advancing runs");
	LockTimeout = cycle->alone ? LONE_LOCK_TIMEOUT_MS : BATCH_LOCK_TIMEOUT_MS;
	error = transaction_try(take_batch, cycle);
	if (error)
		cycle_recover(cycle, error, began_at);
	LockTimeout = lock_timeout;

	return error == NULL;
}
