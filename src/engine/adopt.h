/*
 * adopt.h
 *		Makes a run that came from another database this one's own.
 */
#ifndef HARNESS_ENGINE_ADOPT_H
#define HARNESS_ENGINE_ADOPT_H

#include "apply/batch.h"

/* Is this open call of a foreign run a write that the source database may have made? */
extern bool adopt_doubts(const Call *call);

/* Changes the statuses in a record that is only being read to those that the views show. */
extern void adopt_show(Run *run);

/* Makes a locked, foreign run this database's own: paused, with its losses recorded. */
extern void adopt_run(Run *run);

/* Pauses a restored run that has not ended. */
extern void adopt_keep_paused(Batch *batch, Run *run);

#endif /* HARNESS_ENGINE_ADOPT_H */
