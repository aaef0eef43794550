/*
 * redeliver.c
 *		redeliver().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "api/access.h"
#include "api/arguments.h"
#include "definition/hook.h"
#include "engine/command.h"
#include "engine/drive.h"
#include "engine/run_lock.h"
#include "store/delivery.h"

PG_FUNCTION_INFO_V1(harness_redeliver);

Datum
harness_redeliver(PG_FUNCTION_ARGS)
{
	const char *hook = optional_name(fcinfo, 0);
	int64 run_id = PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1);
	int64 delivery_id = PG_ARGISNULL(2) ? 0 : PG_GETARG_INT64(2);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness redeliver", ALLOCSET_DEFAULT_SIZES);
	int64 count = 0;

	access_require_admin_command("redeliver events");
	if (PG_ARGISNULL(0) && PG_ARGISNULL(1) && PG_ARGISNULL(2))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a hook, a run or a delivery must be given"));
	if (hook)
		definition_require_hook(hook);

	/* The store takes an id of 0 to mean "any", but a 0 that the user gave matches nothing. */
	if ((!PG_ARGISNULL(1) && run_id == 0) || (!PG_ARGISNULL(2) && delivery_id == 0))
		PG_RETURN_INT64(0);

	foreach_ptr(const Undelivered, of_run, store_undelivered(hook, run_id, delivery_id))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		drive_redelivery(run_lock(of_run->run_id),
						 json_set(command_new("redeliver"), "deliveries", of_run->ids));
		count += json_length(of_run->ids);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	PG_RETURN_INT64(count);
}
