/*
 * retention.h
 *		Removes old records, a bounded portion at a time.
 */
#ifndef HARNESS_ENGINE_RETENTION_H
#define HARNESS_ENGINE_RETENTION_H

#include "datatype/timestamp.h"

/* A walk from the oldest run to the cutoff, which may go on in another transaction. */
typedef struct Sweep
{
	TimestampTz cutoff;
	int64 max_runs;
	int64 after_id; /* where it has got to; 0 at its start, and again at its end */
	int64 removed;
	bool is_full; /* the next family would pass max_runs */
} Sweep;

/* Looks at the next few hundred runs.  Returns false if they were the last. */
extern bool retention_sweep(Sweep *sweep);

/* Removes past budget windows and unused definitions.  True if there may be more. */
extern bool retention_tidy(TimestampTz cutoff, int64 limit);

#endif /* HARNESS_ENGINE_RETENTION_H */
