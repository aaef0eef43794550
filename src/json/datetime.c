/*
 * datetime.c
 *		Times and intervals as JSON strings, which read the same in every session.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/timestamp.h"

#include "json/datetime.h"

Json *
timestamp_to_json(TimestampTz time)
{
	const int utc = 0;

	return json_new_string(
		JsonEncodeDateTime(NULL, TimestampTzGetDatum(time), TIMESTAMPTZOID, &utc));
}

TimestampTz
timestamp_from_json(const Json *value)
{
	return DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(value->text),
												   ObjectIdGetDatum(InvalidOid),
												   Int32GetDatum(-1)));
}

Json *
optional_timestamp_to_json(TimestampTz time)
{
	return time == 0 ? NULL : timestamp_to_json(time);
}

Json *
interval_to_json(const Interval *interval)
{
	struct pg_itm fields;
	char written[MAXDATELEN + 1];

	interval2itm(*interval, &fields);
	EncodeInterval(&fields, INTSTYLE_ISO_8601, written);
	return json_new_string(pstrdup(written));
}

Interval *
interval_from_json(const Json *value)
{
	return DatumGetIntervalP(DirectFunctionCall3(interval_in, CStringGetDatum(value->text),
												 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

double
interval_seconds(const Interval *interval)
{
	double days = (double) interval->month * DAYS_PER_MONTH + interval->day;

	return days * SECS_PER_DAY + (double) interval->time / USECS_PER_SEC;
}
