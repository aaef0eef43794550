/*
 * schema.c
 *		Derives the JSON Schema of a function's arguments from their types.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "function/function.h"
#include "function/type.h"

/* Where JSON Schema has no format for a type, a sentence tells the model what to write. */
static const struct
{
	Oid type;
	const char *format;
	const char *description;
} string_types[] = {
	{TEXTOID, NULL, NULL},
	{VARCHAROID, NULL, NULL},
	{BPCHAROID, NULL, NULL},
	{NAMEOID, NULL, NULL},
	{UUIDOID, "uuid", NULL},
	{DATEOID, "date", NULL},
	{TIMESTAMPTZOID, "date-time", NULL},
	{TIMETZOID, "time", NULL},
	{INTERVALOID, "duration", NULL},
	{TIMESTAMPOID, NULL, "A date and time with no time zone, such as 2030-01-31T14:30:00."},
	{TIMEOID, NULL, "A time of day, such as 14:30:00."},
	{BYTEAOID, NULL, "Bytes, as \\x followed by hexadecimal digits."},
};

static const struct
{
	Oid type;
	int64 minimum;
	int64 maximum;
} integer_types[] = {
	{INT2OID, PG_INT16_MIN, PG_INT16_MAX},
	{INT4OID, PG_INT32_MIN, PG_INT32_MAX},
	{INT8OID, PG_INT64_MIN, PG_INT64_MAX},
	{OIDOID, 0, PG_UINT32_MAX},
};

static Json *type_schema(Oid type, int32 typmod, bool *not_null);

void
schema_add_description(Json *schema, const char *sentence)
{
	const char *before = json_get_string(schema, "description");

	if (sentence)
		json_set_string(schema, "description",
						before ? psprintf("%s %s", before, sentence) : sentence);
}

static Json *
schema_of_type(const char *name)
{
	return json_set_string(json_new_object(), "type", name);
}

static void
allow_null(Json *schema)
{
	Json *type = json_get(schema, "type");
	Json *choices = json_get(schema, "enum");

	if (type)
		json_set(schema, "type",
				 json_push(json_push(json_new_array(), type), json_new_string("null")));
	if (choices)
		json_push(choices, json_new_null());
}

static Json *
object_schema(Json *properties, Json *required)
{
	Json *schema = json_set(schema_of_type("object"), "properties", properties);

	if (json_length(required) > 0)
		json_set(schema, "required", required);
	return json_set_bool(schema, "additionalProperties", false);
}

static Json *
integer_schema(Oid type)
{
	Json *schema = schema_of_type("integer");

	for (size_t i = 0; i < lengthof(integer_types); i++)
	{
		if (integer_types[i].type != type)
			continue;
		json_set_int(schema, "minimum", integer_types[i].minimum);
		json_set_int(schema, "maximum", integer_types[i].maximum);
	}
	return schema;
}

static int
compare_enum_order(const ListCell *a, const ListCell *b)
{
	float4 first = ((Form_pg_enum) lfirst(a))->enumsortorder;
	float4 second = ((Form_pg_enum) lfirst(b))->enumsortorder;

	return (first > second) - (first < second);
}

static Json *
enum_labels(Oid type)
{
	CatCList *tuples = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	Json *labels = json_new_array();
	List *members = NIL;

	for (int i = 0; i < tuples->n_members; i++)
		members = lappend(members, GETSTRUCT(&tuples->members[i]->tuple));
	list_sort(members, compare_enum_order);
	foreach_ptr(FormData_pg_enum, member, members)
		json_push(labels, json_new_string(pstrdup(NameStr(member->enumlabel))));
	ReleaseSysCacheList(tuples);
	return labels;
}

static Json *
string_schema(Oid type, int32 typmod)
{
	Json *schema = schema_of_type("string");

	if (type_is_enum(type))
		return json_set(schema, "enum", enum_labels(type));
	if ((type == VARCHAROID || type == BPCHAROID) && typmod >= VARHDRSZ)
		json_set_int(schema, "maxLength", typmod - VARHDRSZ);
	if (type == NAMEOID)
		json_set_int(schema, "maxLength", NAMEDATALEN - 1);

	for (size_t i = 0; i < lengthof(string_types); i++)
	{
		if (string_types[i].type != type)
			continue;
		json_set_string(schema, "format", string_types[i].format);
		schema_add_description(schema, string_types[i].description);
		return schema;
	}
	schema_add_description(
		schema, psprintf("A literal of the PostgreSQL type %s.", format_type_be_qualified(type)));
	return schema;
}

/* A field may be null or left out, unless its column or its domain is NOT NULL. */
static Json *
row_schema(Oid type)
{
	TupleDesc columns = lookup_rowtype_tupdesc(type, -1);
	Json *properties = json_new_object();
	Json *required = json_new_array();

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		const char *name = pstrdup(NameStr(column->attname));
		bool not_null;
		Json *field;

		if (column->attisdropped)
			continue;
		field = type_schema(column->atttypid, column->atttypmod, &not_null);
		schema_add_description(
			field, GetComment(get_typ_typrelid(type), RelationRelationId, column->attnum));
		if (not_null || column->attnotnull)
			json_push(required, json_new_string(name));
		else
			allow_null(field);
		json_set(properties, name, field);
	}
	ReleaseTupleDesc(columns);
	return object_schema(properties, required);
}

static Json *
base_type_schema(Oid type, int32 typmod)
{
	bool not_null;

	switch (type_shape(type))
	{
		case SHAPE_ANY:
			return json_new_object();
		case SHAPE_BOOLEAN:
			return schema_of_type("boolean");
		case SHAPE_INTEGER:
			return integer_schema(type);
		case SHAPE_NUMBER:
			return schema_of_type("number");
		case SHAPE_STRING:
			return string_schema(type, typmod);
		case SHAPE_ARRAY:
			return json_set(schema_of_type("array"), "items",
							type_schema(get_element_type(type), typmod, &not_null));
		case SHAPE_OBJECT:
			return row_schema(type);
	}
	pg_unreachable();
}

/* The schema admits no null; *not_null says whether the type itself forbids it. */
static Json *
type_schema(Oid type, int32 typmod, bool *not_null)
{
	Oid base = getBaseTypeAndTypmod(type, &typmod);
	Json *schema;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	schema = base_type_schema(base, typmod);
	if (type >= FirstNormalObjectId)
		schema_add_description(schema, GetComment(type, TypeRelationId, 0));
	*not_null = base != type && domain_narrow_schema(type, schema);
	return schema;
}

/* Only a literal is shown: anything else may differ by the time of the call. */
static Json *
literal_default(const Function *function, int position, Oid type)
{
	Node *expression = strip_implicit_coercions((Node *) function_default(function, position));
	Const *literal = (Const *) expression;
	TypeShape shape = type_shape(type);

	if (!IsA(expression, Const) || literal->constisnull)
		return NULL;
	if (type_shape(literal->consttype) != shape && shape != SHAPE_NUMBER)
		return NULL;
	return type_scalar_to_json(literal->constvalue, literal->consttype);
}

Json *
function_input_schema(const Function *function)
{
	Json *properties = json_new_object();
	Json *required = json_new_array();

	for (int i = 0; i < list_length(function->arguments); i++)
	{
		const FunctionArgument *argument = list_nth(function->arguments, i);
		bool not_null;
		Json *schema = type_schema(argument->type, -1, &not_null);

		/* Many models write null for what they mean to leave out. */
		if (argument->has_default)
		{
			allow_null(schema);
			json_set(schema, "default", literal_default(function, i, argument->type));
		}
		else
			json_push(required, json_new_string(argument->name));
		json_set(properties, argument->name, schema);
	}
	return object_schema(properties, required);
}
