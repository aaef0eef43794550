/*
 * subject.c
 *		What a check looks at: an answer or a plan, and the call that produced it.
 */
#include "postgres.h"

#include "decide/replan.h"
#include "decide/subject.h"
#include "definition/contract.h"
#include "json/prose.h"
#include "jsonschema/schema.h"
#include "model/model.h"
#include "tool/value.h"
#include "util/text.h"

#define MAX_TITLE_BYTES 200

bool
subject_is_plan(const Call *subject)
{
	return subject->kind == CALL_BUILTIN && !call_is_action(subject) &&
		   text_equal(subject->name, PLAN_FORM_CHECK);
}

const char *
subject_answer(const Run *run, const Call *subject)
{
	const Message *reply;

	if (subject->kind == CALL_CHILD)
		return json_display(subject->result);
	reply = run_reply(run, subject->id);
	return model_final_text(reply->text, reply->native);
}

const Json *
subject_output(const Run *run, const Step *step, const char *answer)
{
	const Json *json;

	if (run->contract->output_schema && step && step->is_final)
		return json_schema_read_answer(run->contract->output_schema, answer);
	json = json_parse_fenced(answer, NULL);
	return json ? json : json_new_string(answer);
}

Json *
subject_values(const Run *run, const Call *subject)
{
	Json *values = value_for_helper(&(CallValues){.run = run});
	Json *plan = json_new_array();
	const char *answer;

	if (subject_is_plan(subject))
		return json_set(values, "plan", subject->result);
	foreach_ptr(const Step, step, present_steps(run))
		json_push(plan, step->spec);
	answer = subject_answer(run, subject);
	json_set_string(values, "answer", answer);
	json_set(values, "output", subject_output(run, run_step(run, subject->step_id), answer));
	return json_set(values, "plan", plan);
}

const Json *
subject_given_plan(const Run *run)
{
	Json *step = json_new_object();

	if (run->contract->plan)
		return run->contract->plan;
	json_set_string(step, "id", "1");
	json_set_string(step, "step", text_clip(run->contract->user_goal, MAX_TITLE_BYTES));
	json_set(step, "after", json_new_array());
	return json_push(json_new_array(), step);
}

static const Json *
read_generated_plan(const Run *run, const char *answer, Json **undone, List **problems)
{
	const char *problem;
	const Json *json = json_parse_fenced(answer, &problem);

	if (json == NULL)
		json = json_find_in_prose(answer, "{[");
	if (json == NULL)
		*problems = list_make1(psprintf("The plan is not valid JSON. %s", problem));
	else if (json->kind != JSON_KIND_ARRAY && !json_is(json_get(json, "steps"), JSON_KIND_ARRAY))
		*problems = list_make1("The plan must be an object with an array \"steps\".");
	else
		return replan_read(run, json, undone, problems);
	return NULL;
}

Outcome
subject_check_plan(const Run *run, const Call *check)
{
	const Call *planner = run_call(run, check->parent_id);
	List *problems = NIL;
	Json *undone = NULL;
	const Json *plan =
		planner ? read_generated_plan(run, subject_answer(run, planner), &undone, &problems)
				: subject_given_plan(run);
	Outcome outcome;

	outcome = outcome_confirmed(problems ? json_new_names(problems) : plan);
	outcome.detail.undone = undone;
	outcome.verdict = problems ? VERDICT_FAIL : VERDICT_PASS;
	return outcome;
}
