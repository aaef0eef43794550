/*
 * call_tool.c
 *		The gate and the record, for an agent loop that runs elsewhere.
 */
#include "postgres.h"

#include "access/xact.h"

#include "api/access.h"
#include "api/arguments.h"
#include "apply/apply.h"
#include "engine/drive.h"
#include "engine/start.h"
#include "gate/guard.h"
#include "store/run.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_call_tool);

/* The other keys are about a model, and there is none. */
static void
check_keys(const Json *contract)
{
	static const char *const keys[] = {
		"task_id", "tenant_id",		"user_id",			 "user_goal",
		"input",   "allowed_tools", "forbidden_actions", "allowed_data_sources",
		"budget",  "on_budget",		"priority",			 "traceparent",
		"dry_run"};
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
}

static void
check_tool(const ToolDef *tool, const Json *args)
{
	const Run agentless = {0};

	if (tool->kind != TOOL_SQL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("tool \"%s\" is not a SQL function", tool->name));
	if (args->kind != JSON_KIND_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"args\" must be a JSON object"));
	if (!IsolationIsSerializable() && guards_cover(&agentless, tool))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("tool \"%s\" has guards, which need isolation level SERIALIZABLE", tool->name),
			errhint("Use BEGIN ISOLATION LEVEL SERIALIZABLE, and retry on SQLSTATE 40001."));
}

static void
load_first_run(Run *run)
{
	store_load(list_make1(run));
	apply_loaded(run);
}

/* The status is the action's once that has ended, and the run's until then. */
static Json *
describe(const Run *run)
{
	const Call *action = NULL;
	const Call *approval = NULL;
	Json *reply = json_new_object();
	bool has_ended;
	const char *status;

	foreach_ptr(const Call, call, run->calls)
	{
		action = call_is_action(call) ? call : action;
		approval = call->kind == CALL_PERSON ? call : approval;
	}
	has_ended = action && !call_is_open(action);
	status = has_ended ? call_status_names[action->status] : run_status_names[run->status];
	if (action == NULL && text_equal(run->reason_code, "guard"))
		status = call_status_names[CALL_BLOCKED];

	json_foreach(key, json_parse_stored("[\"result\",\"reason_code\",\"reason\",\"approval_id\"]"))
		json_set(reply, key->text, json_new_null());
	json_set_string(reply, "status", status);
	json_set(reply, "result", has_ended ? action->result : NULL);
	json_set_string(reply, "reason_code", run->reason_code);
	json_set_string(reply, "reason", run_shown_reason(run));
	json_set(reply, "approval_id", approval ? json_new_int(approval->id) : NULL);
	return json_set_int(reply, "run_id", run->id);
}

Datum
harness_call_tool(PG_FUNCTION_ARGS)
{
	const Json *args = optional_json(fcinfo, 1, "args");
	const ToolDef *tool;
	const Json *contract;
	Run *run;

	access_require(ACCESS_RUN);
	access_refuse_inside_run("use call_tool()");
	access_require_primary("use call_tool()");
	tool = definition_require_tool(required_name(fcinfo, 0, "tool"));
	contract = contract_check(optional_json(fcinfo, 2, "contract"));
	args = args ? args : json_new_object();
	check_keys(contract);
	check_tool(tool, args);

	run = start_lone_call(tool, args, contract);
	if (run->row.stored)
		drive_new_run(run);
	else
		load_first_run(run);
	PG_RETURN_JSONB_P(json_to_jsonb(describe(run)));
}
