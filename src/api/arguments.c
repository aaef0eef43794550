/*
 * arguments.c
 *		Reads the arguments of SQL-callable functions.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "definition/check.h"
#include "util/spelling.h"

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
	return TextDatumGetCString(required_datum(fcinfo, position, name));
}

int64
required_bigint(FunctionCallInfo fcinfo, int position, const char *name)
{
	return DatumGetInt64(required_datum(fcinfo, position, name));
}

char *
optional_text(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : TextDatumGetCString(PG_GETARG_DATUM(position));
}

char *
required_name(FunctionCallInfo fcinfo, int position, const char *name)
{
	return spelling_trim(required_text(fcinfo, position, name));
}

char *
optional_name(FunctionCallInfo fcinfo, int position)
{
	return PG_ARGISNULL(position) ? NULL : spelling_trim(optional_text(fcinfo, position));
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
	Json *json = json_parse(text, strlen(text), &problem);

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
