/*
 * unmade.c
 *		The writes that a run tried and never made.
 *
 * A model often gets a call wrong, is told so, and gets it right.  That first call
 * was never made, but the write that it stood for was, so it does not count.
 */
#include "postgres.h"

#include "common/string.h"
#include "utils/formatting.h"

#include "decide/unmade.h"
#include "definition/definition.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/text.h"

/* A call that has reached the gate has the bound arguments too, which no model is to see. */
static const Json *
as_asked(const ToolDef *tool, const Call *action)
{
	return json_is(action->args, JSON_KIND_OBJECT) ? value_unbind(tool, action->args)
												   : action->args;
}

/* A number may also say which row is meant.  By custom, such an argument is first or named so. */
static bool
is_amount(const ToolDef *tool, const char *name, const Json *value)
{
	const Json *properties = json_get(tool->input_schema, "properties");
	const char *folded = asc_tolower(name, strlen(name));

	return value->kind == JSON_KIND_NUMBER && strcmp(name, linitial(properties->keys)) != 0 &&
		   !pg_str_endswith(folded, "id") && !pg_str_endswith(folded, "number");
}

/* Is "made" the same write as "tried", or a later try at it with other amounts? */
static bool
makes_good(const ToolDef *tool, const Call *made, const Call *tried)
{
	const Json *properties = json_get(tool->input_schema, "properties");

	if (json_equal(as_asked(tool, made), as_asked(tool, tried)))
		return true;
	if (made->parent_id <= tried->parent_id)
		return false;
	json_foreach(value, json_is(tried->args, JSON_KIND_OBJECT) ? tried->args : NULL)
	{
		const char *name = json_key(value, tried->args);
		const Json *later = json_member(made->args, name);

		if (later && json_get(properties, name) && !json_equal(value, later) &&
			!is_amount(tool, name, later))
			return false;
	}
	return true;
}

static bool
was_made(const Call *action)
{
	return action->status == CALL_CONFIRMED || action->status == CALL_COMPENSATED;
}

static bool
is_unmade(const Run *run, const Call *tried)
{
	const ToolDef *tool;

	if (tried->purpose != PURPOSE_ACT || !call_is_action(tried) || call_is_open(tried) ||
		was_made(tried) || text_equal(tried->reason_code, "duplicate"))
		return false;
	tool = definition_tool(tried->name);
	if (tool == NULL || !tool_writes(tool))
		return false;

	foreach_ptr(const Call, other, run->calls)
	{
		if (other->purpose != PURPOSE_ACT || !text_equal(other->name, tried->name))
			continue;

		/* Of several equal tries, the last stands for all. */
		if (was_made(other)
				? makes_good(tool, other, tried)
				: other->id > tried->id && json_equal(as_asked(tool, other), as_asked(tool, tried)))
			return false;
	}
	return true;
}

Json *
unmade_writes(const Run *run)
{
	Json *writes = json_new_array();

	foreach_ptr(const Call, call, run->calls)
	{
		Json *write;

		json_foreach(of_child, call->detail.unmade)
			json_push(writes, of_child);
		if (!is_unmade(run, call))
			continue;
		write = json_set_string(json_set_int(json_new_object(), "action", call->id), "tool",
								call->name);
		json_set(write, "args", as_asked(definition_tool(call->name), call));
		json_push(writes, json_set_string(write, "status", call_status_names[call->status]));
	}
	return json_length(writes) > 0 ? writes : NULL;
}

char *
unmade_describe(const Json *write)
{
	return psprintf("%s %s (%s)", json_get_string(write, "tool"),
					json_write(json_get(write, "args")), json_get_string(write, "status"));
}
