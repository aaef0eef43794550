/*
 * history.h
 *		What the other runs of a thread have said and done, as far as a prompt needs it.
 */
#ifndef HARNESS_STORE_HISTORY_H
#define HARNESS_STORE_HISTORY_H

#include "store/record.h"

typedef struct History
{
	/*
	 * Those that have a message and are within the horizon, by id.  Each has its messages, and of
	 * its calls the actions, compensations, approvals and delegated steps.  A call has its result
	 * only while no message holds that.  Of the contract there are only the goal and "history".
	 */
	List *runs;
	List *news;	  /* of Event: what send() told those runs that is in none of their messages */
	List *undone; /* the ids of the undone writes that other agents made for those runs */

	MemoryContext memory;
	int64 message_id; /* the run's own last message, when this was last brought up to date */
	TimestampTz read_at;
	bool is_final; /* all those runs had ended */
	bool has_moved_horizon;
} History;

/* Sets run->history, or renews it if the run has a new message and others may have gone on. */
extern void history_refresh(Run *run, TimestampTz now);

#endif /* HARNESS_STORE_HISTORY_H */
