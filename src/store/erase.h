/*
 * erase.h
 *		Removes all that is kept about one tenant.
 */
#ifndef HARNESS_ERASE_H
#define HARNESS_ERASE_H

#include "nodes/pg_list.h"

/* What stands in the way, and what would be lost. */
typedef struct Census
{
	int64 unfinished;
	int64 first_unfinished;
	int64 undelivered; /* events */
} Census;

/* The ids of its runs and of all that these started. */
extern List *erase_find_runs(const char *tenant_id);

/* Locks the runs.  Returns false if a worker is delivering for one of them. */
extern bool erase_lock_runs(const List *run_ids);
extern Census erase_census(const List *run_ids);

/*
 * "key" is the tenant as a part of a budget's key, or NULL if it cannot be one.
 * Returns false if one of its accounts has a hold; the caller must then abort.
 */
extern bool erase_tenant_rows(const char *tenant_id, const char *key, const List *run_ids);

#endif /* HARNESS_ERASE_H */
