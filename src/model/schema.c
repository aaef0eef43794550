/*
 * schema.c
 *		What providers are told of a JSON Schema.
 *
 * A provider that dislikes one keyword of one tool refuses the whole request.
 * So it gets only the keywords that it is known to take, and the others in
 * words.  The gate validates against the whole schema, so all are enforced.
 *
 * The schemas that come here have been through json_schema_flatten().
 */
#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"

#include "jsonschema/schema.h"
#include "model/provider.h"
#include "model/schema.h"
#include "util/text.h"

/* OpenAI refuses numbers far beyond this, and gateways in JavaScript round them. */
#define LARGEST_NUMBER 9007199254740991.0

/* llama.cpp unrolls a count into its grammar, and refuses more than 2,000 rules. */
#define LARGEST_GRAMMAR_COUNT 1000

/* Anthropic's rule for the root's properties.  Any API may have Claude behind it. */
#define NAME_CHARACTERS ASCII_ALPHANUMERIC "_.-"
#define LONGEST_NAME 64

typedef struct Profile
{
	const char *key;
	bool may_be_local; /* llama.cpp compiles the schema, and Ollama drops most of it */
	bool is_gemini;
} Profile;

static const Profile profiles[] = {
	[SCHEMA_FOR_CHAT] = {"parameters", .may_be_local = true},
	[SCHEMA_FOR_GEMINI_CHAT] = {"parameters", .is_gemini = true},
	[SCHEMA_FOR_RESPONSES] = {"parameters"},
	[SCHEMA_FOR_ANTHROPIC] = {"input_schema"},
	[SCHEMA_FOR_GEMINI] = {"parametersJsonSchema", .is_gemini = true},
};

/* What becomes of a keyword. */
typedef enum Treatment
{
	SHOWN,
	TOLD, /* in the description */
	SHOWN_AND_TOLD,
	LEFT_OUT
} Treatment;

typedef Treatment Rule(const Profile *profile, const Json *value);

static Json *adapt(const Profile *profile, const Json *schema);

static Treatment
always(const Profile *profile, const Json *value)
{
	return SHOWN;
}

static Treatment
unless_gemini(const Profile *profile, const Json *value)
{
	return profile->is_gemini ? TOLD : SHOWN;
}

static Treatment
for_text(const Profile *profile, const Json *value)
{
	return value->kind == JSON_KIND_STRING ? SHOWN : LEFT_OUT;
}

static bool
holds_huge_number(const Json *value)
{
	json_foreach(item, value)
	{
		if (holds_huge_number(item))
			return true;
	}
	return value->kind == JSON_KIND_NUMBER && fabs(strtod(value->text, NULL)) > LARGEST_NUMBER;
}

/* Such a huge bound is only the limit of a data type, and tells a model nothing. */
static Treatment
for_bound(const Profile *profile, const Json *value)
{
	return holds_huge_number(value) ? LEFT_OUT : SHOWN;
}

static Treatment
for_rare_bound(const Profile *profile, const Json *value)
{
	return holds_huge_number(value) ? LEFT_OUT : unless_gemini(profile, value);
}

/* Gemini refuses a request whose counts add up to too much. */
static Treatment
for_count(const Profile *profile, const Json *value)
{
	Treatment treatment = for_rare_bound(profile, value);

	return treatment == SHOWN && profile->may_be_local &&
				   strtod(value->text, NULL) > LARGEST_GRAMMAR_COUNT
			   ? TOLD
			   : treatment;
}

static Treatment
for_default(const Profile *profile, const Json *value)
{
	return holds_huge_number(value) ? TOLD : unless_gemini(profile, value);
}

static Treatment
for_examples(const Profile *profile, const Json *value)
{
	return value->kind == JSON_KIND_ARRAY ? for_default(profile, value) : TOLD;
}

static Treatment
for_choices(const Profile *profile, const Json *value)
{
	json_foreach(choice, profile->is_gemini ? value : NULL)
	{
		if (is_blank(json_as_string(choice)))
			return TOLD;
	}
	return json_length(value) == 0 || holds_huge_number(value) ? TOLD : SHOWN;
}

static Treatment
for_format(const Profile *profile, const Json *value)
{
	if (value->kind != JSON_KIND_STRING)
		return LEFT_OUT;
	if (profile->is_gemini && strcmp(value->text, "date-time") != 0)
		return TOLD;
	return profile->may_be_local ? SHOWN_AND_TOLD : SHOWN;
}

/* Does the text begin with an escape for a class of characters, such as \d? */
static bool
is_class_escape(const char *text)
{
	return text[0] == '\\' && text[1] != '\0' && strchr("dDwWsS", text[1]) != NULL;
}

/*
 * Whether the engines of Python, Go and Rust all compile it: no lookaround, \p, [\w-.] or the
 * like.
 */
static bool
is_common_pattern(const char *pattern)
{
	const char *members = NULL; /* just past the open bracket, if there is one */

	for (const char *c = pattern; *c; c++)
	{
		if (strncmp(c, "(?", 2) == 0 && c[2] != ':')
			return false;
		if (strncmp(c, "[]", 2) == 0 || strncmp(c, "[^]", 3) == 0)
			return false;
		if (members && ((is_class_escape(c) && c[2] == '-' && c[3] != ']') ||
						(*c == '-' && c > members && is_class_escape(c + 1))))
			return false;
		if (*c == '[' || *c == ']')
			members = *c == '[' ? c + 1 : NULL;
		if (*c == '\\' && (*++c == '\0' || strchr("dDwWsSbBtnr^$\\.*+?()[]{}|/-", *c) == NULL))
			return false;
	}
	return true;
}

/* llama.cpp wants both anchors, and knows no escapes, lazy repeats or long ones. */
static bool
is_grammar_pattern(const char *pattern)
{
	if (pattern[0] != '^' || pattern[strlen(pattern) - 1] != '$' || strchr(pattern, '\\'))
		return false;
	for (const char *c = pattern; *c; c++)
	{
		if (strchr("(*+?}", *c) && c[1] == '?')
			return false;
		if (strchr("{,", *c) && strtol(c + 1, NULL, 10) > LARGEST_GRAMMAR_COUNT)
			return false;
	}
	return true;
}

/* An intricate pattern is long and of little use to a model.  A violation quotes it. */
static Treatment
for_pattern(const Profile *profile, const Json *value)
{
	if (!is_common_pattern(value->text))
		return LEFT_OUT;
	return profile->may_be_local && !is_grammar_pattern(value->text)
			   ? TOLD
			   : unless_gemini(profile, value);
}

/* Any other keyword is told. */
static const struct
{
	const char *keyword;
	Rule *rule;
} rules[] = {
	{"type", always},
	{"description", for_text},
	{"properties", always},
	{"required", always},
	{"additionalProperties", always},
	{"items", always},
	{"anyOf", always},
	{"title", for_text},
	{"enum", for_choices},
	{"format", for_format},
	{"pattern", for_pattern},
	{"default", for_default},
	{"examples", for_examples},
	{"minimum", for_bound},
	{"maximum", for_bound},
	{"exclusiveMinimum", for_rare_bound},
	{"exclusiveMaximum", for_rare_bound},
	{"multipleOf", for_rare_bound},
	{"minLength", for_count},
	{"maxLength", for_count},
	{"minItems", for_count},
	{"maxItems", for_count},
	{"prefixItems", unless_gemini},
	{"uniqueItems", unless_gemini},
};

static Treatment
treatment_of(const Profile *profile, const char *keyword, const Json *value)
{
	for (size_t i = 0; i < lengthof(rules); i++)
	{
		if (strcmp(keyword, rules[i].keyword) == 0)
			return rules[i].rule(profile, value);
	}
	return TOLD;
}

static const char *
add_sentence(const char *text, const char *sentence)
{
	return is_blank(text) ? sentence : psprintf("%s %s", text, sentence);
}

static void
describe(Json *schema, const char *sentence)
{
	json_set_string(schema, "description",
					add_sentence(json_get_string(schema, "description"), sentence));
}

static char *
in_words(const Json *keywords)
{
	return psprintf("JSON Schema: %s", json_write(keywords));
}

static Json *
adapt_each(const Profile *profile, const Json *schemas)
{
	Json *adapted = schemas->kind == JSON_KIND_ARRAY ? json_new_array() : json_new_object();

	adapted->keys = list_copy(schemas->keys);
	json_foreach(schema, schemas)
		json_push(adapted, adapt(profile, schema));
	return adapted;
}

static const Json *
adapt_value(const Profile *profile, const char *keyword, const Json *value)
{
	if (strcmp(keyword, "properties") == 0 || strcmp(keyword, "anyOf") == 0 ||
		strcmp(keyword, "prefixItems") == 0)
		return adapt_each(profile, value);
	if (value->kind == JSON_KIND_OBJECT &&
		(strcmp(keyword, "items") == 0 || strcmp(keyword, "additionalProperties") == 0))
		return adapt(profile, value);
	return value;
}

static Json *
without(const Json *schema, const char *keyword)
{
	Json *copy = json_new_object();

	copy->keys = list_copy(schema->keys);
	copy->items = list_copy(schema->items);
	json_remove(copy, keyword);
	return copy;
}

/* The schema less what says nothing of this type, so that no subschema is shown twice. */
static Json *
narrowed_to(const Json *schema, const char *type)
{
	Json *branch = without(schema, "description");

	if (strcmp(type, "array") != 0)
		branch = without(without(branch, "items"), "prefixItems");
	if (strcmp(type, "object") != 0)
		branch =
			without(without(without(branch, "properties"), "additionalProperties"), "required");
	return branch;
}

/* Gemini has no list of types, and no null among choices. */
static Json *
with_one_type_each(const Json *schema)
{
	Json *branches = json_new_array();
	Json *whole = json_set(json_new_object(), "description", json_get(schema, "description"));

	json_foreach(type, json_get(schema, "type"))
	{
		bool is_null = strcmp(type->text, "null") == 0;
		Json *branch = is_null ? json_new_object() : narrowed_to(schema, type->text);
		Json *choices = json_new_array();

		json_foreach(choice, json_get(branch, "enum"))
			json_push(choices, choice->kind == JSON_KIND_NULL ? NULL : choice);
		json_set(branch, "enum", json_get(branch, "enum") ? choices : NULL);
		json_push(branches, json_set(branch, "type", type));
	}
	return json_set(whole, "anyOf", branches);
}

/*
 * Local servers read "items" alone, so that must admit every item of a tuple.
 * It has only their types, or tuples within tuples would double at each level.
 */
static Json *
items_of_tuple(const Profile *profile, const Json *schema, const Json *rest)
{
	const Json *tuple = json_get(schema, "prefixItems");
	Json *kinds = json_new_array();

	if (rest == NULL && json_get_int(schema, "maxItems", PG_INT64_MAX) > json_length(tuple))
		return json_new_object();
	json_foreach(item, tuple)
		json_push(kinds,
				  adapt(profile, json_set(json_new_object(), "type", json_get(item, "type"))));
	return json_set(json_new_object(), "anyOf", json_push(kinds, rest));
}

/* Adds what a provider wants to see although JSON Schema does not. */
static void
complete(const Profile *profile, Json *shown, const Json *schema)
{
	if (json_get(schema, "prefixItems") && (profile->is_gemini || profile->may_be_local))
		json_set(shown, "items", items_of_tuple(profile, schema, json_get(shown, "items")));
	if (allows_type(shown, "array") && !json_get(shown, "items"))
		json_set(shown, "items", json_new_object());

	/*
	 * "additionalProperties" applies to what "patternProperties" does not match.  The patterns
	 * are not shown, so it would forbid too much.
	 */
	if (json_get(schema, "patternProperties"))
		json_remove(shown, "additionalProperties");

	json_foreach(name, profile->is_gemini ? json_get(shown, "required") : NULL)
	{
		if (json_get(shown, "properties") == NULL)
			json_set(shown, "properties", json_new_object());
		if (json_get(json_get(shown, "properties"), name->text) == NULL)
			json_set(json_get(shown, "properties"), name->text, json_new_object());
	}
}

/* Returns the keywords that can be shown, and adds the others to "told". */
static Json *
sort_keywords(const Profile *profile, const Json *schema, Json *told)
{
	Json *shown = json_new_object();

	json_foreach(value, schema)
	{
		const char *keyword = json_key(value, schema);
		Treatment treatment = treatment_of(profile, keyword, value);

		if (treatment == SHOWN || treatment == SHOWN_AND_TOLD)
			json_set(shown, keyword, adapt_value(profile, keyword, value));
		if (treatment == TOLD || treatment == SHOWN_AND_TOLD)
			json_set(told, keyword, value);
	}
	complete(profile, shown, schema);
	return shown;
}

static Json *
adapt(const Profile *profile, const Json *schema)
{
	Json *told = json_new_object();
	Json *shown;

	if (profile->is_gemini && json_is(json_get(schema, "type"), JSON_KIND_ARRAY))
		schema = json_get(schema, "anyOf") ? without(schema, "type") : with_one_type_each(schema);
	shown = sort_keywords(profile, schema, told);
	if (json_length(told) > 0)
		describe(shown, in_words(told));
	return shown;
}

static bool
is_acceptable_name(const char *name)
{
	return name[0] != '\0' && strlen(name) <= LONGEST_NAME &&
		   name[strspn(name, NAME_CHARACTERS)] == '\0';
}

static char *
alias_of(const char *name, const List *taken)
{
	StringInfoData stem;
	char *alias;

	initStringInfo(&stem);
	for (; *name && stem.len < LONGEST_NAME; name += pg_utf_mblen((const unsigned char *) name))
		appendStringInfoChar(&stem, strchr(NAME_CHARACTERS, *name) ? *name : '_');
	alias = stem.data;
	for (int n = 2; alias[0] == '\0' || names_contain(taken, alias); n++)
	{
		const char *suffix = psprintf("_%d", n);

		alias = psprintf("%.*s%s", LONGEST_NAME - (int) strlen(suffix), stem.data, suffix);
	}
	return alias;
}

List *
schema_argument_aliases(const List *names)
{
	List *aliases = list_copy(names);
	ListCell *cell;

	foreach(cell, aliases)
	{
		if (!is_acceptable_name(lfirst(cell)))
			lfirst(cell) = alias_of(lfirst(cell), aliases);
	}
	return aliases;
}

/* The way back is in tool/coerce.c. */
static void
rename_arguments(Json *shown)
{
	Json *properties = json_get(shown, "properties");
	List *names = properties->keys;
	int position = 0;
	List *required = json_as_names(json_get(shown, "required"));

	properties->keys = schema_argument_aliases(names);
	json_foreach(property, properties)
	{
		const char *alias = json_key(property, properties);
		const char *name = list_nth(names, position++);
		ListCell *cell;

		if (alias == name)
			continue;
		describe(property, psprintf("Stands for %s.", json_write(json_new_string(name))));
		foreach(cell, required)
		{
			if (strcmp(lfirst(cell), name) == 0)
				lfirst(cell) = unconstify(char *, alias);
		}
		json_set(shown, "required", required ? json_new_names(required) : NULL);
	}
}

/*
 * The root must be a plain object.  Not every server reads its description, so the tool's is
 * used.
 */
Json *
schema_describe_tool(Json *into, const ModelTool *tool, SchemaProfile profile)
{
	static const char *const refused_at_root[] = {"anyOf", "enum"};
	Json *root = tool->input_schema ? without(tool->input_schema, "type") : json_new_object();
	Json *told = json_new_object();
	Json *shown = json_set_string(json_new_object(), "type", "object");
	const char *description = tool->description;
	const Json *rest;

	for (size_t i = 0; i < lengthof(refused_at_root); i++)
	{
		json_set(told, refused_at_root[i], json_get(root, refused_at_root[i]));
		json_remove(root, refused_at_root[i]);
	}
	if (json_get(root, "properties") == NULL)
		json_set(root, "properties", json_new_object());
	rest = sort_keywords(&profiles[profile], root, told);
	json_foreach(value, rest)
		json_set(shown, json_key(value, rest), value);
	rename_arguments(shown);

	if (json_length(told) > 0)
		description = add_sentence(description,
								   psprintf("The arguments must also fit this %s", in_words(told)));
	json_set_string(into, "name", tool->name);
	if (!is_blank(description))
		json_set_string(into, "description", description);
	return json_set(into, profiles[profile].key, shown);
}

Json *
schema_for_output(const Json *schema, SchemaProfile profile)
{
	return adapt(&profiles[profile], json_schema_flatten(schema));
}

/* Google's own compatible endpoint and the gateways in front of it pass a schema on as it is. */
SchemaProfile
schema_chat_profile(const ModelDef *model)
{
	return model->model && strstr(model->model, "gemini") ? SCHEMA_FOR_GEMINI_CHAT
														  : SCHEMA_FOR_CHAT;
}
