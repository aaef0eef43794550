/*
 * define.c
 *		The SQL functions that write definitions.
 *
 * Their arguments travel as one JSON object, under the names that the
 * extension's script gives them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "funcapi.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "budget/recount.h"
#include "definition/define.h"
#include "definition/spec.h"
#include "gate/guard_check.h"
#include "gate/lookup.h"
#include "json/datetime.h"
#include "store/definition.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_define_model);
PG_FUNCTION_INFO_V1(harness_define_tool);
PG_FUNCTION_INFO_V1(harness_define_agent);
PG_FUNCTION_INFO_V1(harness_define_guard);
PG_FUNCTION_INFO_V1(harness_define_budget);
PG_FUNCTION_INFO_V1(harness_define_hook);
PG_FUNCTION_INFO_V1(harness_undefine);
PG_FUNCTION_INFO_V1(harness_definition_changed);

static Json *
texts_to_json(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Json *json = json_new_array();
	Datum element;
	bool isnull;

	while (array_iterate(iterator, &element, &isnull))
		json_push(json, isnull ? json_new_null() : json_new_string(TextDatumGetCString(element)));
	return json;
}

static Json *
number_to_json(const char *name, Numeric number)
{
	if (numeric_is_nan(number) || numeric_is_inf(number))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" must be a finite number", name));
	return json_new_numeric(number);
}

static Json *
argument_to_json(FunctionCallInfo fcinfo, int position, const char *name, Oid type)
{
	Datum value = PG_GETARG_DATUM(position);

	switch (type)
	{
		case BOOLOID:
			return json_new_bool(DatumGetBool(value));
		case INT8OID:
			return json_new_int(DatumGetInt64(value));
		case NUMERICOID:
			return number_to_json(name, DatumGetNumeric(value));
		case INTERVALOID:
			return interval_to_json(DatumGetIntervalP(value));
		case TEXTARRAYOID:
			return texts_to_json(argument_array(fcinfo, position));
		default:
			/* text, harness.function_name and harness.any_json are stored alike. */
			if (TypeCategory(type) == TYPCATEGORY_STRING)
				return json_new_string(optional_text(fcinfo, position));
			return argument_json(optional_text(fcinfo, position), name);
	}
}

/* Those that are not NULL. */
static Json *
collect_arguments(FunctionCallInfo fcinfo)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Json *arguments = json_new_object();
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	get_func_arg_info(tuple, &types, &names, &modes);
	for (int i = 0; i < PG_NARGS(); i++)
	{
		if (!PG_ARGISNULL(i))
			json_set(arguments, names[i], argument_to_json(fcinfo, i, names[i], types[i]));
	}
	return arguments;
}

static Datum
define(DefinitionKind kind, FunctionCallInfo fcinfo)
{
	access_require_admin_command("change definitions");
	definition_define(kind, collect_arguments(fcinfo));
	PG_RETURN_VOID();
}

Datum
harness_define_model(PG_FUNCTION_ARGS)
{
	return define(DEFINITION_MODEL, fcinfo);
}

Datum
harness_define_tool(PG_FUNCTION_ARGS)
{
	return define(DEFINITION_TOOL, fcinfo);
}

Datum
harness_define_agent(PG_FUNCTION_ARGS)
{
	return define(DEFINITION_AGENT, fcinfo);
}

Datum
harness_define_guard(PG_FUNCTION_ARGS)
{
	const char *name = optional_name(fcinfo, 0);
	const GuardDef *old;
	const GuardDef *guard;
	const char *problem;

	access_require_admin_command("change definitions");
	store_definitions_lock();
	old = definition_find(DEFINITION_GUARD, name);
	definition_define(DEFINITION_GUARD, collect_arguments(fcinfo));
	guard = definition_require(DEFINITION_GUARD, name);
	lookup_prepare(guard, old);
	problem = guard_row_security_problem(guard);
	if (problem != NULL)
		ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("row-level security would break guard \"%s\"", name),
				errdetail_internal("%s", problem), errhint(GUARD_ROW_SECURITY_FIX));
	PG_RETURN_VOID();
}

Datum
harness_define_budget(PG_FUNCTION_ARGS)
{
	const char *name = optional_name(fcinfo, 0);
	const BudgetDef *old;

	access_require_admin_command("change definitions");
	store_definitions_lock();
	old = definition_budget(name);
	if (old != NULL)
		budget_divide(old);
	definition_define(DEFINITION_BUDGET, collect_arguments(fcinfo));
	budget_recount(definition_require_budget(name), old);
	PG_RETURN_VOID();
}

Datum
harness_define_hook(PG_FUNCTION_ARGS)
{
	return define(DEFINITION_HOOK, fcinfo);
}

Datum
harness_undefine(PG_FUNCTION_ARGS)
{
	access_require_admin_command("change definitions");
	definition_undefine(collect_arguments(fcinfo));
	PG_RETURN_VOID();
}

/* Empties every process's cache of definitions, whoever wrote to the table. */
Datum
harness_definition_changed(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" was not called by trigger manager", "definition_changed"));
	CacheInvalidateRelcache(((TriggerData *) fcinfo->context)->tg_relation);
	return PointerGetDatum(NULL);
}
