/*
 * assert.c
 *		The keywords that judge a value without a further schema.
 *
 * A message continues a sentence that begins with the value's path.
 */
#include "postgres.h"

#include <limits.h>

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "jsonschema/node.h"
#include "util/amount.h"
#include "util/text.h"

#define LONGEST_CHOICES 1000

static const char *const type_phrases[] = {
	[JSON_KIND_NULL] = "null",		 [JSON_KIND_BOOL] = "a boolean",
	[JSON_KIND_NUMBER] = "a number", [JSON_KIND_STRING] = "a string",
	[JSON_KIND_ARRAY] = "an array",	 [JSON_KIND_OBJECT] = "an object",
	[TYPE_INTEGER] = "an integer",
};

static const char *const number_phrases[NUMBER_KEYWORDS] = {
	[NUMBER_MINIMUM] = "at least",			[NUMBER_EXCLUSIVE_MINIMUM] = "greater than",
	[NUMBER_MAXIMUM] = "at most",			[NUMBER_EXCLUSIVE_MAXIMUM] = "less than",
	[NUMBER_MULTIPLE_OF] = "a multiple of",
};

static char *
show_types(int types)
{
	List *phrases = NIL;

	/* Backwards, for "a string or null". */
	for (int type = TYPE_INTEGER; type >= 0; type--)
	{
		if (types & TYPE_BIT(type))
			phrases = lappend(phrases, unconstify(char *, type_phrases[type]));
	}
	return names_join(phrases, " or ");
}

bool
schema_assert_type(Validation *v, int types, const Json *value, const Place *place)
{
	if (types == 0 || (types & schema_types_of(value)))
		return true;
	return schema_fail(v, place, "must be %s, not %s%s", show_types(types),
					   value->kind == JSON_KIND_STRING ? "the string " : "", schema_show(value));
}

static const char *
show_in_full(const Json *value)
{
	return text_clip(json_write(value), LONGEST_CHOICES);
}

/* Shows only a scalar, since "must be {...}, not an object" would not help. */
static const char *
but_not(const Json *value)
{
	if (value->kind == JSON_KIND_ARRAY || value->kind == JSON_KIND_OBJECT)
		return "";
	return psprintf(", not %s", schema_show(value));
}

static bool
assert_choice(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	if (node->constant && schema_compare(node->constant, value) != 0)
		return schema_fail(v, place, "must be %s%s", show_in_full(node->constant), but_not(value));
	if (node->choices == NULL)
		return true;
	json_foreach(choice, node->choices)
	{
		if (schema_compare(choice, value) == 0)
			return true;
	}
	return schema_fail(v, place, "must be one of %s%s", show_in_full(node->choices),
					   but_not(value));
}

static bool
is_multiple(Numeric number, Numeric divisor)
{
	Datum remainder =
		DirectFunctionCall2(numeric_mod, NumericGetDatum(number), NumericGetDatum(divisor));

	return amount_compare(DatumGetNumeric(remainder), int64_to_numeric(0)) == 0;
}

static bool
number_satisfies(Numeric number, NumberKeyword keyword, Numeric operand)
{
	switch (keyword)
	{
		case NUMBER_MINIMUM:
			return amount_compare(number, operand) >= 0;
		case NUMBER_EXCLUSIVE_MINIMUM:
			return amount_compare(number, operand) > 0;
		case NUMBER_MAXIMUM:
			return amount_compare(number, operand) <= 0;
		case NUMBER_EXCLUSIVE_MAXIMUM:
			return amount_compare(number, operand) < 0;
		default:
			return is_multiple(number, operand);
	}
}

static bool
assert_number(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	Numeric number = NULL;
	bool valid = true;

	for (int keyword = 0; keyword < NUMBER_KEYWORDS; keyword++)
	{
		Numeric operand = node->numbers[keyword];

		if (operand == NULL)
			continue;
		if (number == NULL)
			number = json_as_numeric(value);
		if (!number_satisfies(number, keyword, operand))
			valid = schema_fail(v, place, "must be %s %s, not %s", number_phrases[keyword],
								schema_show(json_new_numeric(operand)), schema_show(value));
	}
	return valid;
}

static bool
assert_count(Validation *v, Range range, int count, const char *one, const char *many,
			 const Place *place)
{
	int limit = count < range.min ? range.min : range.max;

	if (count >= range.min && count <= range.max)
		return true;
	return schema_fail(v, place, "must have %s %d %s, not %d",
					   count < range.min ? "at least" : "at most", limit, limit == 1 ? one : many,
					   count);
}

bool
schema_matches(Validation *v, Pattern *pattern, const char *text, const Place *place)
{
	const char *problem;
	bool matches = pattern_matches(pattern, text, &problem);

	if (problem)
		schema_give_up(v, place, problem);
	return matches;
}

static bool
assert_string(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	bool valid = true;

	if (node->length.min > 0 || node->length.max < INT_MAX)
		valid = assert_count(v, node->length, pg_mbstrlen(value->text), "character", "characters",
							 place);
	if (node->pattern && !schema_matches(v, node->pattern, value->text, place))
		valid = schema_fail(v, place, "must match the regular expression %s, which %s does not",
							text_clip(pattern_source(node->pattern), LONGEST_CHOICES),
							schema_show(value));
	if (node->format && !format_admits(node->format, value->text, v->formats))
		valid = schema_fail(v, place, "must be %s, not %s", format_phrase(node->format),
							schema_show(value));
	return valid;
}

/* Orders positions in an array by their items, and equal items by position. */
static int
compare_positions(const void *a, const void *b, void *items)
{
	int first = *(const int *) a;
	int second = *(const int *) b;
	int order = schema_compare(list_nth(items, first), list_nth(items, second));

	return order != 0 ? order : first - second;
}

static bool
assert_unique(Validation *v, const Json *array, const Place *place)
{
	int count = json_length(array);
	int *positions = palloc(count * sizeof(int));
	bool valid = true;

	for (int i = 0; i < count; i++)
		positions[i] = i;
	qsort_arg(positions, count, sizeof(int), compare_positions, array->items);
	for (int i = 1; i < count; i++)
	{
		Place item = {place, NULL, positions[i]};

		if (schema_compare(json_at(array, positions[i - 1]), json_at(array, positions[i])) == 0)
			valid = schema_fail(v, &item, "repeats item [%d], but the items must be unique",
								positions[i - 1]);
	}
	pfree(positions);
	return valid;
}

static bool
assert_array(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	bool valid = assert_count(v, node->item_count, json_length(value), "item", "items", place);

	return (!node->unique_items || assert_unique(v, value, place)) && valid;
}

/* "cause" is the property whose presence asks for the others, or NULL. */
static bool
assert_present(Validation *v, const Json *names, const char *cause, const Json *object,
			   const Place *place)
{
	bool valid = true;

	json_foreach(name, names)
	{
		if (schema_member(object, name->text))
			continue;
		valid = schema_fail(v, place, "must have the property %s%s", schema_quote(name->text),
							cause ? psprintf(", since it has %s", schema_quote(cause)) : "");
	}
	return valid;
}

static bool
assert_object(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	bool valid = assert_present(v, node->required, NULL, value, place);

	valid &=
		assert_count(v, node->property_count, json_length(value), "property", "properties", place);
	foreach_ptr(Dependency, dependency, node->dependencies)
	{
		if (schema_member(value, dependency->name))
			valid &= assert_present(v, dependency->required, dependency->name, value, place);
	}
	return valid;
}

/* Once the type or the choice is wrong, anything more would only distract. */
bool
schema_assert(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	if (node->never)
		return schema_fail(v, place, "is not allowed");
	if (!assert_choice(v, node, value, place) || !schema_assert_type(v, node->types, value, place))
		return false;

	switch (value->kind)
	{
		case JSON_KIND_NUMBER:
			return assert_number(v, node, value, place);
		case JSON_KIND_STRING:
			return assert_string(v, node, value, place);
		case JSON_KIND_ARRAY:
			return assert_array(v, node, value, place);
		case JSON_KIND_OBJECT:
			return assert_object(v, node, value, place);
		default:
			return true;
	}
}
