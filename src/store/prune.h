/*
 * prune.h
 *		Removes the records of runs that ended long ago.
 */
#ifndef HARNESS_PRUNE_H
#define HARNESS_PRUNE_H

#include "datatype/timestamp.h"

/* Returns how many runs it removed, each with all of its rows. */
extern int64 prune_runs(TimestampTz ended_before, int64 limit);

#endif /* HARNESS_PRUNE_H */
