/*
 * lookup.c
 *		Finds a tool's past calls by the value of an argument, for calls_of().
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "budget/recount.h"
#include "gate/lookup.h"
#include "store/definition.h"
#include "store/performed.h"
#include "tool/value.h"
#include "util/ids.h"
#include "util/text.h"

typedef struct Collector
{
	const Lookup *lookup;
	Tuplestorestate *actions;
} Collector;

static int64
key_of(const char *tool, const char *argument, const char *value)
{
	return performed_key(psprintf("%s %s %s", tool, argument, value));
}

static void
file_call(const char *tool, const PerformedCall *call, const Json *args)
{
	List *keys = NIL;

	if (args == NULL || args->kind != JSON_KIND_OBJECT)
		return;
	json_foreach(value, args)
	{
		const char *text = value_as_key(value);

		if (text != NULL)
			keys = ids_append(keys, key_of(tool, json_key(value, args), text));
	}
	performed_file(call, keys);
}

/* A guard that looks the tool up, other than the one given. */
static const GuardDef *
guard_looking_up(const char *tool, const GuardDef *except)
{
	foreach_ptr(const GuardDef, guard, definition_guards())
	{
		if (names_contain(guard->looks_up, tool) && !(except && guard->version == except->version))
			return guard;
	}
	return NULL;
}

/* With the lock, either this sees the new guard, or lookup_prepare() waits and sees this call. */
void
lookup_note_begun(const Call *action)
{
	budget_await_recount(action->name);
	if (guard_looking_up(action->name, NULL))
		file_call(action->name, &(PerformedCall){action->run_id, action->id, action->started_at},
				  action->args);
}

static void
file_past_call(const PerformedCall *call, void *tool)
{
	file_call(tool, call, call->args ? json_parse_stored(call->args) : NULL);
}

void
lookup_prepare(const GuardDef *guard, const GuardDef *old)
{
	List *tools = NIL;

	foreach_ptr(char, tool, guard->looks_up)
	{
		if (!(old && names_contain(old->looks_up, tool)) && !guard_looking_up(tool, guard))
			tools = lappend(tools, tool);
	}
	budget_hold_back_calls(tools);
	foreach_ptr(char, tool, tools)
		performed_scan_begun(tool, file_past_call, tool);
}

/* As with a budget's key, 7, 7.0 and "7" are one value. */
static bool
is_same_value(const Json *wanted, const Json *found)
{
	const char *key = value_as_key(wanted);

	return key ? text_equal(key, value_as_key(found)) : found && json_equal(wanted, found);
}

static void
collect(const PerformedCall *call, void *argument)
{
	const Collector *collector = argument;
	const Lookup *lookup = collector->lookup;
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(call->action),
						   .t_data = call->action};

	if (lookup->argument == NULL ||
		(call->args &&
		 is_same_value(lookup->value, json_get(json_parse_stored(call->args), lookup->argument))))
		tuplestore_puttuple(collector->actions, &tuple);
}

/* A snapshot from before the guard was defined lacks the past calls that were filed with it. */
void
lookup_calls(const Run *run, const Lookup *lookup, Tuplestorestate *actions)
{
	const char *value = lookup->argument ? value_as_key(lookup->value) : NULL;
	const GuardDef *guard = value ? guard_looking_up(lookup->tool, NULL) : NULL;
	Collector collector = {lookup, actions};

	if (guard && store_definition_is_in_snapshot(guard->version))
		performed_look_up(run, lookup->tool, key_of(lookup->tool, lookup->argument, value),
						  lookup->since, collect, &collector);
	else
		performed_scan(run, lookup->tool, lookup->since, collect, &collector);
}
