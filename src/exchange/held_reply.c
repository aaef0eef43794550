/*
 * held_reply.c
 *		Replies for which there is no room in shared memory just now.
 *
 * Dynamic shared memory is scarce in some containers.  A reply that is dropped would
 * be paid for twice, or leave a write in doubt, so the dispatcher keeps it in its own
 * memory and tries again.  Its transfer stays on the list of accepted ones.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exchange/held_reply.h"
#include "shmem/shortages.h"
#include "util/compat.h"
#include "util/settings.h"

typedef struct HeldReply
{
	Transfer *transfer;
	HttpReply reply;
	TimestampTz since;
} HeldReply;

static List *held; /* the oldest first; each is in a memory context of its own */
static TimestampTz next_try_at;

/*
 * When it cannot create a segment, dsa_allocate() raises an error whatever flags are passed.
 * That must not end the dispatcher.
 */
static bool
try_to_pack(Transfer *transfer, const HttpReply *reply)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	PG_TRY();
	{
		transfer_pack_reply(transfer, reply);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		LWLockReleaseAll();
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	if (error)
		shortages_note(shortage_new(RESOURCE_SHARED_MEMORY, BLAME_UNKNOWN, error->message));
	return error == NULL;
}

bool
reply_pack_or_hold(Transfer *transfer, const HttpReply *reply)
{
	MemoryContext caller;
	HeldReply *copy;

	if (try_to_pack(transfer, reply))
		return true;

	caller = MemoryContextSwitchTo(
		AllocSetContextCreate(TopMemoryContext, "harness held reply", ALLOCSET_SMALL_SIZES));
	copy = palloc(sizeof(HeldReply));
	*copy = (HeldReply){transfer, *http_copy_reply(reply), GetCurrentTimestamp()};

	MemoryContextSwitchTo(TopMemoryContext);
	held = lappend(held, copy);
	MemoryContextSwitchTo(caller);
	return false;
}

bool
held_reply_drop(const Transfer *transfer)
{
	foreach_ptr(HeldReply, copy, held)
	{
		if (copy->transfer != transfer)
			continue;
		held = list_delete_ptr(held, copy);
		MemoryContextDelete(GetMemoryChunkContext(copy));
		return true;
	}
	return false;
}

List *
held_replies_pack(void)
{
	TimestampTz now = GetCurrentTimestamp();
	size_t too_large = SIZE_MAX;
	int64 shortest_wait_ms = PG_INT32_MAX;
	List *finished = NIL;

	if (held == NIL || now < next_try_at)
		return NIL;
	foreach_ptr(HeldReply, copy, list_copy(held))
	{
		Transfer *transfer = copy->transfer;
		int64 waited_ms = TimestampDifferenceMilliseconds(copy->since, now);

		if (copy->reply.body_length >= too_large || !try_to_pack(transfer, &copy->reply))
		{
			too_large = Min(too_large, copy->reply.body_length);
			shortest_wait_ms = Min(shortest_wait_ms, waited_ms);
			if (waited_ms < harness_max_shortage_wait_ms)
				continue;
			transfer->mishap = MISHAP_OUT_OF_MEMORY;
		}
		transfer->queued_ms += waited_ms;
		held_reply_drop(transfer);
		finished = lappend(finished, transfer);
	}
	next_try_at =
		held ? TimestampTzPlusMilliseconds(now, shortages_backoff_ms(shortest_wait_ms)) : 0;
	return finished;
}

long
held_replies_timeout(void)
{
	return held ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next_try_at) : -1;
}
