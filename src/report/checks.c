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
#include "report/verified.h"
#include "util/text.h"

/* If a judge's call was handed to a fallback model, only the fallback's call counts. */
static bool
is_check(const Call *call)
{
	return call->purpose == PURPOSE_CHECK && call->detail.criterion && !call->detail.fallback;
}

/* The check of a plan's form is itself the subject of the plan's other checks. */
static int64
round_of(const Call *check)
{
	return text_equal(check->detail.criterion_kind, "plan") ? check->id : check->parent_id;
}

static bool
supersedes(const Call *later, const Call *check)
{
	if (later->step_id != check->step_id)
		return false;
	if (later->parent_id == check->parent_id && later->ordinal == check->ordinal)
		return true;
	return round_of(later) != round_of(check) && later->detail.scope != SCOPE_ACTION &&
		   check->detail.scope != SCOPE_ACTION;
}

/*
 * Does the check still count?  "standing" holds the later checks that do.  A write's
 * failed check never counts, since that write was sent back.
 */
static bool
stands(const Call *check, const List *standing)
{
	foreach_ptr(const Call, later, standing)
	{
		if (supersedes(later, check))
			return false;
	}
	return !(check->detail.scope == SCOPE_ACTION && call_did_not_pass(check));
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
	if (check->reason || !check->detail.decided_by)
		return json_new_string(check->reason);
	return json_set_string(
		json_set_string(json_new_object(), "decided_by", check->detail.decided_by), "comment",
		check->detail.comment);
}

static void
add_check(Json *report, const char *list, const Run *run, const Call *check)
{
	Json *entry = report_add(report, list, run, check->id);
	const Step *step = run_step(run, check->step_id);

	json_set_int(entry, "round", round_of(check));
	json_set_string(entry, "scope", check_scope_names[check->detail.scope]);
	json_set_string(entry, "step", step ? step->plan->id : NULL);
	json_set_string(entry, "criterion", check->detail.criterion);
	json_set_string(entry, "kind", check->detail.criterion_kind);
	json_set_string(entry, "verdict", verdict_names[check->verdict]);
	json_set(entry, "evidence", evidence_of(check));
}

/* The details of the checks in that scope and step (0 for any) that have a verdict. */
static List *
checked_in(const List *standing, CheckScope scope, int64 step_id)
{
	List *details = NIL;

	foreach_ptr(Call, check, standing)
	{
		if (check->verdict != VERDICT_NONE && check->detail.scope == scope &&
			(step_id == 0 || check->step_id == step_id))
			details = lappend(details, &check->detail);
	}
	return details;
}

static void
add_unchecked(Json *report, const Run *run, const char *text)
{
	report_unresolved(report, run, 0, "not_checked", psprintf("Not checked: %s", text));
}

static void
add_unchecked_of(Json *report, const Run *run, const List *standing, const List *criteria,
				 CheckScope scope, int64 step_id)
{
	List *checked = NIL;

	foreach_ptr(const CallDetail, detail, checked_in(standing, scope, step_id))
		checked = lappend(checked, unconstify(char *, detail->criterion));
	foreach_ptr(const Criterion, criterion, criteria)
	{
		if (!names_contain(checked, criterion->text))
			add_unchecked(report, run, criterion->text);
	}
}

/* Not for a completed run, which has been through all its criteria. */
static void
add_unchecked_criteria(Json *report, const Run *run, const List *standing)
{
	const Contract *contract = run->contract;
	bool has_schema_check = false;
	bool has_critique = false;

	add_unchecked_of(report, run, standing, contract->plan_criteria, SCOPE_PLAN, 0);
	foreach_ptr(const Step, step, run->steps)
		add_unchecked_of(report, run, standing, step->plan->done_criteria, SCOPE_STEP, step->id);
	json_foreach(step, run->steps == NIL ? contract->plan : NULL)
		add_unchecked_of(report, run, NIL, plan_read_step(step)->done_criteria, SCOPE_STEP, 0);
	add_unchecked_of(report, run, standing, contract->success_criteria, SCOPE_RUN, 0);

	foreach_ptr(const CallDetail, detail, checked_in(standing, SCOPE_RUN, 0))
	{
		has_schema_check |= text_equal(detail->criterion_kind, "schema");
		has_critique |=
			text_equal(detail->criterion_kind, "critique") || detail->matter == MATTER_CRITIQUE;
	}
	if (contract->output_schema && !has_schema_check)
		add_unchecked(report, run, "The answer matches the output schema");
	if (contract->critique != CRITIQUE_NONE && !has_critique)
		add_unchecked(report, run, "The judge's critique of the answer");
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
		else if (call_did_not_pass(check))
			add_check(report, "repairs", run, check);
	}
	foreach_ptr(const Call, check, standing)
	{
		add_check(report, "checks", run, check);
		if (call_checks_claim(check) && run->status == RUN_COMPLETED &&
			check->verdict != VERDICT_PASS)
			add_unchecked(report, run, check->detail.criterion);
		else if (call_did_not_pass(check))
		{
			failed = true;
			report_unresolved(report, run, check->id, "check_failed",
							  psprintf("Not met: %s", check->detail.criterion));
		}
	}

	if (run->status != RUN_COMPLETED)
		add_unchecked_criteria(report, run, standing);
	if (failed)
		return "failed";
	return run_is_verified(run) ? "passed" : "unverified";
}
