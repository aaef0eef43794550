/*
 * slow_line.h
 *		The runs whose next job is slow, and waits for a place.
 *
 * Such a job is never kept among others, which would have to wait behind it.  Its run
 * goes into the line, and comes out alone, to an executor that has taken a place for it.
 */
#ifndef HARNESS_WORKER_SLOW_LINE_H
#define HARNESS_WORKER_SLOW_LINE_H

#include "worker/cycle.h"

/* What the job executes; see shmem/slowness.h. */
extern int64 slow_line_own_code(const Job *job);

/* The same for its wait for its budgets' keys; 0 if it has none. */
extern int64 slow_line_key_code(const Job *job);

/* The code that the job is scheduled under: that of its keys while it is slow, else its own. */
extern int64 slow_line_code(const Job *job);

/* Schedules the job's run, in the place of batch_schedule(). */
extern void slow_line_join(Cycle *cycle, Batch *batch, const Job *job, int64 code);

/* For any job that is about to be performed: its calls no longer say that they wait. */
extern void slow_line_clear_reason(Batch *batch, const Job *job);

/* Takes a place and locks the run whose turn it is; or returns 0, and has it tried again. */
extern int64 slow_line_pick(Cycle *cycle);

#endif /* HARNESS_WORKER_SLOW_LINE_H */
