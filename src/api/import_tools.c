/*
 * import_tools.c
 *		Defines the tools that an MCP server lists.
 *
 * The server's annotations are its own claims.  They are returned for an
 * administrator to read.  They may make a tool repeatable, but never lower its risk.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "api/access.h"
#include "api/arguments.h"
#include "definition/check.h"
#include "definition/define.h"
#include "exchange/exchange.h"
#include "jsonschema/schema.h"
#include "mcp/header.h"
#include "mcp/message.h"
#include "remote/mcp.h"
#include "store/definition.h"
#include "util/spelling.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define MAX_PAGES 100
#define MAX_QUOTED_NAME 128
#define MAX_QUOTED_FAILURE 1000

PG_FUNCTION_INFO_V1(harness_import_tools);

static const Endpoint *
require_mcp_server(const char *name)
{
	Checker checker = {.subject = "argument"};
	const Endpoint *endpoint = check_server(&checker, json_new_string(name), "server");

	if (endpoint->api != API_MCP)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("server \"%s\" is not an MCP server", name),
				errhint("Its option \"api\" must be \"mcp\"."));
	return endpoint;
}

static void
check_risk_argument(const char *risk)
{
	for (Risk tier = RISK_LOW; tier <= RISK_CRITICAL; tier++)
	{
		if (risk == NULL || pg_strcasecmp(risk, risk_name(tier)) == 0)
			return;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized risk \"%s\"", risk),
			errhint("Use low, medium, high or critical."));
}

static List *
read_names(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *names = NIL;
	Datum element;
	bool isnull;

	while (array_iterate(iterator, &element, &isnull))
	{
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("argument \"names\" must not hold a null"));
		names = lappend(names, spelling_trim(TextDatumGetCString(element)));
	}
	return names;
}

static const Json *
fetch_page(const Endpoint *endpoint, const char *cursor)
{
	const char *problem;
	HttpRequest *request =
		mcp_order(endpoint, GetUserId(), "tools/list",
				  json_set_string(json_new_object(), "cursor", cursor), NIL, &problem);
	HttpReply reply;
	const Json *page;

	if (request == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION), errmsg("%s", problem));
	exchange_call(request, &reply);
	if (reply.outcome == HTTP_PAUSED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot list the tools of server \"%s\" while harness.paused is on",
					   endpoint->name));
	page = json_get(json_parse(reply.body, reply.body_length, NULL), "result");
	if (!json_is(json_get(page, "tools"), JSON_KIND_ARRAY))
		ereport(ERROR, errcode(ERRCODE_FDW_ERROR),
				errmsg("could not list the tools of server \"%s\": %s", endpoint->name,
					   text_clip(mcp_describe_failure(&reply), MAX_QUOTED_FAILURE)));
	return page;
}

/* An object from the tools' names to their entries.  Of two with one name, the first counts. */
static Json *
fetch_tools(const Endpoint *endpoint)
{
	Json *tools = json_new_object();
	List *cursors = NIL;
	const char *cursor = NULL;

	do
	{
		const Json *page = fetch_page(endpoint, cursor);

		json_foreach(tool, json_get(page, "tools"))
		{
			const char *name = json_get_string(tool, "name");

			CHECK_FOR_INTERRUPTS();
			if (name == NULL || name[0] == '\0')
				ereport(WARNING, errmsg("passing over a tool without a name"));
			else if (json_get(tools, name) == NULL)
				json_set(tools, name, tool);
		}
		cursors = cursor ? lappend(cursors, unconstify(char *, cursor)) : NIL;
		cursor = json_get_string(page, "nextCursor");
	} while (cursor && !names_contain(cursors, cursor) && list_length(cursors) + 1 < MAX_PAGES);

	if (cursor != NULL)
		ereport(WARNING, errmsg("server \"%s\" may have more tools than were read", endpoint->name),
				names_contain(cursors, cursor)
					? errdetail("It repeated a cursor.")
					: errdetail("Its list has more than %d pages.", MAX_PAGES));
	return tools;
}

static void
require_listed(const Endpoint *endpoint, const Json *tools, const List *names)
{
	foreach_ptr(const char, name, names)
	{
		const char *nearest = json_get(tools, name) ? NULL : names_nearest(tools->keys, name);

		if (json_get(tools, name) == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("server \"%s\" has no tool \"%s\"", endpoint->name, name),
					nearest ? errhint("Perhaps you meant \"%s\".", nearest) : 0);
	}
}

static char *
acceptable_name(const char *name, size_t limit)
{
	char *copy = pnstrdup(name, limit);

	for (char *c = copy; *c; c++)
	{
		if (strchr(TOOL_NAME_CHARACTERS, *c) == NULL)
			*c = '_';
	}
	return copy;
}

/* Never the name of another tool: a server must not replace what agents already trust. */
static const char *
choose_name(const char *server, const char *path)
{
	const char *qualified = psprintf("%s_%s", server, path);
	const char *suffix =
		psprintf("_%08x", hash_bytes((const unsigned char *) qualified, (int) strlen(qualified)));
	const char *choices[] = {
		acceptable_name(path, MAX_TOOL_NAME_LENGTH),
		acceptable_name(qualified, MAX_TOOL_NAME_LENGTH),
		psprintf("%s%s", acceptable_name(path, MAX_TOOL_NAME_LENGTH - strlen(suffix)), suffix),
	};
	const char *unused = NULL;

	for (size_t i = 0; i < lengthof(choices); i++)
	{
		const ToolDef *tool = definition_tool(choices[i]);

		if (tool != NULL && text_equal(tool->server, server) && text_equal(tool->path, path))
			return choices[i];
		if (tool == NULL && unused == NULL)
			unused = choices[i];
	}
	if (unused == NULL)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("other tools have every name that it could have"));
	return unused;
}

/* What an administrator has set on an imported tool outlasts the next import. */
static Json *
kept_arguments(const char *name)
{
	static const char *const replaced[] = {
		"description", "input_schema", "output_schema", "search_path",
		"uses",		   "mcp",		   "sent_schema",	"hinted_repeatable"};
	const StoredDefinition *current = store_definition_current("tool", name);
	Json *arguments;

	if (current == NULL)
		return json_set_string(json_new_object(), "risk", risk_name(RISK_HIGH));
	arguments = json_parse_stored(current->spec);
	for (size_t i = 0; i < lengthof(replaced); i++)
		json_remove(arguments, replaced[i]);
	return arguments;
}

static const char *
problem_of(const Json *entry)
{
	if (!json_is(json_get(entry, "inputSchema"), JSON_KIND_OBJECT))
		return "it has no input schema";
	if (text_equal(json_get_string(json_get(entry, "execution"), "taskSupport"), "required"))
		return "it can be called only as a task";
	return mcp_header_problem(json_get(entry, "inputSchema"));
}

/* The tool can be called all the same, and its server still knows what it returns. */
static const Json *
usable_output_schema(const Json *entry)
{
	const Json *schema = json_get(entry, "outputSchema");
	const SchemaViolation *fault = schema ? json_schema_check(json_to_jsonb(schema)) : NULL;

	if (fault == NULL)
		return schema;
	ereport(WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("ignoring the output schema of tool \"%s\"",
				   text_clip(json_get_string(entry, "name"), MAX_QUOTED_NAME)),
			errdetail_internal("%s %s.", fault->path, fault->message));
	return NULL;
}

static const char *
define_listed(const char *server, const Json *entry, const char *risk)
{
	const char *path = json_get_string(entry, "name");
	const char *problem = problem_of(entry);
	const char *name = choose_name(server, path);
	const char *description = json_get_string(entry, "description");
	Json *arguments = kept_arguments(name);
	Json *input_schema = json_get(entry, "inputSchema");
	const Json *hints = json_get(entry, "annotations");

	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", problem));
	json_set_string(arguments, "name", name);
	json_set_string(arguments, "server", server);
	json_set_string(arguments, "path", path);
	json_set_string(arguments, "risk", risk);
	if (json_get_bool(hints, "readOnlyHint") || json_get_bool(hints, "idempotentHint"))
		json_set_bool(arguments, "hinted_repeatable", true);
	json_set_string(arguments, "description", text_equal(description, "") ? NULL : description);

	/* The protocol makes the arguments an object, whether or not the schema says so. */
	if (json_get(input_schema, "type") == NULL)
		json_set_string(input_schema, "type", "object");
	json_set(arguments, "input_schema", input_schema);
	json_set(arguments, "output_schema", usable_output_schema(entry));
	definition_define(DEFINITION_TOOL, arguments);
	return name;
}

static bool
is_fault_of_the_tool(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_DATA_EXCEPTION ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		   code == ERRCODE_FEATURE_NOT_SUPPORTED;
}

typedef struct Import
{
	const char *server;
	const Json *entry;
	const char *risk;
	const char *name; /* that the tool was given */
} Import;

static void
run_import(void *argument)
{
	Import *import = argument;

	import->name = define_listed(import->server, import->entry, import->risk);
}

/* The name that it was given, or NULL after a warning. */
static const char *
try_to_define(const char *server, const Json *entry, const char *risk)
{
	Import import = {server, entry, risk};
	ErrorData *error = subtransaction_try(run_import, &import);

	if (error == NULL)
		return import.name;
	if (!is_fault_of_the_tool(error->sqlerrcode))
		ReThrowError(error);
	ereport(WARNING, errcode(error->sqlerrcode),
			errmsg("passing over tool \"%s\": %s",
				   text_clip(json_get_string(entry, "name"), MAX_QUOTED_NAME), error->message),
			error->detail ? errdetail_internal("%s", error->detail) : 0);
	return NULL;
}

static void
add_row(ReturnSetInfo *result, const ToolDef *tool, const Json *annotations)
{
	Datum values[] = {CStringGetTextDatum(tool->name), CStringGetTextDatum(tool->path),
					  CStringGetTextDatum(risk_name(tool->risk)),
					  PointerGetDatum(annotations ? json_to_jsonb(annotations) : NULL)};
	bool nulls[] = {false, false, false, annotations == NULL};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
harness_import_tools(PG_FUNCTION_ARGS)
{
	List *names = PG_ARGISNULL(1) ? NIL : read_names(argument_array(fcinfo, 1));
	const char *risk = optional_name(fcinfo, 2);
	const Endpoint *endpoint;
	const Json *tools;

	access_require_admin_command("import tools");
	PreventCommandIfReadOnly("import_tools()");
	endpoint = require_mcp_server(required_text(fcinfo, 0, "server"));
	check_risk_argument(risk);

	/* The lock comes after the network, and before any name is found to be free. */
	tools = fetch_tools(endpoint);
	require_listed(endpoint, tools, names);
	store_definitions_lock();

	InitMaterializedSRF(fcinfo, 0);
	json_foreach(entry, tools)
	{
		const char *name = NULL;

		CHECK_FOR_INTERRUPTS();
		if (PG_ARGISNULL(1) || names_contain(names, json_key(entry, tools)))
			name = try_to_define(endpoint->name, entry, risk);
		if (name != NULL)
			add_row((ReturnSetInfo *) fcinfo->resultinfo, definition_require_tool(name),
					json_get(entry, "annotations"));
	}
	return (Datum) 0;
}
