/*
 * live_text.c
 *		The text of a reply that is still arriving, for followers to read.
 *
 * It belongs to its transfer, and so lasts until the call's outcome has committed.
 * Nothing is kept for a reader, so none can hold up the dispatcher.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exchange/dispatcher_side.h"
#include "exchange/exchange.h"
#include "exchange/shared.h"

#define FIRST_CAPACITY ((size_t) 1024)

/* About 64,000 tokens.  The rest of a longer answer is shown when the run ends. */
#define MAX_CAPACITY ((size_t) 256 * 1024)

/* Catches the error for the same reason as try_to_pack() in held_reply.c. */
static dsa_pointer
try_to_allocate(size_t size)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile dsa_pointer block = InvalidDsaPointer;

	PG_TRY();
	{
		block = dsa_allocate(exchange_area, size);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		LWLockReleaseAll();
		FlushErrorState();
	}
	PG_END_TRY();
	return block;
}

bool
exchange_add_text(Transfer *transfer, const char *piece, size_t length)
{
	size_t needed = transfer->text_length + length;
	dsa_pointer block = transfer->text;
	dsa_pointer outgrown = InvalidDsaPointer;

	if (needed > transfer->text_capacity)
	{
		size_t capacity = pg_nextpower2_size_t(Max(needed, FIRST_CAPACITY));

		block = capacity <= MAX_CAPACITY ? try_to_allocate(capacity) : InvalidDsaPointer;
		if (!DsaPointerIsValid(block))
			return false;
		outgrown = transfer->text;
		if (DsaPointerIsValid(outgrown))
			memcpy(dsa_get_address(exchange_area, block), dsa_get_address(exchange_area, outgrown),
				   transfer->text_length);
		transfer->text_capacity = capacity;
	}

	/* No reader looks beyond the length. */
	memcpy((char *) dsa_get_address(exchange_area, block) + transfer->text_length, piece, length);
	LWLockAcquire(exchange->lock, LW_EXCLUSIVE);
	transfer->text = block;
	transfer->text_length = needed;
	LWLockRelease(exchange->lock);
	exchange_release(&outgrown);
	return true;
}

char *
exchange_read_text(int64 ticket)
{
	const Transfer *transfer;
	char *text = NULL;

	if (exchange == NULL)
		return NULL;
	transfer = exchange_lock_and_find(ticket, LW_SHARED);
	if (transfer != NULL)
		text = transfer->text_length == 0 ? pstrdup("")
										  : pnstrdup(dsa_get_address(exchange_area, transfer->text),
													 transfer->text_length);
	LWLockRelease(exchange->lock);
	return text;
}

size_t
exchange_text_length(int64 ticket)
{
	const Transfer *transfer;
	size_t length;

	if (exchange == NULL || ticket == 0)
		return 0;
	transfer = exchange_lock_and_find(ticket, LW_SHARED);
	length = transfer ? transfer->text_length : 0;
	LWLockRelease(exchange->lock);
	return length;
}
