/*
 * fresh.c
 *		Shows each statement of users' code all that has been committed so far.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "storage/proc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "isolation/exclusion.h"
#include "isolation/fresh.h"
#include "isolation/serial.h"
#include "util/compat.h"

/*
 * A STABLE function uses the snapshot of the statement that calls it, which must
 * not move a second time.  So a moved snapshot is marked, in a field that only dirty
 * snapshots use and that its copies inherit.
 */
#define HAS_MOVED(snapshot) ((snapshot)->speculativeToken)

static Sight *current;
static ExecutorStart_hook_type next_executor_start;

static TransactionId *
copy_xids(const TransactionId *xids, size_t count)
{
	return memcpy(MemoryContextAlloc(TopTransactionContext, count * sizeof(TransactionId)), xids,
				  count * sizeof(TransactionId));
}

const Instant *
fresh_instant(void)
{
	static Instant *last;
	static LocalTransactionId last_transaction;
	Snapshot latest = GetLatestSnapshot();

	if (last && last_transaction == my_local_transaction() &&
		last->snapXactCompletionCount == latest->snapXactCompletionCount)
		return last;

	last = MemoryContextAlloc(TopTransactionContext, sizeof(Instant));
	*last = *latest;
	last->xip = copy_xids(latest->xip, latest->xcnt);
	last->subxip = copy_xids(latest->subxip, latest->subxcnt);
	last_transaction = my_local_transaction();
	return last;
}

CommandId
fresh_next_command(void)
{
	/* This uses a command up, so that the result is never 0, which stands for none. */
	(void) GetCurrentCommandId(true);
	CommandCounterIncrement();
	return GetCurrentCommandId(false);
}

/*
 * The caller has the same snapshot as its active one, so it is changed in place.
 * Its xmin stays: the registry of snapshots is ordered by that, and an older one is no error.
 */
static void
move_snapshot(Snapshot snapshot, const Instant *instant)
{
	Assert(snapshot->copied && snapshot->snapshot_type == SNAPSHOT_MVCC);
	snapshot->xmax = instant->xmax;
	snapshot->xip = instant->xip;
	snapshot->xcnt = instant->xcnt;
	snapshot->subxip = instant->subxip;
	snapshot->subxcnt = instant->subxcnt;
	snapshot->suboverflowed = instant->suboverflowed;
	HAS_MOVED(snapshot) = true;
}

static void
refresh(QueryDesc *query)
{
	if (!HAS_MOVED(query->snapshot))
	{
		const Instant *instant = current->instant ? current->instant : fresh_instant();

		move_snapshot(query->snapshot, instant);
		if (current->first_instant == NULL)
			current->first_instant = instant;
		if (current->hides_from == 0)
			serial_note_sight(instant);
	}
	if (current->hides_from != 0)
		query->snapshot->curcid = current->hides_from;

	/*
	 * If the code changed a row that is newer than the transaction's snapshot, that would
	 * show the row twice.  So it stays a serialization failure, as at REPEATABLE READ.
	 */
	if (IsolationUsesXactSnapshot() && query->crosscheck_snapshot == InvalidSnapshot)
		query->crosscheck_snapshot = RegisterSnapshot(GetTransactionSnapshot());
}

/* FOR UPDATE would leave out a row that a hidden write has changed.  The first check locked it. */
static bool
drop_row_locks(PlanState *node, void *context)
{
	if (IsA(node, LockRowsState))
		((LockRowsState *) node)->lr_arowMarks = NIL;
	return planstate_tree_walker(node, drop_row_locks, context);
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	/* A parallel query calls only parallel safe code, which needs no locks or new snapshot. */
	bool applies = current != NULL && !IsInParallelMode();

	if (applies)
	{
		exclusion_touch_tables(query->plannedstmt->rtable);
		refresh(query);
		current->has_written |=
			query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE;
	}
	next_executor_start(query, flags);
	if (applies && current->hides_from != 0)
		drop_row_locks(query->planstate, NULL);
}

/*
 * Applications often catch every error, as with WHEN OTHERS.  At READ COMMITTED they never
 * meet a serialization failure there, so code that caught one would go on with a part of
 * its work undone.  A deadlock may be with a lock of ours.  Both are noted as they are raised.
 */
static void
note_conflict(void *conflict)
{
	int code = geterrcode();

	if (code == ERRCODE_T_R_DEADLOCK_DETECTED ||
		(code == ERRCODE_T_R_SERIALIZATION_FAILURE && IsolationUsesXactSnapshot()))
		*(volatile int *) conflict = code;
}

static void
run_without_conflict(void (*work)(void *), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile int conflict = 0;
	ErrorContextCallback listener = {error_context_stack, note_conflict,
									 unvolatize(int *, &conflict)};

	PG_TRY();
	{
		error_context_stack = &listener;
		work(argument);
	}
	PG_CATCH();
	{
		/* A handler may have raised an error of its own instead. */
		if (conflict == 0 || geterrcode() == conflict ||
			ERRCODE_TO_CATEGORY(geterrcode()) == ERRCODE_OPERATOR_INTERVENTION)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
	}
	PG_END_TRY();

	if (conflict != 0)
		ereport(ERROR, errcode(conflict),
				errmsg("could not serialize access due to a concurrent transaction"),
				errdetail("A tool or guard caught the error that reported the conflict."),
				errhint("The transaction might succeed if retried."));
}

/* The hook stays once it is installed, since another library may have chained onto it. */
void
fresh_run(Sight *sight, void (*work)(void *), void *argument)
{
	Sight *outer = current;

	if (next_executor_start == NULL)
	{
		next_executor_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
		ExecutorStart_hook = on_executor_start;
	}
	if (outer && outer->instant)
		sight->instant = outer->instant;

	current = sight;
	PG_TRY();
	{
		run_without_conflict(work, argument);
	}
	PG_FINALLY();
	{
		current = outer;
	}
	PG_END_TRY();
}
