/*
 * drive.c
 *		Changes and advances runs in a user's own transaction, without workers.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "apply/apply.h"
#include "engine/advance.h"
#include "engine/arrival.h"
#include "engine/command.h"
#include "engine/drive.h"
#include "engine/job.h"
#include "engine/obey.h"
#include "engine/restore.h"
#include "engine/run_lock.h"
#include "gate/guard.h"
#include "shmem/pool.h"
#include "shmem/watchdog.h"
#include "store/inbox.h"
#include "store/installation.h"
#include "store/key_lock.h"
#include "store/thread.h"
#include "util/ids.h"
#include "util/text.h"

static bool
is_with_workers(const Run *run)
{
	return pool_owner_lives(run->queue.owner, run->id) || (pool && run_tickets(run) != NIL);
}

void
drive_command(Run *run, const Json *command)
{
	Batch *batch = batch_begin(list_make1(run), true);

	Assert(run_is_locked_here(run->id));
	if (run->restored)
	{
		restore_command(run, command);
		return;
	}

	/*
	 * The command waits in the inbox if a worker owns the run, or the tables await
	 * their update.  So does one that would end a request, which only a worker can.
	 */
	if (pool_owner_lives(run->queue.owner, run->id) ||
		(installation_awaits_update() && !run_has_ended(run)) ||
		(is_with_workers(run) && (command_is(command, "cancel") || command_is(command, "send") ||
								  inbox_peek(run->id) != NIL)))
	{
		command_deliver(run->id, command);
		return;
	}

	if (run->thread_id)
		keys_lock(ids_append(NIL, thread_lock_key(run)));
	obey_inboxes(batch);
	obey_command(batch, run, command);

	/* Children read their parent's ceilings from the ledger. */
	if (json_get(command, "budget"))
		batch_lock(batch);
	batch_schedule(batch, run, 0, !run_is_paused(run));
	batch_save(batch);
}

/* A run that goes on is left to its next batch, which has the locks to set its status. */
void
drive_redelivery(Run *run, const Json *command)
{
	Batch *batch = batch_begin(list_make1(run), true);

	if (!run_has_ended(run) || is_with_workers(run))
	{
		command_deliver(run->id, command);
		return;
	}
	obey_command(batch, run, command);
	batch_schedule(batch, run, 0, true);
	batch_save(batch);
}

/* At this level nothing detects a conflict, and no lock can make the snapshot newer. */
static void
refuse_guards(const Job *job)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("cannot call tool \"%s\", which has guards, at isolation level REPEATABLE READ",
				   job->tool),
			errdetail(
				"Its guards would miss what other runs have written since the transaction began."),
			errhint("Use BEGIN ISOLATION LEVEL SERIALIZABLE, and retry on SQLSTATE 40001."));
}

static void
perform_watched(Job *job)
{
	if (job->guard_keys != NIL && XactIsoLevel == XACT_REPEATABLE_READ)
		refuse_guards(job);
	job_lock(job, !IsolationIsSerializable());
	PG_TRY();
	{
		job_perform(job, true);
	}
	PG_FINALLY();
	{
		watchdog_stop();
	}
	PG_END_TRY();
}

/* Returns whether there was a job, so that there may be more to do. */
static bool
take_batch(Run *run, bool is_new)
{
	Batch *batch = batch_begin(list_make1(run), true);
	Job *job;

	installation_require_current();

	batch_lock(batch);
	foreach_ptr(int64, ticket, run_tickets(run))
		arrival_take(batch, run, *ticket, NULL);
	if (!is_new)
		obey_inboxes(batch);
	batch_advance(batch, run);

	/* The caller of call_tool() waits for its tool, not for hooks. */
	job = is_new ? job_next_own(batch, run) : job_next(batch, run);
	if (job == NULL)
		batch_schedule(batch, run, 0, false);
	batch_save(batch);
	if (job)
		perform_watched(job);
	return job != NULL;
}

static void
advance(Run *run, bool is_new)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	while (take_batch(run, is_new))
		MemoryContextReset(scratch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

void
drive_new_run(Run *run)
{
	advance(run, true);
}

/*
 * Advances the run, and returns whether it changed.  Its children, and the turns that it awaits,
 * are added to the family.
 */
static bool
drive_member(int64 run_id, List **family)
{
	Run *run = run_lock(run_id);
	int64 version = run->version;
	bool changed;

	if (!run_has_ended(run) && is_with_workers(run))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("run " INT64_FORMAT " is being advanced by a worker", run_id),
				errhint("Start and drive a run in one transaction, or use harness.wait()."));
	if (run_has_ended(run) ? run->queue.row.stored && !is_with_workers(run) : !run->restored)
		advance(run, false);
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->kind == CALL_CHILD && call->detail.run_id != 0)
			*family = ids_append_unique(*family, call->detail.run_id);
	}
	if (run->started_at != 0 && text_equal(run->reason_code, WAITS_FOR_THREAD))
	{
		foreach_ptr(const EarlierTurn, turn, thread_earlier_turns(run))
			*family = ids_append_unique(*family, turn->id);
	}
	changed = run->version != version;
	MemoryContextDelete(run->memory);
	return changed;
}

void
drive_family(int64 run_id)
{
	List *family = ids_append(NIL, run_id);
	bool changed = true;

	while (changed)
	{
		changed = false;
		for (int i = 0; i < list_length(family); i++)
			changed |= drive_member(*(int64 *) list_nth(family, i), &family);
	}
}
