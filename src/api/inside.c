/*
 * inside.c
 *		What tools, guards and checks can call: current_run(), calls_of() and claim().
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "gate/gate.h"
#include "isolation/exclusion.h"
#include "store/lease.h"
#include "store/run.h"

#define MAX_RESOURCE_BYTES 1000

PG_FUNCTION_INFO_V1(harness_current_run);
PG_FUNCTION_INFO_V1(harness_calls_of);
PG_FUNCTION_INFO_V1(harness_claim);

Datum
harness_current_run(PG_FUNCTION_ARGS)
{
	if (gate_current_run() == NULL)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(store_run_row(gate_current_run()));
}

Datum
harness_calls_of(PG_FUNCTION_ARGS)
{
	const char *tool = required_name(fcinfo, 0, "tool");
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	if (!gate_in_guard())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("calls_of() can be called only in a guard"),
				errdetail("It shows the calls of every run, whoever started it."),
				errhint("Elsewhere, read harness.actions."));

	/* A misspelt name would otherwise let every call pass. */
	definition_require_tool(tool);
	exclusion_touch_calls_of(tool);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(HeapTupleHeaderData, action, store_performed_actions(gate_current_run(), tool))
	{
		HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(action), .t_data = action};

		tuplestore_puttuple(result->setResult, &tuple);
	}
	return (Datum) 0;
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
