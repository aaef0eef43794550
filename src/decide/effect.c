/*
 * effect.c
 *		What a run answers for.
 */
#include "postgres.h"

#include "utils/acl.h"

#include "decide/effect.h"
#include "definition/contract.h"
#include "definition/definition.h"
#include "tool/undo.h"
#include "tool/value.h"
#include "util/text.h"

Json *
effect_of(const Run *run, const Call *action)
{

	Json *effect = json_new_object();
	const char *role;

	json_set_int(effect, "action", action->id);
	json_set_int(effect, "run", run->id);
	json_set_string(effect, "tool", action->name);
	json_set(effect, "args", action->args);
	json_set(effect, "result", action->result);
	json_set_string(effect, "idempotency_key", action->idempotency_key);
	json_set_int(effect, "role_id", effect_role(run, action, &role));
	json_set_string(effect, "role", role);
	json_set_int(effect, "origin", run->origin);
	json_set_string(effect, "compensate", action->detail.compensate);
	json_set_string(effect, "reconcile", action->detail.reconcile);
	json_set_string(effect, "confirmed_if", action->detail.confirmed_if);
	json_set_string(effect, "failed_if", action->detail.failed_if);
	json_set(effect, "charged", action->detail.charged);
	json_set(effect, "undid", undo_effects_of(run, action));
	json_set_int(effect, "write_number", action->detail.write_number);
	if (action->detail.started_runs)
		json_set_bool(effect, "started_runs", true);
	if (action->detail.withheld)
		json_set_bool(effect, "withheld", true);
	if (action->detail.is_confirmed)
		json_set_bool(effect, "confirmed", true);
	return effect;
}

static const Call *
compensation_among(const List *calls, int64 action_id)
{
	foreach_newest(const Call, call, calls)
	{
		if (call->id <= action_id)
			break;
		if (call->purpose == PURPOSE_COMPENSATE && call_recovered_action(call) == action_id)
			return call;
	}
	return NULL;
}

const Call *
effect_compensation(const Run *run, int64 action_id)
{
	return compensation_among(run->calls, action_id);
}

/* Most runs have none, so gathering them spares each effect a search of the whole record. */
static List *
compensations_of(const Run *run)
{
	List *compensations = NIL;

	foreach_ptr(Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_COMPENSATE)
			compensations = lappend(compensations, call);
	}
	return compensations;
}

static Resolution
settlement(const List *compensations, int64 action_id)
{
	const Call *compensation = compensation_among(compensations, action_id);

	return compensation ? compensation->detail.settled : RESOLUTION_NONE;
}

static List *
add_effect(List *effects, const List *compensations, const Json *json, int64 step_id,
		   bool inherited)
{
	Effect *effect = palloc(sizeof(Effect));

	*effect = (Effect){json, json_get_int(json, "action", 0), step_id, inherited,
					   json_get_string(json, "compensate")};
	if (settlement(compensations, effect->action_id) == RESOLUTION_COMPENSATED)
		return effects;
	return lappend(effects, effect);
}

/* The inherited steps come first, so the first with that id is the one. */
static int64
inherited_step(const Run *run, const char *id)
{
	foreach_ptr(const Step, step, run->steps)
	{
		if (text_equal(step->plan->id, id))
			return step->id;
	}
	return 0;
}

/*
 * An action that waited for an approval may have written after one with a higher id.
 * The writes of 0.1.0 have no numbers, so they come first, by their ids.
 */
static int
compare_writes(const ListCell *a, const ListCell *b)
{
	const Effect *first = lfirst(a);
	const Effect *second = lfirst(b);
	int64 left = json_get_int(first->json, "write_number", 0);
	int64 right = json_get_int(second->json, "write_number", 0);

	if (left == right)
	{
		left = first->action_id;
		right = second->action_id;
	}
	return (left > right) - (left < right);
}

List *
effects_standing(const Run *run)
{
	List *compensations = compensations_of(run);
	List *effects = NIL;

	json_foreach(json, json_get(run->inherited, "effects"))
		effects = add_effect(effects, compensations, json,
							 inherited_step(run, json_get_string(json, "step")), true);
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->wrote && call->status == CALL_CONFIRMED && call->purpose == PURPOSE_ACT)
			effects =
				add_effect(effects, compensations, effect_of(run, call), call->step_id, false);
		json_foreach(json, call->kind == CALL_CHILD ? call->detail.effects : NULL)
			effects = add_effect(effects, compensations,
								 call->detail.is_confirmed
									 ? json_set_bool(json_copy(json), "confirmed", true)
									 : json,
								 call->step_id, false);
	}
	list_sort(effects, compare_writes);
	return effects;
}

List *
effects_to_undo(const Run *run, const List *effects)
{
	List *compensations = compensations_of(run);
	List *undoable = NIL;

	foreach_ptr(Effect, effect, effects)
	{
		if (effect->compensate && settlement(compensations, effect->action_id) == RESOLUTION_NONE)
			undoable = lappend(undoable, effect);
	}
	return undoable;
}

Json *
effects_export(const Run *run)
{
	List *compensations = compensations_of(run);
	Json *exported = json_new_array();

	foreach_ptr(const Effect, effect, effects_standing(run))
	{
		const Step *step = run_step(run, effect->step_id);
		Json *json = json_copy(effect->json);

		if (step || run->steps != NIL)
			json_remove(json, "step");
		if (step && step->status == STEP_PASSED)
			json_set_string(json, "step", step->plan->id);
		if (settlement(compensations, effect->action_id) != RESOLUTION_NONE)
			json_remove(json, "compensate");
		json_push(exported, json);
	}
	return exported;
}

const Json *
effect_shown_arguments(const Json *effect)
{
	const ToolDef *tool = definition_tool(json_get_string(effect, "tool"));
	const Json *args = json_get(effect, "args");

	return tool && json_is(args, JSON_KIND_OBJECT) ? value_unbind(tool, args) : args;
}

static char *
describe_with(const Json *effect, const Json *args)
{
	return psprintf("%s %s: %s", json_get_string(effect, "tool"), json_write(args),
					json_get_bool(effect, "withheld") ? "(its result is withheld)"
													  : json_write(json_get(effect, "result")));
}

char *
effect_describe(const Json *effect)
{
	return describe_with(effect, effect_shown_arguments(effect));
}

char *
effect_describe_whole(const Json *effect)
{
	return describe_with(effect, json_get(effect, "args"));
}

char *
effect_describe_lasting(const Json *entry)
{
	return psprintf("Not undone: action " INT64_FORMAT " (%s): %s.",
					json_get_int(entry, "action", 0), json_get_string(entry, "tool"),
					json_get_string(entry, "reason"));
}

Json *
effect_arguments(const Run *run, const Json *effect, const char *name)
{
	const ToolDef *tool = definition_tool(name);
	const Json *properties = tool ? json_get(tool->input_schema, "properties") : NULL;
	CallValues original = {run, tool, json_get(effect, "args"), json_get(effect, "result")};
	Json *args = json_new_object();

	foreach_ptr(const char, key, properties ? properties->keys : NIL)
	{
		const Json *value = json_get(original.result, key);

		if (strcmp(key, "idempotency_key") == 0 || (strcmp(key, "result") == 0 && value == NULL))
			value = json_get(effect, key);
		json_set(args, key, value ? value : json_get(original.args, key));
	}
	foreach_ptr(const Binding, binding, tool ? tool->bindings : NIL)
		json_set(args, binding->argument, value_at(&binding->source, &original));
	return args;
}

Oid
effect_role(const Run *run, const Call *call, const char **name)
{
	const Json *effect = call->detail.effect;

	if (name)
		*name = effect ? json_get_string(effect, "role") : run->role;
	if (effect == NULL)
		return run->role_id;

	/* A dump translates a column of type regrole, but not a number in JSON. */
	if (json_get_int(effect, "origin", 0) != run->origin)
		return get_role_oid(json_get_string(effect, "role"), true);
	return (Oid) json_get_int(effect, "role_id", InvalidOid);
}
