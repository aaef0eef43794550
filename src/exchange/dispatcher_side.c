/*
 * dispatcher_side.c
 *		The dispatcher's side of the exchange.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/timestamp.h"

#include "exchange/dispatcher_side.h"
#include "exchange/held_reply.h"
#include "shmem/wake.h"
#include "util/compat.h"

/* For each executor's slot, the database whose replies it has yet to hear of. */
static Oid unannounced[MAX_EXECUTORS];

/* Whom to tell of a reply.  Its transfer may be gone by then. */
typedef struct Addressee
{
	Oid database;
	ExecutorSlot *sender; /* NULL if a backend waits for it */
} Addressee;

static Addressee
addressee_of(const Transfer *transfer)
{
	return (Addressee){transfer->database, transfer->sender};
}

/* The caller must not hold the exchange's lock, because wake_sender() may wait. */
static void
announce_later(Addressee addressee)
{
	Oid *pending;

	if (addressee.sender == NULL)
		return;
	pending = &unannounced[addressee.sender - pool->slots];
	if (OidIsValid(*pending) && *pending != addressee.database)
		wake_sender(addressee.sender, *pending);
	*pending = addressee.database;
}

void
exchange_announce(void)
{
	for (int i = 0; i < pool->slot_count; i++)
	{
		if (OidIsValid(unannounced[i]))
			wake_sender(&pool->slots[i], unannounced[i]);
		unannounced[i] = InvalidOid;
	}
}

/* Hands the newest accepted transfer to the next dispatcher, or reports it lost. */
static bool
give_up_one(void)
{
	Addressee addressee = {0};
	Transfer *transfer;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	transfer = transfers_pop_last(&exchange->accepted);
	if (transfer != NULL && transfer->stage == TRANSFER_QUEUED)
	{
		transfer->stage = TRANSFER_POSTED;
		transfers_insert(&exchange->posted, NULL, transfer);
	}
	else if (transfer != NULL)
	{
		addressee = addressee_of(transfer);
		transfer->mishap = MISHAP_DISPATCHER_EXITED;
		transfer_offer(transfer);
	}
	LWLockRelease(exchange->lock);

	announce_later(addressee);
	return transfer != NULL;
}

static void
hand_over_at_exit(int code, Datum arg)
{
	Transfer *transfer;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	exchange->dispatcher = NULL;
	LWLockRelease(exchange->lock);

	while (give_up_one())
		continue;
	while ((transfer = exchange_next_cancelled()) != NULL)
		transfer_free(transfer);
	exchange_announce();
}

void
exchange_serve(void)
{
	exchange_attach();
	before_shmem_exit(hand_over_at_exit, 0);

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	exchange->dispatcher = MyLatch;
	LWLockRelease(exchange->lock);
}

Transfer *
exchange_accept(void)
{
	Transfer *transfer;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	transfer = transfers_pop_first(&exchange->posted);
	if (transfer != NULL)
	{
		transfer->stage = TRANSFER_QUEUED;
		transfers_append(&exchange->accepted, transfer);
	}
	LWLockRelease(exchange->lock);
	return transfer;
}

/* A cancelled transfer whose reply is held has no errand any more, so it is freed here. */
Transfer *
exchange_next_cancelled(void)
{
	for (;;)
	{
		Transfer *transfer;

		LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
		transfer = transfers_pop_first(&exchange->cancelled);
		LWLockRelease(exchange->lock);
		if (transfer == NULL || !held_reply_drop(transfer))
			return transfer;
		transfer_free(transfer);
	}
}

bool
exchange_begin_sending(Transfer *transfer)
{
	bool wanted;

	transfer->queued_ms = Max(GetCurrentTimestamp() - transfer->posted_at, 0) / 1000;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	wanted = transfer->indexed;
	if (wanted)
		transfer->stage = TRANSFER_SENDING;
	LWLockRelease(exchange->lock);
	return wanted;
}

static void
offer_reply(Transfer *transfer)
{
	Addressee addressee = addressee_of(transfer);
	bool wanted;

	exchange_release(&transfer->request);

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	wanted = transfer->indexed;
	transfers_remove(wanted ? &exchange->accepted : &exchange->cancelled, transfer);
	if (wanted)
		transfer_offer(transfer);
	LWLockRelease(exchange->lock);

	if (wanted)
		announce_later(addressee);
	else
		transfer_free(transfer);
}

void
exchange_post_reply(Transfer *transfer, const HttpReply *reply)
{
	exchange_release(&transfer->request_body);
	if (reply_pack_or_hold(transfer, reply))
		offer_reply(transfer);
}

long
exchange_offer_held(void)
{
	foreach_ptr(Transfer, transfer, held_replies_pack())
		offer_reply(transfer);
	return held_replies_timeout();
}

long
exchange_offer_delayed(void)
{
	for (;;)
	{
		Transfer *transfer;
		long wait_ms = -1;
		Addressee addressee;

		LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
		transfer = transfer_at(exchange->delayed.first);
		if (transfer != NULL)
			wait_ms = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), transfer->due_at);
		if (wait_ms != 0)
		{
			LWLockRelease(exchange->lock);
			return wait_ms;
		}
		addressee = addressee_of(transfer);
		transfers_remove(&exchange->delayed, transfer);
		transfer_offer(transfer);
		LWLockRelease(exchange->lock);
		announce_later(addressee);
	}
}
