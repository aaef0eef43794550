/*
 * places.h
 *		Keeps slow code from occupying all the executors.
 *
 * A "place" is an executor's right to be in slow code, and there are fewer places than
 * executors.  If code is known to be slow, the executor takes a place before the job
 * begins.  If code only turns out slow, the executor counts as having a place even when
 * none was free, since no call is rolled back for that.  Either way it is "stalled".
 *
 * Databases get the free places in turn, and so do the codes and tenants within each.
 */
#ifndef HARNESS_SHMEM_PLACES_H
#define HARNESS_SHMEM_PLACES_H

#include "datatype/timestamp.h"

typedef enum PlaceAnswer
{
	PLACE_OPEN,
	PLACE_NONE_FREE,
	PLACE_NOT_FOR_CODE /* more executors in such code would do no good */
} PlaceAnswer;

/* If a place is open, this executor now has it, and attends to nothing else. */
extern PlaceAnswer place_take(int64 code);

/* What place_take() would answer now. */
extern PlaceAnswer place_ask(int64 code);

/* The code that this executor has a place for, or 0. */
extern int64 place_held(void);

/* Call before a job that has no place.  Returns false if its code is now slow, and needs one. */
extern bool place_begin_without(int64 code);

/* From now on, the time of the job counts against this code. */
extern void place_switch_code(int64 code);

/* After any job.  Returns whether a place came free. */
extern bool place_leave(void);

/* How many executors are in that code. */
extern int places_count(int64 code);

/* Have more executors stalled than there are places?  Safe in a signal handler. */
extern bool places_are_overfull(void);

/*
 * Publishes whether this executor is waiting for a row or a table.  Returns when that wait began,
 * or 0.  Safe in a signal handler.
 */
extern TimestampTz place_note_blockage(bool is_blocked, TimestampTz now);

/* Should this executor break that wait off, to free its place?  Safe in a signal handler. */
extern bool place_should_make_way(TimestampTz now);

/* Says whether this database is waiting for a place, and offers a free one to the next. */
extern void places_set_wanted(bool is_wanted);

#endif /* HARNESS_SHMEM_PLACES_H */
