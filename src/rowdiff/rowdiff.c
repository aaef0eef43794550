/*
 * rowdiff.c
 *		The rows that a SQL tool changes, read from the WAL that it writes.
 *
 * The WAL names every tuple that the work wrote or superseded, whichever
 * trigger or cascade did it, and those tuples can be fetched for as long as the
 * transaction is in progress.  Hooks notice what the WAL does not tell.
 *
 * A dry run executes the work three times, to learn which values will differ
 * when it runs for real: once to show it, once more for sequences and random
 * values, and once with a later now().
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "rowdiff/internal.h"
#include "util/subtransaction.h"

/*
 * The first moves every field of the time of day, and the date.  The others
 * serve tools that would fail by then, or find other rows.
 */
static const int64 clock_shifts[] = {
	36 * USECS_PER_HOUR + USECS_PER_MINUTE + USECS_PER_SEC + 1001,
	USECS_PER_MINUTE + USECS_PER_SEC + 1001,
	1001,
};

typedef struct Trial
{
	RowDiffWork work;
	void *argument;
	bool dry;
	bool show;
	int64 clock_shift;
	Execution *execution;
	Json *shown; /* in the execution's context */
} Trial;

/* Such an error says nothing about the work, and must reach the caller. */
bool
diff_error_is_transient(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category == ERRCODE_TRANSACTION_ROLLBACK || category == ERRCODE_OPERATOR_INTERVENTION ||
		   category == ERRCODE_INSUFFICIENT_RESOURCES ||
		   error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
}

/* A snapshot that will not see what this transaction does from here on. */
static Snapshot
freeze_snapshot(void)
{
	Snapshot snapshot;

	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	snapshot = RegisterSnapshot(GetActiveSnapshot());
	PopActiveSnapshot();
	return snapshot;
}

static void
execute(void *argument)
{
	Trial *trial = argument;
	Execution *execution = trial->execution;
	Snapshot before = freeze_snapshot();
	XLogRecPtr start = GetXLogInsertRecPtr();
	int settings = NewGUCNestLevel();
	MemoryContext caller_context;

	execution->now = GetCurrentTransactionStartTimestamp();
	diff_watch(execution, trial->work, trial->argument);

	/* Row policies must judge by the run's settings, not by those that the tool left. */
	AtEOXact_GUC(false, settings);
	CommandCounterIncrement();

	caller_context = MemoryContextSwitchTo(execution->context);
	diff_read_wal(execution, start);

	settings = NewGUCNestLevel();
	diff_fix_output_settings();
	diff_net_changes(execution);
	diff_summarize(execution);
	AtEOXact_GUC(false, settings);

	if (trial->show)
		trial->shown = diff_show(execution, before);
	diff_close(execution);
	MemoryContextSwitchTo(caller_context);
	UnregisterSnapshot(before);
}

static void
prepare_execution(Trial *trial)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "harness row diff", ALLOCSET_DEFAULT_SIZES);

	trial->execution = MemoryContextAllocZero(context, sizeof(Execution));
	trial->execution->context = context;
	trial->execution->dry = trial->dry;
}

/* The only setter of now() is meant for parallel workers, and asserts that it is in one. */
static void
shift_clock(int64 microseconds)
{
	int worker_number = ParallelWorkerNumber;

	ParallelWorkerNumber = 0;
	SetParallelStartTimestamps(GetCurrentTransactionStartTimestamp() + microseconds,
							   GetCurrentStatementStartTimestamp() + microseconds);
	ParallelWorkerNumber = worker_number;
}

static ErrorData *
rehearse(Trial *trial)
{
	ErrorData *volatile error = NULL;

	prepare_execution(trial);
	shift_clock(trial->clock_shift);
	PG_TRY();
	{
		error = subtransaction_try_and_undo(execute, trial);
	}
	PG_FINALLY();
	{
		shift_clock(-trial->clock_shift);
	}
	PG_END_TRY();
	return error;
}

/* Another execution that changes the same rows as the first, or NULL. */
static Execution *
repeat(const Trial *first, int64 clock_shift)
{
	Trial trial = {first->work, first->argument, .dry = true, .clock_shift = clock_shift};
	ErrorData *error = rehearse(&trial);

	if (error && diff_error_is_transient(error))
		ReThrowError(error);
	if (error == NULL && diff_same_rows(first->execution, trial.execution))
		return trial.execution;
	MemoryContextDelete(trial.execution->context);
	return NULL;
}

static RowDiff *
make_diff(const Trial *trial, const Execution *again, const Execution *later)
{
	RowDiff *diff = palloc(sizeof(RowDiff));

	diff->shown = trial->shown;
	diff->fingerprint = diff_fingerprint(trial->execution, again, later);
	diff->execution = trial->execution;
	return diff;
}

RowDiff *
row_diff_dry_run(RowDiffWork work, void *argument)
{
	Trial first = {work, argument, .dry = true, .show = true};
	ErrorData *error = rehearse(&first);
	Execution *again;
	Execution *later = NULL;
	RowDiff *diff;

	if (error)
		ReThrowError(error);
	if (first.execution->changes == NIL)
		return make_diff(&first, NULL, NULL);

	again = repeat(&first, 0);
	for (size_t i = 0; later == NULL && i < lengthof(clock_shifts); i++)
		later = repeat(&first, clock_shifts[i]);

	diff = make_diff(&first, again, later);
	if (again)
		MemoryContextDelete(again->context);
	if (later)
		MemoryContextDelete(later->context);
	return diff;
}

RowDiff *
row_diff_capture(RowDiffWork work, void *argument)
{
	Trial trial = {work, argument, .show = true};

	prepare_execution(&trial);
	execute(&trial);
	return make_diff(&trial, NULL, NULL);
}

bool
row_diff_matches(const Json *approved_fingerprint, const RowDiff *actual)
{
	return diff_fingerprint_matches(approved_fingerprint, actual->execution);
}
