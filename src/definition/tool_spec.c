/*
 * tool_spec.c
 *		Checks and reads the definition of a tool.
 */
#include "postgres.h"

#include <math.h>

#include "definition/spec.h"
#include "json/datetime.h"
#include "jsonschema/schema.h"
#include "util/text.h"

#define DEFAULT_APPROVAL_DAYS 3
#define MAX_APPROVAL_DAYS 36500
#define MAX_TIMEOUT_DAYS 24 /* its milliseconds fit an int */

#define AGENT_INPUT_SCHEMA                                                                         \
	"{\"type\": \"object\", \"properties\": {\"goal\": {\"type\": \"string\", \"minLength\": 1,"   \
	" \"description\": \"The task, with everything needed to do it.\"}},"                          \
	" \"required\": [\"goal\"], \"additionalProperties\": false}"

/* In the order of the enum. */
static const char *const risk_names[] = {"low", "medium", "high", "critical", NULL};
static const char *const confirm_names[] = {"none", "button", "typed", NULL};

const char *
risk_name(Risk risk)
{
	return risk_names[risk];
}

static Json *
check_risk(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, risk_names);
}

static Json *
check_confirm(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, confirm_names);
}

static Json *
check_duration(Checker *checker, const Json *value, const char *path, int max_days)
{
	double seconds = interval_seconds(interval_from_json(value));

	if (seconds < 0.001 || seconds > (double) max_days * SECS_PER_DAY)
		return check_refuse(checker, path, NULL, "expected between 1 millisecond and %d days",
							max_days);
	return unconstify(Json *, value);
}

static Json *
check_timeout(Checker *checker, const Json *value, const char *path)
{
	return check_duration(checker, value, path, MAX_TIMEOUT_DAYS);
}

static Json *
check_approval_timeout(Checker *checker, const Json *value, const char *path)
{
	return check_duration(checker, value, path, MAX_APPROVAL_DAYS);
}

/*
 * Schema generators leave "type" out of a union or a reference, so those count
 * as objects.  Property names without "properties" around them are a mistake.
 */
static bool
implies_object(const Json *schema)
{
	static const char *const signs[] = {"properties", "allOf", "anyOf", "oneOf", "$ref"};

	for (size_t i = 0; i < lengthof(signs); i++)
	{
		if (json_get(schema, signs[i]))
			return true;
	}
	return json_is(schema, JSON_KIND_OBJECT) && json_length(schema) == 0;
}

static Json *
check_input_schema(Checker *checker, const Json *value, const char *path)
{
	Json *schema = check_schema(checker, value, path);

	if (implies_object(schema))
		spec_set_default(schema, "type", json_new_string("object"));
	if (!text_equal(json_get_string(schema, "type"), "object"))
		return check_refuse(checker, path_to_key(path, "type"),
							"A tool's arguments are one JSON object.", "expected \"object\"");
	return schema;
}

/* An empty name drops the tool's approver, or its compensation. */
static Json *
check_approver(Checker *checker, const Json *value, const char *path)
{
	return text_equal(json_as_string(value), "") ? NULL : check_role_name(checker, value, path);
}

static Json *
check_compensate(Checker *checker, const Json *value, const char *path)
{
	return text_equal(json_as_string(value), "") ? NULL : check_tool_name(checker, value, path);
}

static Json *
check_binding(Checker *checker, const Json *value, const char *path)
{
	if (json_length(value) == 1 && json_member(value, "value"))
		return unconstify(Json *, value);

	/* A null says that an argument is bound no longer. */
	if (value->kind == JSON_KIND_NULL)
		return NULL;
	if (value->kind != JSON_KIND_STRING)
		return check_mismatch(checker, value, path, "a path or {\"value\": ...}");
	return check_value_path(checker, value, path);
}

static Json *
check_bind(Checker *checker, const Json *value, const char *path)
{
	Json *bind = json_new_object();

	check_any_object(checker, value, path);
	json_foreach(source, value)
	{
		const char *argument = json_key(source, value);

		if (json_member(bind, argument))
			check_refuse(checker, path_to_key(path, argument), NULL, "the key is given twice");
		json_set(bind, argument, check_binding(checker, source, path_to_key(path, argument)));
	}
	return bind;
}

static const Key tool_keys[] = {
	{"server", check_name},
	{"path", check_name},
	{"method", check_http_method},
	{"encoding", check_http_encoding},
	{"headers", check_any_object},
	{"idempotent", check_boolean},
	{"compensate", check_compensate},
	{"reconcile", check_tool_name},
	{"confirmed_if", check_jsonpath},
	{"failed_if", check_jsonpath},
	{"function", check_name},
	{"agent", check_agent_name},
	{"description", check_text},
	{"input_schema", check_input_schema},
	{"output_schema", check_schema},
	{"bind", check_bind},
	{"sources", check_sources},
	{"timeout", check_timeout},
	{"price", check_amount},
	{"risk", check_risk},
	{"confirm", check_confirm},
	{"approver", check_approver},
	{"approval_timeout", check_approval_timeout},
	{"preview", check_name},
	{"after", check_tool_names},
	{"repeatable", check_boolean},
	{"reversible", check_boolean},
	{"hinted_repeatable", check_boolean}, /* by an MCP server, through import_tools() */
	{NULL},
};

static List *
property_names(const Json *schema)
{
	const Json *properties = json_get(schema, "properties");

	return properties ? list_copy(properties->keys) : NIL;
}

static void
check_given_schema(Checker *checker, const Json *spec, const Function *function)
{
	List *properties = property_names(json_get(spec, "input_schema"));

	foreach_ptr(const FunctionArgument, argument, function->arguments)
	{
		if (!argument->has_default && !names_contain(properties, argument->name) &&
			!json_get(json_get(spec, "bind"), argument->name))
			check_refuse(checker, "input_schema.properties",
						 "Add it, bind it, or give it a default in the function.",
						 "argument \"%s\" of function %s is missing", argument->name,
						 function->signature);
	}
}

/* This and the next two functions complete the spec, and return the names that can be bound. */
static List *
describe_function(Checker *checker, Json *spec)
{
	const Function *function =
		check_function(checker, json_get(spec, "function"), "function", NULL);
	List *names = NIL;

	spec_set_function(spec, function);
	if (json_get(spec, "input_schema"))
		check_given_schema(checker, spec, function);
	else
		json_set(spec, "input_schema", function_input_schema(function));
	spec_set_default(spec, "description", json_new_string(function_comment(function)));
	if (function->read_only)
		spec_set_default(spec, "risk", json_new_string(risk_name(RISK_LOW)));

	foreach_ptr(const FunctionArgument, argument, function->arguments)
		names = lappend(names, unconstify(char *, argument->name));

	/* A misspelt property would never reach the function, which would use its default instead. */
	foreach_ptr(const char, property, property_names(json_get(spec, "input_schema")))
		check_spelling(checker, property, path_to_key("input_schema.properties", property), names,
					   "an argument's name");
	return list_concat(names, property_names(json_get(spec, "input_schema")));
}

static List *
describe_agent(Checker *checker, Json *spec)
{
	spec_refuse_key(checker, spec, "input_schema", "an agent takes only a goal");
	spec_refuse_key(checker, spec, "output_schema", "an agent's contract sets its output schema");
	spec_refuse_key(checker, spec, "timeout", "an agent's contract sets its time limit");
	spec_refuse_key(checker, spec, "compensate", "an agent's own tools undo what it did");
	json_set(spec, "input_schema", json_parse_stored(AGENT_INPUT_SCHEMA));
	spec_set_default(
		spec, "description",
		json_new_string(psprintf("Hands a task to the agent \"%s\" and returns its answer.",
								 json_get_string(spec, "agent"))));
	return property_names(json_get(spec, "input_schema"));
}

static List *
describe_remote(Checker *checker, Json *spec)
{
	List *names = tool_describe_remote(checker, spec);

	return list_concat(names, property_names(json_get(spec, "input_schema")));
}

static List *
describe(Checker *checker, Json *spec, const char *path)
{
	static const char *const remote_keys[] = {"path", "method", "encoding", "headers",
											  "idempotent"};
	bool is_agent = json_get(spec, "agent") != NULL;
	bool is_remote = json_get(spec, "server") != NULL;

	if (is_agent + is_remote + (json_get(spec, "function") != NULL) != 1)
		check_refuse(checker, path, NULL,
					 "exactly one of \"function\", \"agent\" and \"server\" is required");
	if (json_get_bool(spec, "reversible") && (is_agent || is_remote))
		check_refuse(checker, "reversible",
					 is_agent ? "Make the agent's own tools reversible."
							  : "Give it a \"compensate\".",
					 "only the changes of a SQL function can be kept");
	if (is_remote)
		return describe_remote(checker, spec);
	for (size_t i = 0; i < lengthof(remote_keys); i++)
		spec_refuse_key(checker, spec, remote_keys[i], "only a tool with a server has this");
	return is_agent ? describe_agent(checker, spec) : describe_function(checker, spec);
}

static void
hide_argument(Json *schema, const char *name)
{
	const Json *required = json_get(schema, "required");
	Json *remaining = json_new_array();

	json_remove(json_get(schema, "properties"), name);
	json_foreach(item, required)
	{
		if (!text_equal(json_as_string(item), name))
			json_push(remaining, item);
	}
	if (required != NULL)
		json_set(schema, "required", remaining);
}

static void
hide_bound_arguments(Checker *checker, Json *spec, const List *arguments)
{
	const Json *bind = json_get(spec, "bind");
	Json *schema = json_get(spec, "input_schema");

	if (bind == NULL)
		return;
	foreach_ptr(const char, name, bind->keys)
	{
		if (!names_contain(arguments, name))
			check_refuse(checker, path_to_key("bind", name), hint_nearest(arguments, name),
						 "the tool has no argument \"%s\"", name);
		hide_argument(schema, name);
	}

	/* A $ref may have pointed into what is gone. */
	check_usable_schema(checker, schema, "input_schema");
}

static void
check_reconcile_keys(Checker *checker, const Json *spec)
{
	if (!json_get(spec, "server") && !json_get(spec, "compensate"))
		spec_refuse_key(checker, spec, "reconcile",
						"without a server or a compensation there is nothing to reconcile");
	if (!json_get(spec, "reconcile"))
	{
		spec_refuse_key(checker, spec, "confirmed_if", "there is no reconciling tool");
		spec_refuse_key(checker, spec, "failed_if", "there is no reconciling tool");
	}
	else if (!json_get(spec, "confirmed_if") && !json_get(spec, "failed_if"))
		check_refuse(checker, "reconcile", "They are jsonpaths over the reconciling tool's result.",
					 "\"confirmed_if\" or \"failed_if\" is required");
}

static void
resolve_preview(Checker *checker, Json *spec, ToolDef *tool)
{
	const Function *preview = check_function(checker, json_get(spec, "preview"), "preview", NULL);

	check_helper_arguments(checker, preview, "preview", BIND_ARGS | BIND_INPUT | BIND_RUN_ID,
						   list_make1(tool));
	json_set_string(spec, "preview", preview->signature);
	spec_set_search_path(spec);
}

/*
 * The risk "medium" means a confirmation and no approval.  So a confirmed tool is of at least
 * medium risk, and a tool of medium risk cannot have confirm => 'none'.
 */
static void
settle_confirm(Checker *checker, Json *spec)
{
	Risk risk = choice_position(risk_names, json_get_string(spec, "risk"));
	bool confirms =
		choice_position(confirm_names, json_get_string(spec, "confirm")) != CONFIRM_NONE;

	if (confirms && risk == RISK_LOW)
	{
		ereport(NOTICE,
				errmsg("%s is to be confirmed, so its risk is \"medium\"", checker->subject));
		json_set_string(spec, "risk", risk_name(RISK_MEDIUM));
	}
	else if (!confirms && risk == RISK_MEDIUM)
		spec_refuse_key(checker, spec, "confirm", "a call of medium risk is always confirmed");
}

Json *
tool_spec_check(Checker *checker, const Json *value, const char *path)
{
	Json *spec = check_object(checker, value, path, tool_keys);
	ToolDef *tool;

	/* These arguments matter only if calls need approval, so they make "high" the default risk. */
	if (json_get(spec, "approver") || json_get(spec, "preview") ||
		json_get(spec, "approval_timeout"))
		spec_set_default(spec, "risk", json_new_string(risk_name(RISK_HIGH)));
	if (json_get(spec, "approver") &&
		text_equal(json_get_string(spec, "risk"), risk_name(RISK_LOW)))
	{
		ereport(NOTICE, errmsg("%s has an approver, so its risk is \"high\"", checker->subject));
		json_set_string(spec, "risk", risk_name(RISK_HIGH));
	}
	if (json_length(json_get(spec, "bind")) == 0)
		json_remove(spec, "bind");

	hide_bound_arguments(checker, spec, describe(checker, spec, path));
	check_reconcile_keys(checker, spec);
	spec_set_default(spec, "risk", json_new_string(risk_name(RISK_HIGH)));
	spec_set_default(spec, "approval_timeout",
					 interval_to_json(&(Interval){.day = DEFAULT_APPROVAL_DAYS}));

	settle_confirm(checker, spec);
	tool = tool_spec_read("", 0, spec);
	if (tool->preview != NULL)
		resolve_preview(checker, spec, tool);
	return spec;
}

static List *
read_bindings(const Json *bind)
{
	List *bindings = NIL;

	json_foreach(source, bind)
	{
		Binding *binding = palloc(sizeof(Binding));

		binding->argument = json_key(source, bind);
		if (source->kind == JSON_KIND_STRING)
			binding->source = *value_path_read(source->text);
		else
			binding->source = (ValuePath){.text = json_write(source),
										  .root = PATH_CONSTANT,
										  .constant = json_member(source, "value")};
		bindings = lappend(bindings, binding);
	}
	return bindings;
}

static int64
read_milliseconds(const Json *interval, int64 otherwise)
{
	return interval ? llround(interval_seconds(interval_from_json(interval)) * 1000) : otherwise;
}

void *
tool_spec_read(const char *name, int64 version, const Json *spec)
{
	ToolDef *tool = palloc(sizeof(ToolDef));
	const Json *output_schema = json_get(spec, "output_schema");

	*tool = (ToolDef){
		.version = version,
		.name = name,
		.kind = json_get(spec, "agent") ? TOOL_AGENT : TOOL_SQL,
		.function = json_get_string(spec, "function"),
		.search_path = json_get_string(spec, "search_path"),
		.agent = json_get_string(spec, "agent"),
		.description = json_get_string(spec, "description"),
		.input_schema = json_get(spec, "input_schema"),
		.input_validator = json_to_jsonb(json_get(spec, "input_schema")),
		.flat_schema = json_schema_flatten(json_get(spec, "input_schema")),
		.output_validator = output_schema ? json_to_jsonb(output_schema) : NULL,
		.bindings = read_bindings(json_get(spec, "bind")),
		.sources = json_as_names(json_get(spec, "sources")),
		.after = json_as_names(json_get(spec, "after")),
		.timeout_ms = (int) read_milliseconds(json_get(spec, "timeout"), 0),
		.price = json_as_numeric(json_get(spec, "price")),
		.risk = choice_position(risk_names, json_get_string(spec, "risk")),
		.approver = json_get_string(spec, "approver"),
		.approval_timeout_ms =
			read_milliseconds(json_get(spec, "approval_timeout"),
							  (int64) DEFAULT_APPROVAL_DAYS * SECS_PER_DAY * 1000),
		.preview = json_get_string(spec, "preview"),
		.compensate = json_get_string(spec, "compensate"),
		.reconcile = json_get_string(spec, "reconcile"),
		.confirmed_if = json_get_string(spec, "confirmed_if"),
		.failed_if = json_get_string(spec, "failed_if"),
	};
	tool->repeatable =
		json_get_bool(spec, json_get(spec, "repeatable") ? "repeatable" : "hinted_repeatable");

	tool->confirm = choice_position(confirm_names, json_get_string(spec, "confirm"));
	if (tool->risk == RISK_MEDIUM && tool->confirm == CONFIRM_NONE)
		tool->confirm = CONFIRM_BUTTON;
	tool->reversible = json_get_bool(spec, "reversible");
	if (tool->reversible && tool->compensate == NULL)
		tool->compensate = UNDO_TOOL;

	/* 0.1.0 could store a tool with an approver and low risk, and never asked the approver. */
	if (tool->approver && tool->risk == RISK_LOW)
		tool->risk = RISK_HIGH;
	if (json_get(spec, "server"))
		tool_read_remote(tool, spec);
	return tool;
}

List *
tool_argument_names(const ToolDef *tool)
{
	List *names = property_names(tool->input_schema);

	foreach_ptr(const Binding, binding, tool->bindings)
		names = lappend(names, unconstify(char *, binding->argument));
	return names;
}

bool
definition_tool_only_reads(const ToolDef *tool)
{
	const Function *function;

	if (tool->kind != TOOL_SQL)
		return tool->kind == TOOL_BUILTIN && strcmp(tool->name, "query") == 0;
	function = function_lookup(tool->function, NULL);
	return function != NULL && function->read_only;
}
