/*
 * slowness.c
 *		Remembers which of users' code is slow.
 *
 * A stalled executor can report only from a signal handler, which can take no lock.
 * So each entry is one atomic word, with the code, a flag and a moving average of its
 * calls.  Two writers at once may lose a call, which the next one makes up for.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "shmem/pool.h"
#include "shmem/slowness.h"

#define CODE_SHIFT 16
#define COMPUTES UINT64CONST(0x8000)
#define AVERAGE_MS(word) ((int64) ((word) % COMPUTES))

/* Quick code, which is most, has no entry, and its calls write nothing. */
#define SHORTEST_KEPT_MS (SLOW_MS / 4)

int64
slowness_code(uint64 hash, bool is_hook)
{
	uint64 mixed = hash_combine64(hash, hash_bytes_uint32_extended(MyDatabaseId, 0));

	return (int64) (((mixed >> (CODE_SHIFT + 2)) + 1) * 2 + is_hook);
}

bool
slowness_is_hook(int64 code)
{
	return code % 2 == 1;
}

/* The code's entry, with its content in *word; or else 0 there, and the entry to replace. */
static pg_atomic_uint64 *
find_entry(int64 code, uint64 *word)
{
	pg_atomic_uint64 *bucket = pool->slowness[code / 2 % SLOWNESS_BUCKETS];
	pg_atomic_uint64 *quickest = bucket;
	int64 quickest_ms = PG_INT64_MAX;

	for (int i = 0; i < SLOWNESS_BUCKET_SIZE; i++)
	{
		*word = pg_atomic_read_u64(&bucket[i]);
		if ((int64) (*word >> CODE_SHIFT) == code)
			return &bucket[i];
		if (AVERAGE_MS(*word) < quickest_ms)
		{
			quickest = &bucket[i];
			quickest_ms = AVERAGE_MS(*word);
		}
	}
	*word = 0;
	return quickest;
}

bool
slowness_is_slow(int64 code)
{
	uint64 word;

	find_entry(code, &word);
	return AVERAGE_MS(word) >= SLOW_MS;
}

bool
slowness_computes(int64 code)
{
	uint64 word;

	find_entry(code, &word);
	return (word & COMPUTES) != 0;
}

void
slowness_note_call(int64 code, int64 duration_ms, Exertion exertion)
{
	uint64 word;
	pg_atomic_uint64 *entry = find_entry(code, &word);
	int64 average_ms = (AVERAGE_MS(word) + Min(duration_ms, LONGEST_COUNTED_MS)) / 2;
	uint64 computes = word & COMPUTES;

	if (exertion != EXERTION_UNKNOWN)
		computes = exertion == EXERTION_COMPUTES ? COMPUTES : 0;
	if (average_ms >= SHORTEST_KEPT_MS)
		pg_atomic_write_u64(entry, (uint64) code << CODE_SHIFT | computes | (uint64) average_ms);
	else if (word != 0)
		pg_atomic_write_u64(entry, 0);
}
