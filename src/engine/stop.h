/*
 * stop.h
 *		Breaks a run's work off: for good, or to plan again.
 */
#ifndef HARNESS_ENGINE_STOP_H
#define HARNESS_ENGINE_STOP_H

#include "apply/turn.h"

/*
 * Ends a run: at once if it can, else when its children have ended, the writes
 * in flight have their outcomes, and what is to be compensated has been.
 */
extern void stop_run(Turn *turn, Run *run, const Ending *ending);

/* Cancels every open call of a stopping run, but for those that must be seen through. */
extern void stop_harmless_calls(Turn *turn, Run *run);

/* Has a stopping run keep the effects that it has not yet tried to undo. */
extern void stop_compensating(Turn *turn, Run *run);

/* Ends a stopping run, once decide() finds nothing left to wait for. */
extern void stop_finish(Turn *turn, Run *run);

/* Cancels the calls that were decided on before a change, and that have done nothing yet. */
extern void stop_stale_calls(Turn *turn, Run *run, const char *reason);

#endif /* HARNESS_ENGINE_STOP_H */
