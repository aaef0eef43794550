/*
 * queue.h
 *		Which runs need an executor, and when.
 *
 * Whoever changes a run holds its queue entry locked, or is the owner that the
 * entry names.  Locks are taken in this order: queue entries, then the keys of
 * threads and budgets, sorted, then ledger rows, sorted.
 *
 * An entry names its owner by a token, which is valid while that executor holds it
 * in shared memory.  No timer takes a run from a live owner.
 */
#ifndef HARNESS_QUEUE_H
#define HARNESS_QUEUE_H

#include "store/record.h"

/* Locks the entries that nobody else has locked, and returns them as QueueEntry. */
extern List *queue_try_lock(const List *run_ids);

/* Waits for the lock.  For a run without an entry it locks the run, and returns NULL. */
extern QueueEntry *queue_lock(int64 run_id);

/* Those of the runs that have an entry. */
extern List *queue_existing(const List *run_ids);

/*
 * Locks up to about "limit" ready runs, an equal share for each tenant, going on
 * after the tenants of the last call.  With "idle_tenants_only", a tenant that
 * has active runs gets none.  Returns their ids, and whether to ask again.
 */
extern List *queue_take_ready(int limit, bool idle_tenants_only, bool *any_left);

/* The codes that runs in the slow line are waiting to execute. */
extern List *queue_slow_codes(void);

/* Locks the next run for a code, of the first tenant after that one, going round; or NULL. */
extern QueueEntry *queue_take_slow(int64 code, const char *last_tenant);

extern bool queue_has_other_slow(int64 run_id);

/* Makes up to "limit" of a code's runs ready, and returns how many. */
extern int queue_release_slow(int64 code, int limit);

/*
 * Makes ready the runs whose time has come, and returns the next such time, or 0.
 * Times before "earliest" are passed over.
 */
extern TimestampTz queue_wake_due(TimestampTz earliest, TimestampTz now);

/* The active runs, or those of them that have an owner, as QueueEntry, unlocked. */
extern List *queue_active(bool owned_only);

/* It passes over locked entries. */
extern void queue_make_ready(const List *run_ids);

/* Leaves a locked entry alone until that time, and stores its owner and failures. */
extern void queue_postpone(const QueueEntry *entry, TimestampTz until);

/* Writes changed entries.  An ended run loses its leases, and after its deliveries its entry. */
extern void queue_save(const List *runs);

extern bool queue_has_prepared_transactions(void);

extern bool queue_has_ready(void);

#endif /* HARNESS_QUEUE_H */
