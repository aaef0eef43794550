/*
 * backoff.c
 *		How long to wait before something is tried again.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "util/backoff.h"

/* Enough to reach any caller's "longest_ms", and few enough that the shift cannot overflow. */
#define MOST_DOUBLINGS 24

static int64
with_jitter(int64 ceiling_ms)
{
	return (int64) pg_prng_uint64_range(&pg_global_prng_state, ceiling_ms / 2, ceiling_ms);
}

int64
backoff_after_failures(int64 failures, int64 first_ms, int64 longest_ms)
{
	Assert(failures >= 1);
	return with_jitter(Min(first_ms << Min(failures - 1, MOST_DOUBLINGS), longest_ms));
}

int64
backoff_longest_while_waiting(int64 waited_ms, int64 first_ms, int64 longest_ms)
{
	return Min(first_ms + waited_ms / 4, longest_ms);
}

int64
backoff_while_waiting(int64 waited_ms, int64 first_ms, int64 longest_ms)
{
	return with_jitter(backoff_longest_while_waiting(waited_ms, first_ms, longest_ms));
}
