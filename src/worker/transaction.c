/*
 * transaction.c
 *		An executor's transactions.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "worker/round.h"

void
transaction_begin(int isolation)
{
	MemoryContext caller = CurrentMemoryContext;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	XactIsoLevel = isolation;
	MemoryContextSwitchTo(caller);
}

void
transaction_commit(Durability durability)
{
	MemoryContext caller = CurrentMemoryContext;
	const char *level = NULL;

	if (durability == DURABLE_LATER)
		level = "off";
	else if (durability == DURABLE_FOR_SURE && synchronous_commit < SYNCHRONOUS_COMMIT_ON)
		level = "on";
	if (level)
		set_config_option("synchronous_commit", level, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
						  true, 0, false);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

ErrorData *
transaction_try(void (*function)(void *), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	PG_TRY();
	{
		function(argument);
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		AbortOutOfAnyTransaction();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return error;
}
