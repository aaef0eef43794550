/*
 * type.c
 *		Converts between JSON values and values of SQL types.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "function/type.h"
#include "util/text.h"

TypeShape
type_shape(Oid type)
{
	Oid base = getBaseType(type);

	switch (base)
	{
		case JSONOID:
		case JSONBOID:
			return SHAPE_ANY;
		case BOOLOID:
			return SHAPE_BOOLEAN;
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
			return SHAPE_INTEGER;
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return SHAPE_NUMBER;

		/* These pass for arrays, but an array that is built the usual way breaks their rules. */
		case INT2VECTOROID:
		case OIDVECTOROID:
			return SHAPE_STRING;
		default:
			if (type_is_array(base))
				return SHAPE_ARRAY;
			return type_is_rowtype(base) ? SHAPE_OBJECT : SHAPE_STRING;
	}
}

static Datum
from_text(const char *text, Oid type, int32 typmod)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, unconstify(char *, text), parameter, typmod);
}

/* To JSON, 3.0 and 3e0 are integers; the input functions know only 3. */
static const char *
integer_text(const Json *value)
{
	if (value->kind == JSON_KIND_NUMBER && strpbrk(value->text, ".eE"))
		return numeric_normalize(json_as_numeric(value));
	return json_display(value);
}

static Datum
array_from_json(const Json *array, Oid element_type, int32 typmod)
{
	ArrayBuildState *state = initArrayResult(element_type, CurrentMemoryContext, false);

	json_foreach(item, array)
	{
		bool isnull;
		Datum element = type_value_from_json(item, element_type, typmod, &isnull);

		accumArrayResult(state, element, isnull, element_type, CurrentMemoryContext);
	}
	return makeArrayResult(state, CurrentMemoryContext);
}

static Datum
row_from_json(const Json *object, Oid type)
{
	TupleDesc columns = lookup_rowtype_tupdesc_copy(type, -1);
	Datum *values = palloc0(columns->natts * sizeof(Datum));
	bool *nulls = palloc(columns->natts * sizeof(bool));
	List *names = NIL;

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		nulls[i] = true;
		if (column->attisdropped)
			continue;
		names = lappend(names, NameStr(column->attname));
		values[i] = type_value_from_json(json_member(object, NameStr(column->attname)),
										 column->atttypid, column->atttypmod, &nulls[i]);
	}
	foreach_ptr(const char, key, object->keys)
	{
		if (!names_contain(names, key))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("type %s has no field \"%s\"", format_type_be(type),
						   text_clip(key, NAMEDATALEN)));
	}
	return HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
}

/* A value of another kind than the type's shape is left to the input function to judge. */
static Datum
base_value_from_json(const Json *value, TypeShape shape, Oid type, int32 typmod)
{
	if (shape == SHAPE_ANY)
		return from_text(json_write(value), type, typmod);
	if (shape == SHAPE_INTEGER)
		return from_text(integer_text(value), type, typmod);
	if (shape == SHAPE_ARRAY && value->kind == JSON_KIND_ARRAY)
		return array_from_json(value, get_element_type(type), typmod);
	if (shape == SHAPE_OBJECT && value->kind == JSON_KIND_OBJECT)
		return row_from_json(value, type);
	return from_text(json_display(value), type, typmod);
}

Datum
type_value_from_json(const Json *value, Oid type, int32 typmod, bool *isnull)
{
	Oid base = getBaseTypeAndTypmod(type, &typmod);
	TypeShape shape = type_shape(base);
	Datum result = (Datum) 0;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	*isnull = value == NULL || (value->kind == JSON_KIND_NULL && shape != SHAPE_ANY);
	if (!*isnull)
		result = base_value_from_json(value, shape, base, typmod);
	if (base != type)
		domain_check(result, *isnull, type, NULL, NULL);
	return result;
}

Json *
type_scalar_to_json(Datum value, Oid type)
{
	Oid base = getBaseType(type);
	TypeShape shape = type_shape(base);
	Oid output;
	bool is_varlena;
	const char *text;

	if (shape == SHAPE_BOOLEAN)
		return json_new_bool(DatumGetBool(value));

	/* The text of other types, such as dates, depends on settings. */
	if (shape != SHAPE_INTEGER && shape != SHAPE_NUMBER && !type_is_enum(base) && base != TEXTOID &&
		base != VARCHAROID)
		return NULL;

	getTypeOutputInfo(type, &output, &is_varlena);
	text = OidOutputFunctionCall(output, value);
	if (shape == SHAPE_STRING)
		return json_new_string(text);

	/* NaN and the infinities do not parse. */
	return json_parse(text, strlen(text), NULL);
}
