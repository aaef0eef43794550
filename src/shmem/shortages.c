/*
 * shortages.c
 *		What the workers have lately lacked, in shared memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "shmem/shortages.h"
#include "util/backoff.h"

#define SHORTAGES_NAME "harness shortages"

/* When all are taken, the one that was used longest ago gives way. */
#define MAX_SPELLS 64
#define MAX_HALTS 64

#define FIRST_WAIT_MS 200
#define LONGEST_WAIT_MS 30000

/* A failure belongs to the spell or the halt before it, unless they are further apart than this. */
#define SPELL_GAP_MS (3 * LONGEST_WAIT_MS)
#define HALT_GAP_MS 2000

/* A try is due after its wait, and may take this much longer to fail. */
#define TRY_MS 2000

#define LOG_INTERVAL_MS 60000

/* Short waits for locks are part of any day. */
#define QUIET_LOCK_WAIT_MS 10000

/* Where a shortage was met. */
typedef enum Occasion
{
	FAILED_TRY,
	FAILED_BATCH,
	ONGOING_WAIT
} Occasion;

typedef struct Halt
{
	Oid database;
	TimestampTz from;
	TimestampTz to;
} Halt;

typedef struct Shortages
{
	LWLock *lock;
	pg_atomic_uint64 halted_to; /* of any database, so that a batch seldom needs the lock */
	Spell spells[MAX_SPELLS];
	Halt halts[MAX_HALTS];
} Shortages;

static Shortages *shared;

void
shortages_request_shmem(void)
{
	RequestAddinShmemSpace(sizeof(Shortages));
	RequestNamedLWLockTranche(SHORTAGES_NAME, 1);
}

void
shortages_init_shmem(void)
{
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct(SHORTAGES_NAME, sizeof(Shortages), &found);
	if (!found)
	{
		memset(shared, 0, sizeof(Shortages));
		shared->lock = &GetNamedLWLockTranche(SHORTAGES_NAME)->lock;
		pg_atomic_init_u64(&shared->halted_to, 0);
	}
	LWLockRelease(AddinShmemInitLock);
}

int64
shortages_backoff_ms(int64 waited_ms)
{
	return backoff_while_waiting(waited_ms, FIRST_WAIT_MS, LONGEST_WAIT_MS);
}

/* If it had not ended, something would have failed again by now. */
static bool
has_ended(const Spell *spell, TimestampTz now)
{
	int64 lasted_ms = TimestampDifferenceMilliseconds(spell->since, spell->last_at);

	return TimestampDifferenceMilliseconds(spell->last_at, now) >
		   backoff_longest_while_waiting(lasted_ms, FIRST_WAIT_MS, LONGEST_WAIT_MS) + TRY_MS;
}

/* Two short waits for locks within a minute do not make a long one. */
static bool
goes_on(const Spell *spell, TimestampTz now)
{
	if (spell->shortage.resource == RESOURCE_LOCK)
		return !has_ended(spell, now);
	return !TimestampDifferenceExceeds(spell->last_at, now, SPELL_GAP_MS);
}

static Spell *
spell_for(Oid database, Resource resource, TimestampTz now)
{
	Spell *chosen = shared->spells;

	for (Spell *spell = shared->spells; spell < shared->spells + MAX_SPELLS; spell++)
	{
		if (spell->database == database && spell->shortage.resource == resource &&
			goes_on(spell, now))
			return spell;
		if (spell->last_at < chosen->last_at)
			chosen = spell;
	}
	*chosen = (Spell){database, .since = now};
	return chosen;
}

static bool
is_worth_telling(const Spell *spell)
{
	return spell->shortage.resource != RESOURCE_LOCK ||
		   TimestampDifferenceExceeds(spell->since, spell->last_at, QUIET_LOCK_WAIT_MS);
}

static int64
note(Oid database, const Shortage *shortage, Occasion occasion)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz since;
	Spell *spell;
	bool logs;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	spell = spell_for(database, shortage->resource, now);
	spell->shortage = *shortage;
	spell->last_at = now;
	if (occasion != ONGOING_WAIT || spell->failures == 0)
		spell->failures++;
	if (occasion == FAILED_BATCH)
		spell->batch_failed_at = now;
	since = spell->since;
	logs = is_worth_telling(spell) &&
		   TimestampDifferenceExceeds(spell->logged_at, now, LOG_INTERVAL_MS);
	if (logs)
		spell->logged_at = now;
	LWLockRelease(shared->lock);

	if (logs)
		ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("runs of harness are waiting for %s", resource_name(shortage->resource)),
				errdetail("It began at %s, and the latest cause is: %s.", timestamptz_to_str(since),
						  shortage->message),
				errhint("%s", resource_advice(shortage->resource)));
	return TimestampDifferenceMilliseconds(since, now);
}

int64
shortages_note(const Shortage *shortage)
{
	return note(MyDatabaseId, shortage, FAILED_TRY);
}

int64
shortages_note_in_batch(const Shortage *shortage)
{
	return note(MyDatabaseId, shortage, FAILED_BATCH);
}

void
shortages_note_lock_wait(Oid database)
{
	note(database, shortage_of_lock_wait(), ONGOING_WAIT);
}

bool
shortages_have_failed_batches(void)
{
	TimestampTz now = GetCurrentTimestamp();
	bool found = false;

	LWLockAcquire(shared->lock, LW_SHARED);
	for (const Spell *spell = shared->spells; spell < shared->spells + MAX_SPELLS; spell++)
		found |= spell->database == MyDatabaseId && spell->shortage.resource != RESOURCE_LOCK &&
				 !TimestampDifferenceExceeds(spell->batch_failed_at, now, TRY_MS);
	LWLockRelease(shared->lock);
	return found;
}

List *
shortages_present(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List *present = NIL;
	Spell *spells;

	if (shared == NULL)
		return NIL;
	spells = palloc(sizeof(shared->spells));
	LWLockAcquire(shared->lock, LW_SHARED);
	memcpy(spells, shared->spells, sizeof(shared->spells));
	LWLockRelease(shared->lock);

	for (Spell *spell = spells; spell < spells + MAX_SPELLS; spell++)
	{
		if ((spell->database == MyDatabaseId || !OidIsValid(spell->database)) &&
			spell->failures > 0 && is_worth_telling(spell) && !has_ended(spell, now))
			present = lappend(present, spell);
	}
	return present;
}

/* This database's, or else the oldest. */
static Halt *
find_halt(void)
{
	Halt *oldest = shared->halts;

	for (Halt *halt = shared->halts; halt < shared->halts + MAX_HALTS; halt++)
	{
		if (halt->database == MyDatabaseId)
			return halt;
		if (halt->to < oldest->to)
			oldest = halt;
	}
	return oldest;
}

void
shortages_note_halt(TimestampTz from, TimestampTz to)
{
	Halt *halt;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	halt = find_halt();
	if (halt->database != MyDatabaseId || TimestampDifferenceExceeds(halt->to, from, HALT_GAP_MS))
		*halt = (Halt){MyDatabaseId, from, to};
	halt->to = Max(halt->to, to);
	if (to > (TimestampTz) pg_atomic_read_u64(&shared->halted_to))
		pg_atomic_write_u64(&shared->halted_to, to);
	LWLockRelease(shared->lock);
}

int64
shortages_halted_ms(TimestampTz since)
{
	Halt halt;

	if ((TimestampTz) pg_atomic_read_u64(&shared->halted_to) <= since)
		return 0;
	LWLockAcquire(shared->lock, LW_SHARED);
	halt = *find_halt();
	LWLockRelease(shared->lock);

	if (halt.database != MyDatabaseId)
		return 0;
	return TimestampDifferenceMilliseconds(Max(halt.from, since),
										   Min(halt.to, GetCurrentTimestamp()));
}
