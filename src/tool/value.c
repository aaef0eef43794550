/*
 * value.c
 *		What a path such as args.customer_id stands for in one call.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "store/ledger.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/amount.h"
#include "util/text.h"

#define UUID_DIGITS 32

/* Leaves room in an index entry for several parts. */
#define MAX_KEY_BYTES 256

static const Json *
root_value(const ValuePath *path, const CallValues *values)
{
	switch (path->root)
	{
		case PATH_ARGS:
			return values->args;
		case PATH_INPUT:
			return values->run->contract->input;
		case PATH_RESULT:
			return values->result;
		case PATH_TENANT_ID:
			return json_new_string(values->run->tenant_id);
		case PATH_USER_ID:
			return json_new_string(values->run->user_id);
		case PATH_AGENT:
			return json_new_string(values->run->agent);
		case PATH_RUN_ID:
			return json_new_int(values->run->root_id);
		case PATH_CONSTANT:
			return path->constant;
	}
	pg_unreachable();
}

const Json *
value_at(const ValuePath *path, const CallValues *values)
{
	const Json *value = root_value(path, values);

	foreach_ptr(const char, key, path->keys)
		value = json_get(value, key);
	return value;
}

/* PostgreSQL reads a UUID in either case, and with braces or any hyphens. */
static const char *
as_uuid(const char *text)
{
	char digits[UUID_DIGITS];
	int count = 0;

	for (const char *c = text; *c; c++)
	{
		if (isxdigit((unsigned char) *c) && count < UUID_DIGITS)
			digits[count++] = (char) pg_ascii_tolower((unsigned char) *c);
		else if (strchr("{-}", *c) == NULL)
			return NULL;
	}
	if (count < UUID_DIGITS)
		return NULL;
	return psprintf("%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8, digits + 12, digits + 16,
					digits + 20);
}

Numeric
value_as_amount(const Json *value)
{
	const char *text = json_as_string(value);

	return json_as_numeric(text ? json_parse(text, strlen(text), NULL) : value);
}

const char *
value_as_key(const Json *value)
{
	const char *key;
	const char *uuid;

	if (json_is(value, JSON_KIND_BOOL))
		return json_write(value);
	if (json_is(value, JSON_KIND_NUMBER))
		key = amount_text(json_as_numeric(value));
	else if (json_is(value, JSON_KIND_STRING))
		key = text_trim(value->text);
	else
		return NULL;

	if (*key == '\0' || *key == TENANT_KEY_MARK || strlen(key) > MAX_KEY_BYTES)
		return NULL;
	uuid = value->kind == JSON_KIND_STRING ? as_uuid(key) : NULL;
	return uuid ? uuid : key;
}

Json *
value_unbind(const ToolDef *tool, const Json *args)
{
	Json *free_args = json_copy(args);

	foreach_ptr(const Binding, binding, tool->bindings)
		json_remove(free_args, binding->argument);
	return free_args;
}

Json *
value_bind(const CallValues *values, const char **problem)
{
	Json *args = value_unbind(values->tool, values->args);

	foreach_ptr(const Binding, binding, values->tool->bindings)
	{
		const Json *value = value_at(&binding->source, values);

		if (value == NULL)
		{
			*problem = psprintf("The argument \"%s\" is bound to %s, which this run does not have.",
								binding->argument, binding->source.text);
			return NULL;
		}
		json_set(args, binding->argument, value);
	}
	return args;
}

Json *
value_for_helper(const CallValues *values)
{
	const Contract *contract = values->run->contract;
	const Json *args = values->tool ? tool_whole_arguments(values->tool, values->args) : NULL;
	Json *named = args ? json_copy(args) : json_new_object();

	json_set(named, "args", args);
	json_set(named, "result", values->result);
	json_set(named, "response", values->response ? values->response : json_new_null());
	json_set(named, "input", contract->input ? contract->input : json_new_object());
	json_set_int(named, "run_id", values->run->id);
	if (values->text)
		json_set_string(named, "goal", values->text);
	else if (values->tool == NULL)
		json_set_string(named, "goal", contract->user_goal ? contract->user_goal : "");
	return named;
}
