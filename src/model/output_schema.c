/*
 * output_schema.c
 *		Whether an answer's schema can go into a provider's own field.
 *
 * Providers turn it into a grammar, and refuse much of the language.  The
 * prompt states the whole schema, and the answer is validated against that.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

/* Within every provider's limits on the size of a grammar. */
#define MAX_SCHEMA_DEPTH 5
#define MAX_SCHEMA_BYTES 8192

static const char *const strict_keywords[] = {"type", "required", "enum", "description", "title"};
static const char *const loose_keywords[] = {"const",	 "default",	 "minimum",	  "maximum",
											 "minItems", "maxItems", "minLength", "maxLength"};

#define is_one_of(word, array) array_has(array, lengthof(array), word)

static SchemaFit fit_of(const Json *schema, int depth);

static bool
array_has(const char *const *words, size_t count, const char *word)
{
	for (size_t i = 0; i < count; i++)
	{
		if (strcmp(words[i], word) == 0)
			return true;
	}
	return false;
}

/* Strict modes want every property required, and no others allowed. */
static bool
is_closed(const Json *schema)
{
	const Json *properties = json_get(schema, "properties");
	List *required = json_as_names(json_get(schema, "required"));

	if (properties == NULL || json_get(schema, "additionalProperties") == NULL ||
		list_length(required) != json_length(properties))
		return false;
	foreach_ptr(const char, name, properties->keys)
	{
		if (!names_contain(required, name))
			return false;
	}
	return true;
}

static SchemaFit
fit_of_keyword(const char *keyword, const Json *value, int depth)
{
	SchemaFit fit = SCHEMA_FIT_STRICT;

	/* The validator reads past these spellings, but a provider does not. */
	if ((value->kind == JSON_KIND_NULL && !is_one_of(keyword, loose_keywords)) ||
		(strcmp(keyword, "required") == 0 && value->kind != JSON_KIND_ARRAY) ||
		(strcmp(keyword, "properties") == 0 && value->kind != JSON_KIND_OBJECT) ||
		(strcmp(keyword, "type") == 0 && text_equal(json_as_string(value), "any")))
		return SCHEMA_FIT_NONE;
	if (strcmp(keyword, "items") == 0)
		return fit_of(value, depth + 1);
	if (strcmp(keyword, "additionalProperties") == 0)
		return value->kind == JSON_KIND_BOOL && !value->boolean ? fit : SCHEMA_FIT_LOOSE;
	if (strcmp(keyword, "properties") == 0 || (strcmp(keyword, "anyOf") == 0 && depth > 0))
	{
		json_foreach(part, value)
		{
			SchemaFit part_fit = fit_of(part, depth + 1);

			fit = Min(fit, part_fit);
		}
		return fit;
	}
	if (is_one_of(keyword, strict_keywords))
		return fit;
	return is_one_of(keyword, loose_keywords) ? SCHEMA_FIT_LOOSE : SCHEMA_FIT_NONE;
}

static SchemaFit
fit_of(const Json *schema, int depth)
{
	SchemaFit fit = SCHEMA_FIT_STRICT;

	if (schema->kind != JSON_KIND_OBJECT || depth > MAX_SCHEMA_DEPTH ||
		(allows_type(schema, "array") && json_get(schema, "items") == NULL))
		return SCHEMA_FIT_NONE;
	if ((json_get(schema, "type") == NULL && json_get(schema, "anyOf") == NULL) ||
		(allows_type(schema, "object") && !is_closed(schema)))
		fit = SCHEMA_FIT_LOOSE;
	json_foreach(value, schema)
	{
		SchemaFit keyword_fit = fit_of_keyword(json_key(value, schema), value, depth);

		fit = Min(fit, keyword_fit);
	}
	return fit;
}

/*
 * We cannot tell whether a model accepts a schema, so its options must say so.  A request with
 * tools gets none, since many servers cannot call a tool while a schema is in force.
 */
SchemaFit
schema_output_fit(const Prompt *prompt)
{
	const Json *schema = prompt->request->output_schema;

	if (!options_allow_structured_output(prompt->model) || prompt->request->tools != NIL ||
		!has_type(schema, "object") || json_get(schema, "properties") == NULL ||
		strlen(json_write(schema)) > MAX_SCHEMA_BYTES)
		return SCHEMA_FIT_NONE;
	return fit_of(schema, 0);
}

/* The members that both of OpenAI's APIs give an output format. */
Json *
schema_describe_output(Json *into, const Prompt *prompt, SchemaFit fit)
{
	const Json *schema = prompt->request->output_schema;

	json_set_string(into, "name", "answer");
	/* A strict schema has nothing that a provider refuses, and must stay closed. */
	json_set(into, "schema",
			 fit == SCHEMA_FIT_STRICT
				 ? schema
				 : schema_for_output(schema, schema_chat_profile(prompt->model)));
	return json_set_bool(into, "strict", fit == SCHEMA_FIT_STRICT);
}
