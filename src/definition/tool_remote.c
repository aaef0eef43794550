/*
 * tool_remote.c
 *		The part of a tool's definition that says how a server is called.
 */
#include "postgres.h"

#include "definition/spec.h"
#include "endpoint/endpoint.h"
#include "endpoint/exposure.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "json/template.h"
#include "util/text.h"

#define EMPTY_SCHEMA "{\"type\": \"object\", \"properties\": {}}"

static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", NULL};

/* In the order of the enum. */
static const char *const encodings[] = {"json", "form", "query", NULL};

Json *
check_http_method(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, methods);
}

Json *
check_http_encoding(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, encodings);
}

static bool
method_reads(const char *method)
{
	return text_equal(method, "GET") || text_equal(method, "HEAD");
}

static char *
with_sample_values(const char *template)
{
	Json *values = json_new_object();

	foreach_ptr(const char, name, template_names(template))
		json_set_string(values, name, "x");
	return template_fill(template, values, NULL);
}

static void
check_path(Checker *checker, const char *path)
{
	const char *sample = with_sample_values(path);
	const char *segments = psprintf("/%.*s/", (int) strcspn(sample, "?"), sample);

	if (strstr(segments, "://") != NULL || strncmp(sample, "//", 2) == 0)
		check_refuse(checker, "path", "The host belongs in the server's \"url\".",
					 "expected a path, not a URL");
	if (!url_is_plain(sample) || template_has_stray_brace(path))
		check_refuse(checker, "path",
					 "Percent-encode it. A placeholder is an argument's name in braces.",
					 "the path holds a space, \"#\", a backslash, a stray brace, or a character "
					 "that is not printable ASCII");
	if (strstr(segments, "/../") != NULL || strstr(segments, "/./") != NULL)
		check_refuse(checker, "path", "A tool stays below its server's URL.",
					 "the path has a \".\" or \"..\" segment");
	check_no_credential(checker, "path", exposure_in_url(path));
}

static void
check_headers(Checker *checker, const Json *headers, const Endpoint *endpoint)
{
	json_foreach(value, headers)
	{
		const char *name = json_key(value, headers);
		const char *path = path_to_key("headers", name);
		const char *problem = endpoint_header_name_problem(name);

		if (json_is(value, JSON_KIND_STRING) && pg_strcasecmp(name, IDEMPOTENCY_HEADER) != 0)
			check_no_credential(checker, path, exposure_in_header(name, value->text));
		if (problem != NULL)
			check_refuse(checker, path, problem, "a tool cannot set this header");
		if (pg_strcasecmp(name, endpoint->auth_header) == 0 ||
			pg_strcasecmp(name, "Authorization") == 0)
			check_refuse(checker, path, "Credentials belong in a user mapping.",
						 "a tool cannot set this header");
		if (pg_strcasecmp(name, IDEMPOTENCY_HEADER) == 0)
			check_refuse(checker, path, "It is sent with every write.",
						 "a tool cannot set this header");
		if (!endpoint_is_header_value(check_text(checker, value, path)->text))
			check_refuse(checker, path, NULL, "expected one line of printable ASCII");

		/* A value in JSON has braces of its own. */
		if (template_has_stray_brace(value->text) && !strchr(value->text, '"'))
			check_refuse(checker, path,
						 "A placeholder is an argument's name in braces, without spaces.",
						 "the value holds a stray brace");
	}
}

/* Without a schema, each placeholder is a string that the model gives. */
static void
declare_placeholders(Checker *checker, Json *spec, const char *template, const char *path,
					 bool has_schema)
{
	Json *properties = json_get(json_get(spec, "input_schema"), "properties");

	foreach_ptr(const char, name, template_names(template))
	{
		if (json_get(properties, name) || json_get(json_get(spec, "bind"), name))
			continue;
		if (has_schema)
			check_refuse(checker, path, "Add it to the properties of input_schema, or bind it.",
						 "the tool has no argument \"%s\"", name);
		json_set(properties, name, json_set_string(json_new_object(), "type", "string"));
	}
}

static void
require_arguments(Json *schema, const List *names)
{
	List *required = json_as_names(json_get(schema, "required"));

	foreach_ptr(char, name, names)
	{
		if (!names_contain(required, name))
			required = lappend(required, name);
	}
	if (required != NIL)
		json_set(schema, "required", json_new_names(required));
}

/*
 * Every argument is sent to the server, so an undeclared one would get past guards and budgets
 * unseen.  Additional properties are therefore forbidden by default, unless another keyword
 * may declare them.
 */
static void
close_schema(Json *schema)
{
	static const char *const openers[] = {"unevaluatedProperties", "allOf", "anyOf", "oneOf", "if",
										  "dependentSchemas",	   "$ref"};

	for (size_t i = 0; i < lengthof(openers); i++)
	{
		if (json_get(schema, openers[i]))
			return;
	}
	if (json_get(schema, "properties"))
		spec_set_default(schema, "additionalProperties", json_new_bool(false));
}

static List *
describe_arguments(Checker *checker, Json *spec, const char *path)
{
	const Json *headers = json_get(spec, "headers");
	bool has_schema = json_get(spec, "input_schema") != NULL;
	List *placeholders = template_names(path);

	spec_set_default(spec, "input_schema", json_parse_stored(EMPTY_SCHEMA));
	declare_placeholders(checker, spec, path, "path", has_schema);
	json_foreach(value, headers)
	{
		declare_placeholders(checker, spec, value->text,
							 path_to_key("headers", json_key(value, headers)), has_schema);
		placeholders = list_concat(placeholders, template_names(value->text));
	}
	require_arguments(json_get(spec, "input_schema"),
					  has_schema ? template_names(pnstrdup(path, strcspn(path, "?")))
								 : placeholders);
	close_schema(json_get(spec, "input_schema"));
	return placeholders;
}

static List *
describe_http(Checker *checker, Json *spec, const Endpoint *endpoint)
{
	const char *path = json_get(spec, "path") ? json_get_string(spec, "path") : "";
	const char *method;

	spec_set_default(spec, "method", json_new_string("POST"));
	method = json_get_string(spec, "method");
	spec_set_default(
		spec, "encoding",
		json_new_string(method_reads(method) || text_equal(method, "DELETE") ? "query" : "json"));
	if (method_reads(method))
	{
		if (!text_equal(json_get_string(spec, "encoding"), "query"))
			check_refuse(checker, "encoding", "Leave it out.", "a %s request has no body", method);

		spec_set_default(spec, "risk", json_new_string(risk_name(RISK_LOW)));
	}
	check_path(checker, path);
	check_headers(checker, json_get(spec, "headers"), endpoint);
	return describe_arguments(checker, spec, path);
}

static List *
describe_mcp(Checker *checker, Json *spec)
{
	spec_refuse_key(checker, spec, "method", "the protocol decides how an MCP tool is called");
	spec_refuse_key(checker, spec, "encoding", "the protocol decides how an MCP tool is called");
	spec_refuse_key(checker, spec, "headers", "the protocol decides how an MCP tool is called");
	spec_set_default(spec, "input_schema", json_set_string(json_new_object(), "type", "object"));
	json_set_bool(spec, "mcp", true);

	/*
	 * Bound arguments are about to be removed from input_schema, but it may mark one to be
	 * sent as a header.  So a whole copy is kept.
	 */
	if (json_get(spec, "bind"))
		json_set(spec, "sent_schema", json_copy(json_get(spec, "input_schema")));
	return NIL;
}

List *
tool_describe_remote(Checker *checker, Json *spec)
{
	const Endpoint *endpoint = check_server(checker, json_get(spec, "server"), "server");
	const Json *bind = json_get(spec, "bind");
	bool has_schema = json_get(spec, "input_schema") != NULL;
	List *names;

	if (endpoint->api != API_HTTP && endpoint->api != API_MCP)
		check_fail(checker, ERRCODE_WRONG_OBJECT_TYPE, "server",
				   "A tool's server has api \"http\" or \"mcp\".", "server \"%s\" is for %s",
				   endpoint->name, endpoint_serves_models(endpoint) ? "models" : "hooks");
	names = endpoint->api == API_MCP ? describe_mcp(checker, spec)
									 : describe_http(checker, spec, endpoint);

	if (has_schema || bind == NULL)
		return names;

	/*
	 * Without a schema any name can be bound, so a misspelt one would leave the real
	 * placeholder for the model to fill.
	 */
	foreach_ptr(const char, bound, bind->keys)
		check_spelling(checker, bound, path_to_key("bind", bound), names, "a placeholder");
	return list_concat(names, bind->keys);
}

void
tool_read_remote(ToolDef *tool, const Json *spec)
{
	tool->kind = json_get_bool(spec, "mcp") ? TOOL_MCP : TOOL_HTTP;
	tool->server = json_get_string(spec, "server");
	tool->path = json_get_string(spec, "path");
	if (tool->path == NULL)
		tool->path = tool->kind == TOOL_MCP ? tool->name : "";
	tool->method = json_get_string(spec, "method");
	tool->encoding = choice_position(encodings, json_get_string(spec, "encoding"));
	tool->headers = json_get(spec, "headers");

	tool->idempotent = json_get_bool(spec, "idempotent");
	tool->never_repeats = json_get(spec, "idempotent") && !tool->idempotent;

	/*
	 * Many services change things on a GET.  So a GET counts as a read only if its definer has
	 * neither raised its risk nor said that it is not idempotent.
	 */
	tool->remote_reads =
		method_reads(tool->method) && tool->risk == RISK_LOW && !tool->never_repeats;
	tool->sent_schema =
		json_get(spec, json_get(spec, "sent_schema") ? "sent_schema" : "input_schema");
}
