/*
 * origin.c
 *		What the views ask, to show a restored run as it is.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "engine/adopt.h"
#include "gate/gate.h"
#include "store/origin.h"
#include "store/server.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_current_origin);
PG_FUNCTION_INFO_V1(harness_is_in_doubt);
PG_FUNCTION_INFO_V1(harness_server_identity);

Datum
harness_current_origin(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(origin_current());
}

/*
 * Inside a run the lookup is skipped: a guard's transaction is serializable, and more reads
 * would mean more conflicts.
 */
Datum
harness_is_in_doubt(PG_FUNCTION_ARGS)
{
	const Call *call = gate_current_run() ? NULL : origin_foreign_call(PG_GETARG_INT64(0));

	PG_RETURN_BOOL(call && adopt_doubts(call));
}

Datum
harness_server_identity(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(json_write(server_identity())));
}
