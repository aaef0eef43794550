/*
 * verify.c
 *		Checks an answer or a plan against its criteria.
 *
 * Checks go in rounds, cheap and certain first, and a round that fails spares
 * the later ones.  Within a round all run, so that one repair can mend them all.
 */
#include "postgres.h"

#include "decide/decide.h"
#include "decide/internal.h"
#include "decide/subject.h"
#include "decide/unmade.h"
#include "function/function.h"
#include "gate/approval.h"
#include "util/text.h"

#define MAX_JUDGE_TRIES 3

typedef enum Round
{
	ROUND_CERTAIN,
	ROUND_TOOLS,
	ROUND_JUDGE,
	ROUND_CLAIM,
	ROUND_PEOPLE
} Round;

static Requirement *
requirement(const Criterion *criterion, CheckScope scope)
{
	Requirement *result = palloc0(sizeof(Requirement));

	result->criterion = criterion;
	result->scope = scope;
	return result;
}

static Criterion *
implied_criterion(CriterionKind kind, const char *text, const Json *value)
{
	Criterion *criterion = palloc(sizeof(Criterion));

	*criterion = (Criterion){kind, text, value};
	return criterion;
}

List *
requirements_for(const List *criteria, CheckScope scope)
{
	List *requirements = NIL;

	foreach_ptr(const Criterion, criterion, criteria)
		requirements = lappend(requirements, requirement(criterion, scope));
	return requirements;
}

/*
 * A scripted model cannot judge a claim, and asking it would use up a reply that the script
 * meant for another call.
 */
static bool
needs_claim_check(const Situation *situation)
{
	const ModelDef *judge;

	if (unmade_writes(situation->run) == NULL)
		return false;
	judge = definition_model(situation->judge);
	return judge != NULL && judge->replies == NULL;
}

List *
requirements_of_step(const Situation *situation, const Step *step)
{
	const Contract *contract = situation->contract;
	List *requirements = requirements_for(step->plan->done_criteria, SCOPE_STEP);

	if (!step->is_final)
		return requirements;
	if (contract->output_schema)
		requirements =
			lappend(requirements,
					requirement(implied_criterion(CRITERION_SCHEMA,
												  "The answer is JSON that matches the schema",
												  contract->output_schema),
								SCOPE_RUN));
	requirements =
		list_concat(requirements, requirements_for(contract->success_criteria, SCOPE_RUN));
	if (contract->critique != CRITIQUE_NONE)
	{
		Requirement *critique = requirement(
			implied_criterion(CRITERION_JUDGE,
							  "The answer meets the goal and the constraints, and the recorded "
							  "actions bear out what it claims",
							  NULL),
			SCOPE_RUN);

		critique->is_critique = true;
		requirements = lappend(requirements, critique);
	}
	if (needs_claim_check(situation))
	{
		Requirement *claim =
			requirement(implied_criterion(CRITERION_JUDGE,
										  "The answer claims no change that was never made", NULL),
						SCOPE_RUN);

		claim->is_claim = true;
		requirements = lappend(requirements, claim);
	}
	return requirements;
}

static bool
takes_answer(const List *names)
{
	return names_contain(names, "answer") || names_contain(names, "output");
}

bool
criterion_reads_only_data(const Criterion *criterion)
{
	const Function *function;
	List *names = NIL;

	if (criterion->kind == CRITERION_TOOL)
	{
		const ToolDef *tool = definition_tool(criterion->value->text);

		return tool && !takes_answer(tool_argument_names(tool));
	}
	function = criterion->kind == CRITERION_FUNCTION ? function_lookup(criterion->value->text, NULL)
													 : NULL;
	foreach_ptr(const FunctionArgument, argument, function ? function->arguments : NIL)
		names = lappend(names, unconstify(char *, argument->name));
	return function && !takes_answer(names);
}

/* A child's answer goes to its parent, whose guards and criteria may refuse it. */
bool
decide_answers_unchecked(const Situation *situation, const Call *call)
{
	const Step *step = run_step(situation->run, call->step_id);

	return call->purpose == PURPOSE_ACT && step != NULL && step->is_final &&
		   situation->run->parent_call_id == 0 && requirements_of_step(situation, step) == NIL;
}

static Round
round_of(const Requirement *required)
{
	switch (required->criterion->kind)
	{
		case CRITERION_SCHEMA:
		case CRITERION_JSONPATH:
		case CRITERION_NO_PII:
		case CRITERION_FUNCTION:
			return ROUND_CERTAIN;
		case CRITERION_TOOL:
			return ROUND_TOOLS;
		case CRITERION_JUDGE:
			return required->is_claim ? ROUND_CLAIM : ROUND_JUDGE;
		case CRITERION_HUMAN:
			return ROUND_PEOPLE;
	}
	pg_unreachable();
}

/* A tool that declares "answer", "output" and the like gets them, as a function would. */
static Json *
tool_arguments(const Run *run, const Call *subject, const Criterion *criterion)
{
	const ToolDef *tool = definition_tool(criterion->value->text);
	const Json *values = subject_values(run, subject);
	Json *args = json_copy(criterion->args);

	json_foreach(value, values)
	{
		const char *name = json_key(value, values);

		if (tool && json_get(json_get(tool->input_schema, "properties"), name) &&
			!json_member(args, name))
			json_set(args, name, value);
	}
	return args;
}

static Call *
ask_person(const Situation *situation, Decision *decision, const Call *subject,
		   const Requirement *required, const char *reason)
{
	const Json *values = subject_values(situation->run, subject);
	const char *shown = subject_is_plan(subject) ? "plan" : "answer";
	Call *check =
		approval_draft(PURPOSE_CHECK, required->is_critique ? MATTER_CRITIQUE : MATTER_CHECK,
					   RISK_HIGH, required->criterion->text, reason);

	check->step_id = subject->step_id;
	check->args = json_set(json_new_object(), shown, json_get(values, shown));
	decision->calls = lappend(decision->calls, check);
	return check;
}

/* "doubt" is the judge's, if that is why a person is asked. */
static void
add_check(const Situation *situation, Decision *decision, const Call *subject,
		  const Requirement *required, int ordinal, const char *doubt)
{
	const Criterion *criterion = required->criterion;
	CriterionKind kind = doubt ? CRITERION_HUMAN : criterion->kind;

	Call *check;

	if (kind == CRITERION_HUMAN)
		check = ask_person(situation, decision, subject, required, doubt);
	else if (kind == CRITERION_JUDGE)
		check =
			decision_call(decision, CALL_MODEL, PURPOSE_CHECK, subject->step_id, situation->judge);
	else if (kind == CRITERION_TOOL)
		check = decision_action(decision, PURPOSE_CHECK, subject->step_id, criterion->value->text,
								tool_arguments(situation->run, subject, criterion));
	else
	{
		check = decision_call(decision, kind == CRITERION_FUNCTION ? CALL_SQL : CALL_BUILTIN,
							  PURPOSE_CHECK, subject->step_id, criterion_kind_name(kind));
		check->args = criterion->value;
	}

	if (required->is_claim)
		check->args = unmade_writes(situation->run);
	check->detail.criterion = criterion->text;
	check->detail.criterion_kind = required->is_claim				 ? CLAIM_CHECK
								   : required->is_critique && !doubt ? "critique"
																	 : criterion_kind_name(kind);
	check->detail.scope = required->scope;
	check->parent_id = subject->id;
	check->ordinal = ordinal;
}

/* Returns the check that settles the requirement, or NULL after doing what is due. */
static const Call *
settled_check(const Situation *situation, Decision *decision, const Call *subject,
			  const Requirement *required, int ordinal)
{
	const Call *check = NULL;
	int unreadable = 0;

	foreach_ptr(const Call, call, run_children(situation->run, subject->id))
	{
		if (call->purpose != PURPOSE_CHECK || call->ordinal != ordinal ||
			call->id <= situation->run->retried_after || call->status == CALL_CANCELLED)
			continue;
		check = call;
		unreadable += call->verdict == VERDICT_UNREADABLE;
	}

	if (check && (call_is_open(check) ||
				  (check->status == CALL_CONFIRMED && check->verdict == VERDICT_NONE)))
		return NULL;
	if (check && required->is_claim)
		return check;
	if (check == NULL || (check->kind == CALL_MODEL && check->verdict == VERDICT_UNREADABLE &&
						  unreadable < MAX_JUDGE_TRIES))
		add_check(situation, decision, subject, required, ordinal, NULL);
	else if (required->is_critique && check->verdict == VERDICT_UNSURE &&
			 !run_is_dry(situation->run))
		add_check(situation, decision, subject, required, ordinal,
				  psprintf("The judge could not decide: %s", json_display(check->result)));

	/* No repair of the answer could mend these. */
	else if (check->kind == CALL_MODEL && check->verdict == VERDICT_UNREADABLE)
		decision_fail(
			decision, subject->step_id, "unverified",
			psprintf("The judge gave no readable verdict on: %s", required->criterion->text));
	else if ((check->kind == CALL_MODEL && check->status != CALL_CONFIRMED) ||
			 check->status == CALL_EXPIRED)
		decision_fail(
			decision, subject->step_id, check->reason_code,
			psprintf("\"%s\" could not be checked. %s", required->criterion->text, check->reason));
	else
		return check;
	return NULL;
}

Verification
verify(const Situation *situation, Decision *decision, const Call *subject,
	   const List *requirements, List **failed)
{
	Round last_round = run_is_dry(situation->run) ? ROUND_CLAIM : ROUND_PEOPLE;

	*failed = NIL;
	for (Round round = ROUND_CERTAIN; round <= last_round; round++)
	{
		bool pending = false;

		for (int i = 0; i < list_length(requirements); i++)
		{
			const Call *check;

			if (round_of(list_nth(requirements, i)) != round)
				continue;
			check = settled_check(situation, decision, subject, list_nth(requirements, i), i);
			pending |= check == NULL;
			if (check && (round == ROUND_CLAIM ? check->verdict == VERDICT_FAIL
											   : check->verdict != VERDICT_PASS))
				*failed = lappend(*failed, unconstify(Call *, check));
		}
		if (pending)
			return VERIFICATION_PENDING;
		if (*failed != NIL)
			return VERIFICATION_FAILED;
	}
	return VERIFICATION_PASSED;
}
