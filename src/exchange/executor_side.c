/*
 * executor_side.c
 *		The executors' side of the exchange.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/timestamp.h"

#include "exchange/exchange.h"
#include "exchange/shared.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "util/text.h"

/* How far to look for replies to our own requests, so that the oldest do not wait long. */
#define MAX_PASSED_OVER 512

/* What this process owns.  No other follows these links, so they need no lock. */
static TransferList staged;
static TransferList taken;

/*
 * At exit we cannot tell whether the transaction that staged a request has committed.  So each
 * staged request gets a reply.  If it has not committed, no call has that ticket, and the
 * reply is ignored.
 */
static void
hand_over_at_exit(int code, Datum arg)
{
	bool any = DsaPointerIsValid(staged.first);
	Transfer *transfer;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	while ((transfer = transfers_pop_first(&staged)) != NULL)
	{
		transfer->mishap = MISHAP_EXECUTOR_EXITED;
		if (transfer->indexed)
			transfer_offer(transfer);
		else
			transfer_free(transfer);
	}
	LWLockRelease(exchange->lock);

	exchange_abort();
	if (any)
		wake_for_replies(MyDatabaseId);
}

void
exchange_become_owner(void)
{
	static bool registered = false;

	if (registered)
		return;
	exchange_attach();
	before_shmem_exit(hand_over_at_exit, 0);
	registered = true;
}

Transfer *
transfer_stage(int64 ticket, Latch *waiter, const HttpRequest *request)
{
	dsa_pointer pointer;
	Transfer *transfer;

	exchange_become_owner();
	pointer = dsa_allocate(exchange_area, sizeof(Transfer));
	transfer = transfer_at(pointer);
	*transfer = (Transfer){.self = pointer,
						   .stage = TRANSFER_STAGED,
						   .database = MyDatabaseId,
						   .ticket = ticket,
						   .hook_server = request->is_delivery ? request->server : InvalidOid,
						   .waiter = waiter};

	/* If packing fails, it stays out of the index and is freed like a cancelled one. */
	transfers_append(&staged, transfer);
	transfer_pack_request(transfer, request);

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	transfer_index(transfer);
	LWLockRelease(exchange->lock);
	return transfer;
}

void
exchange_stage(int64 ticket, int64 run_id, const char *tenant, int priority,
			   const HttpRequest *request)
{
	Transfer *transfer = transfer_stage(ticket, NULL, request);

	transfer->run_id = run_id;
	transfer->priority = priority;
	transfer->sender = my_slot;
	transfer->tenant = text_hash(tenant, 0);
}

static bool
is_for_another(const Transfer *transfer)
{
	return transfer->sender != my_slot && pool_slot_attends(transfer->sender, MyDatabaseId);
}

typedef struct Taking
{
	Transfer *first;
	bool any_passed; /* over, for another executor */
	bool any_unseen;
} Taking;

/* Another executor's reply is taken only if it was offered before "stale". */
static Taking
take_offered(int limit, TimestampTz stale)
{
	TransferList *offered = reply_list(MyDatabaseId);
	Transfer *next = transfer_at(offered->first);
	Transfer *first = NULL;
	int passed = 0;

	while (next != NULL && limit > 0 && passed < MAX_PASSED_OVER)
	{
		Transfer *transfer = next;

		next = transfer_at(transfer->next);
		if (transfer->database != MyDatabaseId)
			continue;
		if (transfer->offered_at > stale && is_for_another(transfer))
		{
			passed++;
			continue;
		}
		transfers_remove(offered, transfer);
		transfers_append(&taken, transfer);
		transfer->stage = TRANSFER_TAKEN;
		first = first ? first : transfer;
		limit--;
	}
	return (Taking){first, passed > 0, next != NULL};
}

List *
exchange_take(int limit, bool is_idle, bool *any_left)
{
	TimestampTz now = GetCurrentTimestamp();
	List *replies = NIL;
	Taking taking;

	exchange_become_owner();
	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	taking = take_offered(limit, DT_NOBEGIN);
	if (taking.first == NULL && taking.any_passed && is_idle)
		taking = take_offered(limit, TimestampTzPlusMilliseconds(now, -REPLY_RESERVED_MS));
	LWLockRelease(exchange->lock);

	*any_left = taking.first != NULL && taking.any_unseen;
	if (taking.any_passed)
		wake_at(TimestampTzPlusMilliseconds(now, REPLY_RESERVED_MS));

	for (Transfer *transfer = taking.first; transfer != NULL;
		 transfer = transfer_at(transfer->next))
	{
		ExchangeReply *copy = palloc(sizeof(ExchangeReply));

		copy->ticket = transfer->ticket;
		copy->run_id = transfer->run_id;
		transfer_copy_reply(transfer, &copy->reply);
		replies = lappend(replies, copy);
	}
	return replies;
}

static void
delay(Transfer *transfer, TimestampTz due_at)
{
	Transfer *sooner = transfer_at(exchange->delayed.last);

	while (sooner != NULL && sooner->due_at > due_at)
		sooner = transfer_at(sooner->previous);
	transfer->stage = TRANSFER_DELAYED;
	transfer->due_at = due_at;
	transfers_insert(&exchange->delayed, sooner, transfer);
}

/* The dispatcher times the delay, since no executor may be running when it ends. */
void
exchange_put_back(int64 ticket, int delay_ms)
{
	TimestampTz due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), delay_ms);
	Transfer *transfer;

	exchange_attach();
	transfer = transfer_at(taken.first);
	while (transfer != NULL && transfer->ticket != ticket)
		transfer = transfer_at(transfer->next);
	if (transfer == NULL)
		return;

	transfers_remove(&taken, transfer);
	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	if (transfer->indexed)
		delay(transfer, due_at);
	else
		transfer_free(transfer);
	exchange_unlock_and_notify();
}

static bool
owns_nothing(void)
{
	return !DsaPointerIsValid(staged.first) && !DsaPointerIsValid(taken.first);
}

static void
unindex_all(const TransferList *list)
{
	for (Transfer *transfer = transfer_at(list->first); transfer;
		 transfer = transfer_at(transfer->next))
		transfer_unindex(transfer);
}

static void
free_all(TransferList *list)
{
	Transfer *transfer;

	while ((transfer = transfers_pop_first(list)) != NULL)
		transfer_free(transfer);
}

void
exchange_commit(void)
{
	bool any_staged = DsaPointerIsValid(staged.first);
	TimestampTz now = GetCurrentTimestamp();
	Transfer *transfer;

	if (owns_nothing())
		return;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	unindex_all(&taken);
	while ((transfer = transfers_pop_first(&staged)) != NULL)
	{
		transfer->stage = TRANSFER_POSTED;
		transfer->posted_at = now;
		if (transfer->indexed)
			transfers_append(&exchange->posted, transfer);
		else
			transfer_free(transfer);
	}
	if (any_staged)
		exchange_unlock_and_notify();
	else
		LWLockRelease(exchange->lock);
	free_all(&taken);
}

void
exchange_abort(void)
{
	bool any_taken = DsaPointerIsValid(taken.first);
	Transfer *transfer;

	if (owns_nothing())
		return;

	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	unindex_all(&staged);
	while ((transfer = transfers_pop_last(&taken)) != NULL)
	{
		transfer->stage = TRANSFER_REPLIED;
		if (transfer->indexed)
			transfers_insert(reply_list(MyDatabaseId), NULL, transfer);
		else
			transfer_free(transfer);
	}
	LWLockRelease(exchange->lock);
	free_all(&staged);

	if (any_taken)
		wake_for_replies(MyDatabaseId);
}
