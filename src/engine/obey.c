/*
 * obey.c
 *		Carries out the commands that a run is given.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/replan.h"
#include "decide/status.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/obey.h"
#include "engine/stop.h"
#include "engine/turn.h"
#include "gate/gate.h"
#include "store/horizon.h"
#include "store/inbox.h"
#include "store/origin.h"
#include "store/run.h"
#include "util/ids.h"
#include "util/text.h"

static void
take_budget(Run *run, const Json *command)
{
	const Json *raised = json_get(command, "budget");
	Json *contract = json_copy(run->contract_json);

	json_foreach(limit, raised)
		json_set(json_get(contract, "budget"), json_key(limit, raised), limit);
	if (raised)
		apply_contract(run, contract);
}

static void
resume(Batch *batch, Run *run, const Json *command)
{
	/* restore_command() chooses among the children of a run that only a restore had paused. */
	bool tells_children = !text_equal(run->reason_code, RESTORED_CODE);

	/* Whoever lifts a pause or raises a limit may know nothing of a failover. */
	if (run->status != RUN_PAUSED && json_length(json_get(command, "budget")) == 0 &&
		!text_equal(run->reason_code, WAITS_FOR_PERIOD))
		apply_present_era(run);
	take_budget(run, command);
	if (run->status == RUN_PAUSED)
		apply_status(batch, run, RUN_QUEUED, NULL, NULL);

	/* Its ceiling may have been raised, so it need not wait for the next period. */
	foreach_ptr(Call, call, run->open_calls)
	{
		if (text_equal(call->reason_code, WAITS_FOR_PERIOD))
			apply_wait(batch, run, call, 0, NULL, NULL);
	}
	if (tells_children)
		command_children(batch, run, command_new("resume"));
}

static void
take_decision(Batch *batch, Run *run, const Json *command)
{
	Call *approval = run_call(run, json_get_int(command, "call", 0));
	const char *refusal = json_get_string(command, "refusal");
	Outcome outcome = refusal ? outcome_of(CALL_REJECTED, "rejected", refusal)
							  : outcome_confirmed(json_get(command, "result"));

	outcome.detail = call_detail_from_json(json_get(command, "detail"));
	if (approval == NULL || !call_is_open(approval))
		return;

	/* An approver may answer a question too, but does not speak for the user. */
	if (approval->purpose == PURPOSE_ASK && json_as_string(outcome.result) &&
		text_equal(outcome.detail.decided_by, run->started_by))
		turn_tell_others(batch, run, outcome.result->text);
	apply_outcome(batch, run, approval, &outcome);
}

/* While a child goes on, its call's reason_code is its status. */
static void
hear_from_child(Batch *batch, Run *run, const Json *report)
{
	Call *call = run_call(run, json_get_int(report, "call", 0));
	const char *status = json_get_string(report, "status");
	const char *reason = json_get_string(report, "reason");
	const Json *ending = json_get(report, "detail");
	Outcome outcome = json_member(report, "result")
						  ? outcome_confirmed(json_member(report, "result"))
						  : outcome_of(CALL_FAILED, psprintf("child_%s", status), reason);

	if (call == NULL || !call_is_open(call))
		return;
	if (ending == NULL)
	{
		apply_wait(batch, run, call, 0, status, reason);
		return;
	}

	outcome.detail = call_detail_from_json(ending);
	/* The gate has charged the tool's price, however the child ends. */
	if (call_is_action(call))
		outcome.cost = gate_passed_tool(call)->price;
	apply_outcome(batch, run, call, &outcome);
}

void
obey_command(Batch *batch, Run *run, const Json *command)
{
	/* A retry may have waited in the inbox, behind a hook, while the run was continued. */
	if (command_is(command, "retry") && run->status == RUN_FAILED &&
		store_continuation(run->id) == 0)
	{
		take_budget(run, command);
		apply_retry(batch, run);
		if (run->thread_id)
			horizon_reset(run);
	}
	else if (command_is(command, "redeliver"))
		deliver_again(batch, run, json_get(command, "deliveries"));
	else if (run_has_ended(run))
		return;
	else if (command_is(command, "pause"))
		command_pause(batch, run, "paused", json_get_string(command, "reason"));
	else if (command_is(command, "resume"))
		resume(batch, run, command);
	else if (command_is(command, "cancel"))
		stop_run(batch, run,
				 &(Ending){RUN_CANCELLED, "cancelled", json_get_string(command, "reason"),
						   .compensate = json_get(command, "compensate")});
	else if (command_is(command, "send"))
		turn_take_news(batch, run, command);
	else if (command_is(command, "hear"))
		turn_hear(batch, run, command);
	else if (command_is(command, "withdraw"))
		turn_withdraw(batch, run, command);
	else if (command_is(command, "decide"))
		take_decision(batch, run, command);
	else if (command_is(command, "child"))
		hear_from_child(batch, run, command);
	else if (command_is(command, "hook_time"))
		apply_queueing(run, json_get_int(command, "ms", 0));
}

void
obey_inboxes(Batch *batch)
{
	List *ids = NIL;

	foreach_ptr(const Run, run, batch->runs)
		ids = ids_append(ids, run->id);
	foreach_ptr(const Command, command, inbox_take(ids))
	{
		foreach_ptr(Run, run, batch->runs)
		{
			if (run->id == command->run_id)
				obey_command(batch, run, command->body);
		}
	}
}
