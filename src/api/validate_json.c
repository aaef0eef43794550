/*
 * validate_json.c
 *		harness.validate_json().
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "jsonschema/schema.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_validate_json);

Datum
harness_validate_json(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	List *violations = json_schema_validate(PG_GETARG_JSONB_P(0), PG_GETARG_JSONB_P(1));

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(SchemaViolation, violation, violations)
	{
		Datum values[] = {CStringGetTextDatum(violation->path),
						  CStringGetTextDatum(violation->message)};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
