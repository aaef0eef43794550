/*
 * inside.c
 *		What tools, guards and checks can call: current_run(), calls_of() and claim().
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "definition/spec.h"
#include "gate/gate.h"
#include "gate/lookup.h"
#include "isolation/exclusion.h"
#include "json/convert.h"
#include "store/lease.h"
#include "store/run.h"
#include "util/text.h"

#define MAX_RESOURCE_BYTES 1000

PG_FUNCTION_INFO_V1(harness_current_run);
PG_FUNCTION_INFO_V1(harness_calls_of);
PG_FUNCTION_INFO_V1(harness_calls_since);
PG_FUNCTION_INFO_V1(harness_calls_with);
PG_FUNCTION_INFO_V1(harness_claim);

Datum
harness_current_run(PG_FUNCTION_ARGS)
{
	if (gate_current_run() == NULL)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(store_run_row(gate_current_run()));
}

/* A misspelt name would find no calls, and the guard would always pass.  So it is an error. */
static void
refuse_unknown_names(const Lookup *lookup)
{
	List *arguments = tool_argument_names(definition_require_tool(lookup->tool));
	const char *hint;

	if (lookup->argument == NULL || arguments == NIL || names_contain(arguments, lookup->argument))
		return;
	hint = hint_nearest(arguments, lookup->argument);
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("tool \"%s\" has no argument \"%s\"", lookup->tool, lookup->argument),
			hint ? errhint("%s", hint) : 0);
}

static Datum
calls_of(FunctionCallInfo fcinfo, Lookup lookup)
{
	lookup.tool = required_name(fcinfo, 0, "tool");
	if (!gate_in_guard())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("calls_of() can be called only in a guard"),
				errdetail("It shows the calls of every run, whoever started it."),
				errhint("Elsewhere, read harness.actions."));
	refuse_unknown_names(&lookup);
	exclusion_touch_calls_of(lookup.tool);
	InitMaterializedSRF(fcinfo, 0);
	lookup_calls(gate_current_run(), &lookup, ((ReturnSetInfo *) fcinfo->resultinfo)->setResult);
	return (Datum) 0;
}

Datum
harness_calls_of(PG_FUNCTION_ARGS)
{
	return calls_of(fcinfo, (Lookup){.since = DT_NOBEGIN});
}

Datum
harness_calls_since(PG_FUNCTION_ARGS)
{
	return calls_of(fcinfo,
					(Lookup){.since = DatumGetTimestampTz(required_datum(fcinfo, 1, "since"))});
}

Datum
harness_calls_with(PG_FUNCTION_ARGS)
{
	Lookup lookup = {.argument = required_name(fcinfo, 1, "argument")};

	lookup.value = json_convert(json_converter(get_fn_expr_argtype(fcinfo->flinfo, 2)),
								required_datum(fcinfo, 2, "value"), false);
	lookup.since = DatumGetTimestampTz(required_datum(fcinfo, 3, "since"));
	return calls_of(fcinfo, lookup);
}

Datum
harness_claim(PG_FUNCTION_ARGS)
{
	const char *resource = required_text(fcinfo, 0, "resource");
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz expires_at = argument_time_after(required_datum(fcinfo, 1, "ttl"), now);

	if (gate_current_run() == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("claim() can be called only in a guard or tool"));
	if (expires_at <= now)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"ttl\" must be positive"));
	if (strlen(resource) > MAX_RESOURCE_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the name of a resource cannot be longer than %d bytes", MAX_RESOURCE_BYTES));
	PG_RETURN_BOOL(lease_take(unconstify(Run *, gate_current_run()), resource, now, expires_at));
}
