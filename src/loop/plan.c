/*
 * plan.c
 *		Gets a run its plan: given or generated, checked, and perhaps approved.
 */
#include "postgres.h"

#include "base/text.h"
#include "gate/approval.h"
#include "loop/decide_parts.h"
#include "loop/subject.h"
#include "loop/wording.h"

#define MAX_SAME_PLANS 3

static void
add_step(Decision *decision, const Json *spec, bool is_final)
{
	Step *step = palloc0(sizeof(Step));

	step->plan_version = 1;
	step->spec = spec;
	step->is_final = is_final;
	decision->steps = lappend(decision->steps, step);
}

/* The ids of the steps that no other step comes after. */
static List *
last_steps(const Json *plan, List **all_ids)
{
	List *awaited = NIL;
	List *last = NIL;

	json_foreach(spec, plan)
	{
		*all_ids = lappend(*all_ids, pstrdup(json_get_string(spec, "id")));
		awaited = list_concat(awaited, json_as_names(json_get(spec, "after")));
	}
	foreach_ptr(char, id, *all_ids)
	{
		if (!names_contain(awaited, id))
			last = lappend(last, id);
	}
	return last;
}

/* Unless the plan ends in one step of the run's own agent, a step is added to answer. */
static void
adopt(Decision *decision, const Json *plan)
{
	List *ids = NIL;
	List *last = last_steps(plan, &ids);
	bool has_final = false;
	char *id = "answer";
	Json *closing = json_new_object();

	json_foreach(spec, plan)
	{
		bool is_final = list_length(last) == 1 && json_get(spec, "agent") == NULL &&
						text_equal(json_get_string(spec, "id"), linitial(last));

		add_step(decision, spec, is_final);
		has_final |= is_final;
	}
	if (has_final)
		return;

	while (names_contain(ids, id))
		id = psprintf("%s_", id);
	json_set_string(closing, "id", id);
	json_set_string(closing, "step", "Give the final answer, from the results of the steps");
	json_set(closing, "after", json_new_names(last));
	add_step(decision, closing, true);
}

/* The check of the form of the planner's latest reply, or of the given plan. */
static const Call *
checked_form(const Situation *situation, Decision *decision, const Message *reply)
{
	int64 planner = reply ? reply->call_id : 0;
	Call *check;

	foreach_ptr(const Call, call, run_children(situation->run, planner))
	{
		if (subject_is_plan(call) && call->id > situation->run->retried_after)
			return call_is_open(call) ? NULL : call;
	}
	check = decision_call(decision, CALL_BUILTIN, PURPOSE_CHECK, 0, PLAN_FORM_CHECK);
	check->parent_id = planner;
	check->detail =
		json_set_string(json_set_string(json_set_string(json_new_object(), "scope", "plan"),
										"criterion_kind", "plan"),
						"criterion", "The plan is well formed, and within the run's scope");
	return NULL;
}

static int
same_plans(const Run *run, const Message *reply)
{
	int count = 0;

	foreach_ptr(const Message, message, run->messages)
		count += message->role == MESSAGE_ASSISTANT && message->call_id > run->retried_after &&
				 strcmp(message->text, reply->text) == 0;
	return count;
}

static void
send_back(const Situation *situation, Decision *decision, const Message *reply, const List *failed)
{
	const Call *last = llast(failed);

	if (reply == NULL)
		decision_fail(
			decision, 0, last->purpose == PURPOSE_APPROVE ? "rejected" : "plan_refused",
			psprintf("The plan was refused.\n%s", wording_failed_checks(situation, failed)));
	else if (same_plans(situation->run, reply) >= MAX_SAME_PLANS)
		decision_fail(decision, 0, "no_progress",
					  psprintf("The model kept giving a plan that was refused.\n%s",
							   wording_failed_checks(situation, failed)));
	else
		decision_say(decision, 0, SAYS_REPAIR, wording_repair(situation, failed, "plan"))->call_id =
			last->id;
}

static bool
is_accepted(const Situation *situation, Decision *decision, const Message *reply, const Call *form)
{
	const Call *approval = run_last_child(situation->run, form, PURPOSE_APPROVE);
	Call *draft;

	if (approval && approval->status == CALL_EXPIRED)
		decision_fail(decision, 0, "expired", "Nobody accepted the plan in time.");
	else if (approval && approval->status == CALL_REJECTED)
		send_back(situation, decision, reply, list_make1(unconstify(Call *, approval)));
	if (approval)
		return approval->status == CALL_CONFIRMED;

	draft = approval_draft(PURPOSE_APPROVE, "plan", RISK_HIGH, "Accept the plan",
						   situation->contract->user_goal);
	draft->parent_id = form->id;
	draft->args = form->result;
	decision->calls = lappend(decision->calls, draft);
	return false;
}

void
decide_plan(const Situation *situation, Decision *decision)
{
	const Contract *contract = situation->contract;
	const Message *reply = NULL;
	const Call *form;
	List *failed;
	Verification verification = VERIFICATION_FAILED;

	if (!contract->auto_plan && contract->plan_criteria == NIL && !contract->approve_plan)
	{
		adopt(decision, subject_given_plan(situation->run));
		return;
	}
	if (contract->auto_plan && (reply = converse(situation, decision, NULL)) == NULL)
		return;
	form = checked_form(situation, decision, reply);
	if (form == NULL)
		return;

	failed = list_make1(unconstify(Call *, form));
	if (form->verdict == VERDICT_PASS)
		verification = verify(situation, decision, form,
							  requirements_for(contract->plan_criteria, "plan"), &failed);
	if (verification == VERIFICATION_FAILED)
		send_back(situation, decision, reply, failed);
	else if (verification == VERIFICATION_PASSED &&
			 (!contract->approve_plan || is_accepted(situation, decision, reply, form)))
		adopt(decision, form->result);
}
