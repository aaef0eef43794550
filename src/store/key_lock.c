/*
 * key_lock.c
 *		Locks on names, held until the transaction ends.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/wait_event.h"

#include "store/key_lock.h"
#include "util/ids.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define POLL_MS 10

int64
key_for(const char *space, const char *name)
{
	return (int64) text_hash(name, text_hash(space, 0));
}

/* An object of no catalog, which nothing else locks. */
static LOCKTAG
tag_of(int64 key)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, InvalidOid, (uint32) key, (uint16) (key >> 32));
	return tag;
}

static void
lock_keys(List *keys, LOCKMODE mode)
{
	ids_sort(keys);
	foreach_ptr(int64, key, keys)
	{
		LOCKTAG tag = tag_of(*key);

		(void) LockAcquire(&tag, mode, false, false);
	}
}

void
keys_lock(List *keys)
{
	lock_keys(keys, ExclusiveLock);
}

void
keys_lock_shared(List *keys)
{
	lock_keys(keys, ShareLock);
}

void
keys_unlock(const List *keys)
{
	foreach_ptr(const int64, key, keys)
	{
		LOCKTAG tag = tag_of(*key);

		(void) LockRelease(&tag, ExclusiveLock, false);
	}
}

/* Is any process waiting for a lock on something that this process has locked? */
static bool
holds_up_others(const LockData *data)
{
	for (int i = 0; i < data->nelements; i++)
	{
		const LockInstanceData *waiter = &data->locks[i];

		for (int j = 0; waiter->waitLockMode != NoLock && j < data->nelements; j++)
		{
			if (data->locks[j].pid == MyProcPid &&
				memcmp(&data->locks[j].locktag, &waiter->locktag, sizeof(LOCKTAG)) == 0)
				return true;
		}
	}
	return false;
}

static bool
holder_waits(const LockData *data, const LOCKTAG *tag)
{
	for (int i = 0; i < data->nelements; i++)
	{
		const LockInstanceData *holder = &data->locks[i];

		if (holder->holdMask == 0 || memcmp(&holder->locktag, tag, sizeof(LOCKTAG)) != 0)
			continue;
		for (int j = 0; j < data->nelements; j++)
		{
			if (data->locks[j].leaderPid == holder->leaderPid &&
				data->locks[j].waitLockMode != NoLock)
				return true;
		}
	}
	return false;
}

static void
acquire(void *tag)
{
	(void) LockAcquire(tag, ExclusiveLock, false, false);

	/* The time may have run out just as the lock was granted. */
	CHECK_FOR_INTERRUPTS();
}

/*
 * Waits for the lock for half of deadlock_timeout, and returns whether it was granted.  A
 * process that starts to wait for us meanwhile checks for a deadlock only after the whole
 * timeout, so it cannot become the victim of our wait.  The error context callbacks are hidden,
 * since they would take our lock timeout for a shortage.
 */
static bool
queue_briefly(LOCKTAG *tag)
{
	ErrorContextCallback *listeners = error_context_stack;
	int usual_timeout = LockTimeout;
	ErrorData *error;

	error_context_stack = NULL;
	LockTimeout = Max(DeadlockTimeout / 2, 1);
	PG_TRY();
	{
		error = subtransaction_try(acquire, tag);
	}
	PG_FINALLY();
	{
		LockTimeout = usual_timeout;
	}
	PG_END_TRY();
	error_context_stack = listeners;

	if (error && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
		ReThrowError(error);
	return error == NULL;
}

/*
 * A process that is already waiting for us may check for a deadlock at any moment, and would be
 * aborted if we had closed a cycle.  In that case we poll instead of joining the lock's queue,
 * and give up if the lock's holder is itself waiting.
 */
static bool
lock_out_of_order(LOCKTAG tag)
{
	while (LockAcquire(&tag, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
	{
		LockData *data = GetLockStatusData();
		bool may_queue = !holds_up_others(data);
		bool must_yield = !may_queue && holder_waits(data, &tag);

		pfree(data->locks);
		pfree(data);
		if (must_yield)
			return false;
		if (!may_queue)
			(void) WaitLatch(NULL, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, POLL_MS,
							 PG_WAIT_LOCK | LOCKTAG_OBJECT);
		else if (queue_briefly(&tag))
			break;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

bool
keys_lock_out_of_order(List *keys)
{
	ids_sort(keys);
	foreach_ptr(int64, key, keys)
	{
		if (!lock_out_of_order(tag_of(*key)))
			return false;
	}
	return true;
}

bool
key_is_locked(int64 key)
{
	LOCKTAG tag = tag_of(key);

	return lock_is_held(&tag, ExclusiveLock);
}

bool
key_try_lock_shared(int64 key)
{
	LOCKTAG tag = tag_of(key);

	return LockAcquire(&tag, ShareLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}
