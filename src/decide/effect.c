/*
 * effect.c
 *		What a run answers for.
 */
#include "postgres.h"

#include "utils/acl.h"

#include "decide/effect.h"
#include "decide/excerpt.h"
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

typedef struct Compensation
{
	int64 action_id;
	const Call *call;
} Compensation;

/* A run's compensations, by action, and for each action the latest first. */
typedef struct Compensations
{
	Compensation *items;
	int count;
} Compensations;

static int
compare_compensations(const void *a, const void *b)
{
	const Compensation *left = a;
	const Compensation *right = b;

	if (left->action_id != right->action_id)
		return left->action_id < right->action_id ? -1 : 1;
	return (left->call->id < right->call->id) - (left->call->id > right->call->id);
}

/* Writes are undone in reverse, so reading the calls backwards gives a nearly sorted array. */
static Compensations
compensations_of(const Run *run)
{
	Compensations all = {palloc(list_length(run->calls) * sizeof(Compensation))};

	foreach_newest(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_COMPENSATE)
			all.items[all.count++] = (Compensation){call_recovered_action(call), call};
	}
	qsort(all.items, all.count, sizeof(Compensation), compare_compensations);
	return all;
}

static const Call *
latest_compensation(const Compensations *all, int64 action_id)
{
	int low = 0;
	int high = all->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (all->items[middle].action_id < action_id)
			low = middle + 1;
		else
			high = middle;
	}
	return low < all->count && all->items[low].action_id == action_id ? all->items[low].call : NULL;
}

static Resolution
settlement(const Call *compensation)
{
	return compensation ? compensation->detail.settled : RESOLUTION_NONE;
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

static List *
add_own(List *effects, const Compensations *compensations, const Run *run, const Call *action)
{
	const Call *compensation = latest_compensation(compensations, action->id);
	Effect *effect;

	if (settlement(compensation) == RESOLUTION_COMPENSATED)
		return effects;
	effect = palloc(sizeof(Effect));
	*effect = (Effect){.action_id = action->id,
					   .write_number = action->detail.write_number,
					   .step_id = action->step_id,
					   .tool = action->name,
					   .compensate = action->detail.compensate,
					   .compensation = compensation,
					   .run = run,
					   .call = action};
	return lappend(effects, effect);
}

/* "child" is NULL for an effect that the run inherited. */
static List *
add_reported(List *effects, const Compensations *compensations, const Run *run, const Call *child,
			 const Json *json)
{
	int64 action_id = json_get_int(json, "action", 0);
	const Call *compensation = latest_compensation(compensations, action_id);
	Effect *effect;

	if (settlement(compensation) == RESOLUTION_COMPENSATED)
		return effects;
	effect = palloc(sizeof(Effect));
	*effect = (Effect){.action_id = action_id,
					   .write_number = json_get_int(json, "write_number", 0),
					   .step_id = child ? child->step_id
										: inherited_step(run, json_get_string(json, "step")),
					   .tool = json_get_string(json, "tool"),
					   .compensate = json_get_string(json, "compensate"),
					   .compensation = compensation,
					   .inherited = child == NULL,
					   .run = run,
					   .call = child,
					   .reported = json};
	return lappend(effects, effect);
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
	int64 left = first->write_number;
	int64 right = second->write_number;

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
	Compensations compensations = compensations_of(run);
	List *effects = NIL;

	json_foreach(json, json_get(run->inherited, "effects"))
		effects = add_reported(effects, &compensations, run, NULL, json);
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_ACT && call->status == CALL_CONFIRMED && call->wrote)
			effects = add_own(effects, &compensations, run, call);
		if (call->kind != CALL_CHILD)
			continue;
		json_foreach(json, call->detail.effects)
			effects = add_reported(effects, &compensations, run, call, json);
	}
	pfree(compensations.items);
	list_sort(effects, compare_writes);
	return effects;
}

const Json *
effect_json(const Effect *effect)
{
	if (effect->reported == NULL)
		return effect_of(effect->run, effect->call);
	if (effect->call && effect->call->detail.is_confirmed)
		return json_set_bool(json_copy(effect->reported), "confirmed", true);
	return effect->reported;
}

bool
effect_is_undoable(const Effect *effect)
{
	return effect->compensate && settlement(effect->compensation) == RESOLUTION_NONE;
}

bool
effect_is_confirmed(const Effect *effect)
{
	return (effect->call && effect->call->detail.is_confirmed) ||
		   json_get_bool(effect->reported, "confirmed");
}

Json *
effects_export(const Run *run)
{
	Json *exported = json_new_array();

	foreach_ptr(const Effect, effect, effects_standing(run))
	{
		const Step *step = run_step(run, effect->step_id);
		Json *json = json_copy(effect_json(effect));

		if (step || run->steps != NIL)
			json_remove(json, "step");
		if (step && step->status == STEP_PASSED)
			json_set_string(json, "step", step->plan->id);
		if (settlement(effect->compensation) != RESOLUTION_NONE)
			json_remove(json, "compensate");
		json_push(exported, json);
	}
	return exported;
}

const Json *
effect_shown_arguments(const Json *effect)
{
	return excerpt_unbound_arguments(json_get_string(effect, "tool"), json_get(effect, "args"));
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
