/*
 * bygone.h
 *		Finds the runs of a thread that no later turn need read.
 */
#ifndef HARNESS_DECIDE_BYGONE_H
#define HARNESS_DECIDE_BYGONE_H

#include "store/horizon.h"

/* Works out the thread's horizon (see store/horizon.h).  run->history must have been read. */
extern Horizon bygone_horizon(const Run *run);

#endif /* HARNESS_DECIDE_BYGONE_H */
