/*
 * call_reply.c
 *		What the caller of call_tool() is told of its call.
 *
 * An outside agent's reply goes to a model.  So it says what ours would be told,
 * and leaves out what is for operators and approvers.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "api/call_reply.h"
#include "apply/apply.h"
#include "decide/result_note.h"
#include "decide/status.h"
#include "decide/wording.h"
#include "definition/contract.h"
#include "store/origin.h"
#include "store/run.h"
#include "util/text.h"

#define PUBLIC_PREFIX "public."

Run *
call_reply_load(int64 run_id)
{
	Run *run = run_allocate(CurrentMemoryContext, run_id);

	store_load(list_make1(run));
	if (!run->row.stored)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("call " INT64_FORMAT " does not exist", run_id));
	apply_loaded(run);
	origin_show_restored(run);
	return run;
}

/* The newest, which may be that of a child run which the call waits for. */
static const Call *
last_approval(const Run *run)
{
	check_stack_depth();
	foreach_newest(const Call, call, run->calls)
	{
		if (call->kind == CALL_PERSON && call->purpose != PURPOSE_RESOLVE)
			return call;
		if (call->kind == CALL_CHILD && call->status == CALL_ATTEMPTED &&
			status_awaits_person(run->status))
			return last_approval(call_reply_load(call->detail.run_id));
	}
	return NULL;
}

static bool
may_read(const AllowList *sources, const char *table)
{
	return !sources->given || sources_cover(sources->names, table) ||
		   (text_has_prefix(table, PUBLIC_PREFIX) &&
			names_contain(sources->names, table + strlen(PUBLIC_PREFIX)));
}

/*
 * An approver is shown all that the run's role may read.  The model may read
 * less, and a trigger or a cascade can reach the rest.  The diff of any other
 * kind of approval holds what the model is not to see yet.
 */
static const Json *
shown_diff(const Run *run, const Call *approval)
{
	Json *shown = json_new_array();

	if (approval == NULL || approval->run_id != run->id || !call_is_open(approval) ||
		approval->detail.matter != MATTER_ACTION)
		return NULL;
	if (approval->fingerprint == NULL)
		return approval->diff;
	json_foreach(entry, approval->diff)
	{
		Json *hidden = json_set(json_new_object(), "table", json_get(entry, "table"));

		json_set_bool(json_set(hidden, "op", json_get(entry, "op")), "hidden", true);
		json_set(json_set(hidden, "rows", json_get(entry, "rows")), "more",
				 json_get(entry, "more"));
		json_push(shown,
				  may_read(&run->contract->allowed_data_sources, json_get_string(entry, "table"))
					  ? entry
					  : hidden);
	}
	return shown;
}

static const char *
text_of_result(const Run *run, const Call *action)
{
	bool says_nothing = action->wrote && action->result->kind == JSON_KIND_NULL;
	const char *text =
		result_with_notes(run, action, says_nothing ? WORDING_DONE : json_display(action->result));

	if (action->wrote && run_is_dry(run))
		return psprintf("This is a dry run, so nothing was kept or sent.\n%s", text);
	return text;
}

static const char *
text_of_ending(const Run *run, const Call *action)
{
	const char *text;

	if (text_equal(run->reason_code, "internal_error"))
		return "Error: the call ended in an internal error.";
	if (action == NULL)
		return psprintf("Error: the call was not made. %s", run_shown_reason(run));
	text =
		call_has_usable_result(action) ? text_of_result(run, action) : wording_failure(run, action);
	return action->detail.edited ? psprintf("%s\n%s", wording_edit(action), text) : text;
}

/* Until a run ends, its reason may quote a budget's ledger or a server's error. */
static const char *
text_of_wait(const Run *run, const Call *action)
{
	if (action && action->detail.withheld && !call_is_open(action))
		return "The call was made. Its result is held back until it has been checked.";
	if (run->status == RUN_UNRESOLVED)
		return "The call may or may not have happened, and a person has to find out which.";
	if (run->status == RUN_WAITING_FOR_INPUT)
		return "The call waits for a person's answer.";
	if (run->status == RUN_WAITING_FOR_APPROVAL)
		return "The call waits for a person's approval, and will be made once that is given.";
	if (run->status == RUN_PAUSED)
		return "The call is paused, until a person lets it go on.";
	return text_equal(run->reason_code, WAITS_FOR_PERIOD)
			   ? "The call waits for a budget to have room again."
			   : "The call has not ended yet.";
}

static void
add_for_model(Json *reply, const Run *run, const Call *action, const Call *approval)
{
	bool has_result = run_has_ended(run) && action && call_has_usable_result(action);
	Json *attachments = json_new_array();

	if (!run_has_ended(run) || text_equal(run->reason_code, "internal_error"))
		json_set(reply, "reason", json_new_null());
	json_set_string(reply, "text",
					run_has_ended(run) ? text_of_ending(run, action) : text_of_wait(run, action));
	json_set_bool(reply, "is_error", run_has_ended(run) && !has_result);
	json_set(json_set(reply, "diff", json_new_null()), "diff", shown_diff(run, approval));
	json_foreach(file, has_result ? action->detail.attachments : NULL)
		json_push(attachments, json_get(file, "id"));
	json_set(reply, "attachments", attachments);
}

/* The status is the action's once the run has ended, and the run's until then. */
Json *
call_reply(const Run *run)
{
	const Call *action = run_lone_action(run);
	const Call *approval = last_approval(run);
	bool has_ended = action && run_has_ended(run);
	const char *status =
		has_ended ? call_status_names[action->status] : run_status_names[run->status];
	Json *reply = json_new_object();

	if (action == NULL && text_equal(run->reason_code, "guard"))
		status = call_status_names[CALL_BLOCKED];

	json_foreach(key, json_parse_stored("[\"result\",\"reason_code\",\"reason\",\"approval_id\"]"))
		json_set(reply, key->text, json_new_null());
	json_set_string(reply, "status", status);
	json_set_string(reply, "reason_code", run->reason_code);
	json_set_string(reply, "reason", run_shown_reason(run));
	if (has_ended && call_has_usable_result(action))
		json_set(reply, "result", action->result);
	else if (has_ended && action->status == CALL_CONFIRMED)
	{
		json_set_string(reply, "reason_code", action->reason ? action->reason_code : "guard");
		json_set_string(reply, "reason", wording_failure(run, action));
	}
	json_set(reply, "approval_id", approval ? json_new_int(approval->id) : NULL);
	if (run->tool_key)
		add_for_model(reply, run, action, approval);
	return json_set_int(reply, "run_id", run->id);
}
