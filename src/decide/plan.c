/*
 * plan.c
 *		Gets a run its plan: given or generated, checked, and perhaps approved.
 */
#include "postgres.h"

#include "decide/effect.h"
#include "decide/internal.h"
#include "decide/replan.h"
#include "decide/subject.h"
#include "decide/wording.h"
#include "gate/approval.h"
#include "util/text.h"

#define MAX_SAME_PLANS 3

static Step *
add_step(const Run *run, Decision *decision, const Json *spec)
{
	Step *step = palloc0(sizeof(Step));

	step->plan_version = plan_version(run) + 1;
	step->spec = spec;
	decision->steps = lappend(decision->steps, step);
	return step;
}

/* The ids of the steps that no other step comes after. */
static List *
last_steps(const Json *plan)
{
	List *awaited = NIL;
	List *last = NIL;

	json_foreach(spec, plan)
		awaited = list_concat(awaited, json_as_names(json_get(spec, "after")));
	json_foreach(spec, plan)
	{
		if (!names_contain(awaited, json_get_string(spec, "id")))
			last = lappend(last, pstrdup(json_get_string(spec, "id")));
	}
	return last;
}

static bool
stays(const Run *run, const char *id, const Json *undone)
{
	foreach_ptr(const Step, step, run->steps)
	{
		if (step->status == STEP_PASSED && text_equal(step->plan->id, id))
			return !names_contain(json_as_names(undone), id);
	}
	return false;
}

/* Unless the new steps end in one of the run's own agent, a step is added to answer. */
static void
adopt(const Run *run, Decision *decision, const Json *plan, const Json *undone)
{
	Json *fresh = json_new_array();
	List *ids = NIL;
	List *last;
	bool has_final = false;
	char *id = "answer";
	Json *closing = json_new_object();

	json_foreach(spec, plan)
	{
		ids = lappend(ids, pstrdup(json_get_string(spec, "id")));
		if (!stays(run, llast(ids), undone))
			json_push(fresh, spec);
	}
	last = last_steps(fresh);
	decision->replaces_plan = true;
	decision->steps_undone = undone;

	json_foreach(spec, fresh)
	{
		bool is_final = list_length(last) == 1 && json_get(spec, "agent") == NULL &&
						text_equal(json_get_string(spec, "id"), linitial(last));

		add_step(run, decision, spec)->is_final = is_final;
		has_final |= is_final;
	}
	if (has_final)
		return;

	while (names_contain(ids, id))
		id = psprintf("%s_", id);
	json_set_string(closing, "id", id);
	json_set_string(closing, "step", "Give the final answer, from the results of the steps");
	json_set(closing, "after", json_new_names(last));
	add_step(run, decision, closing)->is_final = true;
}

/* The check of the form of the planner's latest reply, or of the given plan. */
static const Call *
checked_form(const Situation *situation, Decision *decision, const Message *reply)
{
	int64 planner = reply ? reply->call_id : 0;
	Call *check;

	foreach_ptr(const Call, call, run_children(situation->run, planner))
	{
		if (subject_is_plan(call) && call->id > situation->run->retried_after &&
			call->status != CALL_CANCELLED)
			return call_is_open(call) ? NULL : call;
	}
	check = decision_call(decision, CALL_BUILTIN, PURPOSE_CHECK, 0, PLAN_FORM_CHECK);
	check->parent_id = planner;
	check->detail =
		(CallDetail){.scope = SCOPE_PLAN,
					 .criterion_kind = "plan",
					 .criterion = "The plan is well formed, and within the run's scope"};
	return NULL;
}

static int
same_plans(const Run *run, const Message *reply)
{
	int count = 0;

	foreach_ptr(const Message, message, run->messages)
		count +=
			message->role == MESSAGE_ASSISTANT &&
			message->call_id > Max(run->retried_after, json_get_int(run->replan, "since", 0)) &&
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
		decision_say(decision, 0, SAYS_REPAIR, wording_repair(situation, NULL, failed))->call_id =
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
	if (approval && approval->status != CALL_CANCELLED)
		return approval->status == CALL_CONFIRMED;

	draft = approval_draft(PURPOSE_APPROVE, MATTER_PLAN, RISK_HIGH, "Accept the plan",
						   situation->contract->user_goal);
	draft->parent_id = form->id;
	draft->args = form->result;
	draft->diff = replan_recovery(situation->run, form->result, form->detail.undone);
	decision->calls = lappend(decision->calls, draft);
	return false;
}

/* Nothing is undone until the new plan has passed its checks and been accepted. */
static bool
has_undone(const Situation *situation, Decision *decision, const Json *undone)
{
	List *ids = json_as_names(undone);
	List *effects = ids ? effects_standing(situation->run) : NIL;

	foreach_newest(const Effect, effect, effects)
	{
		if (effect_is_undoable(effect) && names_contain(ids, replan_handle(situation->run, effect)))
		{
			recover_undo(situation, decision, effect);
			return false;
		}
	}
	return true;
}

/* Each reason to plan again opens the planner's conversation anew. */
static bool
is_briefed(const Situation *situation, Decision *decision)
{
	int64 serial = json_get_int(situation->run->replan, "briefs", 0);

	foreach_ptr(const Message, message, situation->run->messages)
		serial -= message->purpose == SAYS_REPLAN;
	if (serial > 0)
		decision_say(decision, 0, SAYS_REPLAN, wording_brief(situation, NULL));
	return serial <= 0;
}

static void
make_plan(const Situation *situation, Decision *decision, bool generated)
{
	const Contract *contract = situation->contract;
	const Message *reply = NULL;
	const Call *form;
	List *failed;
	Verification verification = VERIFICATION_FAILED;

	if (generated &&
		(!is_briefed(situation, decision) || (reply = converse(situation, decision, NULL)) == NULL))
		return;
	form = checked_form(situation, decision, reply);
	if (form == NULL)
		return;

	failed = list_make1(unconstify(Call *, form));
	if (form->verdict == VERDICT_PASS)
		verification = verify(situation, decision, form,
							  requirements_for(contract->plan_criteria, SCOPE_PLAN), &failed);
	if (verification == VERIFICATION_FAILED)
		send_back(situation, decision, reply, failed);
	else if (verification == VERIFICATION_PASSED &&
			 (!contract->approve_plan || contract->dry_run ||
			  is_accepted(situation, decision, reply, form)) &&
			 has_undone(situation, decision, form->detail.undone))
		adopt(situation->run, decision, form->result, form->detail.undone);
}

/* The earlier run's passed steps become this one's, and its goal is the reason to plan again. */
static void
inherit(const Run *run, Decision *decision)
{
	json_foreach(passed, json_get(run->inherited, "steps"))
	{
		Step *step = add_step(run, decision, json_get(passed, "spec"));

		step->status = STEP_PASSED;
		step->output = json_get(passed, "output");
	}
	decision->replan = run->contract->user_goal;
}

void
decide_plan(const Situation *situation, Decision *decision)
{
	const Run *run = situation->run;
	const Contract *contract = situation->contract;

	if (run->inherited && run->undoes == 0 && run->replan == NULL)
		inherit(run, decision);
	else if (contract->auto_plan || run->replan)
		make_plan(situation, decision, true);
	else if (contract->plan_criteria != NIL || contract->approve_plan)
		make_plan(situation, decision, false);
	else
		adopt(run, decision, subject_given_plan(run), NULL);
}

/* The planner must see what has really happened, so the work under way ends first. */
void
decide_replan(const Situation *situation, Decision *decision)
{
	const Run *run = situation->run;

	if (replan_limit_is_reached(run))
	{
		decision_reach_limit(
			decision, "max_replans",
			psprintf("The plan must be made anew, but max_replans is reached. %s",
					 names_join(json_as_names(json_get(run->replan, "reasons")), " ")));
		return;
	}
	decide_steps_of_agents(situation, decision);
	if (!decision_is_empty(decision))
		return;
	foreach_ptr(const Call, call, run->open_calls)
	{
		if (call->step_id != 0 && call->id <= json_get_int(run->replan, "since", 0))
			return;
	}
	foreach_ptr(const Step, step, run->steps)
	{
		const Message *last = run_last_message(run, step->id);

		if (step->status == STEP_RUNNING && step->plan->agent && last)
			return;
		if (step->status == STEP_RUNNING && last && last->tool_calls)
		{
			converse_answer_calls(situation, decision, last);
			return;
		}
	}
	make_plan(situation, decision, true);
}
