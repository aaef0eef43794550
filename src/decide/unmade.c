/*
 * unmade.c
 *		The writes that a run tried and never made.
 *
 * A model often gets a call wrong, is told so, and gets it right.  That first call
 * was never made, but the write that it stood for was, so it does not count.
 *
 * Which later call stands for which try can only be guessed.  A try that is listed
 * wrongly can fail an honest run and undo its work, while one that is left out only
 * leaves an answer unchecked.  So a doubtful try is left out.
 */
#include "postgres.h"

#include "common/string.h"
#include "utils/formatting.h"

#include "decide/effect.h"
#include "decide/remake.h"
#include "decide/unmade.h"
#include "definition/definition.h"
#include "gate/scope.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/text.h"

/* A call that writes, of the run or of a run below it. */
typedef struct Write
{
	const char *name;
	const ToolDef *tool; /* NULL if a child's tool has been dropped */
	const Json *args;	 /* without the bound ones, which no model is to see */
	int64 turn;			 /* higher if the model could know how the other ended */
	const Json *entry;	 /* of a try: what unmade_writes() says of it */
	bool is_guess;		 /* of a try: its arguments do not tell what was meant */
} Write;

static const char *const amount_endings[] = {"amount",	 "price", "paid",  "total",
											 "quantity", "qty",	  "cents", NULL};
static const char *const key_endings[] = {"id", "number", "_no", "key", "code", "name", NULL};

static bool
has_ending(const char *name, const char *const *endings)
{
	const char *folded = asc_tolower(name, strlen(name));

	while (*endings != NULL && !pg_str_endswith(folded, *endings))
		endings++;
	return *endings != NULL;
}

/*
 * Does the argument say which row is meant, rather than how much or why?  By custom,
 * one that does is a single word, or comes first, or is named so.
 */
static bool
names_row(const char *name, bool is_first, const Json *value)
{
	if (has_ending(name, amount_endings))
		return false;
	if (is_first || has_ending(name, key_endings))
		return true;
	if (value->kind == JSON_KIND_STRING)
		return strchr(value->text, ' ') == NULL;
	return value->kind == JSON_KIND_ARRAY;
}

/* A value of the wrong type, or not among the choices, named no row. */
static bool
is_malformed(const Json *schema, const Json *value, const Json *accepted)
{
	json_foreach(choice, json_get(schema, "enum"))
	{
		if (json_equal(choice, value))
			return false;
	}
	return json_get(schema, "enum") != NULL || value->kind != accepted->kind;
}

static bool
name_same_rows(const Json *schema, const Json *tried, const Json *made)
{
	const Json *properties = json_get(schema, "properties");

	json_foreach(value, json_is(tried, JSON_KIND_OBJECT) ? tried : NULL)
	{
		const char *name = json_key(value, tried);
		const Json *property = json_get(properties, name);
		const Json *later = json_member(made, name);

		if (!later || !property || json_equal(value, later) || is_malformed(property, value, later))
			continue;
		if (later->kind == JSON_KIND_OBJECT
				? !name_same_rows(property, value, later)
				: names_row(name, strcmp(name, linitial(properties->keys)) == 0, later))
			return false;
	}
	return true;
}

/* Is "made" the same write as "tried", or a later try at it with other details? */
static bool
makes_good(const Write *made, const Write *tried)
{
	if (strcmp(made->name, tried->name) != 0)
		return false;
	if (json_equal(made->args, tried->args))
		return made->turn > tried->turn || tried->tool == NULL || !tried->tool->repeatable;
	return made->turn > tried->turn && tried->tool != NULL &&
		   name_same_rows(tried->tool->input_schema, tried->args, made->args);
}

/* Any later call may be what a guess was meant to be, unless it belongs to another try. */
static bool
replaces_guess(const Write *made, const Write *guess, const List *tries)
{
	if (!guess->is_guess || made->turn <= guess->turn)
		return false;

	/* What was asked of another agent may have been done with any tool. */
	if (guess->tool->kind != TOOL_AGENT && strcmp(made->name, guess->name) != 0)
		return false;
	foreach_ptr(const Write, other, tries)
	{
		if (other->turn == guess->turn && makes_good(made, other))
			return false;
	}
	return true;
}

static bool
is_unmade(const Write *tried, const List *tries, const List *made)
{
	foreach_ptr(const Write, write, made)
	{
		if (makes_good(write, tried) || replaces_guess(write, tried, tries))
			return false;
	}

	/* Of several equal tries, the last stands for all. */
	foreach_newest(const Write, other, tries)
	{
		if (other == tried)
			break;
		if (strcmp(other->name, tried->name) == 0 && json_equal(other->args, tried->args))
			return false;
	}
	return true;
}

static bool
may_write(const ToolDef *tool)
{
	const AgentDef *agent = tool->kind == TOOL_AGENT ? definition_agent(tool->agent) : NULL;

	foreach_ptr(const char, name, agent ? agent->tools : NIL)
	{
		const ToolDef *agents = definition_tool(name);

		if (agents && (agents->kind == TOOL_AGENT || tool_writes(agents)))
			return true;
	}
	return tool_writes(tool);
}

static Write *
new_write(const Call *call, const char *name, const ToolDef *tool, const Json *args)
{
	Write *write = palloc(sizeof(Write));

	/* A step that is given to another agent follows from no reply. */
	*write = (Write){name, tool, args, call->parent_id != 0 ? call->parent_id : call->id};
	return write;
}

/* NULL unless it is a call of a tool that may write.  The tool may have changed since. */
static Write *
write_of_action(const Run *run, const Call *action)
{
	const ToolDef *tool;

	if (action->purpose != PURPOSE_ACT || !call_is_action(action))
		return NULL;
	tool = action->detail.version > 0 ? definition_tool_version(action->detail.version)
									  : scope_agents_tool(run, action->name);
	if (tool == NULL)
		tool = definition_tool(action->name);
	if (tool == NULL || !may_write(tool))
		return NULL;
	return new_write(action, action->name, tool,
					 json_is(action->args, JSON_KIND_OBJECT) ? value_unbind(tool, action->args)
															 : action->args);
}

static Write *
write_of_child(const Call *child, const Json *write)
{
	const char *name = json_get_string(write, "tool");

	return new_write(child, name, definition_tool(name), effect_shown_arguments(write));
}

static bool
was_made(const Call *action)
{
	return action->status == CALL_CONFIRMED || action->status == CALL_COMPENSATED;
}

static List *
writes_made(const Run *run)
{
	List *made = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		Write *write = was_made(call) ? write_of_action(run, call) : NULL;

		if (write != NULL)
			made = lappend(made, write);
		json_foreach(effect, call->kind == CALL_CHILD ? call->detail.effects : NULL)
			made = lappend(made, write_of_child(call, effect));
	}
	return made;
}

/* The record of a child run that wrote, or tried to, says more than its call does. */
static bool
came_to_nothing(const Call *call)
{
	return !call_is_open(call) && !was_made(call) && !text_equal(call->reason_code, "duplicate") &&
		   json_length(call->detail.effects) == 0 && call->detail.unmade == NULL;
}

static List *
writes_tried(const Run *run)
{
	List *tries = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		Write *write = came_to_nothing(call) && !remake_has_replaced(run, call)
						   ? write_of_action(run, call)
						   : NULL;

		if (write != NULL)
		{
			Json *entry = json_set_int(json_new_object(), "action", call->id);

			json_set(json_set_string(entry, "tool", call->name), "args", write->args);
			write->entry = json_set_string(entry, "status", call_status_names[call->status]);
			write->is_guess =
				text_equal(call->reason_code, "too_early") || write->tool->kind == TOOL_AGENT ||
				(tool_is_builtin(write->tool, "modify") && call->status == CALL_FAILED);
			tries = lappend(tries, write);
		}
		json_foreach(entry, call->detail.unmade)
		{
			write = write_of_child(call, entry);
			write->entry = entry;
			tries = lappend(tries, write);
		}
	}
	return tries;
}

Json *
unmade_writes(const Run *run)
{
	List *tries = writes_tried(run);
	List *made = tries ? writes_made(run) : NIL;
	Json *entries = NULL;

	foreach_ptr(const Write, tried, tries)
	{
		if (is_unmade(tried, tries, made))
			entries = json_push(entries ? entries : json_new_array(), tried->entry);
	}
	return entries;
}

char *
unmade_describe(const Json *write)
{
	return psprintf("%s %s (%s)", json_get_string(write, "tool"),
					json_write(json_get(write, "args")), json_get_string(write, "status"));
}
