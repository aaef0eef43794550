/*
 * pool.c
 *		The workers' shared memory.
 */
#include "postgres.h"

#include <unistd.h>

#include "miscadmin.h"
#include "storage/shmem.h"

#include "shmem/pool.h"

#define SLOW_COMMIT_USECS 1000
#define LONGEST_COUNTED_COMMIT_USECS 5000
#define COMMITS_AVERAGED 32

/* Even on one processor, a second executor works while the first waits. */
#define FEWEST_AT_WORK 2

#define POOL_NAME "harness pool"

Pool *pool;
ExecutorSlot *my_slot;

void
pool_request_shmem(void)
{
	RequestAddinShmemSpace(sizeof(Pool));
	RequestNamedLWLockTranche(POOL_NAME, 1);
}

/* Stored tokens outlive a restart and reach standbys, so each start counts from a random point. */
static uint64
first_token(void)
{
	uint64 random;

	if (!pg_strong_random(&random, sizeof(random)))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
	return (random >> 2) + 1;
}

void
pool_init_shmem(void)
{
	long processors = sysconf(_SC_NPROCESSORS_ONLN);
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	pool = ShmemInitStruct(POOL_NAME, sizeof(Pool), &found);
	if (!found)
	{
		memset(pool, 0, sizeof(Pool));
		pool->lock = &GetNamedLWLockTranche(POOL_NAME)->lock;
		pg_atomic_init_u64(&pool->next_token, first_token());
		pg_atomic_init_u32(&pool->commit_usecs, 0);
		pool->processors = processors > 0 ? (int) processors : MAX_EXECUTORS;
		pool->slot_count = Min(max_worker_processes, MAX_EXECUTORS);
		for (int i = 0; i < pool->slot_count; i++)
		{
			ExecutorSlot *slot = &pool->slots[i];

			pg_atomic_init_u64(&slot->token, 0);
			pg_atomic_init_u64(&slot->kept_token, 0);
			pg_atomic_init_u64(&slot->current_run, 0);
			pg_atomic_init_u64(&slot->cancelled_run, 0);
			pg_atomic_init_u64(&slot->code, 0);
			pg_atomic_init_u32(&slot->stalled, 0);
			pg_atomic_init_u64(&slot->blocked_since, 0);
			pg_atomic_init_u32(&slot->lacks_lock, 0);
			pg_atomic_init_u32(&slot->has_mail, 0);
			pg_atomic_init_u32(&slot->left_orphans, 0);
		}
		for (int i = 0; i < SLOWNESS_BUCKETS; i++)
		{
			for (int j = 0; j < SLOWNESS_BUCKET_SIZE; j++)
				pg_atomic_init_u64(&pool->slowness[i][j], 0);
		}
		for (int i = 0; i <= WATCH_CHANNELS; i++)
			ConditionVariableInit(&pool->followers[i]);
		for (int i = 0; i < WATCH_CHANNELS; i++)
			pg_atomic_init_u32(&pool->record_changes[i], 0);
		for (int i = 0; i < WATCH_CHANNELS; i++)
			ConditionVariableInit(&pool->watchers[i]);
	}
	LWLockRelease(AddinShmemInitLock);
}

int64
pool_new_token(void)
{
	return (int64) pg_atomic_fetch_add_u64(&pool->next_token, 1);
}

bool
pool_owner_lives(int64 token, int64 run_id)
{
	if (pool == NULL || token == 0)
		return false;
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];

		if ((int64) pg_atomic_read_u64(&slot->token) == token)
			return true;
		pg_read_barrier();
		if ((int64) pg_atomic_read_u64(&slot->kept_token) == token &&
			(int64) pg_atomic_read_u64(&slot->current_run) == run_id)
			return true;
	}
	return false;
}

void
pool_yield_runs(void)
{
	uint64 token = pg_atomic_read_u64(&my_slot->token);

	if (token == 0)
		return;
	pg_atomic_write_u64(&my_slot->kept_token, token);
	pg_write_barrier();
	pg_atomic_write_u64(&my_slot->token, 0);
	pg_write_barrier();
	pg_atomic_write_u32(&my_slot->left_orphans, 1);
	pool_poke_launcher();
}

void
pool_poke_launcher(void)
{
	Latch *latch = pool->launcher_latch;

	if (latch)
		SetLatch(latch);
}

WaitingDatabase *
pool_database(Oid database, bool create)
{
	WaitingDatabase *entry;

	for (int i = 0; i < pool->database_count; i++)
	{
		if (pool->databases[i].database == database)
			return &pool->databases[i];
	}
	if (!create)
		return NULL;
	if (pool->database_count == MAX_WAITING_DATABASES)
	{
		pool->overflowed = true;
		return NULL;
	}
	entry = &pool->databases[pool->database_count++];
	*entry = (WaitingDatabase){.database = database};
	return entry;
}

/* Moves the last entry into this one's place, if this one has nothing more to say. */
void
pool_tidy_database(WaitingDatabase *entry)
{
	if (entry->work == 0 && entry->wake_at == 0 && entry->prune_at == 0 &&
		entry->slow_line_at == 0 && entry->wants_place_since == 0)
		*entry = pool->databases[--pool->database_count];
}

bool
pool_slot_attends(ExecutorSlot *slot, Oid database)
{
	return slot->state >= SLOT_BUSY && slot->database == database && !slot->should_leave &&
		   pg_atomic_read_u32(&slot->stalled) == 0;
}

/* Two executors may note a commit at once and lose one, which an average can bear. */
void
pool_note_commit(int64 usecs)
{
	int64 average = pg_atomic_read_u32(&pool->commit_usecs);
	int64 counted = Min(Max(usecs, 0), LONGEST_COUNTED_COMMIT_USECS);

	pg_atomic_write_u32(&pool->commit_usecs, average + (counted - average) / COMMITS_AVERAGED);
}

/*
 * The more executors share a database's runs, the smaller their batches are, and the more each
 * run costs.  So there is one for each processor.  Where commits are slow, executors spend much
 * of their time waiting, and one more keeps the processors busy.  Neither the caller nor a
 * stalled executor counts.
 */
static bool
enough_are_at_work(Oid database, TimestampTz launched_before)
{
	bool commits_are_slow = pg_atomic_read_u32(&pool->commit_usecs) > SLOW_COMMIT_USECS;
	int working = 0;

	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];

		working += slot != my_slot && slot->state == SLOT_BUSY &&
				   pool_slot_attends(slot, database) && slot->launched_at < launched_before;
	}
	return working >= Max(pool->processors + commits_are_slow, FEWEST_AT_WORK);
}

bool
pool_has_enough_at_work(Oid database)
{
	return enough_are_at_work(database, DT_NOEND);
}

/*
 * A new executor must first read the catalogs and plan its statements.  So where there are too
 * many, the older ones go on working, and the newer ones fall idle and leave.
 */
bool
pool_can_spare_me(void)
{
	return enough_are_at_work(MyDatabaseId, my_slot->launched_at);
}

/* Wakes the oldest idle executor.  True if one of the database's will look for work soon. */
bool
pool_rouse_executor(Oid database)
{
	ExecutorSlot *oldest = NULL;
	bool attended = false;

	if (pool_has_enough_at_work(database))
		return true;
	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];

		if (slot->state == SLOT_FREE || slot->database != database || slot->should_leave)
			continue;
		if (slot->state == SLOT_IDLE && (oldest == NULL || slot->launched_at < oldest->launched_at))
			oldest = slot;
		attended |= pg_atomic_read_u32(&slot->stalled) == 0;
	}
	if (oldest == NULL)
		return attended;
	oldest->state = SLOT_BUSY;
	SetLatch(oldest->latch);
	return true;
}

void
pool_note_overdue(int64 call_id)
{
	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	pool->overdue[pool->overdue_count++ % MAX_EXECUTORS] = (OverdueCall){MyDatabaseId, call_id};
	LWLockRelease(pool->lock);
}

bool
pool_was_overdue(int64 call_id)
{
	bool found = false;

	LWLockAcquire(pool->lock, LW_SHARED);
	for (int i = 0; i < MAX_EXECUTORS; i++)
		found |= pool->overdue[i].database == MyDatabaseId && pool->overdue[i].call_id == call_id;
	LWLockRelease(pool->lock);
	return found;
}
