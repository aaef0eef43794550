/*
 * stop.h
 *		Breaks a run's work off: for good, or to plan again.
 */
#ifndef HARNESS_ENGINE_STOP_H
#define HARNESS_ENGINE_STOP_H

#include "apply/batch.h"

/*
 * Ends a run: at once if it can, else when its children have ended, the writes
 * in flight have their outcomes, and what is to be compensated has been.
 */
extern void stop_run(Batch *batch, Run *run, const Ending *ending);

/* Cancels every open call of a stopping run, but for those that must be seen through. */
extern void stop_harmless_calls(Batch *batch, Run *run);

/* Has a stopping run keep the effects that it has not yet tried to undo. */
extern void stop_compensating(Batch *batch, Run *run);

/* Ends a stopping run, once decide() finds nothing left to wait for. */
extern void stop_finish(Batch *batch, Run *run);

/* Cancels the calls that were decided on before a change, and that have done nothing yet. */
extern void stop_stale_calls(Batch *batch, Run *run, const char *reason);

/* Cancels the call if it is the judge's reading of a reply to an approval that has ended. */
extern bool stop_needless_reading(Batch *batch, Run *run, Call *call);

#endif /* HARNESS_ENGINE_STOP_H */
