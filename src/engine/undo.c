/*
 * undo.c
 *		Starts a run that takes another back.
 *
 * The new run's "inherited" holds its orders:
 *
 *   restores: the effects to undo, oldest first, if all are undone from their rows
 *   effects: the same, if some have a declared compensation
 *   not_undone: the action, tool and reason of all that will stand
 *   approver: the role that had to approve those actions
 *   agent: the target's, whose guards and budgets apply
 *   actor: on whose behalf it was started
 */
#include "postgres.h"

#include "decide/effect.h"
#include "definition/contract.h"
#include "engine/start.h"
#include "engine/undo.h"
#include "gate/gate.h"
#include "store/change.h"
#include "store/family.h"
#include "store/run.h"
#include "tool/undo.h"
#include "util/ids.h"
#include "util/text.h"

/*
 * The writes of the run and of its children that still stand.  Another run may have undone a
 * child's write, which shows only in harness.call.
 */
static List *
standing_effects(const Run *target)
{
	List *effects = NIL;

	foreach_ptr(const Effect, effect, effects_standing(target))
	{
		if (!effect->inherited && change_action_stands(effect->action_id))
			effects = lappend(effects, json_copy(effect_json(effect)));
	}

	/*
	 * The writes of an undo are its compensations, so undoing it takes those back.  In any
	 * other run, a compensation and the write that it undid cancel out.
	 */
	foreach_ptr(const Call, call, target->undoes != 0 ? target->calls : NIL)
	{
		if (call->purpose == PURPOSE_COMPENSATE && call->wrote && call->status == CALL_CONFIRMED)
			effects = lappend(effects, effect_of(target, call));
	}
	return effects;
}

static List *
chosen_effects(const Run *target, const List *actions)
{
	List *effects = NIL;
	List *found = NIL;

	foreach_ptr(Json, effect, standing_effects(target))
	{
		found = ids_append(found, json_get_int(effect, "action", 0));
		if (actions == NIL || ids_contain(actions, json_get_int(effect, "action", 0)))
			effects = lappend(effects, effect);
	}
	foreach_ptr(const int64, id, actions)
	{
		if (!ids_contain(found, *id))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("action " INT64_FORMAT " is not a standing write of run " INT64_FORMAT,
						   *id, target->id),
					errdetail("It is another run's, wrote nothing, or has been undone."));
	}
	return effects;
}

static void
add_lasting(Json *orders, const Json *effect, const char *reason)
{
	Json *entry = json_set(json_new_object(), "action", json_get(effect, "action"));

	json_set(entry, "tool", json_get(effect, "tool"));
	json_push(json_get(orders, "not_undone"), json_set_string(entry, "reason", reason));
}

/* A run that continues another answers for that one's writes, but does not take them back. */
static void
add_inherited(const Run *target, Json *orders)
{
	foreach_ptr(const Effect, effect, target->undoes == 0 ? effects_standing(target) : NIL)
	{
		const Run *maker = effect->inherited && change_action_stands(effect->action_id)
							   ? store_peek(json_get_int(effect_json(effect), "run", 0))
							   : NULL;
		const Run *head = maker ? store_family_head(maker) : NULL;

		if (head)
			add_lasting(
				orders, effect_json(effect),
				psprintf(
					"it belongs to an earlier run, which this one continues; undo run " INT64_FORMAT
					" too",
					head->id));
	}
}

/* One decision covers the whole undo, so there can be only one role that must make it. */
static void
require_approver(Json *orders, const Json *effect)
{
	const ToolDef *tool = definition_tool(json_get_string(effect, "tool"));
	const char *known = json_get_string(orders, "approver");

	if (tool && tool->approver && known && strcmp(known, tool->approver) != 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot undo at once actions that roles \"%s\" and \"%s\" approve", known,
					   tool->approver),
				errhint("Name each role's actions in an undo of its own."));
	json_set_string(orders, "approver", tool ? tool->approver : NULL);
	json_foreach(undone, json_get(effect, "undid"))
		require_approver(orders, undone);
}

/* Why nothing can take the effect back, or NULL. */
static const char *
why_lasting(const Run *target, const Json *effect)
{
	const char *name = json_get_string(effect, "compensate");
	const ToolDef *tool = name ? definition_tool(name) : NULL;
	const char *problem;

	if (name == NULL)
		return "it was not reversible, and had no compensation";
	if (tool == NULL)
		return psprintf("its compensation \"%s\" no longer exists", name);
	problem = gate_check_arguments(target, tool, effect_arguments(target, effect, name),
								   PURPOSE_COMPENSATE);
	return problem
			   ? psprintf("its compensation \"%s\" cannot take its arguments (%s)", name, problem)
			   : NULL;
}

/* Returns what the approver is told of the effect, or NULL if it cannot be undone. */
static char *
plan_effect(const Run *target, Json *orders, Json *effect)
{
	const char *name = json_get_string(effect, "compensate");
	const char *lasting = why_lasting(target, effect);
	const char *how = "from its rows";

	if (lasting)
	{
		add_lasting(orders, effect, lasting);
		return NULL;
	}
	if (json_get_bool(effect, "started_runs"))
		add_lasting(orders, effect, "the runs that it started go their own way");
	require_approver(orders, effect);
	if (!undo_is_by_rows(effect))
	{
		const ToolDef *tool = definition_require_tool(name);

		json_set(effect, "compensation_args", effect_arguments(target, effect, name));
		how = psprintf(
			"by calling %s %s%s", name, json_write(json_get(effect, "compensation_args")),
			tool->kind != TOOL_SQL || tool->preview ? ", which the diff does not show" : "");
	}
	return psprintf("Action " INT64_FORMAT " (%s) is undone %s.", json_get_int(effect, "action", 0),
					json_get_string(effect, "tool"), how);
}

/* Completes the orders, and returns them in words. */
static char *
plan_undo(const Run *target, const List *actions, Json *orders)
{
	List *lines = list_make1(psprintf("Undo run " INT64_FORMAT ".", target->id));
	Json *undoable = json_new_array();
	bool only_rows = true;

	foreach_ptr(Json, effect, chosen_effects(target, actions))
	{
		char *line = plan_effect(target, orders, effect);

		if (line == NULL)
			continue;
		lines = lappend(lines, line);

		json_push(undoable, json_set_string(effect, "step", "1"));
		only_rows &= undo_is_by_rows(effect);
	}
	if (actions == NIL)
		add_inherited(target, orders);
	json_foreach(entry, json_get(orders, "not_undone"))
		lines = lappend(lines, effect_describe_lasting(entry));
	if (json_length(undoable) > 0)
		json_set(orders, only_rows ? "restores" : "effects", undoable);
	return names_join(lines, "\n");
}

int64
undo_start(const Run *target, const List *actions, const char *actor)
{
	Json *orders = json_set(json_new_object(), "not_undone", json_new_array());
	Json *contract = json_new_object();

	json_set_string(orders, "actor", actor);
	json_set_string(orders, "agent", run_ruling_agent(target));
	json_set_string(contract, "user_goal", plan_undo(target, actions, orders));
	json_set_string(contract, "tenant_id", target->tenant_id);
	json_set_string(contract, "user_id", target->user_id);
	json_set(contract, "input", target->contract->input);
	json_set_string(contract, "on_failure", "keep");
	json_set(contract, "plan",
			 json_parse_stored("[{\"id\": \"1\", \"step\": \"Undo\", \"after\": []}]"));
	return start_undo(target, contract, orders);
}
