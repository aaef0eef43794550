/*
 * family.h
 *		Reads a run and its child runs as they were at one instant.
 */
#ifndef HARNESS_FAMILY_H
#define HARNESS_FAMILY_H

#include "store/record.h"

typedef struct Family
{
	List *runs;		 /* by id, so the one asked for is first; with steps and calls */
	List *events;	 /* run by run, in order */
	Json *artifacts; /* an array of {id, run_id, name, media_type, bytes} */
} Family;

/*
 * As last committed.  A run that a tool merely started is no part of the family.
 * Messages and events are read only "with_history".
 */
extern Family store_family(int64 run_id, bool with_history);

/* The same without predicate locks, but only runs and calls; none if the run does not exist. */
extern Family store_family_calls(int64 run_id);

/* The run at the top of its family, which may be itself; NULL if that has been removed. */
extern const Run *store_family_head(const Run *run);

/*
 * The other runs of the whole family that this one belongs to, as last committed, and
 * without predicate locks.  They have only calls: those of the tool, compensations and
 * questions whole, and of the rest the id and created_at.
 */
extern List *store_relatives(const Run *run, const char *tool);

#endif /* HARNESS_FAMILY_H */
