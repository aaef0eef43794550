/*
 * event.h
 *		Ids of events, and reading events in their order without missing one.
 */
#ifndef HARNESS_EVENT_H
#define HARNESS_EVENT_H

#include "utils/tuplestore.h"

/* Every event's id must come from here, or followers may miss it. */
extern int64 event_next_id(void);

/* The highest id handed out so far, or 0. */
extern int64 event_last_id(void);

/* Every event up to this id has committed, or never will. */
extern int64 event_horizon(void);

/*
 * Adds the first rows of harness.events with after < id <= horizon, as a new
 * snapshot and the current user's policies show them.
 */
extern void events_read(int64 after, int64 horizon, int64 limit, Tuplestorestate *rows);

#endif /* HARNESS_EVENT_H */
