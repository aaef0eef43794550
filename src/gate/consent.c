/*
 * consent.c
 *		Asks a person about a call, and holds the call to what they were shown.
 */
#include "postgres.h"

#include "gate/binding.h"
#include "gate/passage.h"
#include "isolation/fresh.h"
#include "tool/tool.h"
#include "tool/undo.h"
#include "util/text.h"

/*
 * An action's approval also covers reconciling and compensating it, unless the tool that does so
 * has an approver of its own.
 */
static Risk
risk_of(const Call *call, const ToolDef *tool)
{
	if (tool && call_is_recovery(call))
		return tool->approver ? Max(tool->risk, RISK_HIGH) : RISK_LOW;
	return tool ? tool->risk : RISK_LOW;
}

/*
 * A user confirms through the role that started the run.  An outside agent
 * holds that role itself, so an approver decides instead.
 */
static bool
needs_confirmation(const Gate *gate, const ToolDef *tool)
{
	return tool->confirm != CONFIRM_NONE && !call_is_recovery(gate->call) &&
		   gate->run->caller == NULL;
}

Need
consent_need(const Gate *gate, const ToolDef *tool)
{
	Need need = {risk_of(gate->call, tool), tool ? tool->approver : NULL,
				 list_copy(gate->guards.asking), list_copy(gate->guards.reasons)};
	const Json *earlier = gate->call->detail.objections;

	/* Whoever had to approve the actions must approve taking them back. */
	if (undo_is_opened_by(gate->run, gate->call))
		need.approver = json_get_string(gate->run->inherited, "approver");

	/* A guard may object only once the tool has run, so the call remembers it. */
	json_foreach(reason, earlier)
	{
		if (names_contain(need.objectors, json_key(reason, earlier)))
			continue;
		need.objectors = lappend(need.objectors, pstrdup(json_key(reason, earlier)));
		need.reasons = lappend(need.reasons, pstrdup(reason->text));
	}
	if (need.objectors != NIL || (need.risk == RISK_MEDIUM && gate->run->caller))
		need.risk = Max(need.risk, RISK_HIGH);
	if (tool && (need.risk > RISK_LOW || gate->approval))
	{
		need.callee = approval_callee(tool);
		need.binding = binding_of(tool);
	}
	return need;
}

const Call *
consent_for(const Gate *gate)
{
	const Call *first;

	if (gate->approval || gate->run->undoes == 0)
		return gate->approval;
	first = linitial(gate->run->calls);
	return run_last_child(gate->run, first, PURPOSE_APPROVE);
}

typedef struct Previewing
{
	CallValues values;
	Json *shown;
} Previewing;

static void
call_preview(void *argument)
{
	Previewing *previewing = argument;
	const ToolDef *tool = previewing->values.tool;

	previewing->shown = tool_call_function(tool->preview, tool->search_path,
										   value_for_helper(&previewing->values), true);
}

static Json *
preview_of(const Passage *passage, CommandId hides_from)
{
	Previewing previewing = {passage->values};

	previewing.values.result = NULL;
	fresh_run(&(Sight){.hides_from = hides_from}, call_preview, &previewing);
	return previewing.shown;
}

/* What a person is shown of a call that has not been made. */
static RowDiff *
show(Passage *passage)
{
	const ToolDef *tool = passage->values.tool;
	RowDiff *diff = palloc0(sizeof(RowDiff));

	passage->is_inspected = true;
	if (tool->preview)
		diff->shown = preview_of(passage, 0);
	else if (tool->reversible || (tool->kind == TOOL_SQL && tool_writes(tool)))
	{
		diff = row_diff_rehearse(passage_run_tool, passage);
		tool_check_changed_rows(tool, row_diff_count(diff));
	}
	else if (tool->kind == TOOL_SQL)
		diff->shown = json_new_array();
	passage->values.result = NULL;
	return diff;
}

/* What guards have to say is for an approver, not for the user. */
static Need
need_of_user(const Need *need)
{
	return (Need){RISK_MEDIUM, .callee = need->callee, .binding = need->binding};
}

static bool
ask(Passage *passage, bool asks_user)
{
	Gate *gate = passage->gate;
	RowDiff *diff = show(passage);
	Need need = consent_need(gate, passage->values.tool);

	if (gate->guards.refusal)
		return passage_refuse_by_guard(gate);
	if (asks_user)
		need = need_of_user(&need);
	gate->question = approval_draft_for(gate->run, gate->call, passage->values.tool,
										passage->values.args, &need);
	gate->question->diff = diff->shown;
	gate->question->fingerprint = diff->fingerprint;
	return passage_answer(gate, GATE_ASK);
}

static void
foresee(void *argument)
{
	Passage *rehearsal = argument;

	rehearsal->foreseen =
		row_diff_foresee(rehearsal->gate->approval->fingerprint, passage_run_tool, rehearsal);
}

/* Both executions of row_diff_foresee() must find the same data. */
static Passage
rehearse_as_shown(const Passage *passage)
{
	Passage rehearsal = *passage;

	rehearsal.values.args = passage->gate->approval->args;
	rehearsal.unguarded = rehearsal.is_inspected = true;
	fresh_run(&(Sight){.instant = fresh_instant()}, foresee, &rehearsal);
	return rehearsal;
}

/* Would the call that the person saw, before any edit, still do what they were shown? */
static bool
is_still_as_shown(Passage *passage)
{
	const Call *approval = passage->gate->approval;
	const ToolDef *tool = passage->values.tool;
	Passage original;

	/* No edit of a preview can be told to be harmless, so the edited call's must be the same. */
	if (approval->fingerprint == NULL || tool->preview ||
		(tool->kind != TOOL_SQL && !tool->reversible))
	{
		const RowDiff *diff = show(passage);

		return diff->fingerprint == NULL && json_equal(approval->diff, diff->shown);
	}

	original = rehearse_as_shown(passage);
	passage->foreseen = original.foreseen;
	passage->baseline = row_diff_baseline(approval->fingerprint, passage_run_tool, &original);
	if (approval->result == NULL)
		return true;

	passage->before_edit = row_diff_try(passage_run_tool, &original);
	return row_diff_matches(approval->fingerprint, passage->before_edit, passage->foreseen,
							passage->baseline);
}

/* A confirmation lapses with the approval that followed it, and with an approver's edit. */
static bool
user_has_confirmed(const Passage *passage, const Need *need)
{
	const Gate *gate = passage->gate;
	const Call *confirmation =
		gate->approval ? approval_last_confirmation(gate->run, gate->call) : NULL;

	if (confirmation == NULL)
		return approval_by_plan(gate->run, gate->call, passage->values.args, need);
	return confirmation == gate->approval ||
		   (confirmation->status == CALL_CONFIRMED && approval_covers(confirmation, need) &&
			json_equal(confirmation->result ? confirmation->result : confirmation->args,
					   passage->values.args));
}

bool
consent_presume(Gate *gate, const ToolDef *tool)
{
	gate->notes.is_confirmed = tool && needs_confirmation(gate, tool);
	gate->notes.needs_approval |=
		gate->notes.is_confirmed || consent_need(gate, tool).risk > RISK_LOW;
	return true;
}

/*
 * The user confirms first, and then an approver is asked.  The call must do what the last of them
 * was shown.
 */
bool
consent_is_given(Passage *passage)
{
	Gate *gate = passage->gate;
	const Call *approval = gate->approval;
	const ToolDef *tool = passage->values.tool;
	Need need = consent_need(gate, tool);
	Need of_user = need_of_user(&need);
	bool is_for_user = needs_confirmation(gate, tool);
	bool awaits_user = is_for_user && !user_has_confirmed(passage, &of_user);
	bool is_approved = approval && !approval_is_confirmation(approval);

	if (run_is_dry(gate->run))
	{
		passage->preview = tool_is_remote(tool) ? show(passage)->shown : NULL;
		return consent_presume(gate, tool);
	}

	/* An approval's result is its edit. */
	if (approval &&
		(awaits_user || !approval_covers(approval, is_approved ? &need : &of_user) ||
		 (approval->result == NULL && !json_equal(approval->args, passage->values.args)) ||
		 !is_still_as_shown(passage)))
		return passage_answer(gate, GATE_AGAIN);
	if (awaits_user)
		return ask(passage, true);

	gate->notes.is_confirmed = is_for_user;
	return need.risk < RISK_HIGH || is_approved ||
		   approval_by_plan(gate->run, gate->call, passage->values.args, &need) ||
		   ask(passage, false);
}

bool
consent_was_kept(Passage *passage, const RowDiff *diff)
{
	const Call *approval = passage->gate->approval;

	if (approval == NULL)
		return true;

	/* The tool's statements may have seen commits that came after its preview. */
	if (passage->values.tool->preview)
		return json_equal(approval->diff, preview_of(passage, passage->first_write));
	if (passage->before_edit)
		return row_diff_is_within(diff, passage->before_edit);
	return diff == NULL ||
		   row_diff_matches(approval->fingerprint, diff, passage->foreseen, passage->baseline);
}
