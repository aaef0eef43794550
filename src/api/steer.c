/*
 * steer.c
 *		drive(), pause(), resume(), cancel(), send() and retry().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/attachment.h"
#include "engine/command.h"
#include "engine/drive.h"
#include "engine/restore.h"
#include "engine/run_lock.h"
#include "engine/start.h"
#include "engine/turn.h"
#include "gate/admit.h"
#include "gate/gate.h"
#include "store/attachment.h"
#include "store/change.h"
#include "store/inbox.h"
#include "store/installation.h"
#include "store/run.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_drive);
PG_FUNCTION_INFO_V1(harness_pause);
PG_FUNCTION_INFO_V1(harness_resume);
PG_FUNCTION_INFO_V1(harness_cancel);
PG_FUNCTION_INFO_V1(harness_retry);
PG_FUNCTION_INFO_V1(harness_send);

Datum
harness_drive(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");

	access_refuse_inside_run("drive a run");
	access_steer_run(run_id);
	drive_family(run_id);
	PG_RETURN_DATUM(store_run_row(store_peek(run_id)));
}

/* An earlier cancel() may still be in the inbox. */
static bool
is_to_compensate(const Run *run)
{
	bool is_stopping = run_is_stopping(run);
	bool compensates = is_stopping && run->stop_compensates;

	foreach_ptr(const Command, waiting, inbox_peek(run->id))
	{
		const Json *told = json_get(waiting->body, "compensate");

		if (!command_is(waiting->body, "cancel"))
			continue;
		compensates |=
			told ? told->boolean
				 : !is_stopping && contract_read(run->contract_json)->on_failure != ON_FAILURE_KEEP;
		is_stopping = true;
	}
	return compensates;
}

/*
 * Stopping a compensation halfway would leave some actions undone and others standing.  Only a
 * restored run may stop, since the database that it was copied from undoes the rest.
 */
static void
refuse_to_stop_compensation(const Run *run, const Json *command)
{
	bool may_stop = run->restored && gate_current_run() == NULL;

	if (restore_keeps_effects(command) && is_to_compensate(run) && !may_stop)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot cancel run " INT64_FORMAT " without compensation", run->id),
				errdetail("It is already ending, and undoes what it did."));
}

/* Returns false if the run has ended.  A tool must lock no run, so it uses the inbox. */
static bool
steer(int64 run_id, const Json *command)
{
	Run *run = access_steer_run(run_id);

	if (gate_current_run() == NULL)
		run = run_lock(run_id);
	if (run_has_ended(run) || (run_is_stopping(run) && command_is(command, "send")))
		return false;
	refuse_to_stop_compensation(run, command);
	if (gate_current_run())
		command_deliver(run_id, command);
	else
		drive_command(run, command);
	return true;
}

static Json *
command_with_reason(const char *verb, const char *participle)
{
	return json_set_string(
		command_new(verb), "reason",
		psprintf("%s by role \"%s\".", participle, GetUserNameFromId(GetUserId(), false)));
}

Datum
harness_pause(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		steer(required_bigint(fcinfo, 0, "run"), command_with_reason("pause", "Paused")));
}

Datum
harness_cancel(PG_FUNCTION_ARGS)
{
	Json *command = command_with_reason("cancel", "Cancelled");

	if (!PG_ARGISNULL(1))
		json_set_bool(command, "compensate", PG_GETARG_BOOL(1));
	PG_RETURN_BOOL(steer(required_bigint(fcinfo, 0, "run"), command));
}

/* Before ALTER EXTENSION UPDATE, send() is still declared without this argument. */
static Json *
sent_attachments(FunctionCallInfo fcinfo, const Run *run)
{
	Json *ids = json_new_array();
	ArrayIterator iterator;
	Datum id;
	bool isnull;

	if (PG_NARGS() < 3 || PG_ARGISNULL(2))
		return NULL;
	iterator = array_create_iterator(argument_array(fcinfo, 2), 0, NULL);
	while (array_iterate(iterator, &id, &isnull))
	{
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("argument \"attachments\" must not contain nulls"));
		json_push(ids, json_new_int(DatumGetInt64(id)));
	}
	return attachments_check(run, definition_agent_version(run->agent_version), ids);
}

/* A run keeps all that it was sent, and some of that may still be in its inbox. */
static size_t
bytes_sent_to(const Run *run)
{
	size_t bytes = 0;

	json_foreach(message, run->news)
		bytes += strlen(message->text);
	foreach_ptr(const Command, waiting, inbox_peek(run->id))
	{
		if (command_is(waiting->body, "send"))
			bytes += strlen(json_get_string(waiting->body, "message"));
	}
	return bytes;
}

Datum
harness_send(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	const char *message = required_text(fcinfo, 1, "message");
	bool has_files = PG_NARGS() > 2 && !PG_ARGISNULL(2) && ARR_NDIM(argument_array(fcinfo, 2)) > 0;
	Json *command;
	const Run *run;

	if (*text_trim(message) == '\0')
	{
		if (!has_files)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("argument \"message\" must not be empty"));
		message = START_NO_TEXT;
	}
	command = json_set_string(command_new("send"), "message", message);
	run = access_steer_run(run_id);
	if (!run_has_model(run))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("run " INT64_FORMAT " is %s, and has no model to tell", run_id,
					   run->undoes != 0 ? "an undo" : "a call_tool()"));
	if (gate_current_run() && gate_current_run()->root_id == run->root_id)
		access_refuse_inside_run("send a message to its own family");
	if (!run_has_ended(run))
	{
		argument_check_size("all that is sent to one run", bytes_sent_to(run) + strlen(message));
		admit_text(run, message);
	}
	turn_set_origin(command, GetCurrentTimestamp(), !access_is_inside_run());
	if (!steer(run_id, json_set(command, "attachments", sent_attachments(fcinfo, run))))
		PG_RETURN_BOOL(false);
	attachment_use(run_id, json_get(command, "attachments"));
	PG_RETURN_BOOL(true);
}

/* New limits for a run.  Only an admin may go beyond what its agent's contract allows. */
static Json *
checked_budget(const Run *run, const Json *written)
{
	const AgentDef *agent = run->agent ? definition_agent_version(run->agent_version) : NULL;
	Json *contract = contract_check(json_set(json_new_object(), "budget", written));
	Json *budget = json_get(contract, "budget");
	const Json *allowed =
		agent ? json_get(contract_merge(agent->contract, contract), "budget") : budget;

	json_foreach(limit, budget)
	{
		const char *key = json_key(limit, budget);

		if (!json_equal(limit, json_get(allowed, key)) && !access_has(ACCESS_ADMIN))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("invalid budget at \"%s\": agent \"%s\" allows at most %s", key,
						   run->agent, json_display(json_get(allowed, key))),
					errhint("An admin can raise it further."));
	}

	/* Nothing was counted toward a limit that the run did not have. */
	if (json_get(budget, "max_cost") &&
		!json_get(json_get(run->contract_json, "budget"), "max_cost"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid budget at \"max_cost\": the run was started without one"));
	return budget;
}

Datum
harness_resume(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	const Json *budget = optional_json(fcinfo, 1, "budget");

	access_refuse_inside_run("resume a run");
	PG_RETURN_BOOL(steer(run_id, json_set(command_new("resume"), "budget",
										  checked_budget(access_steer_run(run_id), budget))));
}

/* Compensations for a new plan come before its steps begin; these came after. */
static bool
has_undone_its_work(const Run *run)
{
	foreach_newest(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_COMPENSATE)
			return true;
		if (call->purpose == PURPOSE_ACT)
			break;
	}
	return false;
}

static bool
is_taken_back(int64 run_id)
{
	return !installation_awaits_update() &&
		   (change_open_undo(run_id) != 0 || change_run_was_undone(run_id));
}

Datum
harness_retry(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	const Json *budget;
	Run *run;

	access_refuse_inside_run("retry a run");
	budget = checked_budget(access_steer_run(run_id), optional_json(fcinfo, 1, "budget"));
	run = run_lock(run_id);
	if (run->status != RUN_FAILED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot retry run " INT64_FORMAT ", which is %s", run_id,
					   run_status_names[run->status]),
				errdetail("Only a failed run can be retried."));
	if (run->parent_call_id != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot retry run " INT64_FORMAT ", whose parent no longer waits for it",
					   run_id),
				errhint("Retry run " INT64_FORMAT " instead.", run->parent_id));
	if (run->undoes != 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot retry run " INT64_FORMAT ", which is an undo", run_id),
				errhint("Call harness.undo() on run " INT64_FORMAT " again.", run->undoes));
	if (has_undone_its_work(run) || store_continuation(run_id) != 0 || is_taken_back(run_id))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot retry run " INT64_FORMAT ", which was compensated or continued", run_id),
			errdetail("What it had done when it stopped no longer stands as it was."),
			errhint("Start a run that \"continues\" it."));
	drive_command(run, json_set(command_new("retry"), "budget", budget));
	PG_RETURN_VOID();
}
