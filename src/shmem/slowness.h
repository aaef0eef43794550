/*
 * slowness.h
 *		Remembers which of users' code is slow.
 *
 * A "code" is a number for what a job executes: a tool with its guards, a criterion,
 * a hook's function.  All that is known of one is a guess from its last few calls, and
 * is learnt again after a restart.  Everything here is safe in a signal handler.
 */
#ifndef HARNESS_SHMEM_SLOWNESS_H
#define HARNESS_SHMEM_SLOWNESS_H

/* Code that takes this long is slow, and an executor that has been in it this long is stalled. */
#define SLOW_MS 100

/* No call counts as longer, so two quick ones are enough to make any code quick again. */
#define LONGEST_COUNTED_MS 300

/* How a call spent most of its time. */
typedef enum Exertion
{
	EXERTION_UNKNOWN,
	EXERTION_WAITS,
	EXERTION_COMPUTES
} Exertion;

/* A positive number, for this database. */
extern int64 slowness_code(uint64 hash, bool is_hook);
extern bool slowness_is_hook(int64 code);

extern bool slowness_is_slow(int64 code);
extern bool slowness_computes(int64 code);

extern void slowness_note_call(int64 code, int64 duration_ms, Exertion exertion);

#endif /* HARNESS_SHMEM_SLOWNESS_H */
