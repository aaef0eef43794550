/*
 * model_spec.c
 *		Checks and reads the definition of a model.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/fmgrprotos.h"

#include "definition/spec.h"
#include "endpoint/endpoint.h"
#include "endpoint/exposure.h"
#include "util/spelling.h"
#include "util/text.h"

/*
 * Reasoning counts against max_output_tokens, so most APIs get the larger default.  Chat
 * Completions gets the smaller one, since many servers that speak it have a small context
 * window, and refuse a cap that does not fit.
 */
#define DEFAULT_MAX_OUTPUT_TOKENS 8192
#define DEFAULT_WITH_REASONING 16000

#define CAP_HINT "Use the argument \"max_output_tokens\"."

/* Options that users may not set, since the record, the budgets and the parsers rely on them. */
static const struct
{
	const char *key;
	const char *hint;
} owned_options[] = {
	{"model", "Use the argument \"model\"."},
	{"max_tokens", CAP_HINT},
	{"max_completion_tokens", CAP_HINT},
	{"max_output_tokens", CAP_HINT},
	{"max_new_tokens", CAP_HINT},
	{"n_predict", CAP_HINT},
	{"system", "Give the agent \"instructions\"."},
	{"instructions", "Give the agent \"instructions\"."},
	{"systemInstruction", "Give the agent \"instructions\"."},
	{"tools", "Give the agent \"tools\"."},
	{"functions", "Give the agent \"tools\"."},
	{"messages"},
	{"input"},
	{"contents"},
	{"candidateCount"},
	{"stream", "Use the server's option \"stream\"."},
	{"stream_options"},
	{"n"},
	{"n_cmpl"},
	{"best_of"},
	{"background"},
	{"conversation"},
	{"previous_response_id"},
};

/* Other spellings, such as maxTokens or Stream, are refused too, since some servers obey them. */
static void
check_option_name(Checker *checker, const char *name, const char *path)
{
	for (size_t i = 0; i < lengthof(owned_options); i++)
	{
		char *owned = unconstify(char *, owned_options[i].key);

		if (strcmp(owned, name) == 0 || spelling_variant(list_make1(owned), name))
			check_refuse(checker, path, owned_options[i].hint,
						 "the harness decides this part of a request");
	}
	check_spelling(checker, name, path, list_make1("structured_output"),
				   "an option of the harness");
}

static Json *
check_options(Checker *checker, const Json *value, const char *path)
{
	const Json *structured = json_get(value, "structured_output");

	check_any_object(checker, value, path);
	foreach_ptr(const char, key, value->keys)
	{
		const Json *option = json_member(value, key);
		const char *option_path = path_to_key(path, key);

		check_no_credential(checker, option_path, exposure_in_body(key, option));
		check_option_name(checker, key, option_path);
		if (names_contain(list_make2("generationConfig", "generation_config"), key))
		{
			check_any_object(checker, option, option_path);
			foreach_ptr(const char, inner, option->keys)
				check_option_name(checker, inner, path_to_key(option_path, inner));
		}
	}
	if (structured != NULL)
		check_boolean(checker, structured, path_to_key(path, "structured_output"));
	return unconstify(Json *, value);
}

static Json *
check_model_server(Checker *checker, const Json *value, const char *path)
{
	const Endpoint *endpoint = check_server(checker, value, path);

	if (!endpoint_serves_models(endpoint))
		return check_fail(checker, ERRCODE_WRONG_OBJECT_TYPE, path, NULL,
						  "server \"%s\" is not for models", endpoint->name);
	return json_new_string(endpoint->name);
}

static Json *
check_tokens(Checker *checker, const Json *value, const char *path)
{
	return check_integer(checker, value, path, 1, PG_INT32_MAX);
}

static Json *
check_tier(Checker *checker, const Json *value, const char *path)
{
	static const Key keys[] = {
		{"above", check_tokens, KEY_REQUIRED},	{"input", check_amount, KEY_REQUIRED},
		{"output", check_amount, KEY_REQUIRED}, {"cached_input", check_amount},
		{"cache_write", check_amount},			{NULL},
	};

	return check_object(checker, value, path, keys);
}

static Json *
check_tiers(Checker *checker, const Json *value, const char *path)
{
	Json *tiers = check_array(checker, value, path, check_tier);
	List *thresholds = NIL;

	json_foreach(tier, tiers)
	{
		int above = (int) json_get_int(tier, "above", 0);

		if (list_member_int(thresholds, above))
			check_refuse(checker, path, NULL, "two tiers are for prompts above %d tokens", above);
		thresholds = lappend_int(thresholds, above);
	}
	return tiers;
}

static Json *
check_price(Checker *checker, const Json *value, const char *path)
{
	static const Key keys[] = {
		{"input", check_amount, KEY_REQUIRED},
		{"output", check_amount, KEY_REQUIRED},
		{"cached_input", check_amount},
		{"cache_write", check_amount},
		{"tiers", check_tiers},
		{NULL},
	};

	return check_object(checker, value, path, keys);
}

/* A script may call wrongly, as a model would: the tool need not exist. */
static Json *
check_scripted_call(Checker *checker, const Json *value, const char *path)
{
	static const Key keys[] = {
		{"tool", check_name, KEY_REQUIRED},
		{"args", check_anything},
		{NULL},
	};

	return check_object(checker, value, path, keys);
}

static Json *
check_reply(Checker *checker, const Json *value, const char *path)
{
	if (value->kind == JSON_KIND_STRING)
		return unconstify(Json *, value);
	if (value->kind == JSON_KIND_OBJECT)
		return check_scripted_call(checker, value, path);
	if (json_length(value) == 0)
		return check_mismatch(checker, value, path, "a string, a call or an array of calls");
	return check_array(checker, value, path, check_scripted_call);
}

static Json *
check_replies(Checker *checker, const Json *value, const char *path)
{
	return check_array(checker, value, path, check_reply);
}

static const Key model_keys[] = {
	{"server", check_model_server},	  {"model", check_name},
	{"function", check_name},		  {"replies", check_replies},
	{"context_tokens", check_tokens}, {"max_output_tokens", check_tokens},
	{"price", check_price},			  {"options", check_options},
	{"fallback", check_model_name},	  {NULL},
};

static bool
is_json_type(Oid type)
{
	return type == JSONBOID || type == JSONOID;
}

static void
resolve_function(Checker *checker, Json *spec)
{
	const Function *function =
		check_function(checker, json_get(spec, "function"), "function", "request");

	if (list_length(function->arguments) != 1 ||
		!is_json_type(((FunctionArgument *) linitial(function->arguments))->type) ||
		!is_json_type(function->result_type) || function->returns_set)
		check_fail(checker, ERRCODE_INVALID_FUNCTION_DEFINITION, "function",
				   "A model's function has the form f(request jsonb) RETURNS jsonb.",
				   "function %s must take one JSON value and return one", function->signature);
	spec_set_function(spec, function);
}

static int64
default_output_tokens(const Json *spec)
{
	const char *server = json_get_string(spec, "server");
	const char *problem;
	const Endpoint *endpoint = server ? endpoint_find(server, &problem) : NULL;

	return endpoint && endpoint->api != API_OPENAI_CHAT ? DEFAULT_WITH_REASONING
														: DEFAULT_MAX_OUTPUT_TOKENS;
}

static void
fill_output_tokens(Checker *checker, Json *spec)
{
	int64 context = json_get_int(spec, "context_tokens", PG_INT64_MAX);
	int64 output = json_get_int(spec, "max_output_tokens",
								Max(Min(default_output_tokens(spec), context / 4), 1));

	if (output >= context)
		check_refuse(checker, "max_output_tokens", "The context holds the prompt and the output.",
					 "it must be less than context_tokens");
	json_set_int(spec, "max_output_tokens", output);
}

Json *
model_spec_check(Checker *checker, const Json *value, const char *path)
{
	Json *spec = check_object(checker, value, path, model_keys);
	bool has_server = json_get(spec, "server") != NULL;
	bool has_function = json_get(spec, "function") != NULL;
	bool has_replies = json_get(spec, "replies") != NULL;

	if (has_server + has_function + has_replies != 1)
		check_refuse(checker, path, NULL,
					 "exactly one of \"server\", \"function\" and \"replies\" is required");
	if (has_server && !json_get(spec, "model"))
		check_refuse(checker, "model", "Give the provider's name for the model.",
					 "a value is required with \"server\"");
	if (!has_server)
		spec_refuse_key(checker, spec, "model", "only a model behind a server has one");
	if (has_replies)
		spec_refuse_key(checker, spec, "options", "scripted replies take no options");
	if (has_function)
		resolve_function(checker, spec);
	fill_output_tokens(checker, spec);
	return spec;
}

/* The fallbacks had no loop before this definition, so any loop passes through this model. */
void
model_check_fallbacks(Checker *checker, const ModelDef *model)
{
	const char *chain = model->name;

	for (const char *next = model->fallback; next; next = definition_require_model(next)->fallback)
	{
		chain = psprintf("%s -> %s", chain, next);
		if (strcmp(next, model->name) == 0)
			check_refuse(checker, "fallback", NULL, "the fallbacks form a loop: %s", chain);
	}
}

/*
 * The default price of a write to the prompt cache, as a percentage of the input rate.
 * Providers that bill such writes charge more for an entry that lasts an hour.
 */
static int
cache_write_percent(const Json *spec)
{
	const Json *cache = json_get(json_get(spec, "options"), "cache_control");

	if (json_get(spec, "server") == NULL)
		return 100;
	return text_equal(json_get_string(cache, "ttl"), "1h") ? 200 : 125;
}

static Numeric
read_rate(const Json *price, const char *key, int percent_of_input)
{
	if (json_get(price, key))
		return json_as_numeric(json_get(price, key));
	return DatumGetNumeric(
		DirectFunctionCall2(numeric_mul, NumericGetDatum(json_as_numeric(json_get(price, "input"))),
							NumericGetDatum(int64_div_fast_to_numeric(percent_of_input, 2))));
}

static ModelPrice *
read_price(const Json *json, int write_percent)
{
	ModelPrice *price;

	if (json == NULL)
		return NULL;
	price = palloc0(sizeof(ModelPrice));
	price->input = json_as_numeric(json_get(json, "input"));
	price->output = json_as_numeric(json_get(json, "output"));
	price->cached_input = read_rate(json, "cached_input", 100);
	price->cache_write = read_rate(json, "cache_write", write_percent);
	price->above = json_get_int(json, "above", 0);
	json_foreach(tier, json_get(json, "tiers"))
		price->tiers = lappend(price->tiers, read_price(tier, write_percent));
	return price;
}

void *
model_spec_read(const char *name, int64 version, const Json *spec)
{
	ModelDef *model = palloc(sizeof(ModelDef));

	*model = (ModelDef){
		.version = version,
		.name = name,
		.server = json_get_string(spec, "server"),
		.model = json_get_string(spec, "model"),
		.function = json_get_string(spec, "function"),
		.search_path = json_get_string(spec, "search_path"),
		.replies = json_get(spec, "replies"),
		.context_tokens = json_get_int(spec, "context_tokens", 0),
		.max_output_tokens = json_get_int(spec, "max_output_tokens", DEFAULT_MAX_OUTPUT_TOKENS),
		.price = read_price(json_get(spec, "price"), cache_write_percent(spec)),
		.options = json_get(spec, "options"),
		.fallback = json_get_string(spec, "fallback"),
	};
	return model;
}
