/*
 * prune.h
 *		Finds and removes what is no longer needed.  No statement reads all the runs.
 */
#ifndef HARNESS_PRUNE_H
#define HARNESS_PRUNE_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

/* A stretch of runs, in the order of their ids. */
typedef struct Stretch
{
	List *roots; /* the ids of those that have no parent and ended before the cutoff */
	int64 last_id;
	bool is_last; /* no run after it is old enough */
} Stretch;

typedef struct Lineage
{
	int64 root_id;
	List *ids; /* highest first, so children come before their parents */
} Lineage;

extern Stretch prune_stretch(int64 after_id, int length, TimestampTz cutoff);

/* A Lineage for each of these families that nothing needs, in the order of their roots. */
extern List *prune_unneeded(const List *root_ids, TimestampTz cutoff);

/* Returns the ids of those that it could not lock without waiting. */
extern List *prune_try_lock(const List *run_ids);

/* Removes locked runs with all of their rows. */
extern void prune_delete_runs(const List *run_ids);

typedef struct WindowedBudget
{
	const char *name;
	bool has_versions; /* it is defined, or was until lately */
} WindowedBudget;

/* The budgets that have rows for periods in the ledger. */
extern List *prune_windowed_budgets(void);

/* These return how many rows they removed. */
extern int prune_windows(const char *budget, TimestampTz started_before, int64 limit);
extern int prune_definitions(TimestampTz cutoff, int64 limit);

/* Checks now, and for the rest of the transaction, the foreign keys that refer to the record. */
extern void prune_check_deferred_keys(void);

#endif /* HARNESS_PRUNE_H */
