/*
 * advance.h
 *		What is done with each run of a batch, in this order.
 */
#ifndef HARNESS_ENGINE_ADVANCE_H
#define HARNESS_ENGINE_ADVANCE_H

#include "apply/batch.h"

/* Decides and applies until the run must wait, and attempts the calls that are due. */
extern void batch_advance(Batch *batch, Run *run);

/*
 * Sets the run's status and its queue entry.  "owner" is the executor that
 * keeps it, or 0; "ready" asks for one.
 */
extern void batch_schedule(Batch *batch, Run *run, int64 owner, bool ready);

/* The same for a run whose job is slow, and is to wait for a place; see worker/slow_line.h. */
extern void batch_schedule_slow(Batch *batch, Run *run, int64 code);

/* Saves everything, or only what a serializable transaction should. */
extern void batch_save(Batch *batch);
extern void batch_save_calls(Batch *batch);

#endif /* HARNESS_ENGINE_ADVANCE_H */
