/*
 * transaction.c
 *		A worker's transactions.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "shmem/durable.h"
#include "shmem/pool.h"
#include "store/installation.h"
#include "worker/transaction.h"

void
transaction_begin(int isolation)
{
	MemoryContext caller = CurrentMemoryContext;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	XactIsoLevel = isolation;
	MemoryContextSwitchTo(caller);
}

/*
 * A cancellation ends the commit's wait for a standby, but not this one.  A
 * transaction that wrote nothing may still act on what an earlier one wrote.
 */
static void
wait_until_durable(bool has_written)
{
	HOLD_CANCEL_INTERRUPTS();
	if (has_written)
		durable_wait_for(XactLastCommitEnd);
	else
		durable_wait_for_all();
	RESUME_CANCEL_INTERRUPTS();
}

void
transaction_commit(Durability durability)
{
	MemoryContext caller = CurrentMemoryContext;
	bool has_written = TransactionIdIsValid(GetTopTransactionIdIfAny());
	TimestampTz began_at = GetCurrentTimestamp();
	const char *level = NULL;

	if (durability == DURABLE_LATER)
		level = "off";
	else if (durability == DURABLE_FOR_SURE && synchronous_commit < SYNCHRONOUS_COMMIT_ON)
		level = "on";
	if (level)
		set_config_option("synchronous_commit", level, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
						  true, 0, false);
	CommitTransactionCommand();
	if (durability == DURABLE_FOR_SURE)
		wait_until_durable(has_written);
	if (has_written && durability != DURABLE_LATER)
		pool_note_commit(GetCurrentTimestamp() - began_at);
	MemoryContextSwitchTo(caller);
}

/* What an executor has in memory goes by ids, which a new installation gives out again. */
bool
transaction_lock_installation(void)
{
	static uint64 served;

	if (!installation_lock())
		return false;
	if (served == 0)
		served = installation_get()->generation;
	if (served != installation_get()->generation)
		proc_exit(0);

	/* Always the first table, so that whoever locks several can do so without a deadlock. */
	LockRelationOid(installation_relation("queue"), AccessShareLock);
	return true;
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
