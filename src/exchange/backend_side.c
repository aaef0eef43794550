/*
 * backend_side.c
 *		A request whose reply goes to the backend that waits for it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/wait_event.h"

#include "exchange/exchange.h"
#include "exchange/shared.h"

static void
withdraw(int code, Datum ticket)
{
	LWLockReleaseAll();
	exchange_cancel(DatumGetInt32(ticket));
	exchange_abort();
}

static void
await_reply(const Transfer *transfer)
{
	for (;;)
	{
		bool delivered;

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		LWLockAcquire(exchange->lock, LW_SHARED);
		delivered = transfer->stage == TRANSFER_DELIVERED;
		LWLockRelease(exchange->lock);
		if (delivered)
			return;
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1, PG_WAIT_EXTENSION);
	}
}

static void
ask_once(const HttpRequest *request, HttpReply *reply)
{
	/* The tickets of runs are positive. */
	int32 ticket = -MyProcPid;

	if (exchange == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot reach a server without the dispatcher"),
				errhint("Add \"harness\" to shared_preload_libraries, and restart."));

	exchange_become_owner();
	PG_ENSURE_ERROR_CLEANUP(withdraw, Int32GetDatum(ticket));
	{
		Transfer *transfer = transfer_stage(ticket, MyLatch, request);

		exchange_commit();
		await_reply(transfer);
		transfer_copy_reply(transfer, reply);
	}
	PG_END_ENSURE_ERROR_CLEANUP(withdraw, Int32GetDatum(ticket));
	exchange_cancel(ticket);
}

void
exchange_call(const HttpRequest *request, HttpReply *reply)
{
	do
		ask_once(request, reply);
	while (reply->outcome == HTTP_STALE_TOKEN);
}
