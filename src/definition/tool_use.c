/*
 * tool_use.c
 *		Checks that a tool fits its uses: by an agent, and to recover another tool's call.
 *
 * The same "bind" serves both, and "args" and "result" mean the original
 * call's in recovery.  So a binding can be judged only where it is used.
 */
#include "postgres.h"

#include "definition/spec.h"
#include "util/spelling.h"
#include "util/text.h"

static bool
is_remote(const ToolDef *tool)
{
	return tool->server != NULL;
}

static bool
only_reads(const ToolDef *tool)
{
	return tool->remote_reads || definition_tool_only_reads(tool);
}

/* False only if a closed output schema rules it out. */
static bool
may_return(const ToolDef *tool, const char *key)
{
	const Json *schema = tool->output_validator ? json_from_jsonb(tool->output_validator) : NULL;
	const Json *others = json_get(schema, "additionalProperties");

	return !json_is(others, JSON_KIND_BOOL) || others->boolean ||
		   json_get(schema, "patternProperties") || json_get(json_get(schema, "properties"), key);
}

static bool
can_fill(const ToolDef *original, const char *name, bool has_result)
{
	return names_contain(tool_argument_names(original), name) ||
		   strcmp(name, "idempotency_key") == 0 ||
		   (has_result && (strcmp(name, "result") == 0 || may_return(original, name)));
}

static bool
can_bind(const ToolDef *original, const ValuePath *source, bool has_result)
{
	if (source->root == PATH_ARGS)
		return names_contain(tool_argument_names(original), linitial(source->keys));
	if (source->root == PATH_RESULT)
		return has_result && (source->keys == NIL || may_return(original, linitial(source->keys)));
	return true;
}

/*
 * A recovery tool takes the original call's arguments by name.  A misspelt name
 * would fail only during a recovery, or never if the argument is optional.
 */
static void
refuse_near_misses(Checker *checker, const char *path, const ToolDef *original,
				   const ToolDef *recovery)
{
	const Json *properties = json_get(recovery->input_schema, "properties");

	foreach_ptr(const char, name, properties ? properties->keys : NIL)
	{
		const char *meant = spelling_variant(tool_argument_names(original), name);

		if (meant != NULL)
			check_refuse(checker, path, psprintf("Bind it, for example to args.%s.", meant),
						 "argument \"%s\" of tool \"%s\" is spelt \"%s\" in tool \"%s\"", name,
						 recovery->name, meant, original->name);
	}
}

static void
check_recovery_tool(Checker *checker, const char *path, const ToolDef *original,
					const ToolDef *recovery, bool has_result)
{
	const char *hint =
		has_result
			? "Arguments come by name from the call's arguments, its result and idempotency_key."
			: "Arguments come by name from the call's arguments and idempotency_key: a call whose "
			  "reply was lost has no result.";

	if (recovery->kind != TOOL_SQL && !is_remote(recovery))
		check_fail(checker, ERRCODE_WRONG_OBJECT_TYPE, path, NULL,
				   "\"%s\" is not a SQL, HTTP or MCP tool", recovery->name);
	refuse_near_misses(checker, path, original, recovery);
	json_foreach(name, json_get(recovery->input_schema, "required"))
	{
		if (!can_fill(original, name->text, has_result))
			check_refuse(checker, path, hint,
						 "a call of \"%s\" cannot fill argument \"%s\" of tool \"%s\"",
						 original->name, name->text, recovery->name);
	}
	foreach_ptr(const Binding, binding, recovery->bindings)
	{
		if (!can_bind(original, &binding->source, has_result))
			check_refuse(checker, path, hint, "a call of \"%s\" has no %s, which tool \"%s\" binds",
						 original->name, binding->source.text, recovery->name);
	}
}

static void
check_compensation(Checker *checker, const ToolDef *tool)
{
	const ToolDef *undo = definition_require_tool(tool->compensate);

	if (!tool->reversible || strcmp(undo->name, UNDO_TOOL) != 0)
		check_recovery_tool(checker, "compensate", tool, undo, true);
	if (only_reads(tool))
		check_refuse(checker, tool->reversible ? "reversible" : "compensate", "Leave it out.",
					 "tool \"%s\" only reads, so there is nothing to undo", tool->name);
}

/* A reconciling call passes no approval and no guard, so its tool must only read. */
static void
check_reconciliation(Checker *checker, const ToolDef *tool)
{
	const ToolDef *ask = definition_require_tool(tool->reconcile);

	check_recovery_tool(checker, "reconcile", tool, ask, !is_remote(tool));
	if (only_reads(tool))
		check_refuse(checker, "reconcile", "Leave it out.",
					 "tool \"%s\" only reads, so its outcome is never in doubt", tool->name);
	if (!only_reads(ask) && !(ask->kind == TOOL_MCP && ask->risk == RISK_LOW))
		check_refuse(checker, "reconcile",
					 "It must be a STABLE function, or a GET, HEAD or MCP tool of low risk.",
					 "tool \"%s\" may write, so it cannot reconcile \"%s\"", ask->name, tool->name);
}

static void
check_offered(Checker *checker, const AgentDef *agent, const ToolDef *tool)
{
	const Json *properties = json_get(tool->input_schema, "properties");

	if (strcmp(tool->name, UNDO_TOOL) == 0)
		check_refuse(checker, "tools", "Use harness.undo() on a run that has ended.",
					 "no agent can call \"%s\"", UNDO_TOOL);
	foreach_ptr(const Binding, binding, tool->bindings)
	{
		const ValuePath *source = &binding->source;

		if (source->root == PATH_RESULT ||
			(source->root == PATH_ARGS && !json_get(properties, linitial(source->keys))))
			check_refuse(checker, "",
						 "Only a tool that compensates or reconciles can bind a result, or an "
						 "argument that the model does not give.",
						 "agent \"%s\" cannot call tool \"%s\", which binds %s", agent->name,
						 tool->name, source->text);
	}
}

/* "after" had no cycle before this definition, so any cycle passes through this tool. */
static void
check_prerequisites(Checker *checker, const ToolDef *tool)
{
	List *reached = list_copy(tool->after);

	foreach_ptr(const char, name, reached)
	{
		if (strcmp(name, tool->name) == 0)
			check_refuse(checker, "after", NULL, "tool \"%s\" would wait for itself", name);
		foreach_ptr(char, next, definition_require_tool(name)->after)
		{
			if (!names_contain(reached, next))
				reached = lappend(reached, next);
		}
	}
}

void
tool_check_uses(Checker *checker, const char *name, bool replaced)
{
	const ToolDef *defined = definition_require_tool(name);

	check_prerequisites(checker, defined);

	foreach_ptr(const ToolDef, tool,
				lcons(unconstify(ToolDef *, defined),
					  replaced ? definition_naming_tool(DEFINITION_TOOL, name) : NIL))
	{
		bool is_defined = strcmp(tool->name, name) == 0;

		if (tool->compensate && (is_defined || strcmp(tool->compensate, name) == 0))
			check_compensation(checker, tool);
		if (tool->reconcile && (is_defined || strcmp(tool->reconcile, name) == 0))
			check_reconciliation(checker, tool);
	}
	foreach_ptr(const AgentDef, agent,
				replaced ? definition_naming_tool(DEFINITION_AGENT, name) : NIL)
	{
		if (names_contain(agent->tools, name))
			check_offered(checker, agent, defined);
	}
}

void
agent_check_tools(Checker *checker, const AgentDef *agent)
{
	foreach_ptr(const char, name, agent->tools)
		check_offered(checker, agent, definition_require_tool(name));
}
