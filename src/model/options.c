/*
 * options.c
 *		Lays a model's options over a request body.
 *
 * A budget's hold rests on the output cap, so no option may lift it.
 */
#include "postgres.h"

#include "model/provider.h"

/* The one option that is for us and not for the provider. */
#define STRUCTURED_OUTPUT "structured_output"

/* What one server or another takes for the output cap. */
static const char *const cap_fields[] = {"max_tokens", "max_completion_tokens", "max_output_tokens",
										 "max_new_tokens", "n_predict"};

bool
options_allow_structured_output(const ModelDef *model)
{
	return json_get_bool(model->options, STRUCTURED_OUTPUT);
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
	else
		set_or_remove(body, key, json_copy(option));
}

void
options_lay_over(Json *body, const Json *options)
{
	json_foreach(option, options)
		lay_over(body, json_key(option, options), option);
}

void
options_apply(const Prompt *prompt, Json *body, const char *cap_field)
{

	int64 cap = prompt->request->max_output_tokens;

	options_lay_over(body, prompt->model->options);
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
