/*
 * backoff.h
 *		How long to wait before something is tried again.
 *
 * Every wait is between half of its ceiling and the whole, chosen at random, so
 * that calls which failed at the same time are not all retried at the same time.
 */
#ifndef HARNESS_UTIL_BACKOFF_H
#define HARNESS_UTIL_BACKOFF_H

/* The ceiling is "first_ms" after one failure, and doubles with each further one. */
extern int64 backoff_after_failures(int64 failures, int64 first_ms, int64 longest_ms);

/*
 * For polling until there is room.  The ceiling grows with the time already waited, so that a long
 * backlog is polled less often.
 */
extern int64 backoff_while_waiting(int64 waited_ms, int64 first_ms, int64 longest_ms);

/* The ceiling that backoff_while_waiting() uses. */
extern int64 backoff_longest_while_waiting(int64 waited_ms, int64 first_ms, int64 longest_ms);

#endif /* HARNESS_UTIL_BACKOFF_H */
