/*
 * predicate_locks.c
 *		Keeps the workers from using up the server's predicate locks.
 *
 * PostgreSQL shows these locks only by copying them all, which is far too slow for every
 * job.  So its tables are looked up by name, with the sizes that predicate.c gives them.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "miscadmin.h"
#include "storage/lwlock.h"
#include "storage/predicate.h"
#include "storage/predicate_internals.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "isolation/predicate_locks.h"
#include "util/compat.h"

#define LOCKS_PER_TARGET 2
#define TRANSACTIONS_PER_PROCESS 10
#define CONFLICTS_PER_TRANSACTION 5

/* The conflicts must be counted one by one, so while few are used that is done only so often. */
#define CONFLICT_COUNT_INTERVAL_MS 20

static HTAB *targets;
static HTAB *locks;
static PredXactList transactions;
static RWConflictPoolHeader conflicts;

static int usual_locks_per_relation;

static long
max_targets(void)
{
	return (long) max_predicate_locks_per_xact * (MaxBackends + max_prepared_xacts);
}

static long
max_transactions(void)
{
	return (long) TRANSACTIONS_PER_PROCESS * (MaxBackends + max_prepared_xacts);
}

static long
max_conflicts(void)
{
	return CONFLICTS_PER_TRANSACTION * max_transactions();
}

/* Only its entries are counted, so it needs no hash function of its own. */
static HTAB *
attach_table(const char *name, long size, Size key_size, Size entry_size)
{
	HASHCTL control = {.keysize = key_size,
					   .entrysize = entry_size,
					   .num_partitions = NUM_PREDICATELOCK_PARTITIONS};

	return ShmemInitHash(name, size, size, &control,
						 HASH_ELEM | HASH_BLOBS | HASH_PARTITION | HASH_FIXED_SIZE);
}

static void *
attach_struct(const char *name, Size size)
{
	bool found;
	void *address = ShmemInitStruct(name, size, &found);

	if (!found)
		elog(ERROR, "could not find \"%s\" in shared memory", name);
	return address;
}

static void
attach(void)
{
	if (conflicts != NULL)
		return;
	targets = attach_table("PREDICATELOCKTARGET hash", max_targets(),
						   sizeof(PREDICATELOCKTARGETTAG), sizeof(PREDICATELOCKTARGET));
	locks = attach_table("PREDICATELOCK hash", LOCKS_PER_TARGET * max_targets(),
						 sizeof(PREDICATELOCKTAG), sizeof(PREDICATELOCK));
	transactions = attach_struct(
		"PredXactList",
		predicate_pool_size(PredXactListDataSize, max_transactions() * sizeof(SERIALIZABLEXACT)));
	conflicts =
		attach_struct("RWConflictPool", predicate_pool_size(RWConflictPoolHeaderDataSize,
															max_conflicts() * RWConflictDataSize));
}

/* The counts are read without their locks, and may be off by a few. */
static int
percent_of_locks(void)
{
	int64 used = Max(LOCKS_PER_TARGET * hash_get_num_entries(targets), hash_get_num_entries(locks));

	return (int) (100 * used / (LOCKS_PER_TARGET * max_targets()));
}

/* The free ones are counted, and only until they show that less than "least" percent are used. */
static int
percent_of_conflicts(int least)
{
	int64 size = max_conflicts();
	int64 enough = size * (100 - least) / 100 + 1;
	void *end = list_sentinel(conflicts->availableList);
	int64 spare = 0;

	LWLockAcquire(SerializableXactHashLock, LW_SHARED);
	for (void *link = list_link_after(end); link != end && spare < enough;
		 link = list_link_after(link))
		spare++;
	LWLockRelease(SerializableXactHashLock);
	return spare < enough ? (int) (100 * (size - spare) / size) : 0;
}

int
predicate_locks_percent_used(void)
{
	attach();
	return Max(percent_of_locks(), percent_of_conflicts(0));
}

int
predicate_locks_keeper(void)
{
	int pid = -1;
	void *end;

	attach();
	end = list_sentinel(transactions->activeList);
	LWLockAcquire(SerializableXactHashLock, LW_SHARED);
	for (char *link = list_link_after(end); link != end && pid < 0; link = list_link_after(link))
	{
		const SERIALIZABLEXACT *transaction = serializable_of_link(link);

		if (transaction->xmin == transactions->SxactGlobalXmin &&
			transaction != transactions->OldCommittedSxact &&
			!(transaction->flags & (SXACT_FLAG_COMMITTED | SXACT_FLAG_ROLLED_BACK)))
			pid = transaction->pid;
	}
	LWLockRelease(SerializableXactHashLock);
	return pid;
}

Shortage *
predicate_locks_shortage(void)
{
	static TimestampTz counted_at;
	static int conflicts_used;
	TimestampTz now = GetCurrentTimestamp();

	attach();
	if (conflicts_used > 0 ||
		TimestampDifferenceExceeds(counted_at, now, CONFLICT_COUNT_INTERVAL_MS))
	{
		conflicts_used = percent_of_conflicts(PREDICATE_LOCKS_COARSE_FROM);
		counted_at = now;
	}
	if (Max(percent_of_locks(), conflicts_used) < PREDICATE_LOCKS_HELD_BACK_FROM)
		return NULL;
	return shortage_new(RESOURCE_PREDICATE_LOCKS, BLAME_SERVER,
						"two thirds are in use, and the rest is left to other transactions");
}

void
predicate_locks_economize(void)
{
	attach();
	usual_locks_per_relation = max_predicate_locks_per_relation;
	if (percent_of_locks() >= PREDICATE_LOCKS_COARSE_FROM)
		max_predicate_locks_per_relation = 0;
}

void
predicate_locks_relax(void)
{
	max_predicate_locks_per_relation = usual_locks_per_relation;
}
