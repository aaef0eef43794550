/*
 * round_turn.c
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

#include "engine/attempt.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/stop.h"
#include "exchange/exchange.h"
#include "shmem/activity.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "store/installation.h"
#include "store/queue.h"
#include "store/run.h"
#include "util/fault.h"
#include "util/ids.h"
#include "worker/round.h"
#include "worker/run_cache.h"
#include "worker/transaction.h"

/* A user's open transaction may hold a budget or a thread.  Only its runs should wait. */
#define BATCH_LOCK_TIMEOUT_MS 2000
#define LONE_LOCK_TIMEOUT_MS 100
#define POSTPONE_MS 250
#define LONGEST_POSTPONE_MS 60000

#define MAX_TURN_FAILURES 3
#define MAX_RECOVERIES 10

static void
bring_in_replies(const Round *round, Turn *turn, Run *run)
{
	/* It may be a reply that makes its turns fail. */
	if (run->queue.failures >= MAX_TURN_FAILURES)
		return;
	foreach_ptr(const ExchangeReply, arrival, round->replies)
	{
		if (arrival->run_id == run->id)
			attempt_arrive(turn, run, arrival->ticket, &arrival->reply);
	}
	foreach_ptr(int64, ticket, list_concat(run_tickets(run), run_delivery_tickets(run)))
	{
		if (!exchange_holds(*ticket))
			attempt_arrive(turn, run, *ticket, NULL);
		else if (exchange_is_queued(*ticket))
			turn->unsent = ids_append(turn->unsent, *ticket);
	}
}

/* Records what the run's last job could not, and returns whether there was anything. */
static bool
settle_trouble(const Round *round, Turn *turn, const Job *job)
{
	CachedRun *entry = run_cache_entry(job->run->id);
	const Call *call = linitial(job->calls);
	bool recovered = ids_contain(round->recovered, job->run->id);
	const Call *overdue = NULL;
	bool troubled = true;

	foreach_ptr(const Call, suspect, recovered ? job->calls : NIL)
		overdue = pool_was_overdue(suspect->id) ? suspect : overdue;

	if (overdue)
		job_fail(turn, job, overdue, "timeout",
				 "The call timed out and ignored its cancellation. Nothing was changed.");
	else if (entry->job_error && entry->failed_call == call->id)
		job_fail(turn, job, call, "tool_error", entry->job_error);
	else if (entry->crowded)
		job_put_off_slow(turn, job);
	else if (recovered && call->recoveries >= MAX_RECOVERIES)
		job_fail(turn, job, call, "crashed",
				 "The process that made the call kept ending. Nothing was changed.");
	else
		troubled = false;

	if (entry->job_error)
		entry->conflicts = 0;
	run_cache_set_job_error(entry, NULL);
	entry->crowded = false;
	return troubled;
}

static void
advance(Round *round, Turn *turn, Run *run)
{
	CachedRun *entry = run_cache_entry(run->id);
	Job *job;
	bool keeps;

	if (run->queue.failures >= MAX_TURN_FAILURES && !run_has_ended(run))
		stop_run(turn, run, &(Ending){RUN_FAILED, "internal_error", run->reason});
	do
	{
		turn_advance(turn, run);
		job = job_next(turn, run);
	} while (job && settle_trouble(round, turn, job));

	keeps = job && list_length(round->jobs) < round->limit;
	if (keeps)
		round->jobs = lappend(round->jobs, job);
	else if (job)
		round->work_left |= WORK_QUEUE | WORK_BACKLOG;
	if (job == NULL)
	{
		entry->conflicts = 0;
		entry->crowded = false;
		run_cache_set_job_error(entry, NULL);
	}
	turn_schedule(turn, run, keeps ? round->token : 0, job && !keeps);
}

/* A notification leaves when its job commits, so its event must be safe before that. */
static bool
notifications_follow(const Round *round, const Turn *turn)
{
	foreach_ptr(const Job, job, round->jobs)
	{
		if (deliver_due_notifications(turn, job->run) != NIL)
			return true;
	}
	return false;
}

static void
commit_and_send(const Round *round, Turn *turn)
{
	Durability durability = turn->must_last ? DURABLE_AS_SET : DURABLE_LATER;

	if (notifications_follow(round, turn))
		durability = DURABLE_FOR_SURE;
	foreach_ptr(const Outbound, outbound, turn->requests)
	{
		if (ids_contain(turn->abandoned, outbound->ticket))
			continue;
		exchange_stage(outbound->ticket, outbound->run->id, outbound->run->queue.tenant,
					   outbound->run->contract->priority, outbound->request);
		durability = DURABLE_FOR_SURE;
	}

	FAULT_POINT("turn.before_commit");
	transaction_commit(durability);
	FAULT_POINT("turn.after_commit");

	foreach_ptr(int64, ticket, turn->abandoned)
		exchange_cancel(*ticket);
	exchange_commit();
}

/*
 * If the extension is there after all, either its version is wrong, and the
 * error says so in the log, or it was created again while this process waited,
 * and the open requests are the new installation's.
 */
static void
give_up_database(Round *round)
{
	round->uninstalled = true;
	if (OidIsValid(get_extension_oid("harness", true)))
	{
		(void) installation_get();
		proc_exit(0);
	}
	transaction_commit(DURABLE_LATER);
}

static void
take_turn(void *argument)
{
	Round *round = argument;
	Turn *turn;

	transaction_begin(XACT_READ_COMMITTED);
	if (!transaction_lock_installation())
	{
		give_up_database(round);
		return;
	}

	turn = turn_begin(run_cache_load(round_claim(round), round->token), false);
	activity_show_turn(round->claimed);
	turn->count_deliveries = exchange_count_deliveries;
	turn_lock(turn);
	foreach_ptr(Run, run, turn->runs)
		bring_in_replies(round, turn, run);
	command_drain_inbox(turn);
	foreach_ptr(Run, run, turn->runs)
		advance(round, turn, run);
	turn_save(turn);
	commit_and_send(round, turn);
}

typedef struct Culprit
{
	int64 run_id;
	const char *fault; /* NULL if it only met a lock */
} Culprit;

static void
postpone(void *argument)
{
	const Culprit *culprit = argument;

	transaction_begin(XACT_READ_COMMITTED);
	if (!transaction_lock_installation())
		proc_exit(0);
	foreach_ptr(QueueEntry, entry, queue_try_lock(ids_append(NIL, culprit->run_id)))
	{
		TimestampTz until = TimestampTzPlusMilliseconds(
			GetCurrentTimestamp(),
			Min(POSTPONE_MS << Min(entry->failures, 10), LONGEST_POSTPONE_MS));

		if (pool_owner_lives(entry->owner, entry->run_id))
			continue;

		/* With a dead owner, the next search for orphans would cut the wait short. */
		entry->owner = 0;
		entry->failures += culprit->fault != NULL;
		queue_postpone(entry, until);
		if (culprit->fault)
			store_show_fault(entry->run_id, culprit->fault);
		wake_after_commit_at(until);
	}
	transaction_commit(DURABLE_LATER);
}

/* All the runs are given up.  One that failed alone is put off, and at last failed itself. */
static void
recover(Round *round, ErrorData *error)
{
	bool is_transient =
		job_error_is_transient(error) || error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;

	error->elevel = is_transient ? DEBUG1 : WARNING;
	ThrowErrorData(error);
	if (round->uninstalled)
		return;

	pool_yield_runs();
	foreach_ptr(int64, run_id, round->claimed)
		run_cache_distrust(run_cache_entry(*run_id));
	foreach_ptr(const ExchangeReply, reply, list_length(round->claimed) == 1 ? round->replies : NIL)
		exchange_put_back(reply->ticket, POSTPONE_MS);
	exchange_abort();

	if (list_length(round->claimed) == 1)
		(void) transaction_try(postpone, &(Culprit){*(int64 *) linitial(round->claimed),
													is_transient ? NULL : error->message});
	round->jobs = round->locked_out = NIL;
	round->work_left = round->work | WORK_QUEUE;
}

bool
round_turn(Round *round)
{
	int lock_timeout = LockTimeout;
	ErrorData *error;

	pg_atomic_exchange_u32(&my_slot->has_mail, 0);
	activity_show(STATE_RUNNING, "advancing runs");
	LockTimeout = round->alone ? LONE_LOCK_TIMEOUT_MS : BATCH_LOCK_TIMEOUT_MS;
	error = transaction_try(take_turn, round);
	if (error)
		recover(round, error);
	LockTimeout = lock_timeout;

	return error == NULL;
}
