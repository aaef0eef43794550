/*
 * tool.c
 *		Runs SQL functions and built-in tools.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "definition/contract.h"
#include "function/function.h"
#include "function/role.h"
#include "jsonschema/schema.h"
#include "query/query.h"
#include "store/memory.h"
#include "tool/artifact.h"
#include "tool/tool.h"
#include "tool/undo.h"
#include "util/settings.h"
#include "util/text.h"

#define DEFAULT_RECALL_LIMIT 5

/* Only a model's function can have an unnamed argument, and then just one. */
#define SOLE_ARGUMENT "request"

static Function *
require_function(const char *signature)
{
	Function *function = function_lookup(signature, SOLE_ARGUMENT);

	if (function == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("function %s does not exist", signature));
	return function;
}

bool
tool_is_builtin(const ToolDef *tool, const char *name)
{
	return tool->kind == TOOL_BUILTIN && strcmp(tool->name, name) == 0;
}

CallKind
call_kind_of(const ToolDef *tool)
{
	static const CallKind kinds[] = {[TOOL_SQL] = CALL_SQL,
									 [TOOL_AGENT] = CALL_CHILD,
									 [TOOL_BUILTIN] = CALL_BUILTIN,
									 [TOOL_HTTP] = CALL_HTTP,
									 [TOOL_MCP] = CALL_MCP};

	return kinds[tool->kind];
}

bool
tool_is_remote(const ToolDef *tool)
{
	return tool->kind == TOOL_HTTP || tool->kind == TOOL_MCP;
}

bool
tool_writes(const ToolDef *tool)
{
	if (tool_is_remote(tool))
		return !tool->remote_reads;
	return tool->reversible || (tool->kind == TOOL_SQL && !definition_tool_only_reads(tool));
}

bool
tool_changes_no_table(const ToolDef *tool)
{
	if (tool->reversible)
		return false;
	return tool->kind == TOOL_BUILTIN
			   ? !tool_is_builtin(tool, "remember") && !tool_is_builtin(tool, "replan")
			   : definition_tool_only_reads(tool);
}

int64
tool_timeout_ms(const ToolDef *tool)
{
	if (tool_is_builtin(tool, "query") || tool_is_builtin(tool, "modify"))
		return harness_query_timeout_ms;
	return tool->timeout_ms ? tool->timeout_ms : harness_tool_timeout_ms;
}

void
tool_check_privileges(const ToolDef *tool)
{
	if (tool_is_remote(tool))
		aclcheck_error(
			server_aclcheck(get_foreign_server_oid(tool->server, false), GetUserId(), ACL_USAGE),
			OBJECT_FOREIGN_SERVER, tool->server);
	else if (tool->kind == TOOL_SQL)
		function_check_privileges(require_function(tool->function));
}

const Json *
tool_normal_arguments(const ToolDef *tool, const Json *args)
{
	return tool->kind == TOOL_SQL ? function_normal_values(require_function(tool->function), args)
								  : args;
}

const Json *
tool_whole_arguments(const ToolDef *tool, const Json *args)
{
	return tool->kind == TOOL_SQL ? function_fill_defaults(require_function(tool->function), args)
								  : args;
}

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* Of FunctionArgument. */
static List *
plain_arguments_of_function(const ToolDef *tool)
{
	const Function *function = function_lookup(tool->function, SOLE_ARGUMENT);
	const Json *shown = json_get(tool->input_schema, "properties");
	List *plain = NIL;

	foreach_ptr(FunctionArgument, argument, function ? function->arguments : NIL)
	{
		if (!argument->has_default && json_member(shown, argument->name) &&
			(is_integer(argument->type) || argument->type == TEXTOID ||
			 argument->type == VARCHAROID))
			plain = lappend(plain, argument);
	}
	return plain;
}

List *
tool_plain_arguments(const ToolDef *tool)
{
	const Json *shown = json_get(tool->input_schema, "properties");
	List *names = NIL;

	foreach_ptr(const FunctionArgument, argument,
				tool->kind == TOOL_SQL ? plain_arguments_of_function(tool) : NIL)
		names = lappend(names, unconstify(char *, argument->name));
	json_foreach(property, tool->kind == TOOL_SQL ? NULL : shown)
	{
		if (json_get(property, "default") == NULL)
			names = lappend(names, unconstify(char *, json_key(property, shown)));
	}
	return names;
}

bool
tool_hash_plain_arguments(const ToolDef *tool, const Json *args, uint64 *hash)
{
	foreach_ptr(const FunctionArgument, argument, plain_arguments_of_function(tool))
	{
		const Json *value = json_get(args, argument->name);
		bool is_number = is_integer(argument->type);

		if (!json_is(value, is_number ? JSON_KIND_NUMBER : JSON_KIND_STRING))
			return false;

		/* 5 is also written 5.0, and 0 as -0. */
		*hash = text_hash(
			is_number ? psprintf("%.0f", fabs(strtod(value->text, NULL))) : value->text, *hash);
	}
	return true;
}

static char *
path_around(const Function *function)
{
	return psprintf("%s, public, pg_temp",
					quote_identifier(get_namespace_name(get_func_namespace(function->oid))));
}

/* What one function sets does not reach the next.  An abort restores the same things. */
Json *
tool_call_function(const char *signature, const char *search_path, const Json *values,
				   bool force_read_only)
{
	const Function *function = require_function(signature);
	int settings_level = NewGUCNestLevel();
	bool was_read_only = XactReadOnly;
	Json *result;

	role_set("search_path", search_path ? search_path : path_around(function));
	XactReadOnly |= function->read_only || force_read_only;
	result = function_call(function, values);
	AtEOXact_GUC(false, settings_level);
	XactReadOnly = was_read_only;
	return result;
}

static Json *
run_function(const ToolCall *call)
{
	const ToolDef *tool = call->tool;
	Json *result = tool_call_function(tool->function, tool->search_path, call->args, false);

	/* SET CONSTRAINTS lasts until the commit, which in a user's transaction is the user's. */
	if (tool_writes(tool) && (call->is_inspected || role_has_adopted_session()))
	{
		role_set("search_path", tool->search_path);
		role_fire_deferred_triggers();
	}
	return result;
}

void
tool_check_memory(const Run *run)
{
	const AgentDef *agent = run->agent ? definition_agent(run->agent) : NULL;

	if (run->user_id == NULL && run->agent != NULL && !(agent && agent->shared_memory))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("agent \"%s\" cannot use memory in a run that has no user_id", run->agent),
			errhint(
				"Give the run a user_id, or define the agent with shared_memory => true if all its runs may see what one remembers."));
}

void
tool_check_reach(const ToolDef *tool, const Run *run)
{
	if (tool_is_builtin(tool, "remember") || tool_is_builtin(tool, "recall"))
		tool_check_memory(run);
	if ((tool_is_builtin(tool, "query") || tool_is_builtin(tool, "modify")) &&
		!run->contract->allowed_data_sources.given)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("the %s tool needs allowed_data_sources", tool->name),
			errhint(
				"Name the relations that it may read in the contract of the agent or the run; \"schema.*\" stands for a whole schema."));
}

static Json *
run_query(const ToolCall *call)
{
	role_set("search_path", "public, pg_temp");
	return query_run(json_get_string(call->args, "sql"),
					 &call->run->contract->allowed_data_sources);
}

static Json *
run_modify(const ToolCall *call)
{
	Json *result;

	role_set("search_path", "public, pg_temp");
	result = query_modify(json_get_string(call->args, "sql"),
						  &call->run->contract->allowed_data_sources);
	role_fire_deferred_triggers();
	return result;
}

void
tool_check_changed_rows(const ToolDef *tool, int64 count)
{
	if (tool_is_builtin(tool, "modify"))
		query_check_modified_rows(count);
}

static Json *
recall(const ToolCall *call)
{
	MemoryScope scope = memory_scope_of(call->run);
	Json *contents = json_new_array();

	foreach_ptr(Recollection, memory,
				memory_recall(&scope, json_get_string(call->args, "query"),
							  json_get_int(call->args, "limit", DEFAULT_RECALL_LIMIT)))
		json_push(contents, json_new_string(memory->content));
	return contents;
}

static Json *
remember(const ToolCall *call)
{
	MemoryScope scope = memory_scope_of(call->run);

	memory_remember(&scope, json_get_string(call->args, "content"));
	return json_new_string("Remembered.");
}

static Json *
run_builtin(const ToolCall *call)
{
	tool_check_reach(call->tool, call->run);
	if (tool_is_builtin(call->tool, "query"))
		return run_query(call);
	if (tool_is_builtin(call->tool, "modify"))
		return run_modify(call);
	if (tool_is_builtin(call->tool, UNDO_TOOL))
		return undo_tool_run(call->run, call->call);
	if (tool_is_builtin(call->tool, "save_artifact"))
		return artifact_save(call->args);
	if (tool_is_builtin(call->tool, "read_artifact"))
		return artifact_read(call->run, call->args, call->page_tokens);
	if (tool_is_builtin(call->tool, "remember"))
		return remember(call);
	if (tool_is_builtin(call->tool, "recall"))
		return recall(call);

	/* The record of the call is the note. */
	if (tool_is_builtin(call->tool, "write_note"))
		return json_new_string("Noted.");
	if (tool_is_builtin(call->tool, "replan"))
		return json_new_string("The plan will be made anew.");
	elog(ERROR, "tool \"%s\" does not run in the database", call->tool->name);
}

Json *
tool_run(const ToolCall *call)
{
	Json *result = call->tool->kind == TOOL_SQL ? run_function(call) : run_builtin(call);
	List *violations = NIL;

	if (call->tool->output_validator)
		violations = json_schema_validate(call->tool->output_validator, json_to_jsonb(result));
	if (violations != NIL)
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the result of tool \"%s\" does not match its output schema", call->tool->name),
			errdetail_internal("%s", json_schema_describe(violations)));
	return result;
}
