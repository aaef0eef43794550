/*
 * parse.c
 *		Builds the JSON tree with PostgreSQL's parser.
 *
 * That parser raises errors for too deep a nesting, and refuses escapes that
 * text cannot hold.  A pass over the bytes rules both out beforehand.
 */
#include "postgres.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"

#include "json/json.h"
#include "util/settings.h"
#include "util/text.h"

/* Well inside the range of numeric, and too small to expand into megabytes. */
#define MAX_NUMBER_LENGTH 10000
#define MAX_NUMBER_EXPONENT 1000

#define ESCAPE_LENGTH 6 /* \uXXXX */
#define FENCE "```"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct TreeBuilder
{
	Json *root;
	List *open; /* the containers being filled, innermost last */
	bool huge_number;
} TreeBuilder;

/* The code unit of a \uXXXX escape at "text", or -1. */
static int
escaped_code_unit(const char *text)
{
	char digits[5] = {0};

	if (text[0] != '\\' || text[1] != 'u')
		return -1;

	/* strlcpy() would measure all the rest of the text, for each escape. */
	memcpy(digits, text + 2, strnlen(text + 2, 4));
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int) strtol(digits, NULL, 16) : -1;
}

/* Mends the escape at "text" if need be, and returns its length. */
static int
mend_escape(char *text)
{
	static const char replacement[4] = {'f', 'f', 'f', 'd'};
	int unit = escaped_code_unit(text);

	if (unit < 0)
		return text[1] ? 2 : 1;
	if (is_utf16_surrogate_first(unit) &&
		is_utf16_surrogate_second(escaped_code_unit(text + ESCAPE_LENGTH)))
		return 2 * ESCAPE_LENGTH;
	if (unit == 0 || is_utf16_surrogate_first(unit) || is_utf16_surrogate_second(unit))
		memcpy(text + 2, replacement, sizeof(replacement));
	return ESCAPE_LENGTH;
}

/* Mends escapes in place, and returns the deepest nesting. */
static int
mend_and_measure(char *text)
{
	bool in_string = false;
	int depth = 0;
	int deepest = 0;

	while (*text)
	{
		if (*text == '\\')
		{
			text += mend_escape(text);
			continue;
		}
		if (*text == '"')
			in_string = !in_string;
		else if (!in_string && (*text == '{' || *text == '['))
		{
			depth++;
			deepest = Max(deepest, depth);
		}
		else if (!in_string && (*text == '}' || *text == ']'))
			depth--;
		text++;
	}
	return deepest;
}

static bool
number_is_huge(const char *number)
{
	const char *exponent = strpbrk(number, "eE");
	long power = exponent ? strtol(exponent + 1, NULL, 10) : 0;

	return strlen(number) > MAX_NUMBER_LENGTH || power > MAX_NUMBER_EXPONENT ||
		   power < -MAX_NUMBER_EXPONENT;
}

static Json *
attach(TreeBuilder *builder, Json *value)
{
	if (builder->open == NIL)
		builder->root = value;
	else
		json_push(llast(builder->open), value);
	return value;
}

static JSON_ACTION_RESULT
open_object(void *state)
{
	TreeBuilder *builder = state;

	builder->open = lappend(builder->open, attach(builder, json_new_object()));
	return JSON_ACTION_DONE;
}

static JSON_ACTION_RESULT
open_array(void *state)
{
	TreeBuilder *builder = state;

	builder->open = lappend(builder->open, attach(builder, json_new_array()));
	return JSON_ACTION_DONE;
}

static JSON_ACTION_RESULT
close_container(void *state)
{
	TreeBuilder *builder = state;

	builder->open = list_delete_last(builder->open);
	return JSON_ACTION_DONE;
}

static JSON_ACTION_RESULT
add_key(void *state, char *key, bool isnull)
{
	Json *object = llast(((TreeBuilder *) state)->open);

	object->keys = lappend(object->keys, key);
	return JSON_ACTION_DONE;
}

static JSON_ACTION_RESULT
add_scalar(void *state, char *token, JsonTokenType type)
{
	TreeBuilder *builder = state;

	if (type == JSON_TOKEN_STRING)
		attach(builder, json_new_string(token));
	else if (type == JSON_TOKEN_NUMBER)
	{
		attach(builder, json_new_string(token))->kind = JSON_KIND_NUMBER;
		builder->huge_number |= number_is_huge(token);
	}
	else if (type == JSON_TOKEN_NULL)
		attach(builder, json_new_null());
	else
		attach(builder, json_new_bool(type == JSON_TOKEN_TRUE));
	return JSON_ACTION_DONE;
}

/* Returns what is wrong with the text, or NULL. */
static const char *
build_tree(char *text, TreeBuilder *builder)
{
	JsonLexContext *lexer = make_json_lexer(text, (int) strlen(text));
	JsonSemAction actions = {
		.semstate = builder,
		.object_start = open_object,
		.object_end = close_container,
		.array_start = open_array,
		.array_end = close_container,
		.object_field_start = add_key,
		.scalar = add_scalar,
	};
	JsonParseErrorType error = pg_parse_json(lexer, &actions);
	const char *detail = error == JSON_SUCCESS ? NULL : json_errdetail(error, lexer);

	/* The detail quotes a token, which may be long or end inside a character. */
	if (detail)
		detail = text_clip(text_clean(detail, strlen(detail)), 200);

	/* The lexer's buffer is larger than most trees, and would last as long as they do. */
	freeJsonLexContext(lexer);
	return detail;
}

Json *
json_parse(const char *bytes, size_t length, const char **problem)
{
	char *text = text_clean(bytes, length);
	TreeBuilder builder = {0};
	const char *failure;

	/* RFC 8259 lets a parser ignore the mark, which .NET writes. */
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		memset(text, ' ', strlen(BYTE_ORDER_MARK));
	if (mend_and_measure(text) > harness_max_json_depth)
		failure = psprintf("The nesting is deeper than %d levels (harness.max_json_depth).",
						   harness_max_json_depth);
	else
		failure = build_tree(text, &builder);
	if (failure == NULL && builder.huge_number)
		failure = "A number is out of range.";
	pfree(text);

	if (problem)
		*problem = failure;
	return failure ? NULL : builder.root;
}

Json *
json_parse_fenced(const char *text, const char **problem)
{
	Json *json = json_parse(text, strlen(text), problem);
	const char *start = strstr(text, FENCE);
	const char *end = NULL;

	if (json != NULL || start == NULL)
		return json;

	start += strlen(FENCE);
	if (pg_strncasecmp(start, "json", strlen("json")) == 0)
		start += strlen("json");

	/* The last fence closes it: the JSON's strings may hold fences too. */
	for (const char *fence = strstr(start, FENCE); fence; fence = strstr(fence + 1, FENCE))
		end = fence;
	return end ? json_parse(start, end - start, problem) : NULL;
}

size_t
json_count_values(const char *text)
{
	size_t count = 1;
	bool in_string = false;

	for (const char *c = text; *c; c++)
	{
		if (*c == '\\' && c[1] != '\0')
			c++;
		else if (*c == '"')
			in_string = !in_string;
		else if (!in_string)
			count += *c == ',' || *c == '[' || *c == '{';
	}
	return count;
}

Json *
json_parse_stored(const char *text)
{
	char *copy = pstrdup(text);
	TreeBuilder builder = {0};
	const char *failure;

	mend_and_measure(copy);
	failure = build_tree(copy, &builder);
	if (failure)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type %s", "json"),
				errdetail_internal("%s", failure));
	pfree(copy);
	return builder.root;
}
