/*
 * transitions.c
 *		The tables of transitions, for the crash matrix.
 *
 * Like the fault points, this is only in test builds, and the test itself
 * creates the SQL function.
 */
#include "postgres.h"

#ifdef HARNESS_FAULT_POINTS

#include "funcapi.h"
#include "utils/builtins.h"

#include "apply/internal.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_transitions);

static void
add_table(ReturnSetInfo *result, const char *what, const char *const *names, const int *transitions)
{
	for (int from = 0; names[from]; from++)
	{
		for (int to = 0; names[to]; to++)
		{
			Datum values[] = {CStringGetTextDatum(what), CStringGetTextDatum(names[from]),
							  CStringGetTextDatum(names[to])};
			bool nulls[lengthof(values)] = {0};

			if (from != to && (transitions[from] & TO(to)))
				tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		}
	}
}

Datum
harness_transitions(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	add_table(result, "run", run_status_names, run_transitions);
	add_table(result, "step", step_status_names, step_transitions);
	add_table(result, "call", call_status_names, call_transitions);
	add_table(result, "delivery", call_status_names, delivery_transitions);
	return (Datum) 0;
}

#endif /* HARNESS_FAULT_POINTS */
