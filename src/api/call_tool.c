/*
 * call_tool.c
 *		call_tool(), call_status() and list_tools(), for an agent that runs elsewhere.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/call_reply.h"
#include "api/start.h"
#include "engine/drive.h"
#include "engine/start.h"
#include "gate/guard.h"
#include "store/run.h"
#include "tool/tool.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_call_tool);
PG_FUNCTION_INFO_V1(harness_call_status);
PG_FUNCTION_INFO_V1(harness_list_tools);

/* Accepts only the keys that make sense for a call without a model. */
static const Json *
checked_contract(const Json *written)
{
	static const char *const keys[] = {
		"task_id", "tenant_id",		"user_id",			 "user_goal",
		"input",   "allowed_tools", "forbidden_actions", "allowed_data_sources",
		"budget",  "on_budget",		"priority",			 "traceparent",
		"dry_run"};
	const Json *contract = contract_check(written);
	List *known = NIL;

	for (size_t i = 0; i < lengthof(keys); i++)
		known = lappend(known, unconstify(char *, keys[i]));
	foreach_ptr(const char, key, contract->keys)
	{
		if (!names_contain(known, key))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid contract at \"%s\": it does not apply to call_tool()", key),
					errhint("The keys that do are: %s.", names_join(known, ", ")));
	}
	return contract;
}

/* The result's "agent" is NULL if none is named. */
static Outsider
outsider_of(const char *agent, const Json *contract, const char *caller)
{
	if (agent == NULL && caller != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"caller\" needs argument \"agent\""));
	return (Outsider){agent ? definition_require_agent(agent) : NULL, checked_contract(contract),
					  caller ? argument_owner_id(caller, "caller")
							 : GetUserNameFromId(GetUserId(), false)};
}

static const Run *
call_without_agent(const ToolDef *tool, const Json *args, const Json *contract)
{
	const Run agentless = {0};
	Run *run;

	/* "after" is checked against a caller's earlier results, and only an agent has a caller. */
	if ((tool->kind != TOOL_SQL && !tool_is_remote(tool)) || tool->after != NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("tool \"%s\" can be called only under an agent's rules", tool->name),
				errhint("Give an agent that has it as the argument \"agent\"."));
	if (tool->kind == TOOL_SQL && !IsolationIsSerializable() && guards_cover(&agentless, tool))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("tool \"%s\" has guards, which need isolation level SERIALIZABLE", tool->name),
			errhint("Use BEGIN ISOLATION LEVEL SERIALIZABLE, and retry on SQLSTATE 40001."));
	if (tool_is_remote(tool))
		api_report_no_workers(WARNING);

	run = start_lone_call(tool, args, contract);
	if (!run->row.stored)
		return call_reply_load(run->id);
	drive_new_run(run);
	return run;
}

/*
 * An outside agent's call is left to the workers.  If it ran in the agent's own transaction,
 * the agent could read the result, and then roll back the record and the charge.
 */
Datum
harness_call_tool(PG_FUNCTION_ARGS)
{
	Outsider outsider;
	const char *tool = required_name(fcinfo, 0, "tool");
	const Json *args = optional_json(fcinfo, 1, "args");
	bool is_new;
	int64 id;

	access_require_run_command("use call_tool()");
	outsider = outsider_of(optional_name(fcinfo, 3), optional_json(fcinfo, 2, "contract"),
						   optional_text(fcinfo, 4));
	args = args ? args : json_new_object();
	if (args->kind != JSON_KIND_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"args\" must be a JSON object"));
	if (!PG_ARGISNULL(5) && (outsider.agent == NULL || json_get(outsider.contract, "task_id")))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"repeat_of\" needs argument \"agent\", and no task_id"),
				errdetail("No other call is taken for an earlier one because of its arguments."));
	if (outsider.agent == NULL)
		PG_RETURN_JSONB_P(json_to_jsonb(call_reply(
			call_without_agent(definition_require_tool(tool), args, outsider.contract))));

	id = start_outside_call(&outsider, tool, args, PG_ARGISNULL(5) ? 0 : PG_GETARG_INT64(5),
							&is_new);
	api_report_no_workers(WARNING);
	PG_RETURN_JSONB_P(
		json_to_jsonb(json_set_bool(call_reply(call_reply_load(id)), "repeated", !is_new)));
}

Datum
harness_call_status(PG_FUNCTION_ARGS)
{
	int64 id = required_bigint(fcinfo, 0, "run");
	Outsider outsider;
	const Run *draft;
	const Run *run;

	access_require_run_command("use call_status()");
	outsider = outsider_of(optional_name(fcinfo, 2), optional_json(fcinfo, 1, "contract"),
						   optional_text(fcinfo, 3));
	draft = outsider.agent ? start_outside_draft(&outsider) : NULL;
	run = store_peek(id);

	if (run == NULL || !access_owns(run) ||
		!(draft ? outside_made_call(&outsider, draft, run)
				: run->agent == NULL && run->undoes == 0))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("call " INT64_FORMAT " does not exist", id));
	PG_RETURN_JSONB_P(json_to_jsonb(call_reply(call_reply_load(id))));
}

/* Clients expect the arguments at the root of a schema, where the flat form has them. */
static const Json *
offered_schema(const ToolDef *tool)
{
	const Json *schema = tool->input_schema;

	return json_get(schema, "properties") ? schema : tool->flat_schema;
}

static Json *
describe_tool(const ToolDef *tool)
{
	Json *entry = json_set_string(json_new_object(), "name", tool->name);

	json_set_string(entry, "description", tool->description);
	json_set(entry, "input_schema", offered_schema(tool));
	json_set(entry, "after", json_new_names(tool->after));
	json_set_string(entry, "risk", risk_name(tool->risk));
	json_set_bool(entry, "writes", outside_tool_acts(tool) || tool_is_builtin(tool, "remember"));
	return json_set_bool(entry, "remote", tool_is_remote(tool) || tool->kind == TOOL_AGENT);
}

Datum
harness_list_tools(PG_FUNCTION_ARGS)
{
	Json *tools = json_new_array();
	Json *list = json_set(json_new_object(), "tools", tools);
	Outsider outsider;
	const Run *run;

	access_require_run_command("use list_tools()");
	outsider =
		outsider_of(required_name(fcinfo, 0, "agent"), optional_json(fcinfo, 1, "contract"), NULL);
	run = start_outside_draft(&outsider);
	foreach_ptr(const ToolDef, tool, outside_tools(run))
		json_push(tools, describe_tool(tool));
	json_set(list, "constraints", json_new_names(run->contract->constraints));
	PG_RETURN_TEXT_P(cstring_to_text(json_write(list)));
}
