/*
 * doubt.h
 *		Keeps a run from repeating an outside write that a failover has lost the record of.
 */
#ifndef HARNESS_ENGINE_DOUBT_H
#define HARNESS_ENGINE_DOUBT_H

#include "apply/batch.h"

/*
 * Call this when a call has passed the gate.  If the old primary may have sent it, its outcome
 * becomes unknown, so that it is reconciled or resolved before it is sent.
 */
extern void doubt_if_lost_in_failover(Batch *batch, Run *run, Call *call);

#endif /* HARNESS_ENGINE_DOUBT_H */
