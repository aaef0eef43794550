/*
 * postpone.c
 *		What an executor does after its batch has failed.
 *
 * All the runs are given up, and then taken one at a time.  One that fails alone is put
 * off.  If that is its own fault, it is at last failed; a shortage is waited out.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "decide/status.h"
#include "engine/shortage_wait.h"
#include "exchange/exchange.h"
#include "shmem/activity.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "shmem/wake.h"
#include "store/postponed.h"
#include "store/queue.h"
#include "store/run.h"
#include "util/backoff.h"
#include "util/ids.h"
#include "worker/cycle.h"
#include "worker/run_cache.h"
#include "worker/transaction.h"

#define POSTPONE_MS 250
#define LONGEST_POSTPONE_MS 60000

/*
 * A run with a command is picked even if it was put off.  So an executor always rests a little
 * after a shortage, or it would spin.
 */
#define SHORTEST_REST_MS 10
#define LONGEST_REST_MS 1000

typedef struct Culprit
{
	int64 run_id;
	TimestampTz began_at;	  /* its batch */
	const char *fault;		  /* for an error that is neither a conflict nor a shortage */
	const Shortage *shortage; /* or NULL */
	bool is_to_blame;		  /* this counts toward failing the run */
	int64 delay_ms;			  /* 0 for the usual backoff */
} Culprit;

/* Neither the batch that failed nor the wait that follows is the run's working time. */
static void
show_wait(const Culprit *culprit, TimestampTz until)
{
	TimestampTz since = store_active_since(culprit->run_id);
	int64 worked_ms = 0;

	if (since != 0)
		worked_ms =
			TimestampDifferenceMilliseconds(since, culprit->began_at) - shortages_halted_ms(since);
	store_show_wait(culprit->run_id, WAITS_OUT_SHORTAGE, shortage_describe(culprit->shortage),
					Max(worked_ms, 0), until);
}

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
			culprit->delay_ms ? culprit->delay_ms
							  : backoff_after_failures(entry->failures + 1, 2 * POSTPONE_MS,
													   LONGEST_POSTPONE_MS));

		if (pool_owner_lives(entry->owner, entry->run_id))
			continue;

		/* With a dead owner, the next search for orphans would cut the wait short. */
		entry->owner = 0;
		entry->failures += culprit->is_to_blame;
		queue_postpone(entry, until);
		if (culprit->fault)
			store_show_fault(entry->run_id, culprit->fault);
		else if (culprit->shortage)
			show_wait(culprit, until);
		wake_after_commit_at(until);
	}
	transaction_commit(DURABLE_LATER);
}

/* One run's record or request can need more memory than the server has, but cannot fill a disk. */
static bool
may_be_runs_doing(const Shortage *shortage)
{
	return shortage->blame == BLAME_WORK || shortage->resource == RESOURCE_MEMORY ||
		   shortage->resource == RESOURCE_SHARED_MEMORY;
}

static Culprit
judge(ErrorData *error)
{
	Culprit culprit = {.shortage = shortage_of_error(error)};

	if (culprit.shortage)
	{
		int64 lasted_ms = shortages_note_in_batch(culprit.shortage);

		culprit.is_to_blame = may_be_runs_doing(culprit.shortage) &&
							  lasted_ms >= shortage_wait_limit_ms(culprit.shortage);

		/* A lock costs nothing to ask for, and most are soon free. */
		if (culprit.shortage->resource != RESOURCE_LOCK)
			culprit.delay_ms = shortages_backoff_ms(lasted_ms);
	}
	else if (!job_error_is_transient(error))
	{
		culprit.fault = error->message;
		culprit.is_to_blame = true;
	}
	error->elevel = culprit.fault ? WARNING : DEBUG1;
	ThrowErrorData(error);
	return culprit;
}

/* The latch is left set, since whoever set it has work that must not be forgotten. */
static void
rest(int64 rest_ms)
{
	activity_show(STATE_RUNNING, "waiting out a shortage");
	(void) WaitLatch(NULL, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, rest_ms, activity_wait_event);
}

void
cycle_recover(Cycle *cycle, ErrorData *error, TimestampTz began_at)
{
	Culprit culprit = judge(error);
	bool was_alone = list_length(cycle->picked) == 1;
	bool is_halted = cycle->picked == NIL;

	if (cycle->uninstalled)
		return;

	pool_yield_runs();
	foreach_ptr(int64, run_id, cycle->picked)
		run_cache_distrust(run_cache_entry(*run_id));
	foreach_ptr(const ExchangeReply, reply, was_alone ? cycle->replies : NIL)
		exchange_put_back(reply->ticket, (int) Max(culprit.delay_ms, POSTPONE_MS));
	exchange_abort();

	if (was_alone)
	{
		culprit.run_id = *(int64 *) linitial(cycle->picked);
		culprit.began_at = began_at;
		is_halted = transaction_try(postpone, &culprit) != NULL;
	}
	cycle->jobs = cycle->locked_out = NIL;
	cycle->work_left = cycle->work | WORK_QUEUE;

	if (culprit.shortage && (is_halted || was_alone))
	{
		int64 rest_ms = is_halted ? Min(culprit.delay_ms, LONGEST_REST_MS) : 0;

		rest(Max(rest_ms, SHORTEST_REST_MS));

		/* The halt is taken to last through the nap that may come before the next batch. */
		if (is_halted)
			shortages_note_halt(
				began_at, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LONGEST_REST_MS));
	}
}
