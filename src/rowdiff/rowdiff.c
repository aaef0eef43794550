/*
 * rowdiff.c
 *		The rows that a SQL tool changes, read from the WAL that it writes.
 *
 * The WAL names every tuple that the work wrote or superseded, whichever
 * trigger or cascade did it, and those tuples can be fetched for as long as the
 * transaction is in progress.  Hooks notice what the WAL does not tell.
 *
 * A rehearsal executes the work several times, to learn which values will differ
 * when it runs for real: once to show it, once more for sequences and random
 * values, and then with other values of now().  See variation.h.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "rowdiff/internal.h"
#include "rowdiff/variation.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define ABOUT_A_MINUTE (USECS_PER_MINUTE + USECS_PER_SEC + 1001)

/* In microseconds: long enough to change a time that is rounded to two decimals or more. */
#define CLOCK_TICK 10000

/*
 * How far to move now(), in the order of trying.  The first shift changes the date and every
 * field of the time of day.  The smaller ones are for tools that would fail that much later,
 * or would change other rows.
 */
static const int64 clock_shifts[] = {
	36 * USECS_PER_HOUR + ABOUT_A_MINUTE,
	ABOUT_A_MINUTE,
	1001,
};

typedef struct Trial
{
	RowDiffWork work;
	void *argument;
	bool show;
	bool notes_sequences;
	TimestampTz now; /* for one that is rolled back */
	TimestampTz statement_time;
	Execution *execution;
	Json *shown; /* in the execution's context */
	bool keeps_images;
	Json *images;
} Trial;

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
	execution->statement_time = GetCurrentStatementStartTimestamp();
	execution->began_at = GetCurrentTimestamp();
	diff_watch(execution, trial->work, trial->argument);
	execution->ended_at = GetCurrentTimestamp();

	/* Row policies must judge by the run's settings, not by those that the tool left. */
	AtEOXact_GUC(false, settings);
	CommandCounterIncrement();

	caller_context = MemoryContextSwitchTo(execution->context);
	diff_read_wal(execution, start);
	if (trial->notes_sequences)
		diff_note_sequences(execution);

	settings = NewGUCNestLevel();
	row_diff_fix_output_settings();
	diff_net_changes(execution);
	diff_summarize(execution);
	AtEOXact_GUC(false, settings);

	if (trial->show)
		trial->shown = diff_show(execution, before);
	if (trial->keeps_images)
		trial->images = diff_images(execution);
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
}

/* The only setter of now() is meant for parallel workers, and asserts that it is in one. */
static void
set_clock(TimestampTz now, TimestampTz statement_time)
{
	int worker_number = ParallelWorkerNumber;

	ParallelWorkerNumber = 0;
	SetParallelStartTimestamps(now, statement_time);
	ParallelWorkerNumber = worker_number;
}

static Trial
trial_after(int64 shift, RowDiffWork work, void *argument)
{
	return (Trial){work, argument, .notes_sequences = true,
				   .now = GetCurrentTransactionStartTimestamp() + shift,
				   .statement_time = GetCurrentStatementStartTimestamp() + shift};
}

static ErrorData *
run_trial(Trial *trial)
{
	Trial present = trial_after(0, NULL, NULL);
	ErrorData *volatile error = NULL;

	prepare_execution(trial);
	set_clock(trial->now, trial->statement_time);
	PG_TRY();
	{
		error = subtransaction_try_and_undo(execute, trial);
	}
	PG_FINALLY();
	{
		set_clock(present.now, present.statement_time);
	}
	PG_END_TRY();

	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);
	return error;
}

/* Another execution that changes the same rows as the first, or NULL. */
static const Execution *
repeat(const Trial *first, int64 clock_shift)
{
	Trial trial = trial_after(clock_shift, first->work, first->argument);

	if (run_trial(&trial) == NULL && diff_rows_are_among(first->execution, trial.execution) &&
		diff_rows_are_among(trial.execution, first->execution))
		return trial.execution;
	MemoryContextDelete(trial.execution->context);
	return NULL;
}

static RowDiff *
make_diff(const Trial *trial)
{
	RowDiff *diff = palloc0(sizeof(RowDiff));

	diff->shown = trial->shown;
	diff->images = trial->images;
	diff->execution = trial->execution;
	return diff;
}

static RowDiff *
run_trial_or_fail(Trial *trial)
{
	ErrorData *error = run_trial(trial);

	if (error)
		ReThrowError(error);
	return make_diff(trial);
}

static void
probe(const Trial *first, const Execution **probes)
{
	if (first->execution->reads_clock)
		pg_usleep(CLOCK_TICK);
	probes[PROBE_AGAIN] = repeat(first, 0);
	for (size_t i = 0; probes[PROBE_LATER] == NULL && i < lengthof(clock_shifts); i++)
		probes[PROBE_LATER] = repeat(first, clock_shifts[i]);
	pair_inserts(probes);
	if (variation_needs_minutes(probes))
	{
		probes[PROBE_MINUTE_AFTER] = repeat(first, ABOUT_A_MINUTE);
		probes[PROBE_MINUTE_BEFORE] = repeat(first, -ABOUT_A_MINUTE);
		pair_inserts(probes);
	}
}

RowDiff *
row_diff_rehearse(RowDiffWork work, void *argument)
{
	Trial first = trial_after(0, work, argument);
	const Execution *probes[PROBES] = {0};
	RowDiff *diff;

	first.show = true;
	diff = run_trial_or_fail(&first);
	probes[PROBE_FIRST] = first.execution;
	if (first.execution->changes != NIL)
		probe(&first, probes);
	diff->fingerprint = diff_fingerprint(probes);

	for (Probe other = PROBE_AGAIN; other < PROBES; other++)
	{
		if (probes[other])
			MemoryContextDelete(probes[other]->context);
	}
	return diff;
}

static RowDiff *
capture(Trial *trial)
{
	prepare_execution(trial);
	trial->show = trial->execution->lists_all = true;
	execute(trial);
	return make_diff(trial);
}

RowDiff *
row_diff_capture(RowDiffWork work, void *argument)
{
	return capture(&(Trial){work, argument, .notes_sequences = true});
}

RowDiff *
row_diff_keep_dry(RowDiffWork work, void *argument)
{
	return capture(&(Trial){work, argument, .keeps_images = true});
}

RowDiff *
row_diff_keep(RowDiffWork work, void *argument, bool is_compared)
{
	bool outer = diff_is_for_images;
	RowDiff *volatile diff = NULL;

	diff_is_for_images = true;
	PG_TRY();
	{
		diff =
			capture(&(Trial){work, argument, .notes_sequences = is_compared, .keeps_images = true});
	}
	PG_FINALLY();
	{
		diff_is_for_images = outer;
	}
	PG_END_TRY();
	return diff;
}

int
row_diff_count(const RowDiff *diff)
{
	return list_length(diff->execution->changes);
}

RowDiff *
row_diff_try(RowDiffWork work, void *argument)
{
	Trial trial = trial_after(0, work, argument);

	return run_trial_or_fail(&trial);
}

RowDiff *
row_diff_foresee(const Json *fingerprint, RowDiffWork work, void *argument)
{
	const char *approved = json_get_string(fingerprint, "exact");
	Trial then = {work, argument, .notes_sequences = true,
				  .now = json_get_int(fingerprint, "now", 0),
				  .statement_time = json_get_int(fingerprint, "statement_time", 0)};
	bool is_as_approved;

	if (approved == NULL)
		return NULL;
	is_as_approved = run_trial(&then) == NULL &&
					 strcmp(diff_exact_digest(fingerprint, then.execution, NULL), approved) == 0;
	MemoryContextDelete(then.execution->context);
	return is_as_approved ? row_diff_try(work, argument) : NULL;
}

RowDiff *
row_diff_baseline(const Json *fingerprint, RowDiffWork work, void *argument)
{
	return diff_has_new_ids(fingerprint) ? row_diff_try(work, argument) : NULL;
}

bool
row_diff_matches(const Json *fingerprint, const RowDiff *actual, const RowDiff *foreseen,
				 const RowDiff *baseline)
{
	const Execution *before = baseline ? baseline->execution : NULL;

	/* The baseline can show a UUID to be new only in the rows that it wrote too. */
	if (baseline && !row_diff_is_within(actual, baseline))
		return false;
	if (!text_equal(diff_outline(fingerprint, actual->execution, before),
					json_get_string(fingerprint, "digest")))
		return false;
	return json_get(fingerprint, "exact") == NULL ||
		   (foreseen && strcmp(diff_exact_digest(fingerprint, actual->execution, before),
							   diff_exact_digest(fingerprint, foreseen->execution, NULL)) == 0);
}

bool
row_diff_is_within(const RowDiff *diff, const RowDiff *other)
{
	return diff_rows_are_among(diff->execution, other->execution);
}

void
row_diff_confine(RowDiffWork work, void *argument)
{
	diff_watch(&(Execution){.context = CurrentMemoryContext, .is_of_dry_run = true}, work,
			   argument);
}

static List *
names_of(const List *tables)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, tables)
	{
		/* One that was read before a rollback may have been dropped since. */
		if (get_rel_name(lfirst_oid(cell)))
			names = lappend(names, diff_relation_name(lfirst_oid(cell)));
	}
	return names;
}

List *
row_diff_target_tables(const RowDiff *diff)
{
	return names_of(diff->execution->target_tables);
}

typedef struct Watching
{
	Execution execution;
	RowDiffWork work;
	void *argument;
} Watching;

static void
watch_work(void *argument)
{
	Watching *watching = argument;

	diff_watch(&watching->execution, watching->work, watching->argument);
}

List *
row_diff_used_tables(RowDiffWork work, void *argument)
{
	Watching watching = {{.context = CurrentMemoryContext}, work, argument};
	ErrorData *error = subtransaction_try_and_undo(watch_work, &watching);

	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);
	return names_of(watching.execution.used_tables);
}
