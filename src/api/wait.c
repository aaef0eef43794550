/*
 * wait.c
 *		wait(), and the procedures await and run.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "nodes/parsenodes.h"
#include "storage/condition_variable.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/start.h"
#include "decide/unmade.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/run_lock.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "store/origin.h"
#include "store/run.h"

/* Workers announce only the statuses that end a wait, and a standby hears nothing. */
#define POLL_MS 200

#define RESULT_COUNT 3

PG_FUNCTION_INFO_V1(harness_wait);
PG_FUNCTION_INFO_V1(harness_await);
PG_FUNCTION_INFO_V1(harness_run);

static bool
asks_for_retry(const List *mail)
{
	foreach_ptr(const Command, command, mail)
	{
		if (command_is(command->body, "retry"))
			return true;
	}
	return false;
}

/* A run that has yet to read its inbox may be about to go on. */
static Run *
look(int64 run_id, bool *settled)
{
	const List *mail = inbox_peek(run_id);
	Run *run = store_peek(run_id);

	if (run == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("run " INT64_FORMAT " was removed", run_id));
	if (run_has_ended(run))
		*settled = run->status != RUN_FAILED || !asks_for_retry(mail);
	else if (origin_show_restored(run))
		*settled = true;
	else
		*settled = mail == NIL && (status_awaits_person(run->status) || run->status == RUN_PAUSED);
	return run;
}

static void
check_can_wait(int64 run_id, bool is_locked)
{
	if (is_locked)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot wait for run " INT64_FORMAT
					   ", which this transaction has not committed",
					   run_id),
				errdetail("The workers cannot see it until the transaction commits."),
				errhint("Commit first, or use CALL harness.run() or harness.drive()."));
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot wait for a run above isolation level READ COMMITTED"),
				errdetail("The rest of the transaction could not see what the run did."));
}

/*
 * The caller is likely to read what a hook's function writes back.  So wait for that too, if
 * this transaction could see it.
 */
static bool
awaits_write_back(const Run *run, bool is_locked)
{
	return !is_locked && !IsolationUsesXactSnapshot() && deliver_has_untried_function(run);
}

Datum
harness_wait(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	TimestampTz deadline =
		argument_time_after(required_datum(fcinfo, 1, "timeout"), GetCurrentTimestamp());
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = CurrentMemoryContext;
	bool is_locked;
	bool settled;
	const Run *run;

	access_refuse_inside_run("wait");
	access_read_run(run_id);

	/*
	 * Both tests are needed: starting a run takes no lock, and leaving a command in its inbox
	 * does not write its row.
	 */
	is_locked = store_written_here(run_id) || run_is_locked_here(run_id);
	MemoryContextSwitchTo(scratch);
	for (;;)
	{
		long left_ms = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

		wake_prepare_to_watch(run_id);
		run = look(run_id, &settled);
		if (!settled)
			check_can_wait(run_id, is_locked);
		if (left_ms == 0 || (settled && !awaits_write_back(run, is_locked)))
			break;
		wake_watch(run_id, Min(left_ms, POLL_MS));
		MemoryContextReset(scratch);
	}
	ConditionVariableCancelSleep();
	MemoryContextSwitchTo(caller);
	PG_RETURN_DATUM(store_run_row(run));
}

static void
show(int64 run_id, const char *text)
{
	ereport(NOTICE, errmsg("run " INT64_FORMAT ": %s", run_id, text), errhidestmt(true),
			errhidecontext(true));
}

static void
show_event(const Event *event)
{
	static const char *const subjects[] = {"budget", "tool", "key", "criterion", "model"};
	const char *reason_code = json_get_string(event->data, "reason_code");
	const char *subject = NULL;

	for (size_t i = 0; i < lengthof(subjects) && subject == NULL; i++)
		subject = json_get_string(event->data, subjects[i]);
	if (strcmp(event->type, "action.intended") != 0)
		show(event->run_id, psprintf("%s%s%s", event->type, subject ? psprintf(" %s", subject) : "",
									 reason_code ? psprintf(" (%s)", reason_code) : ""));
}

/*
 * A function cannot let go of its statement's snapshot, which keeps dead rows from
 * being removed.  A procedure can, by making each look a transaction of its own.
 */
static Run *
wait_between_commits(int64 run_id, TimestampTz deadline, bool shows_events)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness wait", ALLOCSET_DEFAULT_SIZES);
	int64 last_event = 0;
	Run *run;

	SPI_connect_ext(SPI_OPT_NONATOMIC);
	for (;;)
	{
		long left_ms = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
		bool settled;

		SPI_commit();
		MemoryContextReset(scratch);
		MemoryContextSwitchTo(scratch);
		wake_prepare_to_watch(run_id);
		run = look(run_id, &settled);
		foreach_ptr(const Event, event, shows_events ? store_events_after(run_id, last_event) : NIL)
		{
			show_event(event);
			last_event = event->id;
		}
		if (left_ms == 0 || (settled && !awaits_write_back(run, false)))
			break;
		SPI_commit();
		wake_watch(run_id, Min(left_ms, POLL_MS));
	}
	ConditionVariableCancelSleep();
	SPI_finish();
	return run;
}

static bool
can_commit(FunctionCallInfo fcinfo)
{
	return fcinfo->context && IsA(fcinfo->context, CallContext) &&
		   !castNode(CallContext, fcinfo->context)->atomic;
}

/* Both procedures have the same results, as the last three of their arguments. */
static void
check_results_are_null(FunctionCallInfo fcinfo, const char *procedure)
{
	for (int i = PG_NARGS() - RESULT_COUNT; i < PG_NARGS(); i++)
	{
		if (!PG_ARGISNULL(i))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("id, status and answer are results of harness.%s(), and must be null",
						   procedure));
	}
}

static Datum
form_results(FunctionCallInfo fcinfo, const Run *run)
{
	const char *answer = run_answer(run);
	Datum values[RESULT_COUNT] = {Int64GetDatum(run->id),
								  CStringGetTextDatum(run_status_names[run->status]),
								  answer ? CStringGetTextDatum(answer) : (Datum) 0};
	bool nulls[RESULT_COUNT] = {false, false, answer == NULL};
	TupleDesc descriptor;

	get_call_result_type(fcinfo, NULL, &descriptor);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls));
}

Datum
harness_await(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	TimestampTz deadline =
		argument_time_after(required_datum(fcinfo, 1, "timeout"), GetCurrentTimestamp());

	access_refuse_inside_run("wait");
	access_read_run(run_id);
	if (!can_commit(fcinfo))
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("harness.await() cannot run inside a transaction block or a function"),
				errdetail("It commits, so that it holds no snapshot while it waits."),
				errhint("Use harness.wait()."));
	check_results_are_null(fcinfo, "await");
	PG_RETURN_DATUM(form_results(fcinfo, wait_between_commits(run_id, deadline, false)));
}

static void
show_ending(const Run *run)
{
	if (run->reason)
		show(run->id, run->reason);
	json_foreach(write, run->unmade)
		show(run->id, psprintf("never made: %s", unmade_describe(write)));
	if (run->status == RUN_COMPLETED)
		show(run->id, run->verified ? "the answer is verified" : "the answer is not verified");
}

Datum
harness_run(PG_FUNCTION_ARGS)
{
	const Run *run;
	int64 run_id;

	access_require(ACCESS_RUN);
	if (!can_commit(fcinfo))
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("harness.run() cannot run inside a transaction block or a function"),
				errdetail("It commits, so that the workers can see the run."),
				errhint("Use harness.start(), commit, and then harness.wait()."));
	check_results_are_null(fcinfo, "run");
	api_report_no_workers(ERROR);
	run_id = api_start(required_text(fcinfo, 0, "agent"), optional_text(fcinfo, 1),
					   optional_json(fcinfo, 2, "contract"), NULL);

	run = wait_between_commits(run_id, DT_NOEND, true);
	show_ending(run);
	PG_RETURN_DATUM(form_results(fcinfo, run));
}
