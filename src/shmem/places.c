/*
 * places.c
 *		Keeps slow code from occupying all the executors.
 *
 * The places are counted from the executors' slots, so one that ends leaves none taken.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "shmem/places.h"
#include "shmem/pool.h"
#include "shmem/slowness.h"
#include "shmem/wake.h"

/* One executor is reserved for quick work, and one more for every so many executors. */
#define EXECUTORS_PER_RESERVED 32

/* Hooks get one place in so many. */
#define PLACES_PER_HOOK 3

/* Code that competes with itself, for a lock or the processors, may still have this many. */
#define FEW_PLACES 3

/* Once any executor has waited this long for a row or a table, others may have to make way. */
#define LONG_BLOCKAGE_MS 1000

/* What the other executors are doing, as it bears on one code. */
typedef struct Census
{
	int in_jobs;
	int in_code;
	int stalled;

	/* These count the stalled executors of this database. */
	int stalled_in_code;
	int locked_out_in_code;
	int computing;
	int in_hooks;
} Census;

static int
count_places(void)
{
	int limit = pool->executor_limit;

	return Max(limit - 1 - limit / EXECUTORS_PER_RESERVED, 1);
}

/* Of one database, or of all. */
static int
count_stalled(Oid database)
{
	int count = 0;

	for (int i = 0; i < pool->slot_count; i++)
		count += pg_atomic_read_u32(&pool->slots[i].stalled) != 0 &&
				 (!OidIsValid(database) || pool->slots[i].database == database);
	return count;
}

/*
 * Does the executor wait for an advisory lock or a key?  Other calls of its code would probably
 * queue for the same one.  Waits for rows do not count: other calls may need other rows, and such
 * a wait is broken off when its place is wanted.
 */
static bool
waits_for_named_lock(const ExecutorSlot *slot)
{
	uint32 event = *(volatile uint32 *) &slot->process->wait_event_info;

	return event == (PG_WAIT_LOCK | LOCKTAG_ADVISORY) || event == (PG_WAIT_LOCK | LOCKTAG_OBJECT);
}

/* take_census(), next_in_turn() and answer_for() need the pool's lock. */
static Census
take_census(int64 code)
{
	Census census = {0};

	for (int i = 0; i < pool->slot_count; i++)
	{
		ExecutorSlot *slot = &pool->slots[i];
		int64 its_code = (int64) pg_atomic_read_u64(&slot->code);

		if (its_code == 0 || slot == my_slot)
			continue;
		census.in_jobs++;
		census.in_code += its_code == code;
		if (pg_atomic_read_u32(&slot->stalled) == 0)
			continue;
		census.stalled++;
		if (slot->database != MyDatabaseId)
			continue;
		census.stalled_in_code += its_code == code;
		census.locked_out_in_code += its_code == code && waits_for_named_lock(slot);
		census.computing += slowness_computes(its_code);
		census.in_hooks += slowness_is_hook(its_code);
	}
	return census;
}

/* The database with the fewest places goes first, and then the one that has waited longest. */
static Oid
next_in_turn(bool counts_this_one)
{
	Oid next = InvalidOid;
	int fewest = 0;
	TimestampTz earliest = DT_NOEND;

	if (counts_this_one)
	{
		next = MyDatabaseId;
		fewest = count_stalled(MyDatabaseId);
	}
	for (int i = 0; i < pool->database_count; i++)
	{
		const WaitingDatabase *entry = &pool->databases[i];
		int places;

		if (entry->wants_place_since == 0)
			continue;
		places = count_stalled(entry->database);
		if (!OidIsValid(next) || places < fewest ||
			(places == fewest && entry->wants_place_since < earliest))
		{
			next = entry->database;
			fewest = places;
			earliest = entry->wants_place_since;
		}
	}
	return next;
}

/*
 * Calls that compete for the processors, or queue for one lock, each take longer the more of them
 * run at once, and would time out.  So such code gets only a few places, unless the administrator
 * has chosen the number of executors.
 */
static PlaceAnswer
answer_for(int64 code, const Census *census)
{
	if (slowness_is_hook(code) && census->in_hooks >= Max(count_places() / PLACES_PER_HOOK, 1))
		return PLACE_NOT_FOR_CODE;
	if (harness_max_executors == SPARE_EXECUTORS &&
		(census->locked_out_in_code >= FEW_PLACES ||
		 (slowness_computes(code) && census->computing >= Max(pool->processors, FEW_PLACES))))
		return PLACE_NOT_FOR_CODE;
	if (census->stalled >= count_places() || next_in_turn(true) != MyDatabaseId)
		return PLACE_NONE_FREE;
	return PLACE_OPEN;
}

static PlaceAnswer
seek_place(int64 code, bool takes_it)
{
	Census census;
	PlaceAnswer answer;

	LWLockAcquire(pool->lock, takes_it ? LW_EXCLUSIVE : LW_SHARED);
	census = take_census(code);

	/* Executors that began this code before it was known to be slow are about to stall. */
	census.stalled += census.in_code - census.stalled_in_code;
	answer = answer_for(code, &census);
	if (takes_it && answer == PLACE_OPEN)
	{
		pg_atomic_write_u64(&my_slot->code, code);
		pg_atomic_write_u32(&my_slot->stalled, 1);
	}
	LWLockRelease(pool->lock);
	return answer;
}

PlaceAnswer
place_take(int64 code)
{
	PlaceAnswer answer = seek_place(code, true);

	/* Work may have been left for this executor, which another must now do. */
	if (answer == PLACE_OPEN)
		pool_poke_launcher();
	return answer;
}

PlaceAnswer
place_ask(int64 code)
{
	return seek_place(code, false);
}

int64
place_held(void)
{
	return pg_atomic_read_u32(&my_slot->stalled) ? (int64) pg_atomic_read_u64(&my_slot->code) : 0;
}

/*
 * Quick code can turn slow at any time, as when a table is locked, and would then stall every
 * executor that is in it.  So the last free executor does not begin code that others are in.  It
 * waits until they have finished, or until the code is known to be slow.
 */
bool
place_begin_without(int64 code)
{
	while (!slowness_is_slow(code))
	{
		Census census;
		bool is_last;
		bool has_turned_slow;
		bool begins;

		LWLockAcquire(pool->lock, LW_EXCLUSIVE);
		census = take_census(code);
		is_last = pool->executor_limit > 1 && census.in_jobs >= pool->executor_limit - 1;
		has_turned_slow = census.stalled_in_code > 0 && answer_for(code, &census) != PLACE_OPEN;
		begins = !has_turned_slow && !(is_last && census.in_code > 0);
		if (begins)
			pg_atomic_write_u64(&my_slot->code, code);
		LWLockRelease(pool->lock);

		if (begins)
			return true;
		if (has_turned_slow)
			slowness_note_call(code, LONGEST_COUNTED_MS, EXERTION_UNKNOWN);
		else
			(void) WaitLatch(NULL, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 1, PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}

void
place_switch_code(int64 code)
{
	pg_atomic_write_u64(&my_slot->code, code);
}

bool
place_leave(void)
{
	pg_atomic_write_u64(&my_slot->code, 0);
	return pg_atomic_exchange_u32(&my_slot->stalled, 0) != 0;
}

int
places_count(int64 code)
{
	int count = 0;

	for (int i = 0; i < pool->slot_count; i++)
		count += (int64) pg_atomic_read_u64(&pool->slots[i].code) == code;
	return count;
}

bool
places_are_overfull(void)
{
	return count_stalled(InvalidOid) > count_places();
}

TimestampTz
place_note_blockage(bool is_blocked, TimestampTz now)
{
	TimestampTz since = (TimestampTz) pg_atomic_read_u64(&my_slot->blocked_since);

	if (is_blocked != (since != 0))
	{
		since = is_blocked ? now : 0;
		pg_atomic_write_u64(&my_slot->blocked_since, since);
	}
	return since;
}

/* Is a run waiting for a place, with none free?  This takes no lock, so it is only a guess. */
static bool
place_is_wanted(void)
{
	bool is_wanted = false;

	for (int i = 0; i < pool->database_count; i++)
		is_wanted |= pool->databases[i].wants_place_since != 0;
	return places_are_overfull() || (is_wanted && count_stalled(InvalidOid) >= count_places());
}

/*
 * A call that makes way loses its position in the lock's queue.  If all did so, none might ever
 * get a busy row, so the executor that has waited longest never makes way.
 */
bool
place_should_make_way(TimestampTz now)
{
	TimestampTz own = (TimestampTz) pg_atomic_read_u64(&my_slot->blocked_since);
	TimestampTz earliest = own;

	for (int i = 0; i < pool->slot_count; i++)
	{
		TimestampTz since = (TimestampTz) pg_atomic_read_u64(&pool->slots[i].blocked_since);

		if (since != 0)
			earliest = Min(earliest, since);
	}
	return earliest < own && TimestampDifferenceExceeds(earliest, now, LONG_BLOCKAGE_MS) &&
		   TimestampDifferenceExceeds(own, now, LONGEST_COUNTED_MS) && place_is_wanted();
}

void
places_set_wanted(bool is_wanted)
{
	WaitingDatabase *entry;
	Oid next = InvalidOid;

	LWLockAcquire(pool->lock, LW_EXCLUSIVE);
	entry = pool_database(MyDatabaseId, is_wanted);
	if (entry)
	{
		entry->asked_for_place_at = GetCurrentTimestamp();
		if (!is_wanted || entry->wants_place_since == 0)
			entry->wants_place_since = is_wanted ? entry->asked_for_place_at : 0;
		pool_tidy_database(entry);
	}
	if (count_stalled(InvalidOid) < count_places())
		next = next_in_turn(false);
	LWLockRelease(pool->lock);

	if (OidIsValid(next))
		wake_database(next, WORK_SLOW);
}
