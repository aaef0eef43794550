/*
 * gate.c
 *		Allows, refuses or asks about a call, and makes it if it is allowed.
 *
 * The order is: scope, arguments, privileges, repeats, guards, budgets, the judge, a
 * person, the tool, and the guards once more.  An approved call passes all of it again,
 * and must then do what the person was shown.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "gate/approval.h"
#include "gate/gate.h"
#include "gate/passage.h"
#include "gate/room.h"
#include "gate/scope.h"
#include "isolation/exclusion.h"
#include "isolation/fresh.h"
#include "jsonschema/schema.h"
#include "rowdiff/rowdiff.h"
#include "store/key_lock.h"
#include "tool/tool.h"
#include "undo/rows.h"
#include "util/shortage.h"
#include "util/text.h"

#define MAX_ERROR_BYTES 4000

const char *
gate_check_arguments(const Run *run, const ToolDef *tool, const Json *args, CallPurpose purpose)
{
	const ToolDef *offered = scope_agents_tool(run, tool->name);
	Jsonb *free_args = json_to_jsonb(value_unbind(tool, args));
	List *violations;

	/* The model is held to the schema that it is shown. */
	if (offered == NULL)
		offered = tool;

	/* Formats are for what a model writes.  A compensation must go ahead with what it was given. */
	violations = json_schema_validate_formats(offered->input_validator, free_args,
											  purpose != PURPOSE_ACT   ? FORMATS_IGNORED
											  : tool->kind == TOOL_SQL ? FORMATS_FOR_SQL
																	   : FORMATS_ENFORCED);
	return violations ? json_schema_describe(violations) : NULL;
}

static bool
take_arguments(Passage *passage, const Json *args)
{
	Gate *gate = passage->gate;
	const char *problem =
		gate_check_arguments(gate->run, passage->values.tool, args, gate->call->purpose);

	if (problem)
		return passage_end(gate, CALL_FAILED, "invalid_arguments",
						   psprintf("The arguments are not valid.\n%s", problem));
	passage->values.args = args;
	if (!call_is_recovery(gate->call))
		passage->values.args = value_bind(&passage->values, &problem);
	if (passage->values.args == NULL)
		return passage_end(gate, CALL_BLOCKED, "unbound_argument", problem);
	gate->args = passage->values.args;
	return true;
}

static bool
is_in_scope(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;
	const Step *step = run_step(gate->run, gate->call->step_id);
	const char *objection;

	if (tool == NULL)
		return passage_end(gate, CALL_FAILED, "unknown_tool",
						   psprintf("The tool \"%s\" no longer exists.", gate->call->name));
	if (call_kind_of(tool) != gate->call->kind)
		return passage_end(
			gate, CALL_FAILED, "unknown_tool",
			psprintf("The tool \"%s\" was redefined as another kind. Call it again.", tool->name));
	/* The scope of an action covers finding out about it, and undoing it. */
	if (call_is_recovery(gate->call))
		return true;
	objection = scope_objection(
		gate->run->contract, step && gate->call->purpose == PURPOSE_ACT ? step->plan : NULL, tool);
	if (objection)
		return passage_end(gate, CALL_BLOCKED, "scope", objection);
	if (tool->risk == RISK_CRITICAL && tool->approver == NULL)
		return passage_end(
			gate, CALL_BLOCKED, "risk",
			psprintf("\"%s\" is of critical risk, and nobody may approve it.", tool->name));
	return true;
}

/*
 * A dry run spends nothing, but must reach a ceiling where a live run would.  So its earlier
 * charges are added in memory, after a charge of nothing has opened the accounts.
 */
static void
presume_earlier_charges(Passage *passage, const CallValues *measured)
{
	Json *entries;

	budget_charge_tool(&passage->ledger, passage->gate->call, measured, passage->now,
					   CHARGE_NOTHING, &entries);
	foreach_ptr(const DryWrite, write, passage->gate->earlier_writes)
		budget_presume_spent(&passage->ledger, write->charges);
}

/*
 * Locks the budget keys of a slow call, which ran its tool without them.  Other calls may have
 * been charged meanwhile, so the ledger is reset, to read the accounts again.
 */
static void
lock_accounts_late(Passage *passage, const CallValues *measured)
{
	Gate *gate = passage->gate;

	gate->lacks_keys = true;
	if (!keys_lock_out_of_order(budget_lock_keys(gate->call, measured, passage->now)))
		gate_give_way();
	gate->lacks_keys = false;
	passage->ledger = (Ledger){.access = LEDGER_LOCKS_LATE};
}

void
gate_give_way(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to a concurrent use of a budget"));
}

/* A compensation is recorded, but never refused. */
static bool
charge(Passage *passage, Charging charging)
{
	Gate *gate = passage->gate;
	CallValues measured = passage->values;
	Json *entries = NULL;

	if (gate->call->purpose != PURPOSE_RECONCILE && budget_covers_tool(gate->run, measured.tool))
	{
		measured.args = tool_normal_arguments(measured.tool, measured.args);
		gate->is_keeping_books = true;
		if (charging == CHARGE_NOTHING && gate->earlier_writes != NIL)
			presume_earlier_charges(passage, &measured);
		if (charging != CHARGE_NOTHING && gate->locks_late)
			lock_accounts_late(passage, &measured);
		gate->shortfall = budget_charge_tool(&passage->ledger, gate->call, &measured, passage->now,
											 charging, &entries);
		if (gate->shortfall == NULL && gate->earlier_writes != NIL)
			gate->shortfall = recorded_charges_shortfall(passage, &measured);
		gate->is_keeping_books = false;
	}
	if (gate->shortfall && !call_is_recovery(gate->call) && !passage->is_presumed)
		return passage_answer(gate, GATE_SHORTFALL);
	if (run_is_dry(gate->run))
		gate->dry_write.charges = entries;
	if (charging == CHARGE_NOTHING || run_is_dry(gate->run))
		return true;

	gate->is_keeping_books = true;
	ledger_save(&passage->ledger);
	gate->is_keeping_books = false;
	if (charging == CHARGE_HOLD)
		gate->hold = json_set(json_new_object(), "accounts", entries);
	else if (passage->values.tool->compensate)
		gate->notes.charged = entries;
	return true;
}

/* Commits with the intent, so that recovery does not depend on later definitions. */
static void
register_recovery(Gate *gate, const ToolDef *tool)
{
	gate->notes.compensate = tool->compensate;
	gate->notes.reconcile = tool->reconcile;
	gate->notes.confirmed_if = tool->confirmed_if;
	gate->notes.failed_if = tool->failed_if;
}

/* For a result that comes in a later transaction: it is withheld until its guards have seen it. */
static void
screen_later(Gate *gate, const ToolDef *tool)
{
	gate->notes.version = tool->version;
	if (gate->call->purpose != PURPOSE_RECONCILE && guards_for(gate->run, tool, GUARD_AFTER) != NIL)
		gate->notes.withheld = true;
}

const ToolDef *
gate_passed_tool(const Call *call)
{
	return definition_tool_version(call->detail.version);
}

/* The last step before a call is kept.  "objectors" is how many had asked for a person before. */
static bool
is_still_allowed(Passage *passage, int objectors)
{
	Gate *gate = passage->gate;
	Json *objections;
	Need need;

	if (gate->guards.refusal || !guards_still_pass(passage->first_write, &gate->guards))
		return passage_refuse_by_guard(gate);
	if (list_length(gate->guards.asking) == objectors)
		return true;
	if (run_is_dry(gate->run))
		return consent_presume(gate, passage->values.tool);

	need = consent_need(gate, passage->values.tool);
	if (gate->approval && approval_covers(gate->approval, &need))
		return true;
	objections = json_new_object();
	for (int i = 0; i < list_length(need.objectors); i++)
		json_set_string(objections, list_nth(need.objectors, i), list_nth(need.reasons, i));
	gate->notes.objections = objections;

	/* The user's confirmation has not gone stale: an approver is to be asked next. */
	if (gate->approval && approval_is_confirmation(gate->approval))
		gate->approval = NULL;
	return passage_answer(gate, GATE_AGAIN);
}

static bool
send_out(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;

	if (!charge(passage, CHARGE_HOLD) ||
		!is_still_allowed(passage, list_length(gate->guards.asking)))
		return false;
	register_recovery(gate, tool);
	if (run_is_dry(gate->run))
		return dry_run_withhold(passage);
	screen_later(gate, tool);
	gate->notes.writes = tool_writes(tool) && gate->call->purpose != PURPOSE_RECONCILE;
	return passage_answer(gate, GATE_SEND);
}

/* A judge that does not pass a write, and does not fail it, leaves it to a person. */
static bool
is_reviewed(Passage *passage)
{
	Gate *gate = passage->gate;
	const Call *review;

	if (gate->run->contract->critique != CRITIQUE_ACTIONS || gate->call->purpose != PURPOSE_ACT ||
		!tool_writes(passage->values.tool))
		return true;
	review = run_last_child(gate->run, gate->call, PURPOSE_CHECK);
	if (review == NULL)
		return passage_answer(gate, GATE_REVIEW);
	if (review->verdict == VERDICT_FAIL)
		return passage_end(
			gate, CALL_BLOCKED, "critique",
			psprintf("A reviewer sent this call back: %s", json_display(review->result)));
	if (review->verdict != VERDICT_PASS)
	{
		gate->guards.asking = lappend(gate->guards.asking, "the judge");
		gate->guards.reasons =
			lappend(gate->guards.reasons,
					psprintf("The judge could not decide: %s",
							 review->result ? json_display(review->result) : review->reason));
	}
	return true;
}

static bool
hand_on(Passage *passage)
{
	Gate *gate = passage->gate;

	/* What it will return is not known, so it is charged as it was reserved. */
	if (!charge(passage, CHARGE_SPEND) ||
		!is_still_allowed(passage, list_length(gate->guards.asking)))
		return false;
	if (run_is_dry(gate->run) && passage->values.tool->kind != TOOL_AGENT)
		return dry_run_withhold(passage);
	screen_later(gate, passage->values.tool);
	if (passage->values.tool->kind == TOOL_AGENT)
		return passage_answer(gate, GATE_DELEGATE);

	gate->question = approval_draft(PURPOSE_ASK, MATTER_QUESTION, RISK_LOW,
									json_get_string(gate->args, "question"), NULL);
	gate->question->parent_id = gate->call->id;
	gate->question->step_id = gate->call->step_id;
	gate->question->args = gate->args;
	return passage_answer(gate, GATE_ASK);
}

static bool
execute(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;
	const Call *approval = gate->approval;
	bool takes_diff = approval && approval->fingerprint && tool->preview == NULL;
	int objectors = list_length(gate->guards.asking);
	RowDiff *diff;

	passage->is_inspected = guards_for(gate->run, tool, GUARD_AFTER) != NIL;
	diff = keep_run_tool(passage, takes_diff);
	if (gate->guards.refusal)
		return passage_refuse_by_guard(gate);
	if (!consent_was_kept(passage, takes_diff ? diff : NULL))
		return passage_answer(gate, GATE_AGAIN);
	if (!charge(passage, CHARGE_SPEND) || !is_still_allowed(passage, objectors))
		return false;

	register_recovery(gate, tool);
	gate->outcome = outcome_confirmed(passage->values.result);
	gate->outcome.diff = approval && !takes_diff ? approval->diff : diff ? diff->shown : NULL;
	gate->outcome.wrote = tool_writes(tool);
	gate->outcome.cost = run_is_dry(gate->run) ? NULL : tool->price;
	gate->outcome.started_at = passage->now;
	gate->answer = GATE_ENDED;
	gate->keep = true;
	keep_changes(passage, diff);
	return true;
}

/* A call that a person has approved is made all the same. */
static bool
has_room(Gate *gate)
{
	const char *objection = gate->approval ? NULL : room_objection(gate->run, gate->call);

	return objection == NULL || passage_end(gate, CALL_BLOCKED, "results_too_large", objection);
}

static bool
pass_tool_call(Gate *gate)
{
	const ToolDef *tool = definition_tool(gate->call->name);
	const Json *edited = gate->approval ? gate->approval->result : NULL;
	Passage passage = {gate, {gate->run, tool}, CurrentMemoryContext, GetCurrentTimestamp()};

	if (gate->locks_late || run_is_dry(gate->run))
		passage.ledger.access = LEDGER_LOOKS;
	if (edited)
		gate->notes.edited = true;
	if (!is_in_scope(&passage) || !take_arguments(&passage, edited ? edited : gate->call->args))
		return false;
	tool_check_privileges(tool);
	if (!repeat_is_allowed(&passage) || !has_room(gate) || !keep_is_still_to_undo(&passage) ||
		recorded_call_answers(&passage))
		return false;

	exclusion_touch_calls_of(tool->name);
	passage.unguarded = gate->call->purpose == PURPOSE_RECONCILE;
	if (!passage.unguarded && !guards_pass(&passage.values, GUARD_BEFORE, &gate->guards))
		return passage_refuse_by_guard(gate);
	if (gate->guards.passes != NIL || gate->approval)
		passage.first_write = fresh_next_command();
	if (!charge(&passage, CHARGE_NOTHING) || !is_reviewed(&passage) || !consent_is_given(&passage))
		return false;
	if (tool->kind == TOOL_AGENT || tool_is_builtin(tool, "ask_human"))
		return hand_on(&passage);
	return tool_is_remote(tool) ? send_out(&passage) : execute(&passage);
}

/* The model will read the user's earlier turns as it reads the goal. */
static bool
history_passes(Gate *gate)
{
	json_foreach(turn, gate->run->contract->history)
	{
		CallValues values = {gate->run, .text = json_get_string(turn, "content")};

		if (text_equal(json_get_string(turn, "role"), "user") &&
			!guards_pass(&values, GUARD_START, &gate->guards))
			return false;
	}
	return true;
}

/* The guards on a run's input, or on the result of a call that cannot be rolled back. */
static bool
pass_input(Gate *gate)
{
	const Call *action = run_call(gate->run, gate->call->parent_id);
	CallValues values = {gate->run};
	Need need;

	if (action)
		values = (CallValues){gate->run,
							  action->kind == CALL_BUILTIN ? definition_tool(action->name)
														   : gate_passed_tool(action),
							  action->args, action->result, action->detail.response};
	if (!guards_pass(&values, action ? GUARD_AFTER : GUARD_START, &gate->guards) ||
		(action == NULL && !history_passes(gate)))
		return passage_refuse_by_guard(gate);
	need = consent_need(gate, NULL);
	need.approver = values.tool ? values.tool->approver : NULL;
	if (run_is_dry(gate->run))
		consent_presume(gate, NULL);
	else if (need.risk > RISK_LOW && gate->approval == NULL)
	{
		gate->question =
			approval_draft_for(gate->run, gate->call, values.tool,
							   action ? action->args : gate->run->contract->input, &need);
		if (action)
		{
			gate->question->detail.matter = MATTER_RESULT;
			gate->question->detail.action = action->id;
			gate->question->diff = json_set(json_new_object(), "result", action->result);
		}
		return passage_answer(gate, GATE_ASK);
	}
	if (gate->approval && !approval_covers(gate->approval, &need))
		return passage_answer(gate, GATE_AGAIN);
	gate->outcome = outcome_confirmed(NULL);
	gate->answer = GATE_ENDED;
	gate->keep = true;
	return true;
}

void
gate_pass(Gate *gate)
{
	Call *approval = run_last_child(gate->run, gate->call, PURPOSE_APPROVE);

	Assert(IsSubTransaction() && gate_current_call() == gate->call);
	gate->approval = approval && approval->status == CALL_CONFIRMED ? approval : NULL;
	if (gate->call->purpose == PURPOSE_ADMIT)
		pass_input(gate);
	else
		pass_tool_call(gate);
}

void
gate_presume_sent(Gate *gate)
{
	const Call *approval = run_last_child(gate->run, gate->call, PURPOSE_APPROVE);
	const Json *args = approval && approval->result ? approval->result : gate->call->args;
	Passage passage = {gate,
					   {gate->run, definition_tool(gate->call->name), args},
					   CurrentMemoryContext,
					   GetCurrentTimestamp(),
					   .is_presumed = true};

	if (!take_arguments(&passage, args))
		passage.values.args = json_new_object();
	send_out(&passage);
}

/*
 * PostgreSQL quotes the failing row or key, by the rights of a SECURITY DEFINER's owner. A RAISE
 * is exempt, here and below, since its author chose what it reveals.
 */
static bool
detail_shows_rows(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return !error_was_raised_by_user(error) &&
		   (category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION ||
			category == ERRCODE_WITH_CHECK_OPTION_VIOLATION);
}

/* A failed cast quotes its input, which may be from any row that the code can read. */
static bool
is_failed_cast(const ErrorData *error)
{
	switch (error_was_raised_by_user(error) ? 0 : error->sqlerrcode)
	{
		case ERRCODE_INVALID_TEXT_REPRESENTATION:
		case ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE:
		case ERRCODE_INVALID_DATETIME_FORMAT:
		case ERRCODE_DATETIME_FIELD_OVERFLOW:
		case ERRCODE_INTERVAL_FIELD_OVERFLOW:
		case ERRCODE_INVALID_TIME_ZONE_DISPLACEMENT_VALUE:
		case ERRCODE_INVALID_XML_CONTENT:
		case ERRCODE_INVALID_XML_DOCUMENT:
			return true;
		default:
			return false;
	}
}

/* The value stays only if the caller sent it.  It may hold quotes, so it ends at the last one. */
static const char *
message_without_value(const ErrorData *error, const Json *args)
{
	const char *first = strchr(error->message, '"');
	const char *last = strrchr(error->message, '"');

	/* A translation may have other quotation marks. */
	if (first == last)
		return error->message_id && strstr(error->message_id, "\"%") ? "invalid input value"
																	 : error->message;
	if (args && strstr(json_write(args), pnstrdup(first + 1, last - first - 1)))
		return error->message;
	return psprintf("%.*s\"...%s", (int) (first - error->message), error->message, last);
}

static Outcome
outcome_of_guard_error(const GuardDef *guard, const ErrorData *error)
{
	Outcome outcome = outcome_of(CALL_BLOCKED, "guard",
								 text_clip(guard_error_refusal(guard, error), MAX_ERROR_BYTES));

	if (!error_was_raised_by_user(error))
		outcome.detail.told =
			psprintf("Refused by guard \"%s\": it could not check the call.", guard->name);
	return outcome;
}

Outcome
gate_outcome_of_error(const Gate *gate, const ErrorData *error)
{
	StringInfoData reason;

	if (gate->is_keeping_books)
		return outcome_of_internal_error(error->message);
	if (gate->guards.running)
		return outcome_of_guard_error(gate->guards.running, error);

	initStringInfo(&reason);
	appendStringInfoString(&reason, is_failed_cast(error)
										? message_without_value(error, gate->call->args)
										: error->message);
	if (error->detail && !detail_shows_rows(error) &&
		(!is_failed_cast(error) || error->sqlerrcode == ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE))
		appendStringInfo(&reason, "\nDetail: %s", error->detail);
	if (error->hint)
		appendStringInfo(&reason, "\nHint: %s", error->hint);
	return outcome_of(CALL_FAILED,
					  error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE ? "permission_denied"
					  : error->sqlerrcode == ERRCODE_UNDO_CONFLICT		  ? "conflict"
																		  : "tool_error",
					  text_clip(text_clean(reason.data, reason.len), MAX_ERROR_BYTES));
}

bool
gate_is_guarded(const Run *run, const ToolDef *tool)
{
	return guards_cover(run, tool) || budget_covers_tool(run, tool);
}

List *
gate_lock_keys(const Run *run, const Call *call, const ToolDef *tool)
{
	CallValues values = {run, tool, call->args};
	const char *problem;

	if (run_is_dry(run) || !budget_covers_tool(run, tool))
		return NIL;
	values.args = value_bind(&values, &problem);
	return budget_lock_keys(call, &values, GetCurrentTimestamp());
}
