/*
 * check.c
 *		Checks JSON that a person or a model wrote, driven by tables of keys.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "definition/check.h"
#include "endpoint/exposure.h"
#include "json/datetime.h"
#include "jsonschema/schema.h"
#include "util/spelling.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define MAX_ID_BYTES 256
#define MAX_SHOWN_BYTES 60

/* Sums of such counts stay far inside an int64. */
#define MAX_COUNT INT64CONST(1000000000000000)

Json *
check_fail(Checker *checker, int sqlstate, const char *path, const char *hint, const char *format,
		   ...)
{
	StringInfoData problem;
	int needed = 0;

	initStringInfo(&problem);
	do
	{
		va_list arguments;

		enlargeStringInfo(&problem, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&problem, format, arguments);
		va_end(arguments);
	} while (needed > 0);

	/*
	 * The text may end with a validator's sentence, whose period a primary message must not
	 * have.
	 */
	if (problem.len > 1 && problem.data[problem.len - 1] == '.' &&
		problem.data[problem.len - 2] != '.')
		problem.data[--problem.len] = '\0';

	if (!checker->generated)
		ereport(ERROR, errcode(sqlstate),
				path[0] ? errmsg("invalid %s at %s: %s", checker->subject, path, problem.data)
						: errmsg("invalid %s: %s", checker->subject, problem.data),
				hint ? errhint("%s", hint) : 0);
	checker->problems = lappend(checker->problems, psprintf("%s: %s.%s%s", path, problem.data,
															hint ? " " : "", hint ? hint : ""));
	return NULL;
}

Json *
check_mismatch(Checker *checker, const Json *value, const char *path, const char *expected)
{
	const char *string = json_as_string(value);
	const Json *inside = string ? json_parse(string, strlen(string), NULL) : NULL;

	return check_refuse(checker, path, inside ? "Write the value without quotes." : NULL,
						"expected %s, found %s", expected,
						text_clip(json_write(value), MAX_SHOWN_BYTES));
}

const char *
hint_nearest(const List *names, const char *word)
{
	const char *nearest = names_nearest(names, spelling_trim(word));

	return nearest ? spelling_hint(word, nearest) : NULL;
}

void
check_spelling(Checker *checker, const char *name, const char *path, const List *names,
			   const char *what)
{
	const char *meant = spelling_variant(names, name);

	if (meant != NULL)
		check_refuse(checker, path, spelling_hint(name, meant), "\"%s\" is another spelling of %s",
					 name, what);
}

const char *
path_to_key(const char *path, const char *key)
{
	return path[0] ? psprintf("%s.%s", path, key) : key;
}

const char *
path_to_item(const char *path, int index)
{
	return psprintf("%s[%d]", path, index);
}

static void
refuse_unknown_key(Checker *checker, const char *name, const char *path, const Key *keys)
{
	List *known = NIL;
	const char *hint;

	for (const Key *key = keys; key->name; key++)
		known = lappend(known, unconstify(char *, key->name));
	hint = hint_nearest(known, name);
	name = text_clip(name, MAX_SHOWN_BYTES);
	check_refuse(checker, path_to_key(path, name),
				 hint ? hint : psprintf("The keys are: %s.", names_join(known, ", ")),
				 "unrecognized key \"%s\"", name);
}

static void
check_key_names(Checker *checker, const Json *object, const char *path, const Key *keys)
{
	json_foreach(member, object)
	{
		const char *name = json_key(member, object);
		const Key *key = keys;

		CHECK_FOR_INTERRUPTS();
		while (key->name && strcmp(key->name, name) != 0)
			key++;
		if (key->name == NULL)
			refuse_unknown_key(checker, name, path, keys);
		else if (json_member(object, name) != member)
			check_refuse(checker, path_to_key(path, name), NULL, "the key is given twice");
	}
}

/* If the checker collects its problems, the result has only the members that passed. */
Json *
check_object(Checker *checker, const Json *value, const char *path, const Key *keys)
{
	Json *normal = json_new_object();

	if (!json_is(value, JSON_KIND_OBJECT))
		return check_mismatch(checker, value, path, "an object");
	check_key_names(checker, value, path, keys);
	for (const Key *key = keys; key->name; key++)
	{
		const Json *member = json_get(value, key->name);

		if (member != NULL)
			json_set(normal, key->name, key->check(checker, member, path_to_key(path, key->name)));
		else if (key->flags & KEY_REQUIRED)
			check_refuse(checker, path_to_key(path, key->name), NULL, "a value is required");
	}
	return normal;
}

bool
check_length(Checker *checker, const Json *value, const char *path, int most)
{
	if (!json_is(value, JSON_KIND_ARRAY) || json_length(value) <= most)
		return true;
	check_fail(checker, ERRCODE_PROGRAM_LIMIT_EXCEEDED, path, NULL,
			   "expected at most %d items, found %d", most, json_length(value));
	return false;
}

/* An item with problems leaves a JSON null, so that the others keep their positions. */
Json *
check_array(Checker *checker, const Json *value, const char *path, Check *check_item)
{
	Json *normal = json_new_array();

	if (!json_is(value, JSON_KIND_ARRAY))
		return check_mismatch(checker, value, path, "an array");
	if (!check_length(checker, value, path, MAX_LIST_ITEMS))
		return NULL;
	json_foreach(item, value)
	{
		const Json *checked = check_item(checker, item, path_to_item(path, json_length(normal)));

		CHECK_FOR_INTERRUPTS();
		json_push(normal, checked ? checked : json_new_null());
	}
	return normal;
}

Json *
check_set(Checker *checker, const Json *value, const char *path, Check *check_item)
{
	return json_new_names(
		names_distinct(json_as_names(check_array(checker, value, path, check_item))));
}

Json *
check_sentences(Checker *checker, const Json *value, const char *path, Check *check_item)
{
	if (json_is(value, JSON_KIND_STRING))
		value = json_push(json_new_array(), value);
	if (!check_length(checker, value, path, MAX_SHORT_LIST_ITEMS))
		return NULL;
	return check_array(checker, value, path, check_item);
}

Json *
check_choice(Checker *checker, const Json *value, const char *path, const char *const *choices)
{
	int position = spelling_position(choices, json_display(value));
	List *quoted = NIL;

	if (position >= 0)
		return json_new_string(choices[position]);
	for (const char *const *choice = choices; *choice; choice++)
		quoted = lappend(quoted, psprintf("\"%s\"", *choice));
	return check_mismatch(checker, value, path, names_join(quoted, " or "));
}

int
choice_position(const char *const *choices, const char *choice)
{
	if (choice == NULL)
		return 0;
	for (int i = 0; choices[i]; i++)
	{
		if (strcmp(choices[i], choice) == 0)
			return i;
	}
	elog(ERROR, "unrecognized stored choice \"%s\"", choice);
}

/* 1e3 and 1000.0 are both 1000. */
static char *
plain_digits(const Json *number)
{
	return numeric_normalize(json_as_numeric(number));
}

Json *
check_integer(Checker *checker, const Json *value, const char *path, int64 least, int64 most)
{
	int64 number;

	if (!json_is(value, JSON_KIND_NUMBER) || strchr(plain_digits(value), '.'))
		return check_mismatch(checker, value, path, "a whole number");

	/* An overflow gives one of the extremes, which no caller allows. */
	number = strtoi64(plain_digits(value), NULL, 10);
	if (number < least)
		return check_mismatch(checker, value, path, psprintf("at least " INT64_FORMAT, least));
	if (number > most)
		return check_mismatch(checker, value, path, psprintf("at most " INT64_FORMAT, most));
	return json_new_int(number);
}

Json *
check_anything(Checker *checker, const Json *value, const char *path)
{
	return unconstify(Json *, value);
}

Json *
check_any_object(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_OBJECT))
		return check_mismatch(checker, value, path, "an object");
	return unconstify(Json *, value);
}

Json *
check_boolean(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_BOOL))
		return check_mismatch(checker, value, path, "true or false");
	return unconstify(Json *, value);
}

Json *
check_text(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_STRING))
		return check_refuse(checker, path, NULL, "expected a string, found %s",
							text_clip(json_write(value), MAX_SHOWN_BYTES));
	if (spelling_trim(value->text)[0] == '\0')
		return check_refuse(checker, path, NULL, "the string is empty");
	return unconstify(Json *, value);
}

Json *
check_name(Checker *checker, const Json *value, const char *path)
{
	if (check_text(checker, value, path) == NULL)
		return NULL;
	if (strlen(value->text) > MAX_LABEL_BYTES)
		return check_fail(checker, ERRCODE_PROGRAM_LIMIT_EXCEEDED, path, NULL,
						  "it is longer than %d bytes", MAX_LABEL_BYTES);
	return json_new_string(spelling_trim(value->text));
}

Json *
check_names(Checker *checker, const Json *value, const char *path)
{
	return check_set(checker, value, path, check_name);
}

/*
 * An id with white space around it is refused.  Trimming could give two tenants the same id,
 * and keeping the spaces could give one tenant two.
 */
Json *
check_id(Checker *checker, const Json *value, const char *path)
{
	if (json_is(value, JSON_KIND_NUMBER))
		value = json_new_string(plain_digits(value));
	if (check_text(checker, value, path) == NULL)
		return NULL;
	if (strlen(value->text) > MAX_ID_BYTES)
		return check_refuse(checker, path, NULL, "the id is longer than %d bytes", MAX_ID_BYTES);
	if (strcmp(spelling_trim(value->text), value->text) != 0)
		return check_refuse(checker, path, NULL, "the id %s begins or ends with white space",
							json_write(value));
	return unconstify(Json *, value);
}

Json *
check_count(Checker *checker, const Json *value, const char *path)
{
	return check_integer(checker, value, path, 0, MAX_COUNT);
}

Json *
check_amount(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_NUMBER))
		return check_mismatch(checker, value, path, "a number");
	if (plain_digits(value)[0] == '-')
		return check_mismatch(checker, value, path, "at least 0");
	return json_new_numeric(json_as_numeric(value));
}

static const char *
path_in_schema(const char *path, const SchemaViolation *place)
{
	return psprintf("%s%s", path, place->path + strspn(place->path, "$"));
}

Json *
check_usable_schema(Checker *checker, const Json *value, const char *path)
{
	const SchemaViolation *fault;

	if (!json_is(value, JSON_KIND_OBJECT))
		return check_mismatch(checker, value, path, "a JSON Schema object");
	fault = json_schema_check(json_to_jsonb(value));
	if (fault != NULL)
		return check_refuse(checker, path_in_schema(path, fault), NULL, "%s", fault->message);
	return unconstify(Json *, value);
}

/*
 * A misspelt keyword is only a warning: the standard allows any keyword, and the schema may be
 * somebody else's.
 */
Json *
check_schema(Checker *checker, const Json *value, const char *path)
{
	Json *schema = check_usable_schema(checker, value, path);

	if (schema == NULL || checker->generated)
		return schema;
	foreach_ptr(const SchemaViolation, slip, json_schema_misspellings(json_to_jsonb(schema)))
		ereport(WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ignoring unknown schema keyword in %s at %s", checker->subject,
					   path_in_schema(path, slip)),
				errhint("Perhaps you meant \"%s\".", slip->message));
	return schema;
}

typedef struct Literal
{
	PGFunction input;
	const char *text;
} Literal;

static void
read_literal(void *argument)
{
	const Literal *literal = argument;

	DirectFunctionCall3(literal->input, CStringGetDatum(literal->text),
						ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

/* Does the type's input function take the string?  Before version 16 it can only raise. */
static bool
check_input(Checker *checker, const Json *value, const char *path, PGFunction input)
{
	Literal literal = {input, value->text};
	ErrorData *error = subtransaction_try_and_undo(read_literal, &literal);

	if (error == NULL)
		return true;
	if (subtransaction_error_is_transient(error))
		ReThrowError(error);
	check_refuse(checker, path, NULL, "%s", error->message);
	return false;
}

Json *
check_jsonpath(Checker *checker, const Json *value, const char *path)
{
	if (check_text(checker, value, path) && check_input(checker, value, path, jsonpath_in))
		return unconstify(Json *, value);
	return NULL;
}

/* The year must come first: what 01/02/2026 means depends on DateStyle. */
Json *
check_timestamp(Checker *checker, const Json *value, const char *path)
{
	const char *written = spelling_trim(json_display(value));

	if (strspn(written, "0123456789") != 4 || written[4] != '-')
		return check_mismatch(checker, value, path, "a time such as \"2026-06-01T09:00:00Z\"");
	value = json_new_string(written);
	if (!check_input(checker, value, path, timestamptz_in))
		return NULL;
	return timestamp_to_json(timestamp_from_json(value));
}

void
check_no_credential(Checker *checker, const char *path, const char *found)
{
	if (found == NULL)
		return;
	exposure_hide_statement();
	check_refuse(checker, path, "Credentials belong in a user mapping.",
				 "it holds a credential, and other roles can read definitions");
}
