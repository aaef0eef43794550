/*
 * value.c
 *		Values as JSON Schema sees them: read, compared, and named in messages.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "jsonschema/node.h"
#include "util/text.h"

#define LONGEST_QUOTE 100
#define WORD_START ASCII_LETTERS "_"

static Json *
read_scalar(const JsonbValue *scalar)
{
	switch (scalar->type)
	{
		case jbvString:
			return json_new_string(pnstrdup(scalar->val.string.val, scalar->val.string.len));
		case jbvNumeric:
			return json_new_numeric(scalar->val.numeric);
		case jbvBool:
			return json_new_bool(scalar->val.boolean);
		default:
			return json_new_null();
	}
}

/* Unlike json_from_jsonb(), this neither recurses nor goes through text.  NULL if too deep. */
Json *
schema_read_jsonb(Jsonb *jsonb)
{
	Json *holder = json_new_array();
	List *open = list_make1(holder);
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;

	if (JsonbExtractScalar(&jsonb->root, &item))
		return read_scalar(&item);

	iterator = JsonbIteratorInit(&jsonb->root);
	while ((token = JsonbIteratorNext(&iterator, &item, false)) != WJB_DONE)
	{
		Json *parent = llast(open);

		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			parent->keys =
				lappend(parent->keys, pnstrdup(item.val.string.val, item.val.string.len));
		else if (token == WJB_VALUE || token == WJB_ELEM)
			json_push(parent, read_scalar(&item));
		else if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
			open = list_delete_last(open);
		else if (list_length(open) > SCHEMA_MAX_DEPTH)
			return NULL;
		else
		{
			open = lappend(open, token == WJB_BEGIN_ARRAY ? json_new_array() : json_new_object());
			json_push(parent, llast(open));
		}
	}
	return json_at(holder, 0);
}

/* The order of jsonb's keys: the shorter first. */
static int
compare_bytes(const char *a, size_t a_length, const char *b, size_t b_length)
{
	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return memcmp(a, b, a_length);
}

/* The position of a key, or -1. */
int
schema_find_key(const Json *object, const char *key)
{
	size_t length = strlen(key);
	int low = 0;
	int high = object ? list_length(object->keys) : 0;

	while (low < high)
	{
		int middle = low + (high - low) / 2;
		const char *candidate = list_nth(object->keys, middle);
		int order = compare_bytes(key, length, candidate, strlen(candidate));

		if (order == 0)
			return middle;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return -1;
}

const Json *
schema_member(const Json *object, const char *key)
{
	int position = schema_find_key(object, key);

	return position < 0 ? NULL : list_nth(object->items, position);
}

/* Generators in typed languages write null for a keyword that they have no value for. */
const Json *
schema_keyword(const SchemaNode *node, const char *keyword)
{
	const Json *value = schema_member(node->source, keyword);

	return json_is(value, JSON_KIND_NULL) ? NULL : value;
}

/* The length of a number without the zeros that end its fraction, or a point before nothing. */
static size_t
significant_length(const char *number)
{
	size_t length = strlen(number);

	if (strchr(number, '.') == NULL)
		return length;
	while (number[length - 1] == '0')
		length--;
	return number[length - 1] == '.' ? length - 1 : length;
}

static int
compare_containers(const Json *a, const Json *b)
{
	int order = json_length(a) - json_length(b);

	check_stack_depth();
	for (int i = 0; order == 0 && i < json_length(a); i++)
	{
		if (a->kind == JSON_KIND_OBJECT)
			order = strcmp(list_nth(a->keys, i), list_nth(b->keys, i));
		if (order == 0)
			order = schema_compare(list_nth(a->items, i), list_nth(b->items, i));
	}
	return order;
}

/* An order with no meaning, except that equal values compare as 0. */
int
schema_compare(const Json *a, const Json *b)
{
	CHECK_FOR_INTERRUPTS();
	if (a->kind != b->kind)
		return (int) a->kind - (int) b->kind;
	switch (a->kind)
	{
		case JSON_KIND_NUMBER:
			return compare_bytes(a->text, significant_length(a->text), b->text,
								 significant_length(b->text));
		case JSON_KIND_STRING:
			return strcmp(a->text, b->text);
		case JSON_KIND_ARRAY:
		case JSON_KIND_OBJECT:
			return compare_containers(a, b);
		default:
			return (int) a->boolean - (int) b->boolean;
	}
}

int
schema_types_of(const Json *value)
{
	if (value->kind == JSON_KIND_NUMBER &&
		memchr(value->text, '.', significant_length(value->text)) == NULL)
		return TYPE_BIT(JSON_KIND_NUMBER) | TYPE_BIT(TYPE_INTEGER);
	return TYPE_BIT(value->kind);
}

const char *
schema_quote(const char *text)
{
	return json_write(json_new_string(text_clip(text, LONGEST_QUOTE)));
}

/* A short name for a value, for the end of "must be ..., not". */
const char *
schema_show(const Json *value)
{
	switch (value->kind)
	{
		case JSON_KIND_STRING:
			return schema_quote(value->text);
		case JSON_KIND_ARRAY:
			return "an array";
		case JSON_KIND_OBJECT:
			return "an object";
		default:
			return text_clip(json_write(value), LONGEST_QUOTE);
	}
}

static bool
is_plain_word(const char *key)
{
	return strspn(key, WORD_START) > 0 && strspn(key, WORD_START "0123456789") == strlen(key) &&
		   strlen(key) <= LONGEST_QUOTE;
}

/* The path is a jsonpath, unless a key had to be cut short. */
SchemaViolation *
schema_violation(const Place *place, const char *message)
{
	SchemaViolation *violation = palloc(sizeof(SchemaViolation));
	List *steps = NIL;
	StringInfoData path;

	for (; place; place = place->parent)
		steps = lcons(unconstify(Place *, place), steps);
	initStringInfo(&path);
	appendStringInfoChar(&path, '$');
	foreach_ptr(Place, step, steps)
	{
		if (step->key == NULL)
			appendStringInfo(&path, "[%d]", step->index);
		else
			appendStringInfo(&path, ".%s",
							 is_plain_word(step->key) ? step->key : schema_quote(step->key));
	}
	violation->path = path.data;
	violation->message = message;
	return violation;
}
