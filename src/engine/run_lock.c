/*
 * run_lock.c
 *		Locks and loads a run in a user's own transaction.
 */
#include "postgres.h"

#include "storage/proc.h"
#include "utils/memutils.h"

#include "apply/apply.h"
#include "engine/adopt.h"
#include "engine/run_lock.h"
#include "shmem/wake.h"
#include "store/origin.h"
#include "store/queue.h"
#include "store/run.h"
#include "util/ids.h"

/* The runs that one transaction has locked, in its memory. */
static LocalTransactionId locking_transaction;
static List *locked_runs;

bool
run_is_locked_here(int64 run_id)
{
	return locking_transaction == my_local_transaction() && ids_contain(locked_runs, run_id);
}

static void
note_lock(int64 run_id)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	locked_runs =
		ids_append(locking_transaction == my_local_transaction() ? locked_runs : NIL, run_id);
	locking_transaction = my_local_transaction();
	MemoryContextSwitchTo(caller);
}

Run *
run_lock(int64 run_id)
{
	const QueueEntry *entry = queue_lock(run_id);
	Run *run = run_allocate(CurrentMemoryContext, run_id);

	/* Workers pass over a locked run, and need telling when it is free again. */
	wake_at_commit();
	note_lock(run_id);
	if (entry)
		run->queue = *entry;
	store_load(list_make1(run));
	if (!run->row.stored)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("run " INT64_FORMAT " does not exist", run_id));

	apply_loaded(run);
	if (origin_is_foreign(run))
		adopt_run(run);
	return run;
}
