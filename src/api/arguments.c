/*
 * arguments.c
 *		Reads the arguments of SQL-callable functions.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "definition/check.h"
#include "util/settings.h"
#include "util/spelling.h"

/* Even a short value takes some 70 bytes once parsed, so a limit on size is not enough. */
#define MAX_JSON_VALUES 1000000

static const char *
name_of_argument(FunctionCallInfo fcinfo, int position)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	get_func_arg_info(tuple, &types, &names, &modes);
	return names ? names[position] : psprintf("$%d", position + 1);
}

/* A stored value is measured without being fetched. */
static size_t
size_of_argument(FunctionCallInfo fcinfo, int position)
{
	return toast_raw_datum_size(PG_GETARG_DATUM(position)) - VARHDRSZ;
}

static bool
is_too_large(size_t bytes)
{
	return bytes > (size_t) harness_max_input_kb * 1024;
}

void
argument_check_size(const char *what, size_t bytes)
{
	if (is_too_large(bytes))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s cannot be larger than %d kB", what, harness_max_input_kb),
				errdetail("It has at least %zu bytes.", bytes),
				errhint("Keep large data in a table that a tool reads, or raise \"%s\".",
						"harness.max_input_size"));
}

static Datum
limited_datum(FunctionCallInfo fcinfo, int position)
{
	size_t bytes = size_of_argument(fcinfo, position);

	if (is_too_large(bytes))
		argument_check_size(psprintf("argument \"%s\"", name_of_argument(fcinfo, position)), bytes);
	return PG_GETARG_DATUM(position);
}

Datum
required_datum(FunctionCallInfo fcinfo, int position, const char *name)
{
	if (PG_ARGISNULL(position))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"%s\" must not be null", name));
	return PG_GETARG_DATUM(position);
}

char *
required_text(FunctionCallInfo fcinfo, int position, const char *name)
{
	required_datum(fcinfo, position, name);
	return optional_text(fcinfo, position);
}

int64
required_bigint(FunctionCallInfo fcinfo, int position, const char *name)
{
	return DatumGetInt64(required_datum(fcinfo, position, name));
}

char *
optional_text(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : TextDatumGetCString(limited_datum(fcinfo, position));
}

char *
optional_label(FunctionCallInfo fcinfo, int position)
{
	if (!PG_ARGISNULL(position) && size_of_argument(fcinfo, position) > MAX_LABEL_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("argument \"%s\" cannot be longer than %d bytes",
					   name_of_argument(fcinfo, position), MAX_LABEL_BYTES));
	return optional_text(fcinfo, position);
}

ArrayType *
argument_array(FunctionCallInfo fcinfo, int position)
{
	ArrayType *array = DatumGetArrayTypeP(limited_datum(fcinfo, position));

	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > MAX_LIST_ITEMS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("argument \"%s\" cannot have more than %d elements",
					   name_of_argument(fcinfo, position), MAX_LIST_ITEMS));
	return array;
}

char *
required_name(FunctionCallInfo fcinfo, int position, const char *name)
{
	required_datum(fcinfo, position, name);
	return optional_name(fcinfo, position);
}

char *
optional_name(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : spelling_trim(optional_label(fcinfo, position));
}

const char *
argument_owner_id(const char *text, const char *name)
{
	Checker checker = {.subject = psprintf("argument \"%s\"", name)};

	return text ? check_id(&checker, json_new_string(text), "")->text : NULL;
}

Json *
argument_json(const char *text, const char *name)
{
	const char *problem;
	Json *json;

	if (json_count_values(text) > MAX_JSON_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the JSON of argument \"%s\" cannot have more than %d values", name,
					   MAX_JSON_VALUES),
				errhint("Keep large data in a table that a tool reads."));
	json = json_parse(text, strlen(text), &problem);
	if (json == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot read the JSON of argument \"%s\"", name), errdetail("%s", problem));
	return json;
}

Json *
optional_json(FunctionCallInfo fcinfo, int position, const char *name)
{
	const char *text = optional_text(fcinfo, position);
	Json *json = text ? argument_json(text, name) : NULL;

	return json_is(json, JSON_KIND_NULL) ? NULL : json;
}

TimestampTz
argument_time_after(Datum interval, TimestampTz now)
{
	return DatumGetTimestampTz(
		DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(now), interval));
}
