/*
 * normal.c
 *		What a function would receive: one spelling for each value, and its defaults.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "function/function.h"
#include "function/role.h"
#include "function/type.h"

static const Json *normal_value(const Json *value, Oid type);

static void
normalise_member(Json *object, const char *name, Oid type)
{
	const Json *value = json_get(object, name);

	if (value)
		json_set(object, name, normal_value(value, getBaseType(type)));
}

static const Json *
normal_row(const Json *value, Oid type)
{
	TupleDesc columns = lookup_rowtype_tupdesc_copy(type, -1);
	Json *row = json_copy(value);

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (!column->attisdropped)
			normalise_member(row, NameStr(column->attname), column->atttypid);
	}
	return row;
}

static bool
is_citext(Oid type)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return strcmp(get_func_name(input), "citextin") == 0;
}

/* A value is read under the session's settings, as the function's is, and written under these. */
static const Json *
normal_scalar(Datum datum, Oid type)
{
	int settings_level = NewGUCNestLevel();
	const Json *normal;
	Oid output;
	bool is_varlena;

	if (type_shape(type) == SHAPE_STRING && TypeCategory(type) != TYPCATEGORY_STRING)
	{
		role_set("DateStyle", "ISO, YMD");
		role_set("IntervalStyle", "postgres");
		role_set("TimeZone", "UTC");
		role_set("bytea_output", "hex");
	}
	getTypeOutputInfo(type, &output, &is_varlena);
	normal = type_scalar_to_json(datum, type);
	if (normal == NULL)
		normal = json_new_string(OidOutputFunctionCall(output, datum));
	AtEOXact_GUC(false, settings_level);
	return normal;
}

static const Json *
normal_value(const Json *value, Oid type)
{
	TypeShape shape = type_shape(type);
	bool isnull;
	Datum datum;

	check_stack_depth();
	if (shape == SHAPE_OBJECT && value->kind == JSON_KIND_OBJECT)
		return normal_row(value, type);
	if (shape == SHAPE_ANY || shape == SHAPE_ARRAY || shape == SHAPE_OBJECT)
		return value;
	if (value->kind == JSON_KIND_STRING && is_citext(type))
		return json_new_string(
			str_tolower(value->text, strlen(value->text), DEFAULT_COLLATION_OID));

	datum = type_value_from_json(value, type, -1, &isnull);
	return isnull ? value : normal_scalar(datum, type);
}

Json *
function_normal_values(const Function *function, const Json *values)
{
	Json *normal = json_copy(values);

	foreach_ptr(const FunctionArgument, argument, function->arguments)
		normalise_member(normal, argument->name, argument->type);
	return normal;
}

Json *
function_fill_defaults(const Function *function, const Json *values)
{
	Json *filled = json_copy(values);

	for (int i = 0; i < list_length(function->arguments); i++)
	{
		const FunctionArgument *argument = list_nth(function->arguments, i);
		Oid type = getBaseType(argument->type);
		bool is_json = type_shape(type) == SHAPE_ANY;
		Expr *expression = argument->has_default ? function_default(function, i) : NULL;
		const Const *value;
		const Json *json;

		if (expression == NULL || (is_json ? json_member : json_get)(values, argument->name) ||
			contain_volatile_functions((Node *) expression))
			continue;
		value = (const Const *) evaluate_expr(expression, argument->type, -1, InvalidOid);
		if (value->constisnull)
			continue;
		if (type_shape(type) == SHAPE_ARRAY)
		{
			json_set(filled, argument->name,
					 json_parse_stored(TextDatumGetCString(
						 OidFunctionCall1(F_ARRAY_TO_JSON_ANYARRAY, value->constvalue))));
			continue;
		}
		json = normal_scalar(value->constvalue, type);
		json_set(filled, argument->name, is_json ? json_parse_stored(json_display(json)) : json);
	}
	return filled;
}
