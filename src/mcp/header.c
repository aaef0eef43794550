/*
 * header.c
 *		The headers in which the stateless protocol repeats parts of a call.
 */
#include "postgres.h"

#include <math.h>

#include "endpoint/options.h"
#include "mcp/header.h"
#include "util/text.h"

#define ANNOTATION "x-mcp-header"
#define WRAPPER_START "=?base64?"
#define WRAPPER_END "?="
#define LARGEST_SAFE_INTEGER 9007199254740991.0

/* A list of types may add "null" to one that fits. */
static bool
fits_a_header(const Json *type)
{
	const char *name = json_as_string(type);
	bool fits =
		text_equal(name, "string") || text_equal(name, "integer") || text_equal(name, "boolean");

	json_foreach(choice, type)
	{
		if (fits_a_header(choice))
			fits = true;
		else if (!text_equal(json_as_string(choice), "null"))
			return false;
	}
	return fits;
}

static const char *
annotation_problem(const Json *schema, bool is_property, List **seen)
{
	const char *name = json_get_string(schema, ANNOTATION);

	if (name == NULL || !endpoint_is_header_name(name))
		return "an " ANNOTATION " is not the name of a header";
	if (!is_property)
		return psprintf(ANNOTATION " \"%s\" is not reached through properties alone", name);
	if (!fits_a_header(json_get(schema, "type")))
		return psprintf(ANNOTATION " \"%s\" is not on a string, integer or boolean", name);
	foreach_ptr(const char, other, *seen)
	{
		if (pg_strcasecmp(other, name) == 0)
			return psprintf(ANNOTATION " \"%s\" occurs twice", name);
	}
	*seen = lappend(*seen, unconstify(char *, name));
	return NULL;
}

static bool
holds_data(const char *keyword)
{
	return text_equal(keyword, "const") || text_equal(keyword, "default") ||
		   text_equal(keyword, "enum") || text_equal(keyword, "examples");
}

/* "depth" counts the properties that lead here, and is negative if anything else does. */
static const char *
find_problem(const Json *schema, int depth, List **seen)
{
	const char *problem = NULL;

	json_foreach(value, schema)
	{
		const char *keyword = json_is(schema, JSON_KIND_OBJECT) ? json_key(value, schema) : NULL;

		if (text_equal(keyword, ANNOTATION))
			problem = annotation_problem(schema, depth > 0, seen);
		else if (text_equal(keyword, "properties"))
		{
			json_foreach(property, value)
				problem =
					problem ? problem : find_problem(property, depth < 0 ? -1 : depth + 1, seen);
		}
		else if (!holds_data(keyword))
			problem = find_problem(value, -1, seen);
		if (problem != NULL)
			break;
	}
	return problem;
}

const char *
mcp_header_problem(const Json *schema)
{
	List *seen = NIL;

	return find_problem(schema, 0, &seen);
}

static bool
needs_wrapper(const char *value)
{
	size_t length = strlen(value);

	for (const unsigned char *c = (const unsigned char *) value; *c; c++)
	{
		if (*c < ' ' || *c > '~')
			return true;
	}
	return length > 0 && (value[0] == ' ' || value[length - 1] == ' ' ||
						  (text_has_prefix(value, WRAPPER_START) &&
						   strcmp(value + length - strlen(WRAPPER_END), WRAPPER_END) == 0));
}

static char *
header_line(const char *name, const char *value)
{
	/* To libcurl, a colon with nothing after it removes a header. */
	if (value[0] == '\0')
		return psprintf("%s;", name);
	if (!needs_wrapper(value))
		return psprintf("%s: %s", name, value);
	return psprintf("%s: " WRAPPER_START "%s" WRAPPER_END, name, text_base64(value, strlen(value)));
}

/* NULL for a value that no header can carry. */
static const char *
header_value(const Json *value)
{
	double number;

	if (value->kind == JSON_KIND_STRING || value->kind == JSON_KIND_BOOL)
		return json_display(value);
	if (value->kind != JSON_KIND_NUMBER)
		return NULL;
	number = strtod(value->text, NULL);
	if (fabs(number) > LARGEST_SAFE_INTEGER || number != floor(number))
		return NULL;
	return psprintf(INT64_FORMAT, (int64) number);
}

static List *
add_parameters(List *headers, const Json *schema, const Json *args, const char **problem)
{
	const Json *properties = json_get(schema, "properties");

	if (!json_is(properties, JSON_KIND_OBJECT))
		return headers;
	json_foreach(property, properties)
	{
		const char *argument = json_key(property, properties);
		const char *name = json_get_string(property, ANNOTATION);
		const Json *value = json_get(args, argument);
		const char *text = value && name ? header_value(value) : NULL;

		if (text != NULL)
			headers = lappend(headers, header_line(psprintf("Mcp-Param-%s", name), text));
		else if (value != NULL && name != NULL)
			*problem = psprintf("argument \"%s\" goes into a header, so it must be a string, a "
								"boolean or an integer below 2^53",
								argument);
		else if (value != NULL)
			headers = add_parameters(headers, property, value, problem);
	}
	return headers;
}

List *
mcp_call_headers(const char *name, const Json *schema, const Json *args, const char **problem)
{
	List *headers = list_make1(header_line("Mcp-Name", name));

	*problem = mcp_header_problem(schema);
	if (*problem == NULL)
		headers = add_parameters(headers, schema, args, problem);
	return *problem ? NIL : headers;
}
