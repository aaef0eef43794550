/*
 * json.c
 *		Reading, building and writing the JSON tree.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "json/json.h"
#include "util/text.h"

#define FEW_MEMBERS 16
#define BLOCK_BYTES 32

/* Of duplicate keys the last counts, as in jsonb. */
static int
find_key(const Json *object, const char *key)
{
	if (!json_is(object, JSON_KIND_OBJECT))
		return -1;
	for (int i = list_length(object->keys) - 1; i >= 0; i--)
	{
		const char *candidate = list_nth(object->keys, i);

		if (candidate[0] == key[0] && strcmp(candidate, key) == 0)
			return i;
	}
	return -1;
}

Json *
json_member(const Json *object, const char *key)
{
	int position = find_key(object, key);

	return position < 0 ? NULL : list_nth(object->items, position);
}

Json *
json_get(const Json *object, const char *key)
{
	Json *member = json_member(object, key);

	return json_is(member, JSON_KIND_NULL) ? NULL : member;
}

Json *
json_at(const Json *array, int index)
{
	if (!json_is(array, JSON_KIND_ARRAY) || index < 0 || index >= json_length(array))
		return NULL;
	return list_nth(array->items, index);
}

bool
json_is(const Json *json, JsonKind kind)
{
	return json != NULL && json->kind == kind;
}

List *
json_items(const Json *json)
{
	return json ? json->items : NIL;
}

int
json_length(const Json *json)
{
	return list_length(json_items(json));
}

const char *
json_as_string(const Json *json)
{
	return json_is(json, JSON_KIND_STRING) ? json->text : NULL;
}

Numeric
json_as_numeric(const Json *json)
{
	if (!json_is(json, JSON_KIND_NUMBER))
		return NULL;
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(json->text),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

List *
json_as_names(const Json *array)
{
	List *names = NIL;

	json_foreach(item, array)
	{
		if (item->kind == JSON_KIND_STRING)
			names = lappend(names, unconstify(char *, item->text));
	}
	return names;
}

const char *
json_get_string(const Json *object, const char *key)
{
	return json_as_string(json_member(object, key));
}

/* Fractions are cut off; what does not fit an int64 counts as absent. */
int64
json_get_int(const Json *object, const char *key, int64 otherwise)
{
	const Json *member = json_member(object, key);
	char *end;
	int64 whole;
	double real;

	if (!json_is(member, JSON_KIND_NUMBER))
		return otherwise;
	errno = 0;
	whole = strtoi64(member->text, &end, 10);
	if (errno == 0 && *end == '\0')
		return whole;
	real = strtod(member->text, NULL);
	return FLOAT8_FITS_IN_INT64(real) ? (int64) real : otherwise;
}

bool
json_get_bool(const Json *object, const char *key)
{
	const Json *member = json_member(object, key);

	return json_is(member, JSON_KIND_BOOL) && member->boolean;
}

static bool
members_are_equal(const Json *a, const Json *b)
{
	for (int i = 0; i < json_length(a); i++)
	{
		const char *key = list_nth(a->keys, i);

		/* Comparing a repeated key each time would be exponential in the depth. */
		if (find_key(a, key) == i && !json_equal(list_nth(a->items, i), json_member(b, key)))
			return false;
	}
	foreach_ptr(const char, key, b->keys)
	{
		if (json_member(a, key) == NULL)
			return false;
	}
	return true;
}

bool
json_equal(const Json *a, const Json *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	if (a->kind != b->kind)
		return false;
	if (a->kind == JSON_KIND_STRING || (a->text && strcmp(a->text, b->text) == 0))
		return strcmp(a->text, b->text) == 0;

	/* Searching for keys is quadratic, but for a few it beats making jsonb. */
	check_stack_depth();
	if (a->kind == JSON_KIND_OBJECT && json_length(a) + json_length(b) <= FEW_MEMBERS)
		return members_are_equal(a, b);
	return compareJsonbContainers(&json_to_jsonb(a)->root, &json_to_jsonb(b)->root) == 0;
}

uint64
json_hash(const Json *json)
{
	uint64 hash;

	if (json == NULL)
		return 0;
	check_stack_depth();
	hash = text_hash(json->text, (uint64) json->kind * 2 + json->boolean);
	json_foreach(item, json)
	{
		if (json->kind == JSON_KIND_OBJECT)
			hash += text_hash(json_key(item, json), json_hash(item));
		else
			hash = hash_combine64(hash, json_hash(item));
	}
	return hash;
}

static Json *
new_node(JsonKind kind, const char *text)
{
	Json *json = palloc0(sizeof(Json));

	json->kind = kind;
	json->text = text;
	return json;
}

Json *
json_new_null(void)
{
	return new_node(JSON_KIND_NULL, NULL);
}

Json *
json_new_bool(bool value)
{
	Json *json = new_node(JSON_KIND_BOOL, NULL);

	json->boolean = value;
	return json;
}

Json *
json_new_int(int64 value)
{
	char digits[MAXINT8LEN + 1];

	pg_lltoa(value, digits);
	return new_node(JSON_KIND_NUMBER, pstrdup(digits));
}

Json *
json_new_numeric(Numeric value)
{
	if (value == NULL)
		return NULL;
	return new_node(JSON_KIND_NUMBER,
					DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value))));
}

Json *
json_new_string(const char *value)
{
	return value ? new_node(JSON_KIND_STRING, value) : NULL;
}

Json *
json_new_array(void)
{
	return new_node(JSON_KIND_ARRAY, NULL);
}

Json *
json_new_names(const List *names)
{
	Json *array = json_new_array();

	foreach_ptr(const char, name, names)
		json_push(array, json_new_string(name));
	return array;
}

Json *
json_new_object(void)
{
	return new_node(JSON_KIND_OBJECT, NULL);
}

Json *
json_copy(const Json *json)
{
	Json *copy;

	if (json == NULL)
		return NULL;
	check_stack_depth();
	copy = new_node(json->kind, text_copy(json->text));
	copy->boolean = json->boolean;
	foreach_ptr(const char, key, json->keys)
		copy->keys = lappend(copy->keys, pstrdup(key));
	json_foreach(item, json)
		copy->items = lappend(copy->items, json_copy(item));
	return copy;
}

Json *
json_push(Json *array, const Json *value)
{
	if (value)
		array->items = lappend(array->items, unconstify(Json *, value));
	return array;
}

Json *
json_set(Json *object, const char *key, const Json *value)
{
	int position;

	if (value == NULL)
		return object;
	position = find_key(object, key);
	if (position >= 0)
		lfirst(list_nth_cell(object->items, position)) = unconstify(Json *, value);
	else
	{
		object->keys = lappend(object->keys, unconstify(char *, key));
		json_push(object, value);
	}
	return object;
}

Json *
json_set_string(Json *object, const char *key, const char *value)
{
	return json_set(object, key, json_new_string(value));
}

Json *
json_set_int(Json *object, const char *key, int64 value)
{
	return json_set(object, key, json_new_int(value));
}

Json *
json_set_bool(Json *object, const char *key, bool value)
{
	return json_set(object, key, json_new_bool(value));
}

void
json_remove(Json *object, const char *key)
{
	int position;

	while ((position = find_key(object, key)) >= 0)
	{
		object->keys = list_delete_nth_cell(object->keys, position);
		object->items = list_delete_nth_cell(object->items, position);
	}
}

static void
append_escape(StringInfo out, char character)
{
	static const char special[] = "\"\\\n\r\t\b\f";
	static const char letters[] = "\"\\nrtbf";
	const char *found = strchr(special, character);

	if (found == NULL)
	{
		appendStringInfo(out, "\\u%04x", character);
		return;
	}
	appendStringInfoCharMacro(out, '\\');
	appendStringInfoCharMacro(out, letters[found - special]);
}

static inline bool
needs_escape(unsigned char byte)
{
	return (byte < ' ') | (byte == '"') | (byte == '\\');
}

/* With a fixed count and no branch, the compiler tests a whole block at once. */
static bool
block_needs_escape(const char *block)
{
	unsigned char any = 0;

	for (int i = 0; i < BLOCK_BYTES; i++)
		any |= needs_escape(block[i]);
	return any != 0;
}

/* A whole prompt is written for every turn, and escape_json() is too slow: it goes byte by byte. */
static void
append_string(StringInfo out, const char *text)
{
	const char *end = text + strlen(text);

	appendStringInfoCharMacro(out, '"');
	for (;; text++)
	{
		const char *plain = text;

		while (end - text >= BLOCK_BYTES && !block_needs_escape(text))
			text += BLOCK_BYTES;
		while (!needs_escape(*text))
			text++;
		appendBinaryStringInfo(out, plain, (int) (text - plain));
		if (text == end)
			break;
		append_escape(out, *text);
	}
	appendStringInfoCharMacro(out, '"');
}

static void
append_container(StringInfo out, const Json *json)
{
	bool is_object = json->kind == JSON_KIND_OBJECT;

	check_stack_depth();
	appendStringInfoChar(out, is_object ? '{' : '[');
	for (int i = 0; i < json_length(json); i++)
	{
		if (i > 0)
			appendStringInfoChar(out, ',');
		if (is_object)
		{
			append_string(out, list_nth(json->keys, i));
			appendStringInfoChar(out, ':');
		}
		json_append_text(out, list_nth(json->items, i));
	}
	appendStringInfoChar(out, is_object ? '}' : ']');
}

void
json_append_text(StringInfo out, const Json *json)
{
	switch (json ? json->kind : JSON_KIND_NULL)
	{
		case JSON_KIND_NULL:
			appendStringInfoString(out, "null");
			break;
		case JSON_KIND_BOOL:
			appendStringInfoString(out, json->boolean ? "true" : "false");
			break;
		case JSON_KIND_NUMBER:
			appendStringInfoString(out, json->text);
			break;
		case JSON_KIND_STRING:
			append_string(out, json->text);
			break;
		case JSON_KIND_ARRAY:
		case JSON_KIND_OBJECT:
			append_container(out, json);
			break;
	}
}

char *
json_write(const Json *json)
{
	StringInfoData out;

	initStringInfo(&out);
	json_append_text(&out, json);
	return out.data;
}

const char *
json_display(const Json *json)
{
	return json_is(json, JSON_KIND_STRING) ? json->text : json_write(json);
}

/* The node poses as a number, because a number's text is written without quotes or escapes. */
Json *
json_new_written(const Json *json)
{
	char *text = json_write(json);
	Json *written = new_node(JSON_KIND_NUMBER, pstrdup(text));

	pfree(text);
	return written;
}

Jsonb *
json_to_jsonb(const Json *json)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json_write(json))));
}

Json *
json_from_jsonb(Jsonb *jsonb)
{
	return json_parse_stored(JsonbToCString(NULL, &jsonb->root, (int) VARSIZE(jsonb)));
}

size_t
json_footprint(const Json *json)
{
	size_t bytes = sizeof(Json) + (json->text ? strlen(json->text) : 0);

	check_stack_depth();
	foreach_ptr(const char, key, json->keys)
		bytes += strlen(key);
	json_foreach(item, json)
		bytes += json_footprint(item);
	return bytes;
}
