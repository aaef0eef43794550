/*
 * approve.c
 *		approve(), reject(), answer() and resolve().
 *
 * Deciders queue on the run's lock, so of two at one instant the second finds
 * the first one's decision, in the record or in the inbox.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/formatting.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "definition/check.h"
#include "engine/command.h"
#include "engine/drive.h"
#include "engine/run_lock.h"
#include "gate/admit.h"
#include "gate/approval.h"
#include "gate/gate.h"
#include "store/inbox.h"
#include "store/run.h"
#include "store/thread.h"
#include "util/spelling.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_approve);
PG_FUNCTION_INFO_V1(harness_reject);
PG_FUNCTION_INFO_V1(harness_answer);
PG_FUNCTION_INFO_V1(harness_resolve);

typedef struct Deciding
{
	Run *run;
	const Call *approval;
	Json *command;
	CallDetail detail; /* who decided, and what besides yes or no */
} Deciding;

static pg_noreturn void
report_absent(int64 id)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("approval " INT64_FORMAT " does not exist", id), access_errdetail_tenant());
}

/*
 * One role serves all of an application's users.  So if an actor is named, it must be the
 * run's user.
 */
static bool
acts_for_user(const Run *run, const char *actor)
{
	return access_owns(run) &&
		   (actor == NULL || run->user_id == NULL || strcmp(actor, run->user_id) == 0);
}

static void
check_may_decide(const Run *run, const Call *approval, const char *actor)
{
	const char *approver = approval->detail.approver;
	bool approves = access_has(ACCESS_APPROVE) && access_in_tenant(run);

	if (access_is_outside_agent(run))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for approval " INT64_FORMAT, approval->id),
				errdetail("An outside agent made the call as your role, so you cannot decide it."),
				errhint("Log in as another role, with access level \"approve\"."));
	if (approval_is_confirmation(approval) && !acts_for_user(run, actor))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for approval " INT64_FORMAT, approval->id),
			access_owns(run)
				? errdetail("It is a confirmation, so \"actor\" must be the run's user_id.")
				: errdetail(
					  "It is a confirmation, which only the role that started the run can give."));
	if (!approval_may_decide(approval_risk(approval), approver, GetUserId(), approves,
							 access_owns(run)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for approval " INT64_FORMAT, approval->id),
				approver
					? errdetail("It needs a member of role \"%s\" with access level \"approve\".",
								approver)
					: errdetail("It needs a role with access level \"approve\"."));
}

static const char *
why_not_pending(const Run *run, const Call *approval)
{
	if (approval->status != CALL_ATTEMPTED)
		return approval_status_name(approval);
	foreach_ptr(const Command, command, inbox_peek(run->id))
	{
		if ((command_is(command->body, "cancel") || command_is(command->body, "withdraw")) &&
			approval->purpose != PURPOSE_RESOLVE)
			return "cancelled";
		if (command_is(command->body, "decide") &&
			json_get_int(command->body, "call", 0) == approval->id)
			return json_get(command->body, "refusal") ? "rejected" : "approved";
	}
	return approval->due_at != 0 && approval->due_at <= GetCurrentTimestamp() ? "expired" : NULL;
}

static Deciding
begin_deciding(int64 id, const char *actor, bool resolves)
{
	Deciding deciding = {.command = command_new("decide")};
	const Run *seen;
	const char *status;

	access_refuse_inside_run("decide an approval");
	access_require_primary("decide an approval");
	seen = store_peek(store_run_of_call(id));
	if (seen == NULL || !(access_owns(seen) || access_has(ACCESS_MONITOR) ||
						  (access_has(ACCESS_APPROVE) && access_in_tenant(seen))))
		report_absent(id);

	deciding.run = run_lock(seen->id);
	deciding.approval = run_call(deciding.run, id);
	if (deciding.approval == NULL || deciding.approval->kind != CALL_PERSON ||
		(deciding.approval->purpose == PURPOSE_RESOLVE) != resolves)
		report_absent(id);
	check_may_decide(deciding.run, deciding.approval, actor);
	status = why_not_pending(deciding.run, deciding.approval);
	if (status)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("approval " INT64_FORMAT " is already %s", id, status));

	deciding.detail.decided_by = GetUserNameFromId(GetUserId(), false);
	deciding.detail.actor = actor;
	json_set_int(deciding.command, "call", id);
	return deciding;
}

static void
end_deciding(const Deciding *deciding)
{
	drive_command(deciding->run,
				  json_set(deciding->command, "detail", call_detail_to_json(&deciding->detail)));
}

/* The edit is laid over the call's arguments.  NULL if it changes nothing. */
static const Json *
edited_arguments(const Deciding *deciding, const Json *edit)
{
	const Call *approval = deciding->approval;
	Checker checker = {.subject = "edit"};
	const ToolDef *tool;
	const char *problem;
	Json *args;

	if (approval->detail.matter != MATTER_ACTION || edit->kind != JSON_KIND_OBJECT)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"argument \"args\" must be a JSON object, and can edit only the call of a tool"));

	tool = definition_require_tool(approval->name);
	args = json_copy(approval->args);
	json_foreach(value, edit)
	{
		const char *name = json_key(value, edit);

		/* Under an open schema, "Amount" would be added and the first amount approved. */
		check_spelling(&checker, name, name,
					   list_concat(tool_argument_names(tool), approval->args->keys),
					   "an argument's name");
		json_set(args, name, value);
	}
	foreach_ptr(const Binding, binding, tool->bindings)
	{
		if (!json_equal(json_get(args, binding->argument),
						json_get(approval->args, binding->argument)))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot edit argument \"%s\", which is bound to %s", binding->argument,
						   binding->source.text));
	}
	problem = gate_check_arguments(deciding->run, tool, args, PURPOSE_ACT);
	if (problem)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the edited arguments are not valid for tool \"%s\"", tool->name),
				errdetail_internal("%s", problem));
	return json_equal(args, approval->args) ? NULL : args;
}

/*
 * A new message from the user may withdraw the call, but takes a moment to reach the approval.
 * Approving is refused until it has.
 */
static void
check_nothing_unread(const Run *run, const Call *approval)
{
	bool has_unread = approval->detail.unread != NULL;

	if (!approval_heeds_user(run, approval) || approval_is_confirmation(approval))
		return;
	for (; run; run = run->parent_call_id ? store_peek(run->parent_id) : NULL)
	{
		foreach_ptr(const Command, command, inbox_peek(run->id))
			has_unread |= command_is(command->body, "hear");
		has_unread |= run->thread_id && thread_unheard_turn(run) != 0;
	}
	if (has_unread)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the user has written since approval " INT64_FORMAT " was asked", approval->id),
			errhint("Unless they have taken the call back, a new approval will show their words."));
}

Datum
harness_approve(PG_FUNCTION_ARGS)
{
	Deciding deciding =
		begin_deciding(required_bigint(fcinfo, 0, "approval"), optional_label(fcinfo, 3), false);
	const Json *edit = optional_json(fcinfo, 2, "args");

	if (deciding.approval->purpose == PURPOSE_ASK)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("approval " INT64_FORMAT " is a question", deciding.approval->id),
				errhint("Use harness.answer()."));
	check_nothing_unread(deciding.run, deciding.approval);
	if (edit)
		json_set(deciding.command, "result", edited_arguments(&deciding, edit));
	if (deciding.approval->detail.matter == MATTER_PLAN)
		deciding.detail.calls =
			approval_plan_calls(deciding.approval->args, GetUserId(), true,
								acts_for_user(deciding.run, deciding.detail.actor));
	deciding.detail.comment = optional_text(fcinfo, 1);

	/* The comment on a check is its evidence, which a model may be shown. */
	if (deciding.approval->purpose == PURPOSE_CHECK)
		admit_text(deciding.run, deciding.detail.comment);
	end_deciding(&deciding);
	PG_RETURN_VOID();
}

Datum
harness_reject(PG_FUNCTION_ARGS)
{
	Deciding deciding =
		begin_deciding(required_bigint(fcinfo, 0, "approval"), optional_label(fcinfo, 2), false);
	const char *reason = optional_text(fcinfo, 1);

	admit_text(deciding.run, reason);
	deciding.detail.comment = reason;
	json_set_string(deciding.command, "refusal",
					reason ? psprintf("A person said no: %s", reason) : "A person said no.");
	end_deciding(&deciding);
	PG_RETURN_VOID();
}

Datum
harness_answer(PG_FUNCTION_ARGS)
{
	Deciding deciding =
		begin_deciding(required_bigint(fcinfo, 0, "approval"), optional_label(fcinfo, 2), false);

	if (deciding.approval->purpose != PURPOSE_ASK)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("approval " INT64_FORMAT " is not a question", deciding.approval->id),
				errhint("Use harness.approve() or harness.reject()."));
	admit_text(deciding.run, required_text(fcinfo, 1, "text"));
	json_set_string(deciding.command, "result", required_text(fcinfo, 1, "text"));
	end_deciding(&deciding);
	PG_RETURN_VOID();
}

static List *
possible_outcomes(const Deciding *deciding)
{
	const Call *action = run_call(deciding->run, deciding->approval->parent_id);
	List *outcomes = action->status == CALL_UNKNOWN ? list_make2("confirmed", "failed") : NIL;

	if (action->purpose == PURPOSE_COMPENSATE)
		outcomes = list_concat(outcomes, list_make2("compensated", "stands"));
	return outcomes;
}

Datum
harness_resolve(PG_FUNCTION_ARGS)
{
	int64 action_id = required_bigint(fcinfo, 0, "action");
	const char *written = required_name(fcinfo, 1, "outcome");
	const char *outcome = asc_tolower(written, strlen(written));
	const Json *result = optional_json(fcinfo, 2, "result");
	int64 resolution;
	const Run *seen;
	Deciding deciding;

	access_refuse_inside_run("resolve an action");
	access_require_primary("resolve an action");
	access_require(ACCESS_APPROVE);
	resolution = store_open_resolution(action_id);
	seen = store_peek(store_run_of_call(resolution));
	if (seen == NULL || !access_in_tenant(seen))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("action " INT64_FORMAT " is not waiting to be resolved", action_id));

	deciding = begin_deciding(resolution, optional_label(fcinfo, 3), true);
	if (!names_contain(possible_outcomes(&deciding), outcome))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("action " INT64_FORMAT " cannot be resolved as \"%s\"", action_id, outcome),
				errhint("The outcomes for it are: %s.",
						names_join(possible_outcomes(&deciding), ", ")));
	if (result && (strcmp(outcome, "failed") == 0 || strcmp(outcome, "stands") == 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("outcome \"%s\" takes no result", outcome));
	deciding.detail.outcome = spelling_position(resolution_names + 1, outcome) + 1;
	json_set(deciding.command, "result", result);
	end_deciding(&deciding);
	PG_RETURN_VOID();
}
