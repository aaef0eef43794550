/*
 * dry_write.h
 *		What the calls of dry runs would have left behind.
 */
#ifndef HARNESS_STORE_DRY_WRITE_H
#define HARNESS_STORE_DRY_WRITE_H

#include "store/record.h"

typedef struct DryWrite
{
	Json *images;		 /* see undo/rows.h */
	const Json *charges; /* to budgets */
	const char *memory;	 /* that "remember" was to keep */
	List *tables;		 /* the names of those that it wrote to */

	/* Of a fork's recorded call: what it would be charged by budgets that have changed since. */
	const Json *recorded_charges;

	/* Set once it is stored. */
	TimestampTz made_at;
	int64 call_id;
} DryWrite;

extern void dry_write_add(const Run *run, const Call *call, const DryWrite *write);

/* Those that the run is to see, in the order in which they were made. */
extern List *dry_writes_seen_by(const Run *run);

/* The dry_root_id of the earlier runs of its thread, or 0. */
extern int64 dry_root_of_thread(const Run *run);

#endif /* HARNESS_STORE_DRY_WRITE_H */
