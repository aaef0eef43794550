/*
 * coerce.c
 *		A model's arguments, in the form that the tool's schema asks for.
 *
 * This comes before a call is recorded, so that guards, budgets and approvers
 * judge the very values that the tool will get.
 */
#include "postgres.h"

#include "model/schema.h"

#include "function/function.h"
#include "function/type.h"
#include "json/prose.h"
#include "jsonschema/schema.h"
#include "tool/coerce.h"
#include "util/text.h"

static void
restore_names(const ToolDef *tool, Json *args)
{
	const Json *properties = json_get(tool->flat_schema, "properties");
	List *names = properties ? properties->keys : NIL;
	List *aliases = schema_argument_aliases(names);

	for (int i = 0; i < list_length(names); i++)
	{
		const char *name = list_nth(names, i);
		const char *alias = list_nth(aliases, i);

		if (alias != name && json_member(args, alias) && !json_member(args, name))
		{
			json_set(args, name, json_member(args, alias));
			json_remove(args, alias);
		}
	}
}

/* NULL unless the value is a string that holds an object or an array. */
static Json *
quoted_container(const Json *value)
{
	const char *text = json_as_string(value);
	Json *inner = text ? json_parse(text, strlen(text), NULL) : NULL;

	return json_is(inner, JSON_KIND_OBJECT) || json_is(inner, JSON_KIND_ARRAY) ? inner : NULL;
}

/*
 * The schema of a json argument admits a string too.  But one that holds an
 * object or an array is that value's literal, as it would be in SQL.
 */
static void
unquote_json_arguments(const ToolDef *tool, Json *args)
{
	const Json *properties = json_get(tool->flat_schema, "properties");

	json_foreach(schema, properties)
	{
		const char *name = json_key(schema, properties);
		bool is_typed = json_get(schema, "type") || json_get(schema, "anyOf");
		const Json *inner = is_typed ? NULL : quoted_container(json_get(args, name));
		const Function *function = inner ? function_lookup(tool->function, NULL) : NULL;

		foreach_ptr(const FunctionArgument, argument, function ? function->arguments : NIL)
		{
			if (strcmp(argument->name, name) == 0 && type_shape(argument->type) == SHAPE_ANY)
				json_set(args, name, inner);
		}
	}
}

const Json *
coerce_arguments(const ToolDef *tool, const char *written, const char **problem)
{
	Json *args = *text_trim(written) ? json_parse_written(written, problem) : json_new_object();

	if (json_is(args, JSON_KIND_NULL))
		args = json_new_object();

	if (tool == NULL || !json_is(args, JSON_KIND_OBJECT))
		return args;

	restore_names(tool, args);
	if (tool->kind == TOOL_SQL)
		unquote_json_arguments(tool, args);
	return json_schema_coerce(tool->input_validator, args);
}
