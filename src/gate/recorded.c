/*
 * recorded.c
 *		Gives a fork the recorded result of a call that its original made too.
 *
 * The rows have changed since, not least by the original's own writes.  So neither the
 * tool nor a guard that judged the call then is run again; only a newer guard is.
 */
#include "postgres.h"

#include "gate/passage.h"
#include "store/definition.h"
#include "store/family.h"
#include "store/run.h"
#include "tool/tool.h"
#include "util/ids.h"
#include "util/text.h"

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int64 left = ((const Call *) lfirst(a))->id;
	int64 right = ((const Call *) lfirst(b))->id;

	return (left > right) - (left < right);
}

static bool
was_stopped_by_rule(const Call *call)
{
	return call->status == CALL_BLOCKED && !call->detail.ends_run &&
		   (text_equal(call->reason_code, "guard") ||
			text_equal(call->reason_code, "budget_exhausted"));
}

/* Any other ending, such as a refusal of scope, is found again by the gate if it still holds. */
static bool
has_lasting_outcome(const Call *call)
{
	if (call->status == CALL_CONFIRMED || call->status == CALL_COMPENSATED)
		return !call->detail.withheld;
	if (call->status == CALL_FAILED)
		return call->started_at != 0 || text_equal(call->reason_code, "tool_error");
	return call->status == CALL_REJECTED || was_stopped_by_rule(call);
}

/* A child run is made anew, since its agent may be what has changed. */
static List *
recorded_actions(const Family *family)
{
	List *actions = NIL;

	foreach_ptr(const Run, member, family->runs)
	{
		foreach_ptr(Call, call, member->calls)
		{
			if (call_is_action(call) && call->kind != CALL_CHILD && has_lasting_outcome(call))
				actions = lappend(actions, call);
		}
	}
	list_sort(actions, compare_ids);
	return actions;
}

static const Run *
member_of(const Family *family, int64 run_id)
{
	foreach_ptr(const Run, member, family->runs)
	{
		if (member->id == run_id)
			return member;
	}
	return NULL;
}

static const Run *
run_of(const Family *family, const Call *call)
{
	return member_of(family, call->run_id);
}

/* The model's own arguments must agree: not an approver's edit, nor its run's id or agent. */
static bool
is_same_call(const Passage *passage, const Family *family, const Call *recorded)
{
	const CallValues *values = &passage->values;
	const Call *approval;
	Json *args;

	if (strcmp(recorded->name, values->tool->name) != 0 ||
		recorded->purpose != passage->gate->call->purpose)
		return false;

	/* Only executing a statement tells whether it keeps to other sources. */
	if (json_get(values->args, "sql") && values->tool->kind == TOOL_BUILTIN &&
		!json_equal(json_get(run_of(family, recorded)->contract_json, "allowed_data_sources"),
					json_get(values->run->contract_json, "allowed_data_sources")))
		return false;
	approval = recorded->detail.edited
				   ? run_last_child(run_of(family, recorded), recorded, PURPOSE_APPROVE)
				   : NULL;
	args = json_copy(approval ? approval->args : recorded->args);
	foreach_ptr(const Binding, binding, values->tool->bindings)
	{
		if (binding->source.root == PATH_RUN_ID || binding->source.root == PATH_AGENT)
			json_set(args, binding->argument, json_get(values->args, binding->argument));
	}
	return repeat_has_arguments(values, args);
}

static bool
is_below(const Family *family, const Run *member, const Run *run)
{
	while (member && member->id != run->id)
		member = member_of(family, member->parent_id);
	return member != NULL;
}

/* How far a fork has come in its original's record. */
typedef struct Progress
{
	List *used;		  /* ids of the recorded calls that it has been given */
	int64 last_write; /* the latest of those that wrote, and that this run comes after */
} Progress;

/*
 * The record has the calls of all the original's runs, so those of all the fork's count.
 * But runs that work side by side need not take turns as they did then.
 */
static Progress
progress_of(const Run *run)
{
	Family fork = store_family(run->dry_root_id, false);
	Progress progress = {0};

	foreach_ptr(const Run, member, lappend(list_copy(fork.runs), unconstify(Run *, run)))
	{
		bool is_own = is_below(&fork, member, run);

		foreach_ptr(const Call, call, member->calls)
		{
			progress.used = ids_append(progress.used, call->detail.recorded);
			if (call->wrote && (is_own || call->finished_at <= run->created_at))
				progress.last_write = Max(progress.last_write, call->detail.recorded);
		}
	}
	return progress;
}

/*
 * The original may have made the same read before and after a write.  The one that
 * counts lies between the last write that the fork has repeated and the next.  A
 * write's result is given once.
 */
static const Call *
find_recorded(const Passage *passage, const Family *family)
{
	List *actions = recorded_actions(family);
	Progress progress = progress_of(passage->gate->run);
	int64 last_write = progress.last_write;
	bool is_ahead = false;
	const Call *latest_read = NULL;

	foreach_ptr(const Call, recorded, actions)
	{
		bool is_used = ids_contain(progress.used, recorded->id);

		if (is_same_call(passage, family, recorded))
		{
			if (is_ahead && latest_read && latest_read->id > last_write)
				break;
			if (!is_used && (recorded->id > last_write || recorded->wrote))
				return recorded;
			if (!tool_writes(passage->values.tool))
				latest_read = recorded;
		}
		is_ahead |= recorded->wrote && !is_used && recorded->id > last_write;
	}
	return latest_read;
}

static bool
passes_new_guards(Passage *passage, GuardStage stage, const List *new_names,
				  const char *recorded_agent)
{
	List *guards = NIL;

	foreach_ptr(GuardDef, guard, guards_for(passage->gate->run, passage->values.tool, stage))
	{
		if (names_contain(new_names, guard->name) ||
			(guard->agent && !text_equal(guard->agent, recorded_agent)))
			guards = lappend(guards, guard);
	}
	return guards_all_pass(guards, &passage->values, &passage->gate->guards);
}

static void
repeat_outcome(Passage *passage, const Call *recorded)
{
	Gate *gate = passage->gate;
	bool was_made = recorded->status == CALL_CONFIRMED || recorded->status == CALL_COMPENSATED;

	gate->args = recorded->args;
	gate->notes.recorded = recorded->id;
	gate->notes.attachments = recorded->detail.attachments;
	gate->notes.edited = recorded->detail.edited;
	gate->notes.response = recorded->detail.response;
	gate->notes.compensate = was_made ? passage->values.tool->compensate : NULL;
	gate->outcome = outcome_of(was_made ? CALL_CONFIRMED : recorded->status, recorded->reason_code,
							   recorded->reason);
	gate->outcome.detail.told = recorded->detail.told;
	gate->outcome.result = recorded->result;
	gate->outcome.diff = recorded->diff;
	gate->outcome.wrote = recorded->wrote;
	gate->outcome.started_at = was_made ? passage->now : 0;

	/* No row was changed, so if the fork takes the call back, there is none to restore. */
	if (was_made && passage->values.tool->reversible)
		gate->dry_write.images = json_new_array();
	gate->answer = GATE_ENDED;
	gate->keep = true;
}

bool
recorded_call_answers(Passage *passage)
{
	Gate *gate = passage->gate;
	const Run *root = gate->run->dry_root_id == gate->run->id ? gate->run
					  : run_is_dry(gate->run)				  ? store_peek(gate->run->dry_root_id)
															  : NULL;
	const Call *reply = run_call(gate->run, gate->call->parent_id);
	const Call *recorded;
	Family family;

	if (root == NULL || root->fork_of == 0 || store_peek(root->fork_of) == NULL)
		return false;
	family = store_family(root->fork_of, false);
	recorded = find_recorded(passage, &family);
	if (recorded == NULL)
		return false;

	/* What came before the point of the fork is history, which no new rule can change. */
	if (reply == NULL || reply->detail.recorded == 0)
	{
		const char *agent = run_of(&family, recorded)->agent;
		bool rules_differ;
		List *new_guards = store_guards_defined_since(recorded->finished_at, &rules_differ);

		if (was_stopped_by_rule(recorded) && (rules_differ || !text_equal(agent, gate->run->agent)))
			return false;
		if (passes_new_guards(passage, GUARD_BEFORE, new_guards, agent) && recorded->result)
		{
			passage->values.result = recorded->result;
			passage->values.response = recorded->detail.response;
			passes_new_guards(passage, GUARD_AFTER, new_guards, agent);
		}
		if (gate->guards.refusal)
			return !passage_refuse_by_guard(gate);
	}
	consent_presume(gate, passage->values.tool);
	repeat_outcome(passage, recorded);
	return true;
}
