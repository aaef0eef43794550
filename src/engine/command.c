/*
 * command.c
 *		What people and other runs tell a run.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/effect.h"
#include "decide/excerpt.h"
#include "decide/replan.h"
#include "decide/status.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/stop.h"
#include "gate/gate.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "store/origin.h"
#include "store/run.h"
#include "util/ids.h"
#include "util/text.h"

/* How much of a child's record goes to its parent, for the parent's judge. */
#define CHILD_ACTIONS_TOKENS 4000

Json *
command_new(const char *verb)
{
	return json_set_string(json_new_object(), "verb", verb);
}

bool
command_is(const Json *command, const char *verb)
{
	return text_equal(json_get_string(command, "verb"), verb);
}

void
command_deliver(int64 run_id, const Json *command)
{
	inbox_post(run_id, command);
	if (command_is(command, "cancel"))
		wake_interrupt_at_commit(run_id);
	wake_at_commit();
}

void
command_children(Batch *batch, const Run *run, const Json *command)
{
	foreach_ptr(const Call, call, run->open_calls)
	{
		if (call->kind == CALL_CHILD && call->status == CALL_ATTEMPTED)
			apply_post(batch, json_get_int(call->detail, "run_id", 0), command);
	}
}

void
command_pause(Batch *batch, Run *run, const char *reason_code, const char *reason)
{
	if (run_is_paused(run))
		return;
	apply_status(batch, run, RUN_PAUSED, reason_code, reason);
	command_children(batch, run,
					 json_set_string(command_new("pause"), "reason", "Its parent was paused."));
}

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

	outcome.detail = json_get(command, "detail");
	if (approval && call_is_open(approval))
		apply_outcome(batch, run, approval, &outcome);
}

static Json *
actions_of(const Run *run)
{
	List *lines = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		if (call_is_action(call))
			lines = lappend(lines, excerpt_action(call));
		if (json_get(call->detail, "actions"))
			lines = lappend(lines, pstrdup(json_get_string(call->detail, "actions")));
	}
	return lines ? json_new_string(excerpt_lines(lines, CHILD_ACTIONS_TOKENS)) : NULL;
}

void
command_report_to_parent(Batch *batch, const Run *run)
{
	Json *report = command_new("child");

	json_set_int(report, "call", run->parent_call_id);
	json_set_string(report, "status", run_status_names[run->status]);
	if (run->reason)
		json_set_string(report, "reason",
						psprintf("Run " INT64_FORMAT " of agent \"%s\", %s: %s", run->id,
								 run->agent, run_status_names[run->status], run->reason));
	if (run->status == RUN_COMPLETED)
		json_set(report, "result", run->output ? run->output : json_new_string(run->answer));
	if (run_has_ended(run))
		json_set(report, "detail",
				 json_set(json_set(json_new_object(), "actions", actions_of(run)), "effects",
						  effects_export(run)));
	apply_post(batch, run->parent_id, report);
}

/* While a child goes on, its call's reason_code is its status. */
static void
hear_from_child(Batch *batch, Run *run, const Json *report)
{
	Call *call = run_call(run, json_get_int(report, "call", 0));
	const char *status = json_get_string(report, "status");
	const char *reason = json_get_string(report, "reason");
	Outcome outcome = json_member(report, "result")
						  ? outcome_confirmed(json_member(report, "result"))
						  : outcome_of(CALL_FAILED, psprintf("child_%s", status), reason);

	if (call == NULL || !call_is_open(call))
		return;
	outcome.detail = json_get(report, "detail");
	/* The gate has charged the tool's price, however the child ends. */
	if (outcome.detail && call_is_action(call))
		outcome.cost = gate_passed_tool(call)->price;
	if (outcome.detail)
		apply_outcome(batch, run, call, &outcome);
	else
		apply_wait(batch, run, call, 0, status, reason);
}

static bool
has_begun_to_plan(const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_CHECK)
			return true;
	}
	return run->steps != NIL || run->messages != NIL;
}

/* A run that has not begun to plan or work finds the news in its first brief. */
static void
take_news(Batch *batch, Run *run, const char *message)
{
	apply_news(batch, run, message);
	if (run_is_stopping(run) || !has_begun_to_plan(run))
		return;
	if (run_is_planned(run))
		apply_replan(run, message);
	stop_stale_calls(batch, run, "Something changed before it was made.");
}

void
command_carry_out(Batch *batch, Run *run, const Json *command)
{
	/* A retry may have waited in the inbox, behind a hook, while the run was continued. */
	if (command_is(command, "retry") && run->status == RUN_FAILED &&
		store_continuation(run->id) == 0)
	{
		take_budget(run, command);
		apply_retry(batch, run);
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
		take_news(batch, run, json_get_string(command, "message"));
	else if (command_is(command, "decide"))
		take_decision(batch, run, command);
	else if (command_is(command, "child"))
		hear_from_child(batch, run, command);
	else if (command_is(command, "hook_time"))
		apply_queueing(run, json_get_int(command, "ms", 0));
}

void
command_drain_inbox(Batch *batch)
{
	List *ids = NIL;

	foreach_ptr(const Run, run, batch->runs)
		ids = ids_append(ids, run->id);
	foreach_ptr(const Command, command, inbox_take(ids))
	{
		foreach_ptr(Run, run, batch->runs)
		{
			if (run->id == command->run_id)
				command_carry_out(batch, run, command->body);
		}
	}
}
