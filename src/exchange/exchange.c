/*
 * exchange.c
 *		The exchange's shared memory: its lists, and its index of tickets.
 *
 * The index is a plain chained table, not a dshash, so that it never has to
 * grow: only staging a request and posting a reply allocate anything.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exchange/exchange.h"
#include "exchange/shared.h"

#define EXCHANGE_NAME "harness exchange"

/* Ordinary loads fit in this, and never create or destroy a segment. */
#define RESIDENT_AREA_SIZE ((Size) 4 * 1024 * 1024)

Exchange *exchange;
dsa_area *exchange_area;

static Size
shared_size(void)
{
	return MAXALIGN(sizeof(Exchange)) + RESIDENT_AREA_SIZE;
}

static void *
resident_area(void)
{
	return (char *) exchange + MAXALIGN(sizeof(Exchange));
}

void
exchange_request_shmem(void)
{
	RequestAddinShmemSpace(shared_size());
	RequestNamedLWLockTranche(EXCHANGE_NAME, 1);
}

void
exchange_init_shmem(void)
{
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	exchange = ShmemInitStruct(EXCHANGE_NAME, shared_size(), &found);
	if (!found)
	{
		dsa_area *area;

		memset(exchange, 0, sizeof(Exchange));
		exchange->lock = &GetNamedLWLockTranche(EXCHANGE_NAME)->lock;
		area =
			dsa_create_in_place(resident_area(), RESIDENT_AREA_SIZE, exchange->lock->tranche, NULL);
		dsa_pin(area);
		dsa_detach(area);
	}
	LWLockRelease(AddinShmemInitLock);
}

void
exchange_attach(void)
{
	MemoryContext caller;

	if (exchange_area != NULL)
		return;
	caller = MemoryContextSwitchTo(TopMemoryContext);
	exchange_area = dsa_attach_in_place(resident_area(), NULL);
	dsa_pin_mapping(exchange_area);
	on_shmem_exit(dsa_on_shmem_exit_release_in_place, PointerGetDatum(resident_area()));
	MemoryContextSwitchTo(caller);
}

void
exchange_unlock_and_notify(void)
{
	Latch *dispatcher = exchange->dispatcher;

	LWLockRelease(exchange->lock);
	if (dispatcher != NULL)
		SetLatch(dispatcher);
}

void
exchange_release(dsa_pointer *pointer)
{
	if (DsaPointerIsValid(*pointer))
		dsa_free(exchange_area, *pointer);
	*pointer = InvalidDsaPointer;
}

Transfer *
transfer_at(dsa_pointer pointer)
{
	return dsa_get_address(exchange_area, pointer);
}

void
transfer_free(Transfer *transfer)
{
	Assert(!transfer->indexed);
	exchange_release(&transfer->request);
	exchange_release(&transfer->request_body);
	exchange_release(&transfer->reply);
	exchange_release(&transfer->text);
	dsa_free(exchange_area, transfer->self);
}

/* With "after" NULL, the transfer becomes the first. */
void
transfers_insert(TransferList *list, Transfer *after, Transfer *transfer)
{
	dsa_pointer *forward = after ? &after->next : &list->first;
	Transfer *following = transfer_at(*forward);
	dsa_pointer *backward = following ? &following->previous : &list->last;

	transfer->next = *forward;
	transfer->previous = *backward;
	*forward = transfer->self;
	*backward = transfer->self;
}

void
transfers_append(TransferList *list, Transfer *transfer)
{
	transfers_insert(list, transfer_at(list->last), transfer);
}

void
transfers_remove(TransferList *list, Transfer *transfer)
{
	Transfer *previous = transfer_at(transfer->previous);
	Transfer *next = transfer_at(transfer->next);

	*(previous ? &previous->next : &list->first) = transfer->next;
	*(next ? &next->previous : &list->last) = transfer->previous;
}

static Transfer *
pop(TransferList *list, dsa_pointer end)
{
	Transfer *transfer = transfer_at(end);

	if (transfer != NULL)
		transfers_remove(list, transfer);
	return transfer;
}

Transfer *
transfers_pop_first(TransferList *list)
{
	return pop(list, list->first);
}

Transfer *
transfers_pop_last(TransferList *list)
{
	return pop(list, list->last);
}

/* Now and then two databases share a list, and their executors skip each other's replies. */
TransferList *
reply_list(Oid database)
{
	return &exchange->replied[database % REPLY_LISTS];
}

void
transfer_offer(Transfer *transfer)
{
	transfer->stage = transfer->waiter ? TRANSFER_DELIVERED : TRANSFER_REPLIED;
	transfer->offered_at = GetCurrentTimestamp();
	if (transfer->waiter)
		SetLatch(transfer->waiter);
	else
		transfers_append(reply_list(transfer->database), transfer);
}

static dsa_pointer *
bucket_of(Oid database, int64 ticket)
{
	return &exchange->index[(murmurhash32(database) + (uint64) ticket) % INDEX_BUCKETS];
}

static void
count_transfer(const Transfer *transfer, int change)
{
	exchange->count += change;
	if (OidIsValid(transfer->hook_server))
		exchange->deliveries[transfer->hook_server % SERVER_BUCKETS] += change;
}

void
transfer_index(Transfer *transfer)
{
	dsa_pointer *bucket = bucket_of(transfer->database, transfer->ticket);

	transfer->next_in_bucket = *bucket;
	*bucket = transfer->self;
	transfer->indexed = true;
	count_transfer(transfer, 1);
}

void
transfer_unindex(Transfer *transfer)
{
	dsa_pointer *link = bucket_of(transfer->database, transfer->ticket);

	if (!transfer->indexed)
		return;
	while (*link != transfer->self)
		link = &transfer_at(*link)->next_in_bucket;
	*link = transfer->next_in_bucket;
	transfer->indexed = false;
	count_transfer(transfer, -1);
}

Transfer *
exchange_lock_and_find(int64 ticket, LWLockMode mode)
{
	Transfer *transfer;

	exchange_attach();
	LWLockAcquire(exchange->lock, mode);
	transfer = transfer_at(*bucket_of(MyDatabaseId, ticket));
	while (transfer != NULL && (transfer->ticket != ticket || transfer->database != MyDatabaseId))
		transfer = transfer_at(transfer->next_in_bucket);
	return transfer;
}

static bool
is_queued(const Transfer *transfer)
{
	return transfer != NULL && transfer->stage < TRANSFER_SENDING;
}

bool
exchange_has(int64 ticket)
{
	bool found = exchange_lock_and_find(ticket, LW_SHARED) != NULL;

	LWLockRelease(exchange->lock);
	return found;
}

bool
exchange_is_queued(int64 ticket)
{
	bool queued = is_queued(exchange_lock_and_find(ticket, LW_SHARED));

	LWLockRelease(exchange->lock);
	return queued;
}

int
exchange_count(void)
{
	int count;

	LWLockAcquire(exchange->lock, LW_SHARED);
	count = exchange->count;
	LWLockRelease(exchange->lock);
	return count;
}

int
exchange_count_deliveries(Oid server)
{
	int count;

	LWLockAcquire(exchange->lock, LW_SHARED);
	count = exchange->deliveries[server % SERVER_BUCKETS];
	LWLockRelease(exchange->lock);
	return count;
}

static void
discard(TransferList *list, Transfer *transfer)
{
	transfers_remove(list, transfer);
	transfer_free(transfer);
}

static void
cancel(Transfer *transfer)
{
	transfer_unindex(transfer);
	switch (transfer->stage)
	{
		case TRANSFER_STAGED:
		case TRANSFER_TAKEN:
			/* Its executor frees it, on seeing that it has left the index. */
			break;
		case TRANSFER_QUEUED:
		case TRANSFER_SENDING:
			transfers_remove(&exchange->accepted, transfer);
			transfers_append(&exchange->cancelled, transfer);
			break;
		case TRANSFER_POSTED:
			discard(&exchange->posted, transfer);
			break;
		case TRANSFER_REPLIED:
			discard(reply_list(transfer->database), transfer);
			break;
		case TRANSFER_DELAYED:
			discard(&exchange->delayed, transfer);
			break;
		case TRANSFER_DELIVERED:
			transfer_free(transfer);
			break;
	}
}

bool
exchange_cancel(int64 ticket)
{
	Transfer *transfer = exchange_lock_and_find(ticket, LW_EXCLUSIVE);
	bool was_queued = is_queued(transfer);

	if (transfer != NULL)
		cancel(transfer);
	exchange_unlock_and_notify();
	return was_queued;
}

void
exchange_forget_database(Oid database)
{
	exchange_attach();
	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	for (int i = 0; i < INDEX_BUCKETS; i++)
	{
		Transfer *next;

		for (Transfer *transfer = transfer_at(exchange->index[i]); transfer; transfer = next)
		{
			next = transfer_at(transfer->next_in_bucket);

			/* A waiter may be creating the extension just now, and cancels for itself. */
			if (transfer->database == database && transfer->waiter == NULL)
				cancel(transfer);
		}
	}
	exchange_unlock_and_notify();
}
