/*
 * approval.c
 *		What is asked of a person, who may decide it, and what a decision covers.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "gate/approval.h"
#include "gate/binding.h"
#include "model/model.h"
#include "tool/value.h"
#include "util/text.h"

#define DEFAULT_TIMEOUT_MS (INT64CONST(3) * SECS_PER_DAY * 1000)
#define MAX_REASON_BYTES 4000

Call *
approval_draft(CallPurpose purpose, Matter matter, Risk risk, const char *request,
			   const char *reason)
{
	Call *draft = palloc0(sizeof(Call));

	draft->kind = CALL_PERSON;
	draft->purpose = purpose;
	draft->status = CALL_ATTEMPTED;
	draft->detail = (CallDetail){.matter = matter,
								 .risk_tier = risk_name(risk),
								 .request = request,
								 .reason = reason && *reason ? reason : NULL,
								 .timeout_ms = DEFAULT_TIMEOUT_MS};
	return draft;
}

/* Nearly every part of a remote tool's definition shapes its request. */
const char *
approval_callee(const ToolDef *tool)
{
	if (tool->server)
		return psprintf("version " INT64_FORMAT, tool->version);
	return tool->agent ? psprintf("agent %s", tool->agent) : tool->function;
}

/* What the model said beside its call, then what the guards say. */
static const char *
reason_for(const Run *run, const Call *call, const Need *need)
{
	const Message *reply = call->purpose == PURPOSE_ACT ? run_reply(run, call->parent_id) : NULL;
	const char *said = reply ? text_trim(model_final_text(reply->text, reply->native)) : "";
	List *reasons = list_copy(need->reasons);

	if (run->undoes != 0 || run->tool_key)
		said = run->contract->user_goal;
	if (reply && *said == '\0')
		said = text_trim(reply->text);
	if (*said)
		reasons = lcons(unconstify(char *, text_clip(said, MAX_REASON_BYTES)), reasons);
	return names_join(reasons, "\n");
}

Call *
approval_draft_for(const Run *run, const Call *call, const ToolDef *tool, const Json *args,
				   const Need *need)
{
	const Call *previous = run_last_child(run, call, PURPOSE_APPROVE);
	Call *draft =
		approval_draft(PURPOSE_APPROVE, tool ? MATTER_ACTION : MATTER_INPUT, need->risk,
					   tool ? tool->name : run->contract->user_goal, reason_for(run, call, need));

	draft->detail.approver = need->approver;
	draft->detail.objectors = json_new_names(need->objectors);
	draft->detail.callee = need->callee;
	draft->detail.binding = need->binding;
	if (tool && tool->approval_timeout_ms > 0)
		draft->detail.timeout_ms = tool->approval_timeout_ms;
	draft->parent_id = call->id;
	draft->step_id = call->step_id;
	draft->name = tool ? tool->name : NULL;
	draft->args = args;
	draft->detail.has_reader =
		tool && tool->confirm == CONFIRM_TYPED && call->purpose == PURPOSE_ACT;

	/* What an approver was warned of still holds, unless the user has confirmed the call since. */
	json_foreach(text, previous && previous->status == CALL_STALE && need->risk > RISK_MEDIUM
						   ? previous->detail.said_since
						   : NULL)
		approval_add_words(draft, text->text);
	return draft;
}

/* It keeps its time of expiry. */
Call *
approval_draft_again(const Call *approval)
{
	Call *draft = palloc(sizeof(Call));

	*draft = (Call){.step_id = approval->step_id,
					.parent_id = approval->parent_id,
					.kind = CALL_PERSON,
					.purpose = PURPOSE_APPROVE,
					.name = approval->name,
					.status = CALL_ATTEMPTED,
					.args = approval->args,
					.detail = approval->detail,
					.diff = approval->diff,
					.fingerprint = approval->fingerprint,
					.due_at = approval->due_at};
	draft->detail.timeout_ms = 0;
	draft->detail.unread = NULL;
	return draft;
}

/* They go into the reason too, since every approver's screen shows that. */
void
approval_add_words(Call *draft, const char *text)
{
	CallDetail *detail = &draft->detail;
	Json *words = json_new_string(text);

	detail->said_since =
		json_push(detail->said_since ? json_copy(detail->said_since) : json_new_array(), words);
	detail->reason =
		psprintf("Since this was first asked, the user has written: %s%s%s", json_write(words),
				 detail->reason ? "\n" : "", detail->reason ? detail->reason : "");
}

bool
approval_heeds_user(const Run *run, const Call *call)
{
	return call->detail.matter == MATTER_PLAN ||
		   (call->detail.matter == MATTER_ACTION &&
			run_call(run, call->parent_id)->purpose == PURPOSE_ACT);
}

const char *
approval_status_name(const Call *approval)
{
	if (approval->status == CALL_ATTEMPTED)
		return "pending";
	return approval->status == CALL_CONFIRMED ? "approved" : call_status_names[approval->status];
}

static Risk
risk_in(const CallDetail *terms)
{
	Risk risk = RISK_LOW;

	while (risk < RISK_CRITICAL && !text_equal(risk_name(risk), terms->risk_tier))
		risk++;
	return risk;
}

Risk
approval_risk(const Call *approval)
{
	return risk_in(&approval->detail);
}

bool
approval_is_confirmation(const Call *approval)
{
	return approval_risk(approval) == RISK_MEDIUM;
}

const Call *
approval_last_confirmation(const Run *run, const Call *call)
{
	List *children = run_children(run, call->id);

	foreach_newest(const Call, child, children)
	{
		if (child->kind == CALL_PERSON && approval_is_confirmation(child))
			return child;
	}
	return NULL;
}

/* What a person was asked under 0.1.0 has no binding. */
static bool
terms_cover(const CallDetail *terms, const Need *need)
{
	List *known = json_as_names(terms->objectors);

	foreach_ptr(const char, objector, need->objectors)
	{
		if (!names_contain(known, objector))
			return false;
	}

	/* Nobody's approval stands in for the user's own confirmation. */
	if (need->risk == RISK_MEDIUM && risk_in(terms) != RISK_MEDIUM)
		return false;
	return risk_in(terms) >= need->risk && text_equal(terms->callee, need->callee) &&
		   (terms->binding == NULL || text_equal(terms->binding, need->binding)) &&
		   (!need->approver || text_equal(terms->approver, need->approver));
}

bool
approval_covers(const Call *approval, const Need *need)
{
	return terms_cover(&approval->detail, need);
}

/* The same for one of the calls that approval_plan_calls() lists. */
static bool
listing_covers(const Json *listed, const Need *need)
{
	return terms_cover(&(CallDetail){.risk_tier = json_get_string(listed, "risk_tier"),
									 .callee = json_get_string(listed, "callee"),
									 .binding = json_get_string(listed, "binding"),
									 .approver = json_get_string(listed, "approver")},
					   need);
}

static Json *
calls_approved_for(const Run *run, const Step *step)
{
	Json *approved = json_new_array();

	foreach_newest(const Call, call, step->plan->calls ? run->calls : NIL)
	{
		if (call->kind != CALL_PERSON || !call->detail.calls)
			continue;
		json_foreach(listed, call->detail.calls)
		{
			if (text_equal(json_get_string(listed, "step"), step->plan->id))
				json_push(approved, listed);
		}
		break;
	}
	return approved;
}

/* Only a step's first child gets them: a second must not make the calls again unasked. */
Json *
approval_calls_for_child(const Run *run, const Call *call)
{
	foreach_ptr(const Call, other, run->calls)
	{
		if (other->kind == CALL_CHILD && other->step_id == call->step_id && other->id < call->id)
			return NULL;
	}
	return call_is_action(call) ? NULL : calls_approved_for(run, run_step(run, call->step_id));
}

bool
approval_by_plan(const Run *run, const Call *call, const Json *args, const Need *need)
{
	const Json *free_args = value_unbind(definition_tool(call->name), args);
	const Json *approved;
	bool inherited = json_length(run->approved_calls) > 0;
	int left = 0;

	if (call->purpose != PURPOSE_ACT)
		return false;
	approved =
		inherited ? run->approved_calls : calls_approved_for(run, run_step(run, call->step_id));
	json_foreach(listed, approved)
		left += text_equal(json_get_string(listed, "tool"), call->name) &&
				json_equal(json_get(listed, "args"), free_args) && listing_covers(listed, need);

	foreach_ptr(const Call, other, left > 0 ? run->calls : NIL)
		left -= call_is_action(other) && other->started_at != 0 &&
				(inherited || other->step_id == call->step_id) &&
				strcmp(other->name, call->name) == 0 && json_equal(other->args, args);
	return left > 0;
}

bool
approval_may_decide(Risk risk, const char *approver, Oid role, bool approves, bool owns)
{
	Oid expert = approver ? get_role_oid(approver, true) : InvalidOid;

	if (risk == RISK_MEDIUM || (risk == RISK_LOW && owns))
		return owns;
	if (approver)
		return approves && has_privs_of_role(role, expert);
	return approves && risk < RISK_CRITICAL;
}

Json *
approval_plan_calls(const Json *plan, Oid role, bool approves, bool owns)
{
	Json *approved = json_new_array();

	json_foreach(spec, plan)
	{
		const PlanStep *step = plan_read_step(spec);

		foreach_ptr(const PlannedCall, call, step->calls)
		{
			const ToolDef *tool = definition_tool(call->tool);
			Json *terms = json_new_object();

			if (!tool || !approval_may_decide(tool->risk, tool->approver, role, approves, owns))
				continue;
			json_set_string(terms, "step", step->id);
			json_set_string(terms, "tool", call->tool);
			json_set_string(terms, "callee", approval_callee(tool));
			json_set_string(terms, "binding", binding_of(tool));
			json_set(terms, "args", value_unbind(tool, call->args));
			json_set_string(terms, "risk_tier", risk_name(tool->risk));
			json_push(approved, json_set_string(terms, "approver", tool->approver));
		}
	}
	return approved;
}
