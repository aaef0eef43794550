/*
 * follow_memory.h
 *		What a session remembers of the runs that it follows, from one call to the next.
 *
 * A client calls follow() again for every few pieces of text, and the record changes far
 * more seldom than that.  All of this can be forgotten at any time.
 */
#ifndef HARNESS_API_FOLLOW_MEMORY_H
#define HARNESS_API_FOLLOW_MEMORY_H

#include "store/record.h"

/* What a client has had of one run. */
typedef struct Position
{
	int64 event_id;
	uint64 text_length;
	uint64 text_hash;
} Position;

typedef struct KnownRun
{
	int64 run_id;

	/* These never change. */
	Oid started_by_id;
	const char *started_by;
	const char *tenant_id;
	List *tools; /* their names */

	/* As of the last reading of its record. */
	TimestampTz trusted_until;
	uint32 changes;
	int64 last_event_id; /* there was no later one */
	int64 ticket;
	bool has_ended;

	/* While the live text has this length, a client at this position has nothing more to get. */
	size_t live_length;
	Position caught_up;
} KnownRun;

/* Call this first.  It may free every KnownRun that follow_memory_run() has returned. */
extern void follow_memory_tidy(void);

/* Raises an error unless the current user may read the run. */
extern KnownRun *follow_memory_run(int64 run_id);

#endif /* HARNESS_API_FOLLOW_MEMORY_H */
