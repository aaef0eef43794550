/*
 * agent_spec.c
 *		Checks and reads the definition of an agent.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "definition/contract_parts.h"
#include "definition/spec.h"
#include "util/text.h"

static Json *
check_run_as(Checker *checker, const Json *value, const char *path)
{
	Json *name = check_role_name(checker, value, path);

	if (!member_can_set_role(GetUserId(), get_role_oid(name->text, false)))
		return check_fail(checker, ERRCODE_INSUFFICIENT_PRIVILEGE, path, NULL,
						  "must be able to SET ROLE \"%s\"", name->text);
	return name;
}

static const Key agent_keys[] = {
	{"model", check_model_name, KEY_REQUIRED},
	{"instructions", check_anything},
	{"tools", check_tool_names},
	{"contract", check_agent_contract},
	{"judge", check_model_name},
	{"run_as", check_run_as},
	{"shared_memory", check_boolean},
	{NULL},
};

Json *
agent_spec_check(Checker *checker, const Json *value, const char *path)
{
	return check_object(checker, value, path, agent_keys);
}

void *
agent_spec_read(const char *name, int64 version, const Json *spec)
{
	AgentDef *agent = palloc(sizeof(AgentDef));
	const char *instructions = json_get_string(spec, "instructions");
	const Json *contract = json_get(spec, "contract");

	*agent = (AgentDef){
		.version = version,
		.name = name,
		.model = json_get_string(spec, "model"),
		.judge = json_get_string(spec, json_get(spec, "judge") ? "judge" : "model"),
		.instructions = instructions ? instructions : "",
		.tools = json_as_names(json_get(spec, "tools")),
		.contract = contract ? contract : json_new_object(),
		.run_as = json_get_string(spec, "run_as"),
		.shared_memory = json_get_bool(spec, "shared_memory"),
	};
	return agent;
}

static const char *
unpriced_in_chain(const char *name)
{
	for (const ModelDef *model = definition_model(name); model;
		 model = definition_model(model->fallback))
	{
		CHECK_FOR_INTERRUPTS();
		if (model->price == NULL)
			return model->name;
	}
	return NULL;
}

static List *
add_agent(List *agents, const char *name)
{
	const AgentDef *agent = definition_agent(name);

	foreach_ptr(const AgentDef, known, agents)
	{
		if (text_equal(known->name, name))
			return agents;
	}
	return agent ? lappend(agents, unconstify(AgentDef *, agent)) : agents;
}

static List *
add_children(List *agents, const AgentDef *parent)
{
	foreach_ptr(const char, name, parent->tools)
	{
		const ToolDef *tool = definition_tool(name);

		if (tool != NULL && tool->kind == TOOL_AGENT)
			agents = add_agent(agents, tool->agent);
	}
	json_foreach(step, json_get(parent->contract, "plan"))
		agents = add_agent(agents, json_get_string(step, "agent"));
	return agents;
}

const char *
definition_unpriced_model(const AgentDef *agent)
{
	List *agents = list_make1(unconstify(AgentDef *, agent));
	const char *unpriced = NULL;

	for (int i = 0; i < list_length(agents) && unpriced == NULL; i++)
	{
		const AgentDef *next = list_nth(agents, i);

		unpriced = unpriced_in_chain(next->model);
		if (unpriced == NULL)
			unpriced = unpriced_in_chain(next->judge);
		agents = add_children(agents, next);
	}
	return unpriced;
}

/* What limits the cost of the agent's model calls, or NULL. */
static const char *
describe_cost_limit(const AgentDef *agent)
{
	if (contract_limits_cost(agent->contract))
		return "max_cost";
	foreach_ptr(const BudgetDef, budget, definition_for_all_tools(DEFINITION_BUDGET, agent->name))
	{
		if (budget->measure == MEASURE_COST)
			return psprintf("budget \"%s\"", budget->name);
	}
	return NULL;
}

void
agent_check_prices(Checker *checker, const AgentDef *agent)
{
	const char *limit = describe_cost_limit(agent);
	const char *model = limit ? definition_unpriced_model(agent) : NULL;

	if (model != NULL)
		check_fail(checker, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "",
				   "Give the model a price; a free one has {\"input\": 0, \"output\": 0}.",
				   "model \"%s\" has no price, but agent \"%s\" is under %s", model, agent->name,
				   limit);
}
