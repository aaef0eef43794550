/*
 * doctor.c
 *		What harness.doctor() cannot learn in SQL.
 *
 * Only the extension's owner may call these.  Those that doctor() calls first read
 * none of its tables, so they work when the library and the extension differ in version.
 */
#include "postgres.h"

#include <curl/curl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "access/htup_details.h"
#include "catalog/pg_type_d.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "definition/spec.h"
#include "endpoint/credentials.h"
#include "endpoint/endpoint.h"
#include "endpoint/exposure.h"
#include "gate/guard_check.h"
#include "isolation/predicate_locks.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_library_facts);
PG_FUNCTION_INFO_V1(harness_key_problem);
PG_FUNCTION_INFO_V1(harness_server_exposure);
PG_FUNCTION_INFO_V1(harness_is_readable);
PG_FUNCTION_INFO_V1(harness_broken_guards);
PG_FUNCTION_INFO_V1(harness_predicate_lock_use);
PG_FUNCTION_INFO_V1(harness_present_shortages);

/* Background workers other than ours.  Parallel workers come and go, so they are left out. */
static int
count_other_workers(void)
{
	int count = 0;

	for (int i = 1; i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const char *type = GetBackgroundWorkerTypeByPid(
			pgstat_get_local_beentry_by_index(i)->backendStatus.st_procpid);

		count += type && strncmp(type, "harness ", strlen("harness ")) != 0 &&
				 strcmp(type, "parallel worker") != 0;
	}
	return count;
}

/* The dispatcher inherits the same hard limit, and raises its own up to that. */
static int64
max_open_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("could not get the limit on open files: %m"));
	return (int64) Min(limit.rlim_max, (rlim_t) PG_INT64_MAX);
}

static Datum
builtin_tools(void)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	foreach_ptr(const char, name, builtin_names())
		accumArrayResult(array, CStringGetTextDatum(name), false, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

Datum
harness_library_facts(PG_FUNCTION_ARGS)
{
	int features = curl_version_info(CURLVERSION_NOW)->features;
	Datum values[] = {CStringGetTextDatum(HARNESS_VERSION),
					  BoolGetDatum(pool != NULL),
					  Int32GetDatum(count_other_workers()),
					  Int64GetDatum(max_open_files()),
					  BoolGetDatum((features & CURL_VERSION_ASYNCHDNS) != 0),
					  BoolGetDatum((features & CURL_VERSION_SSL) != 0),
					  builtin_tools()};
	bool nulls[lengthof(values)] = {0};
	TupleDesc descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
		descriptor->natts != lengthof(values))
		elog(ERROR, "incorrect number of output arguments");
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls)));
}

Datum
harness_key_problem(PG_FUNCTION_ARGS)
{
	const char *problem = NULL;
	const Endpoint *endpoint = endpoint_find(text_to_cstring(PG_GETARG_TEXT_PP(0)), &problem);

	if (endpoint && credentials_check(endpoint, PG_GETARG_OID(1), &problem))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(problem));
}

Datum
harness_server_exposure(PG_FUNCTION_ARGS)
{
	const char *problem;
	const char *option;
	const Endpoint *endpoint = endpoint_find(text_to_cstring(PG_GETARG_TEXT_PP(0)), &problem);
	const char *found = endpoint ? exposure_in_server(endpoint, &option) : NULL;

	if (found == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(psprintf(
		"Every role can read option \"%s\" of server \"%s\". %s", option, endpoint->name, found)));
}

Datum
harness_is_readable(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(access(text_to_cstring(PG_GETARG_TEXT_PP(0)), R_OK) == 0);
}

Datum
harness_broken_guards(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(const GuardDef, guard, definition_guards())
	{
		const char *problem = guard_row_security_problem(guard);
		bool nulls[2] = {0};

		if (problem != NULL)
			tuplestore_putvalues(result->setResult, result->setDesc,
								 (Datum[]){CStringGetTextDatum(problem),
										   CStringGetTextDatum(GUARD_ROW_SECURITY_FIX)},
								 nulls);
	}
	return (Datum) 0;
}

Datum
harness_predicate_lock_use(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	int percent = predicate_locks_percent_used();
	int keeper = predicate_locks_keeper();
	Datum values[] = {Int32GetDatum(percent),
					  BoolGetDatum(percent >= PREDICATE_LOCKS_HELD_BACK_FROM),
					  Int32GetDatum(keeper)};
	bool nulls[lengthof(values)] = {[2] = keeper < 0};

	InitMaterializedSRF(fcinfo, 0);
	if (percent >= PREDICATE_LOCKS_COARSE_FROM)
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	return (Datum) 0;
}

Datum
harness_present_shortages(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(const Spell, spell, shortages_present())
	{
		const Shortage *shortage = &spell->shortage;
		Datum values[] = {CStringGetTextDatum(resource_name(shortage->resource)),
						  TimestampTzGetDatum(spell->since), Int64GetDatum(spell->failures),
						  CStringGetTextDatum(shortage->message),
						  CStringGetTextDatum(resource_advice(shortage->resource))};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
