/*
 * checks.c
 *		Which checks stand, which led to repairs, and which were never made.
 *
 * A round is the checks of one answer or one plan.  Only the last round of a
 * step, or of the planning, says anything about the run as it is.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "report/internal.h"
#include "util/text.h"

static bool
has_detail(const Call *check, const char *key, const char *value)
{
	return text_equal(json_get_string(check->detail, key), value);
}

/* A judge's call that was handed to a fallback model is checked by that one's call. */
static bool
is_check(const Call *call)
{
	return call->purpose == PURPOSE_CHECK && json_get(call->detail, "criterion") &&
		   !json_get(call->detail, "fallback");
}

/* The check of a plan's form is itself the subject of the plan's other checks. */
static int64
round_of(const Call *check)
{
	return has_detail(check, "criterion_kind", "plan") ? check->id : check->parent_id;
}

static bool
has_failed(const Call *check)
{
	return check->verdict > VERDICT_PASS;
}

static bool
supersedes(const Call *later, const Call *check)
{
	if (later->step_id != check->step_id)
		return false;
	if (later->parent_id == check->parent_id && later->ordinal == check->ordinal)
		return true;
	return round_of(later) != round_of(check) && !has_detail(later, "scope", "action") &&
		   !has_detail(check, "scope", "action");
}

/* "standing" holds the later checks that stand.  A write that was sent back is over. */
static bool
stands(const Call *check, const List *standing)
{
	foreach_ptr(const Call, later, standing)
	{
		if (supersedes(later, check))
			return false;
	}
	return !(has_detail(check, "scope", "action") && has_failed(check));
}

static bool
is_of_replaced_step(const Run *run, const Call *check)
{
	const Step *step = run_step(run, check->step_id);

	return step && step->status != STEP_PASSED &&
		   step->plan_version < ((const Step *) llast(run->steps))->plan_version;
}

static const Json *
evidence_of(const Call *check)
{
	if (check->result)
		return check->result;
	if (check->reason || !json_get(check->detail, "decided_by"))
		return json_new_string(check->reason);
	return json_set(
		json_set(json_new_object(), "decided_by", json_get(check->detail, "decided_by")), "comment",
		json_get(check->detail, "comment"));
}

static void
add_check(Json *report, const char *list, const Run *run, const Call *check)
{
	Json *entry = report_add(report, list, run, check->id);
	const Step *step = run_step(run, check->step_id);

	json_set_int(entry, "round", round_of(check));
	json_set(entry, "scope", json_get(check->detail, "scope"));
	json_set_string(entry, "step", step ? step->plan->id : NULL);
	json_set(entry, "criterion", json_get(check->detail, "criterion"));
	json_set(entry, "kind", json_get(check->detail, "criterion_kind"));
	json_set_string(entry, "verdict", verdict_names[check->verdict]);
	json_set(entry, "evidence", evidence_of(check));
}

/* Does a check with this detail, in that scope and step (0 for any), have a verdict? */
static bool
was_checked(const List *standing, const char *scope, int64 step_id, const char *key,
			const char *value)
{
	foreach_ptr(const Call, check, standing)
	{
		if (check->verdict != VERDICT_NONE && has_detail(check, "scope", scope) &&
			(step_id == 0 || check->step_id == step_id) && has_detail(check, key, value))
			return true;
	}
	return false;
}

static void
add_unchecked(Json *report, const Run *run, const char *text)
{
	report_unresolved(report, run, 0, "not_checked", psprintf("Not checked: %s", text));
}

static void
add_unchecked_of(Json *report, const Run *run, const List *standing, const List *criteria,
				 const char *scope, int64 step_id)
{
	foreach_ptr(const Criterion, criterion, criteria)
	{
		if (!was_checked(standing, scope, step_id, "criterion", criterion->text))
			add_unchecked(report, run, criterion->text);
	}
}

/* For a run that has not completed: one that has is through them all. */
static void
add_unchecked_criteria(Json *report, const Run *run, const List *standing)
{
	const Contract *contract = run->contract;

	add_unchecked_of(report, run, standing, contract->plan_criteria, "plan", 0);
	foreach_ptr(const Step, step, run->steps)
		add_unchecked_of(report, run, standing, step->plan->done_criteria, "step", step->id);
	json_foreach(step, run->steps == NIL ? contract->plan : NULL)
		add_unchecked_of(report, run, NIL, plan_read_step(step)->done_criteria, "step", 0);
	add_unchecked_of(report, run, standing, contract->success_criteria, "run", 0);

	if (contract->output_schema && !was_checked(standing, "run", 0, "criterion_kind", "schema"))
		add_unchecked(report, run, "The answer matches the output schema");
	if (contract->critique != CRITIQUE_NONE &&
		!was_checked(standing, "run", 0, "criterion_kind", "critique") &&
		!was_checked(standing, "run", 0, "kind", "critique"))
		add_unchecked(report, run, "The judge's critique of the answer");
}

bool
report_has_criteria(const Run *run)
{
	const Contract *contract = run->contract;

	foreach_ptr(const Step, step, run->steps)
	{
		if (step->is_final && step->plan->done_criteria != NIL)
			return true;
	}

	/* Until the plan is taken up, no step is known to be the final one. */
	json_foreach(step, run->steps == NIL ? contract->plan : NULL)
	{
		if (plan_read_step(step)->done_criteria != NIL)
			return true;
	}
	return contract->success_criteria != NIL || contract->output_schema != NULL ||
		   contract->critique != CRITIQUE_NONE;
}

const char *
report_add_checks(Json *report, const Run *run)
{
	List *standing = NIL;
	bool failed = false;

	foreach_newest(Call, check, run->calls)
	{
		if (!is_check(check))
			continue;
		if (!is_of_replaced_step(run, check) && stands(check, standing))
			standing = lcons(check, standing);
		else if (has_failed(check))
			add_check(report, "repairs", run, check);
	}
	foreach_ptr(const Call, check, standing)
	{
		add_check(report, "checks", run, check);
		if (!has_failed(check))
			continue;
		failed = true;
		report_unresolved(report, run, check->id, "check_failed",
						  psprintf("Not met: %s", json_get_string(check->detail, "criterion")));
	}

	if (run->status != RUN_COMPLETED)
		add_unchecked_criteria(report, run, standing);
	if (failed)
		return "failed";
	return run->status == RUN_COMPLETED && report_has_criteria(run) ? "passed" : "unverified";
}
