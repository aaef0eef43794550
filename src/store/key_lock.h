/*
 * key_lock.h
 *		Locks on names, held until the transaction ends.
 *
 * They need no snapshot, so a serializable transaction can queue for them
 * before it takes one.  Unlike advisory locks, users' code cannot touch them.
 */
#ifndef HARNESS_KEY_LOCK_H
#define HARNESS_KEY_LOCK_H

#include "nodes/pg_list.h"

extern int64 key_for(const char *space, const char *name);

/* Sorts the list, of ids, and locks each key exclusively. */
extern void keys_lock(List *keys);
extern void keys_lock_shared(List *keys);
extern bool key_try_lock_shared(int64 key);

/* Undoes a keys_lock() under which nothing has been done. */
extern void keys_unlock(const List *keys);

/*
 * Like keys_lock(), for a transaction that has other locks which it should have taken after
 * these.  Returns false where waiting could end in a deadlock, whose victim might be another.
 */
extern bool keys_lock_out_of_order(List *keys);

/* For assertions: does this transaction hold the key exclusively? */
extern bool key_is_locked(int64 key);

#endif /* HARNESS_KEY_LOCK_H */
