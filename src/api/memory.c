/*
 * memory.c
 *		remember(), recall() and forget().
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/start.h"
#include "gate/gate.h"
#include "store/memory.h"
#include "store/memory_words.h"
#include "store/separation.h"
#include "tool/tool.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_remember);
PG_FUNCTION_INFO_V1(harness_recall);
PG_FUNCTION_INFO_V1(harness_forget);
PG_FUNCTION_INFO_V1(harness_memory_words);

/* From the arguments user_id and tenant_id, which follow the first.  A run has its own. */
static MemoryScope
scope_of_call(FunctionCallInfo fcinfo)
{
	const Run *run = gate_current_run();
	const char *user_id = argument_owner_id(optional_text(fcinfo, 1), "user_id");
	const char *tenant_id = argument_owner_id(optional_text(fcinfo, 2), "tenant_id");

	if (run == NULL)
	{
		access_require(ACCESS_RUN);
		return (MemoryScope){GetUserNameFromId(GetUserId(), false), GetUserId(),
							 start_tenant(tenant_id), user_id};
	}
	if ((user_id && !text_equal(user_id, run->user_id)) ||
		(tenant_id && !text_equal(tenant_id, run->tenant_id)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot reach the memory of another user or tenant inside a run"));
	tool_check_memory(run);
	return memory_scope_of(run);
}

Datum
harness_remember(PG_FUNCTION_ARGS)
{
	MemoryScope scope = scope_of_call(fcinfo);

	access_require_primary("change memory");
	separation_keep();
	PG_RETURN_INT64(memory_remember(&scope, required_text(fcinfo, 0, "content")));
}

Datum
harness_recall(PG_FUNCTION_ARGS)
{
	MemoryScope scope = scope_of_call(fcinfo);
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(const Recollection, memory,
				memory_recall(&scope, required_text(fcinfo, 0, "query"),
							  required_bigint(fcinfo, 3, "max_rows")))
	{
		Datum values[] = {Int64GetDatum(memory->id), CStringGetTextDatum(memory->content),
						  Float4GetDatum(memory->rank), TimestampTzGetDatum(memory->created_at)};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

Datum
harness_forget(PG_FUNCTION_ARGS)
{
	MemoryScope scope = scope_of_call(fcinfo);

	access_require_primary("change memory");
	PG_RETURN_BOOL(memory_forget(&scope, required_bigint(fcinfo, 0, "memory")));
}

Datum
harness_memory_words(PG_FUNCTION_ARGS)
{
	PG_RETURN_DATUM(memory_words(required_text(fcinfo, 0, "content")));
}
