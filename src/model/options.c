/*
 * options.c
 *		Lays a model's options over a request body.
 *
 * A budget's hold rests on the output cap, so no option may lift it.
 */
#include "postgres.h"

#include "base/text.h"
#include "model/provider.h"

/* The one option that is for us and not for the provider. */
#define STRUCTURED_OUTPUT "structured_output"

/* What one server or another takes for the output cap. */
static const char *const cap_fields[] = {"max_tokens", "max_completion_tokens", "max_output_tokens",
										 "max_new_tokens", "n_predict"};

/* These would replace the conversation, multiply the output or defer the reply. */
static const char *const reserved_fields[] = {"messages", "input",	"n",		 "n_cmpl",
											  "best_of",  "stream", "background"};

bool
options_allow_structured_output(const ModelDef *model)
{
	return json_get_bool(model->options, STRUCTURED_OUTPUT);
}

const char *
options_problem(const ModelDef *model)
{
	for (size_t i = 0; i < lengthof(reserved_fields); i++)
	{
		const Json *value = json_member(model->options, reserved_fields[i]);
		const char *written = json_write(value);

		if (value && strcmp(written, "false") != 0 && strcmp(written, "1") != 0)
			return psprintf("model \"%s\" cannot have the option \"%s\"", model->name,
							reserved_fields[i]);
	}
	return NULL;
}

static void
set_or_remove(Json *object, const char *key, const Json *value)
{
	if (value->kind == JSON_KIND_NULL)
		json_remove(object, key);
	else
		json_set(object, key, value);
}

static void
lay_over(Json *body, const char *key, const Json *option)
{
	Json *present = json_get(body, key);

	if (json_is(present, JSON_KIND_OBJECT) && option->kind == JSON_KIND_OBJECT)
	{
		json_foreach(member, option)
			set_or_remove(present, json_key(member, option), member);
	}
	else if (present && option->kind == JSON_KIND_ARRAY && strcmp(key, "tools") == 0)
	{
		/* Tools that the provider runs join the agent's own. */
		json_foreach(tool, option)
			json_push(present, tool);
	}
	else
		set_or_remove(body, key, json_copy(option));
}

void
options_apply(const Prompt *prompt, Json *body, const char *cap_field)
{
	const Json *options = prompt->model->options;
	int64 cap = prompt->request->max_output_tokens;

	json_foreach(option, options)
		lay_over(body, json_key(option, options), option);
	json_remove(body, STRUCTURED_OUTPUT);

	for (size_t i = 0; i < lengthof(cap_fields); i++)
	{
		int64 wanted = json_get_int(body, cap_fields[i], 0);

		if (wanted > 0)
			cap = Min(cap, wanted);
		json_remove(body, cap_fields[i]);
	}
	json_set_int(body, cap_field, cap);

	/* Providers refuse these in a request without tools, such as a summary's. */
	if (json_get(body, "tools") == NULL)
	{
		json_remove(body, "tool_choice");
		json_remove(body, "parallel_tool_calls");
	}
}
