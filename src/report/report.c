/*
 * report.c
 *		Builds the report's document from the record of a run and its children.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "gate/approval.h"
#include "json/datetime.h"
#include "report/internal.h"
#include "report/report.h"
#include "report/verified.h"
#include "util/text.h"

static const char *const list_names[] = {
	"unresolved", "known_limits", "plan",	"children", "inherited", "reads",
	"changes",	  "failures",	  "checks", "repairs",	"approvals",
};

Json *
report_add(Json *report, const char *list, const Run *run, int64 id)
{
	Json *entry = json_new_object();

	if (id != 0)
		json_set_int(entry, "id", id);
	json_push(json_get(report, list), json_set_int(entry, "run_id", run->id));
	return entry;
}

void
report_unresolved(Json *report, const Run *run, int64 id, const char *kind, const char *text)
{
	json_set_string(json_set_string(report_add(report, "unresolved", run, id), "kind", kind),
					"text", text);
}

static void
set_time(Json *object, const char *key, TimestampTz time)
{
	json_set(object, key, optional_timestamp_to_json(time));
}

static void
set_outcome(Json *entry, const char *status, const char *reason_code, const char *reason)
{
	json_set_string(entry, "status", status);
	json_set_string(entry, "reason_code", reason_code);
	json_set_string(entry, "reason", reason);
}

static void
describe_run(Json *entry, const Run *run)
{
	json_set_string(entry, "agent", run->agent);
	json_set_string(entry, "role", run->role);
	json_set_string(entry, "tenant_id", run->tenant_id);
	json_set_string(entry, "user_id", run->user_id);
	json_set_string(entry, "task_id", run->task_id);
	if (run->parent_id != 0)
		json_set_int(entry, "parent_id", run->parent_id);
	set_outcome(entry, run_status_names[run->status], run->reason_code, run->reason);
	set_time(entry, "created_at", run->created_at);
	set_time(entry, "started_at", run->started_at);
	set_time(entry, "finished_at", run->finished_at);
	json_set_string(entry, "goal", run->contract->user_goal);
	json_set(entry, "news", run->news);
	json_set(entry, "attachments", run->attachments);
	json_set(entry, "continues", run->continues ? json_new_int(run->continues) : NULL);
	json_set(entry, "dry_run", run_is_dry(run) ? json_new_bool(true) : NULL);
	json_set(entry, "fork_of", run->fork_of ? json_new_int(run->fork_of) : NULL);
	json_set_string(entry, run_answer(run) ? "answer" : "last_answer", run->last_answer);
	json_set(entry, "output", run->output);
}

static Json *
add_step(Json *report, const Run *run, int64 id, const PlanStep *step, StepStatus status)
{
	Json *entry = report_add(report, "plan", run, id);

	json_set_string(entry, "key", step->id);
	json_set_string(entry, "title", step->title);
	json_set_string(entry, "status", step_status_names[status]);
	json_set(entry, "after", json_new_names(step->after));
	return json_set_string(entry, "agent", step->agent);
}

/* A given plan is shown even before the run has taken it up. */
static void
add_plan(Json *report, const Run *run)
{
	foreach_ptr(const Step, step, run->steps)
		json_set_int(json_set_int(add_step(report, run, step->id, step->plan, step->status),
								  "repairs", step->retry_count),
					 "plan_version", step->plan_version);
	json_foreach(step, run->steps == NIL ? run->contract->plan : NULL)
		add_step(report, run, 0, plan_read_step(step),
				 run_has_ended(run) ? STEP_SKIPPED : STEP_PENDING);
}

static Json *
add_call(Json *report, const char *list, const Run *run, const Call *call)
{
	Json *entry = report_add(report, list, run, call->id);

	json_set_string(entry, "kind", call_kind_names[call->kind]);
	json_set_string(entry, "name", call->name ? call->name : call_purpose_names[call->purpose]);
	json_set(entry, "args", call_is_action(call) ? call->args : NULL);
	set_time(entry, "finished_at", call->finished_at);
	return entry;
}

static bool
is_builtin(const Call *call, const char *name)
{
	return call->kind == CALL_BUILTIN && text_equal(call->name, name);
}

static void
add_change(Json *report, const Run *run, const Call *call)
{
	Json *entry = add_call(report, "changes", run, call);

	json_set_string(entry, "status", call_status_names[call->status]);
	json_set(entry, "undoes", json_get(call->detail.effect, "action"));
	json_set_string(entry, "resolved_by", resolver_names[call->detail.resolved_by]);
	json_set(json_set(entry, "result", call->result), "diff", call->diff);
}

static void
add_confirmed_action(Json *report, const Run *run, const Call *call)
{
	if (is_builtin(call, "write_note"))
	{
		if (json_get_bool(call->args, "known_limit"))
			json_set(report_add(report, "known_limits", run, call->id), "text",
					 json_get(call->args, "text"));
	}

	/* These have lists of their own. */
	else if (call->kind == CALL_CHILD || is_builtin(call, "save_artifact") ||
			 is_builtin(call, "ask_human"))
		return;
	else if (call->wrote || is_builtin(call, "remember"))
		add_change(report, run, call);
	else if (call->purpose != PURPOSE_CHECK)
		add_call(report, "reads", run, call);
}

const char *
report_person_status(const Call *call)
{
	return call->detail.outcome != RESOLUTION_NONE ? resolution_names[call->detail.outcome]
												   : approval_status_name(call);
}

void
report_add_terms(Json *entry, const Call *call)
{
	json_set_string(entry, "kind", matter_names[call->detail.matter]);
	json_set_string(entry, "risk_tier", call->detail.risk_tier);
	json_set_string(entry, "approver", call->detail.approver);
	json_set_string(entry, "reason", call->detail.reason);
}

void
report_add_decision(Json *entry, const Call *call)
{
	json_set_string(entry, "decided_by", call->detail.decided_by);
	json_set_string(entry, "actor", call->detail.actor);
	json_set_string(entry, "comment", call->detail.comment);
}

static void
add_approval(Json *report, const Run *run, const Call *call)
{
	Json *entry = report_add(report, "approvals", run, call->id);

	json_set_string(entry, "status", report_person_status(call));
	json_set_string(entry, "request", call->detail.request);
	report_add_terms(entry, call);
	report_add_decision(entry, call);
	json_set(entry, "args", call->args);
	json_set(entry, "diff", call->diff);
	json_set(entry, call->purpose == PURPOSE_ASK ? "answer" : "edited_args", call->result);
	set_time(entry, "created_at", call->created_at);
	if (json_get(entry, "decided_by"))
		set_time(entry, "decided_at", call->finished_at);
	else
		set_time(entry, "expires_at", call->due_at);
}

static void
add_open_call(Json *report, const Run *run, const Call *call)
{
	const char *what = call->name ? call->name : call_purpose_names[call->purpose];

	if (call->purpose == PURPOSE_RESOLVE)
		report_unresolved(report, run, call->parent_id, matter_names[call->detail.matter],
						  call->detail.request);
	else if (call->kind == CALL_PERSON)
		report_unresolved(report, run, call->id, "awaits_person",
						  psprintf("Approval " INT64_FORMAT " awaits a person: %s", call->id,
								   call->detail.request));
	else
		report_unresolved(report, run, call->id, "open_call",
						  psprintf("Call " INT64_FORMAT " of %s is %s, and has no outcome yet.%s%s",
								   call->id, what, call_status_names[call->status],
								   call->reason ? " " : "", call->reason ? call->reason : ""));
}

static void
add_calls(Json *report, const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call_is_open(call))
			add_open_call(report, run, call);

		if (call->detail.settled == RESOLUTION_STANDS)
			report_unresolved(report, run, call->id, "not_undone",
							  psprintf("Action " INT64_FORMAT " could not be undone, and stands.",
									   call_recovered_action(call)));

		if (call->kind == CALL_PERSON)
			add_approval(report, run, call);
		else if ((call->status == CALL_CONFIRMED || call->status == CALL_COMPENSATED) &&
				 call_is_action(call))
			add_confirmed_action(report, run, call);
		else if (call->status != CALL_CONFIRMED && !call_is_open(call))
			set_outcome(add_call(report, "failures", run, call), call_status_names[call->status],
						call->reason_code, call->reason);
	}
}

/* What became of an action of an earlier run is known from this run's compensations. */
static bool
has_compensated(const Run *run, int64 action_id)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call_recovered_action(call) == action_id &&
			call->detail.settled == RESOLUTION_COMPENSATED)
			return true;
	}
	return false;
}

static void
add_inherited(Json *report, const Run *run)
{
	json_foreach(effect, json_get(run->inherited, "effects"))
	{
		int64 id = json_get_int(effect, "action", 0);
		Json *entry = report_add(report, "inherited", run, id);

		json_set(entry, "run_id", json_get(effect, "run"));
		json_set(entry, "name", json_get(effect, "tool"));
		json_set(entry, "args", json_get(effect, "args"));
		json_set(entry, "step", json_get(effect, "step"));
		json_set_string(
			entry, "status",
			call_status_names[has_compensated(run, id) ? CALL_COMPENSATED : CALL_CONFIRMED]);
		json_set(entry, "result", json_get(effect, "result"));
	}
}

static void
add_run(Json *report, Json *entry, const Run *run)
{
	if (run->status != RUN_COMPLETED)
		report_unresolved(report, run, 0, "not_completed",
						  psprintf("The run's status is %s.%s%s", run_status_names[run->status],
								   run->reason ? " " : "", run->reason ? run->reason : ""));
	add_plan(report, run);
	add_inherited(report, run);
	add_calls(report, run);
	json_set_string(entry, "verification", report_add_checks(report, run));
}

Json *
report_build(const Family *family, TimestampTz now)
{
	const Run *first = linitial(family->runs);
	Json *report = json_set_int(json_new_object(), "run_id", first->id);

	foreach_ptr(Run, run, family->runs)
	{
		run->contract = contract_read(run->contract_json);
		foreach_ptr(Step, step, run->steps)
			step->plan = plan_read_step(step->spec);
	}

	describe_run(report, first);
	for (size_t i = 0; i < lengthof(list_names); i++)
		json_set(report, list_names[i], json_new_array());
	foreach_ptr(const Run, run, family->runs)
	{
		Json *entry = run == first ? report : report_add(report, "children", run, 0);

		if (run != first)
			describe_run(entry, run);
		add_run(report, entry, run);
	}
	if (!run_has_criteria(first) && !run_is_verified(first))
		report_unresolved(report, first, 0, "no_criteria",
						  "The answer is unverified: the run has no criteria for it.");

	json_set(report, "artifacts", family->artifacts);
	json_set(report, "spend", report_spend(family->runs, now));
	set_time(report, "deadline_at", first->contract->limits.deadline_at);
	return report;
}
