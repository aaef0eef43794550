/*
 * key_lock.c
 *		Locks on names, held until the transaction ends.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lock.h"

#include "store/key_lock.h"
#include "util/ids.h"
#include "util/text.h"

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
