/*
 * recorded.c
 *		Gives a fork the recorded result of a call that its original made too.
 *
 * The rows have changed since, not least by the original's own writes.  So neither the
 * tool nor a guard or budget that judged the call then is asked again; only a newer one is.
 */
#include "postgres.h"

#include "gate/passage.h"
#include "rowdiff/overlay.h"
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
was_made(const Call *call)
{
	return call->status == CALL_CONFIRMED || call->status == CALL_COMPENSATED;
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
	if (was_made(call))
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
	List *servers;	  /* to which it would have sent writes of its own */
} Progress;

/*
 * The record has the calls of all the original's runs, so those of all the fork's count.
 * But runs that work side by side need not take turns as they did then.
 */
static Progress
progress_of(const Run *run)
{
	Family fork = store_family_calls(run->dry_root_id);
	Progress progress = {0};

	foreach_ptr(const Run, member, lappend(list_copy(fork.runs), unconstify(Run *, run)))
	{
		bool is_own = is_below(&fork, member, run);

		foreach_ptr(const Call, call, member->calls)
		{
			const ToolDef *tool = call->wrote && call->detail.recorded == 0 && call_is_remote(call)
									  ? definition_tool(call->name)
									  : NULL;

			if (tool)
				progress.servers = lappend(progress.servers, pstrdup(tool->server));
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
find_recorded(const Passage *passage, const Family *family, const Progress *progress)
{
	List *actions = recorded_actions(family);
	int64 last_write = progress->last_write;
	bool is_ahead = false;
	const Call *latest_read = NULL;

	foreach_ptr(const Call, recorded, actions)
	{
		bool is_used = ids_contain(progress->used, recorded->id);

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

/* Runs as much of the call as its recorded outcome came from. */
static void
try_call(void *argument)
{
	Passage *trial = argument;
	const ToolDef *tool = trial->values.tool;

	if (!trial->unguarded && !guards_pass(&trial->values, GUARD_BEFORE, &trial->gate->guards))
		return;
	if (!tool_is_remote(tool) && !tool_is_builtin(tool, "ask_human"))
		passage_run_tool(trial);
}

/*
 * Would the recorded outcome hide a write that only the fork has made?
 *
 * The result of a read, an error and a guard's refusal all depend on the data at the time.
 * Comparing rows would not show whether the fork's write matters, since today's rows may hold the
 * original's write instead.  So it is taken to matter if the call uses a table that the fork has
 * written.
 */
static bool
would_hide_own_write(const Passage *passage, const Progress *progress, const Call *recorded)
{
	const ToolDef *tool = passage->values.tool;
	bool by_guard = text_equal(recorded->reason_code, "guard");
	Gate gate = *passage->gate;
	Passage trial = *passage;
	List *written = NIL;

	if (!by_guard && recorded->status != CALL_FAILED &&
		(recorded->result == NULL || tool_writes(tool)))
		return false;
	if (!by_guard && tool_is_remote(tool))
		return !tool_writes(tool) && names_contain(progress->servers, tool->server);

	foreach_ptr(const DryWrite, write, gate.earlier_writes)
	{
		if (write->memory && tool_is_builtin(tool, "recall"))
			return true;
		written = list_concat(written, write->tables);
	}
	trial.gate = &gate;
	trial.unguarded = !by_guard;
	foreach_ptr(const char, table, written ? row_diff_used_tables(try_call, &trial) : NIL)
	{
		if (names_contain(written, table))
			return true;
	}
	return false;
}

/* Today's rules on a call. */
typedef struct Rules
{
	List *new_guards; /* that did not judge the recorded call, as they are now */
	List *new_budgets;
	bool has_refuser; /* one that did, and refused it, is among them */
} Rules;

static bool
is_new_rule(const char *name, const char *agent, const List *new_names, const Run *original)
{
	return names_contain(new_names, name) || (agent && !text_equal(agent, original->agent));
}

static Rules
rules_on(const Passage *passage, const Run *original, const Call *recorded)
{
	const Run *run = passage->gate->run;
	const ToolDef *tool = passage->values.tool;
	const List *guard_names = store_defined_since("guard", recorded->finished_at);
	const List *budget_names = store_defined_since("budget", recorded->finished_at);
	bool was_refused = was_stopped_by_rule(recorded);
	Rules rules = {0};

	foreach_ptr(
		GuardDef, guard,
		list_concat(guards_for(run, tool, GUARD_BEFORE), guards_for(run, tool, GUARD_AFTER)))
	{
		if (is_new_rule(guard->name, guard->agent, guard_names, original))
			rules.new_guards = lappend(rules.new_guards, guard);
		else
			rules.has_refuser |= was_refused && guard_gave_reason(guard, recorded->reason);
	}
	foreach_ptr(BudgetDef, budget,
				recorded->purpose == PURPOSE_RECONCILE ? NIL : budgets_for(run, tool))
	{
		if (is_new_rule(budget->name, budget->agent, budget_names, original))
			rules.new_budgets = lappend(rules.new_budgets, budget);
		else
			rules.has_refuser |= was_refused && budget_gave_reason(budget, recorded->reason);
	}
	return rules;
}

static bool
passes_new_guards(Passage *passage, const Rules *rules, GuardStage stage)
{
	List *guards = NIL;

	foreach_ptr(GuardDef, guard, rules->new_guards)
	{
		if (guard->stage == stage)
			guards = lappend(guards, guard);
	}
	return guards_all_pass(guards, &passage->values, &passage->gate->guards);
}

static List *
all_charges(const Gate *gate)
{
	List *charges = NIL;

	foreach_ptr(const DryWrite, write, gate->earlier_writes)
		charges =
			lappend(charges, unconstify(Json *, write->recorded_charges ? write->recorded_charges
																		: write->charges));
	return charges;
}

/*
 * The live accounts may include the original's call already, and may be of another period.  So new
 * budgets are judged on the fork's own charges alone.
 */
static Shortfall *
charge_new_budgets(Passage *passage, const Rules *rules, const Call *recorded)
{
	Gate *gate = passage->gate;
	CallValues measured = passage->values;
	Shortfall *shortfall;

	if (rules->new_budgets == NIL || was_stopped_by_rule(recorded))
		return NULL;
	measured.args = tool_normal_arguments(measured.tool, recorded->args);
	measured.result = recorded->result;
	gate->is_keeping_books = true;
	shortfall = budget_judge_alone(&passage->ledger, rules->new_budgets, &measured, passage->now,
								   all_charges(gate),
								   was_made(recorded) ? &gate->dry_write.recorded_charges : NULL);
	gate->is_keeping_books = false;
	return call_is_recovery(gate->call) ? NULL : shortfall;
}

Shortfall *
recorded_charges_shortfall(Passage *passage, const CallValues *measured)
{
	const Gate *gate = passage->gate;

	foreach_ptr(const DryWrite, write, gate->earlier_writes)
	{
		if (write->recorded_charges)
			return budget_judge_alone(&passage->ledger, budgets_for(gate->run, measured->tool),
									  measured, passage->now, all_charges(gate), NULL);
	}
	return NULL;
}

/* If they refuse the call, this answers the gate. */
static bool
passes_new_rules(Passage *passage, const Rules *rules, const Call *recorded)
{
	Gate *gate = passage->gate;

	if (!passes_new_guards(passage, rules, GUARD_BEFORE))
		return passage_refuse_by_guard(gate);
	gate->shortfall = charge_new_budgets(passage, rules, recorded);
	if (gate->shortfall)
		return passage_answer(gate, GATE_SHORTFALL);
	passage->values.result = recorded->result;
	passage->values.response = recorded->detail.response;
	if (recorded->result && !passes_new_guards(passage, rules, GUARD_AFTER))
		return passage_refuse_by_guard(gate);
	return true;
}

static void
repeat_outcome(Passage *passage, const Call *recorded)
{
	Gate *gate = passage->gate;

	gate->args = recorded->args;
	gate->notes.recorded = recorded->id;
	gate->notes.attachments = recorded->detail.attachments;
	gate->notes.edited = recorded->detail.edited;
	gate->notes.response = recorded->detail.response;
	gate->notes.compensate = was_made(recorded) ? passage->values.tool->compensate : NULL;
	gate->outcome = outcome_of(was_made(recorded) ? CALL_CONFIRMED : recorded->status,
							   recorded->reason_code, recorded->reason);
	gate->outcome.detail.told = recorded->detail.told;
	gate->outcome.result = recorded->result;
	gate->outcome.diff = recorded->diff;
	gate->outcome.wrote = recorded->wrote;
	gate->outcome.started_at = was_made(recorded) ? passage->now : 0;

	/* No row was changed, so if the fork takes the call back, there is none to restore. */
	if (was_made(recorded) && passage->values.tool->reversible)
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
	Progress progress;
	Rules rules;

	if (root == NULL || root->fork_of == 0)
		return false;
	family = store_family_calls(root->fork_of);
	if (family.runs == NIL)
		return false;
	progress = progress_of(gate->run);
	recorded = find_recorded(passage, &family, &progress);
	if (recorded == NULL)
		return false;

	rules = rules_on(passage, run_of(&family, recorded), recorded);

	/* What came before the point of the fork is history, which no new rule can change. */
	if (reply && reply->detail.recorded != 0)
		(void) charge_new_budgets(passage, &rules, recorded);
	else if ((was_stopped_by_rule(recorded) && !rules.has_refuser) ||
			 would_hide_own_write(passage, &progress, recorded))
		return false;
	else if (!passes_new_rules(passage, &rules, recorded))
		return true;
	consent_presume(gate, passage->values.tool);
	repeat_outcome(passage, recorded);
	return true;
}
