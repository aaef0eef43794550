/*
 * step.c
 *		Works through a plan's steps: act, verify, repair.
 *
 * The run's own agent does one step at a time.  Steps for other agents are
 * child runs, and go on beside it.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "decide/internal.h"
#include "decide/prerequisite.h"
#include "decide/replan.h"
#include "decide/subject.h"
#include "decide/wording.h"
#include "gate/scope.h"
#include "util/ids.h"
#include "util/text.h"

static int64
max_repairs(const Situation *situation, const Step *step)
{
	int64 runs = situation->contract->limits.max_repairs;
	int64 steps = step->plan->limits.max_repairs;
	const Json *agents = situation->agent->contract;

	/* A model's plan cannot give itself more than the contract does. */
	if (steps == NO_LIMIT ||
		((situation->contract->auto_plan || step->plan_version > 1) && steps > runs))
		return runs;

	/* Nor can a run's plan have more than its agent allows. */
	if (json_get(agents, "plan") == NULL)
		return Min(steps, json_get_int(json_get(agents, "budget"), "max_repairs", steps));
	return steps;
}

static int64
repairs_made(const Run *run, const Step *step)
{
	int64 count = 0;

	foreach_ptr(const Message, message, run->messages)
		count += message->step_id == step->id && message->purpose == SAYS_REPAIR &&
				 message->call_id > run->retried_after;
	return count;
}

static void
pass(const Situation *situation, Decision *decision, const Step *step, const char *answer)
{
	const Json *output = subject_output(situation->run, step, answer);
	const Contract *contract = situation->contract;

	/* Prose that quotes some JSON in a fence is still prose. */
	if (!contract->output_schema || !step->is_final)
	{
		const char *start = text_trim(answer);

		if (*start != '{' && *start != '[' && *start != '`')
			output = json_new_string(answer);
	}
	decision->step_passed = step->id;
	decision->step_value = output;
	if (!step->is_final)
		return;
	decision->ending = palloc(sizeof(Ending));
	*decision->ending = (Ending){RUN_COMPLETED, .answer = answer,
								 .output = contract->output_schema ? output : NULL};
}

/* Evidence may quote the refused answer, and a run's reason goes to hooks and to its parent. */
static const char *
criteria_of(const Situation *situation, const List *checks)
{
	List *lines = NIL;

	foreach_ptr(const Call, check, checks)
		lines = lappend(lines, psprintf("- %s", check->detail.criterion));
	return excerpt_lines(lines, situation_page_tokens(situation));
}

static void
judge_answer(const Situation *situation, Decision *decision, const Step *step, const Call *subject)
{
	const char *answer = subject_answer(situation->run, subject);
	List *failed;
	Verification verification =
		verify(situation, decision, subject, requirements_of_step(situation, step), &failed);

	if (verification == VERIFICATION_PASSED)
		pass(situation, decision, step, answer);
	else if (verification == VERIFICATION_FAILED &&
			 repairs_made(situation->run, step) < max_repairs(situation, step))
		decision_say(decision, step->id, SAYS_REPAIR, wording_repair(situation, step, failed))
			->call_id = ((const Call *) llast(failed))->id;
	else if (verification == VERIFICATION_FAILED)
		decision_fail(decision, step->id, "checks_failed",
					  psprintf("Checks still failed when max_repairs was reached.\n%s",
							   criteria_of(situation, failed)));

	if (decision->ending)
		decision->ending->answer = answer;
}

/* The step's conversation holds what its child runs were told: the brief, then each repair. */
static void
delegate(const Situation *situation, Decision *decision, const Step *step)
{
	const Message *last = run_last_message(situation->run, step->id);
	const Call *child = last ? latest_call_after(situation->run, last) : NULL;

	if (last == NULL)
		decision_say(decision, step->id, SAYS_BRIEF, wording_brief(situation, step));
	else if (child == NULL)
		decision_call(decision, CALL_CHILD, PURPOSE_ACT, step->id, step->plan->agent)->message_id =
			last->id;
	else if (child->status == CALL_CONFIRMED)
		judge_answer(situation, decision, step, child);
	else if (!call_is_open(child))
		decision_fail(decision, step->id, child->reason_code, child->reason);
}

static void
add_listed_call(const Run *run, Decision *decision, const Step *step)
{
	const PlannedCall *listed = linitial(step->plan->calls);
	Call *action = decision_action(decision, PURPOSE_ACT, step->id, listed->tool, listed->args);

	action->detail.objections = run->objections;
	if (run->unseen)
	{
		Outcome refusal = prerequisites_refusal(json_as_names(run->unseen));

		action->status = refusal.status;
		action->reason_code = refusal.reason_code;
		action->reason = refusal.reason;
	}
}

/* The run of a call_tool() has no model: its one step lists its one call. */
static void
make_listed_call(const Situation *situation, Decision *decision, const Step *step)
{
	const Run *run = situation->run;
	const Call *action = run_lone_action(run);
	const Call *screening = action ? run_last_child(run, action, PURPOSE_ADMIT) : NULL;

	if (action == NULL)
		add_listed_call(run, decision, step);
	else if (call_is_open(action) || (screening && call_is_open(screening)))
		return;
	else if (action->status != CALL_CONFIRMED)
		decision_fail(decision, step->id, action->reason_code, action->reason);
	else if (!call_has_usable_result(action))
	{
		/* The call stands.  A run that failed would undo it, and retry() would make it again. */
		pass(situation, decision, step, wording_failure(run, action));
	}
	else
	{
		pass(situation, decision, step, json_display(action->result));
		decision->step_value = decision->ending->output = action->result;
	}
}

/* The reason that the step's model gave, if it has asked for a new plan. */
static const char *
asked_to_replan(const Run *run, const Step *step)
{
	foreach_newest(const Call, call, run->calls)
	{
		if (call->step_id != step->id)
			continue;
		if (call->kind == CALL_MODEL && call->purpose == PURPOSE_ACT)
			break;
		if (call->kind == CALL_BUILTIN && call->status == CALL_CONFIRMED &&
			text_equal(call->name, "replan"))
			return json_get_string(call->args, "reason");
	}
	return NULL;
}

/* A given plan fails with its step, unless the agent was given the means to change it. */
static void
replan_instead(const Situation *situation, Decision *decision, const Step *step)
{
	const Run *run = situation->run;
	const Ending *ending = decision->ending;

	if (!names_contain(list_make3("checks_failed", "child_failed", "no_progress"),
					   ending->reason_code) ||
		step->is_final || replan_limit_is_reached(run) ||
		!(situation->contract->auto_plan || step->plan_version > 1 ||
		  scope_agents_tool(run, "replan")))
		return;
	decision->replan = psprintf("Step \"%s\" failed. %s", step->plan->id, ending->reason);
	decision->step_failed = step->id;
	decision->ending = NULL;
}

static void
work_on(const Situation *situation, Decision *decision, const Step *step)
{
	const char *reason = asked_to_replan(situation->run, step);
	const Message *answer;

	if (situation->run->undoes != 0)
		decide_undo(situation, decision, step);
	else if (!run_has_model(situation->run))
		make_listed_call(situation, decision, step);
	else if (step->plan->agent)
		delegate(situation, decision, step);
	else if (reason)
		decision->replan = psprintf("In step \"%s\": %s", step->plan->id, reason);
	else if ((answer = converse(situation, decision, step)) != NULL)
		judge_answer(situation, decision, step, run_call(situation->run, answer->call_id));

	if (decision->ending && decision->ending->status == RUN_FAILED && run_has_model(situation->run))
		replan_instead(situation, decision, step);
}

/* While a new plan is due, those that other agents have begun are finished, since they may stay. */
void
decide_steps_of_agents(const Situation *situation, Decision *decision)
{
	foreach_ptr(const Step, step, situation->run->steps)
	{
		if (step->status == STEP_RUNNING && step->plan->agent &&
			run_last_message(situation->run, step->id) && decision_is_empty(decision))
			work_on(situation, decision, step);
	}
}

/* The outputs of the steps that it comes after, by id. */
static Json *
outputs_before(const Run *run, const Step *step)
{
	List *after = names_sorted(step->plan->after);
	Json *outputs = json_new_object();

	foreach_ptr(const Step, other, after ? present_steps(run) : NIL)
	{
		if (names_search(after, other->plan->id) >= 0)
			json_set(outputs, other->plan->id, other->output);
	}
	return outputs;
}

/* Sorted. */
static List *
unpassed_ids(const Run *run)
{
	List *ids = NIL;

	foreach_ptr(const Step, step, present_steps(run))
	{
		if (step->status != STEP_PASSED)
			ids = lappend(ids, unconstify(char *, step->plan->id));
	}
	return names_sorted(ids);
}

/* Does it come after a step that has yet to pass?  *unpassed is filled when it is first needed. */
static bool
must_wait(const Run *run, const Step *step, const Step *previous, List **unpassed)
{
	/* Most steps follow the one before, which spares the search. */
	if (previous && previous->plan_version == step->plan_version && step->plan->after != NIL &&
		strcmp(llast(step->plan->after), previous->plan->id) == 0)
	{
		if (previous->status != STEP_PASSED || list_length(step->plan->after) == 1)
			return previous->status != STEP_PASSED;
	}
	foreach_ptr(const char, id, step->plan->after)
	{
		if (*unpassed == NIL)
			*unpassed = unpassed_ids(run);
		if (names_search(*unpassed, id) >= 0)
			return true;
	}
	return false;
}

/* The first step that can begin, or NULL. */
static const Step *
next_step(const Run *run, bool agent_is_busy)
{
	const Step *previous = NULL;
	List *unpassed = NIL;

	foreach_ptr(const Step, step, run->steps)
	{
		if (step->status == STEP_PENDING && !(agent_is_busy && step->plan->agent == NULL) &&
			!must_wait(run, step, previous, &unpassed))
			return step;
		previous = step;
	}
	return NULL;
}

/* The steps whose child runs have yet to end, as ids in order. */
static List *
steps_with_open_child(const Run *run)
{
	List *ids = NIL;

	foreach_ptr(Call, call, run->open_calls)
	{
		if (call->kind == CALL_CHILD && call->purpose == PURPOSE_ACT && !call_is_action(call))
			ids = lappend(ids, &call->step_id);
	}
	ids_sort(ids);
	return ids;
}

void
decide_steps(const Situation *situation, Decision *decision)
{
	List *waiting = steps_with_open_child(situation->run);
	int next_waiting = 0;
	bool agent_is_busy = false;
	const Step *next;

	foreach_ptr(const Step, step, situation->run->steps)
	{
		if (next_waiting < list_length(waiting) &&
			*(int64 *) list_nth(waiting, next_waiting) == step->id)
			next_waiting++;
		else if (step->status == STEP_RUNNING)
		{
			work_on(situation, decision, step);
			if (!decision_is_empty(decision))
				return;
			agent_is_busy |= step->plan->agent == NULL;
		}
	}

	next = next_step(situation->run, agent_is_busy);
	if (next != NULL)
	{
		const Json *outputs = outputs_before(situation->run, next);

		decision->step_to_start = next->id;
		decision->step_value = next->plan->input	  ? next->plan->input
							   : json_length(outputs) ? outputs
													  : NULL;
	}
}
