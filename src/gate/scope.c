/*
 * scope.c
 *		Which tools a run and its steps may use.
 */
#include "postgres.h"

#include "budget/budget.h"
#include "gate/guard.h"
#include "gate/scope.h"
#include "util/text.h"

const char *
scope_objection(const Contract *contract, const PlanStep *step, const ToolDef *tool)
{
	if (names_contain(contract->forbidden_actions, tool->name) ||
		(tool->agent && names_contain(contract->forbidden_actions, tool->agent)))
		return psprintf("The contract forbids \"%s\".", tool->name);
	if (!allow_list_permits(&contract->allowed_tools, tool->name))
		return psprintf("\"%s\" is not among the contract's allowed tools.", tool->name);
	foreach_ptr(const char, source, tool->sources)
	{
		if (contract->allowed_data_sources.given &&
			!sources_cover(contract->allowed_data_sources.names, source))
			return psprintf("\"%s\" reads \"%s\", which is not an allowed data source.", tool->name,
							source);
	}
	if (step && (!allow_list_permits(&step->allowed_tools, tool->name) ||
				 names_contain(step->blocked_tools, tool->name)))
		return psprintf("\"%s\" is not allowed in this step.", tool->name);
	return NULL;
}

/* Can a call by the old schema be made with the tool as it is now? */
static bool
still_fits(const ToolDef *old, const ToolDef *tool)
{
	const Json *old_properties = json_get(old->input_schema, "properties");
	const Json *properties = json_get(tool->input_schema, "properties");
	List *old_required = json_as_names(json_get(old->input_schema, "required"));

	json_foreach(property, old_properties)
	{
		const Json *present = json_get(properties, json_key(property, old_properties));

		if (present == NULL || !json_equal(json_get(property, "type"), json_get(present, "type")))
			return false;
	}
	json_foreach(name, json_get(tool->input_schema, "required"))
	{
		if (!names_contain(old_required, name->text))
			return false;
	}
	return true;
}

const ToolDef *
scope_agents_tool(const Run *run, const char *name)
{
	int64 version = json_get_int(run->tool_versions, name, -1);
	const ToolDef *tool = version >= 0 ? definition_tool(name) : NULL;
	const ToolDef *old;

	if (version <= 0 || (tool && tool->version == version))
		return tool;
	old = definition_tool_version(version);
	return tool == NULL || still_fits(old, tool) ? old : tool;
}

List *
scope_tools(const Run *run, const PlanStep *step)
{
	List *tools = NIL;

	foreach_ptr(const char, name, run->tool_versions ? run->tool_versions->keys : NIL)
	{
		const ToolDef *tool = scope_agents_tool(run, name);

		if (scope_objection(run->contract, step, tool) == NULL)
			tools = lappend(tools, unconstify(ToolDef *, tool));
	}
	return tools;
}

bool
scope_step_may_use(const Run *run, const ToolDef *offered)
{
	const ToolDef *tool = definition_tool(offered->name);

	return tool && tool->agent && text_equal(tool->agent, offered->agent) &&
		   tool->risk == RISK_LOW && tool->after == NIL && !guards_cover(run, tool) &&
		   !budget_covers_tool(run, tool);
}

static const char *
agent_objection(const Run *run, const char *agent, bool trusted)
{
	if (names_contain(run->contract->forbidden_actions, agent))
		return psprintf("The contract forbids \"%s\".", agent);
	foreach_ptr(const ToolDef, tool, scope_tools(run, NULL))
		trusted |= text_equal(tool->agent, agent) && scope_step_may_use(run, tool);
	return trusted
			   ? NULL
			   : psprintf(
					 "Agent \"%s\" is not one of this run's tools, or can only be called as a tool.",
					 agent);
}

/* "owns_it" is whether the agent that works on the step has the tool. */
static const char *
tool_objection(const Run *run, const PlanStep *step, const char *name, bool owns_it)
{
	const ToolDef *tool = definition_tool(name);

	if (tool == NULL || !owns_it)
		return psprintf("There is no tool \"%s\" for it.", name);
	if (step && step->agent)
	{
		/* A child is bound by its parent's prohibitions, not by its allow-list. */
		Contract inherited = *run->contract;

		inherited.allowed_tools.given = false;
		return scope_objection(&inherited, step, tool);
	}
	return scope_objection(run->contract, step, tool);
}

static List *
step_objections(const Run *run, const PlanStep *step, bool trusted)
{
	const AgentDef *agent = step->agent ? definition_agent(step->agent) : NULL;
	const List *own_tools = agent ? agent->tools : run->tool_versions->keys;
	PlanStep unrestricted = {.agent = step->agent};
	List *objections = NIL;

	if (step->agent)
		objections = lappend(objections, (void *) agent_objection(run, step->agent, trusted));

	/* A trusted plan may allow more than one run's contract leaves. */
	foreach_ptr(const char, name, trusted ? NIL : step->allowed_tools.names)
		objections = lappend(objections, (void *) tool_objection(run, &unrestricted, name,
																 names_contain(own_tools, name)));
	foreach_ptr(const PlannedCall, call, step->calls)
		objections =
			lappend(objections, (void *) tool_objection(run, step, call->tool,
														names_contain(own_tools, call->tool)));
	foreach_ptr(const Criterion, criterion, step->done_criteria)
	{
		const char *name = criterion->kind == CRITERION_TOOL ? criterion->value->text : NULL;

		if (name && !trusted && definition_tool(name) &&
			!definition_tool_only_reads(definition_tool(name)))
			objections = lappend(objections,
								 psprintf("\"%s\" may write, so it cannot be a criterion.", name));
		else if (name)
			objections = lappend(
				objections,
				(void *) tool_objection(run, NULL, name, trusted || scope_agents_tool(run, name)));
	}
	return objections;
}

List *
scope_check_plan(const Run *run, const Json *plan, bool trusted)
{
	List *problems = NIL;

	json_foreach(spec, plan)
	{
		const PlanStep *step = plan_read_step(spec);

		foreach_ptr(const char, objection, step_objections(run, step, trusted))
		{
			if (objection)
				problems = lappend(problems, psprintf("Step \"%s\": %s", step->id, objection));
		}
	}
	return problems;
}
