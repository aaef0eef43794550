/*
 * slow_line.h
 *		The runs whose next job is slow, and waits for a place.
 *
 * An executor performs its jobs one after another, so a slow job would delay the rest.
 * Its run goes into the "slow line" instead.  An executor that has taken a place (see
 * shmem/places.h) takes one run from the line, and performs no other run's job meanwhile.
 */
#ifndef HARNESS_WORKER_SLOW_LINE_H
#define HARNESS_WORKER_SLOW_LINE_H

#include "worker/cycle.h"

/* The code for what the job itself executes; see shmem/slowness.h. */
extern int64 slow_line_own_code(const Job *job);

/* The code for the job's wait for its budget keys, or 0 if it has no keys. */
extern int64 slow_line_key_code(const Job *job);

/* The code that the job is scheduled under: that of its keys while it is slow, else its own. */
extern int64 slow_line_code(const Job *job);

/* Puts the job's run in the slow line.  Call it instead of batch_schedule(). */
extern void slow_line_join(Cycle *cycle, Batch *batch, const Job *job, int64 code);

/* Before a job is performed: removes from its calls the reason that slow_line_join() set. */
extern void slow_line_clear_reason(Batch *batch, const Job *job);

/*
 * Takes a place, locks the run whose turn it is, and returns the run's id.  If there is no place
 * or no run, returns 0 and arranges another look.
 */
extern int64 slow_line_pick(Cycle *cycle);

#endif /* HARNESS_WORKER_SLOW_LINE_H */
