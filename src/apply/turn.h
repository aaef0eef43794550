/*
 * turn.h
 *		One transaction's work on a batch of runs.
 *
 * The caller locks the runs' queue entries, opens a turn, brings in replies and
 * commands, advances each run, and closes the turn.  After the commit it sends
 * the turn's requests, and performs each run's job in a transaction of its own.
 */
#ifndef HARNESS_APPLY_TURN_H
#define HARNESS_APPLY_TURN_H

#include "decide/decide.h"
#include "endpoint/http.h"
#include "store/ledger.h"

typedef struct Outbound
{
	const Run *run;
	int64 ticket;
	const HttpRequest *request;
} Outbound;

typedef struct Turn
{
	TimestampTz now;
	List *runs;
	Ledger ledger;
	bool offline; /* in a user's transaction: no requests, and no waiting */
	bool paused;  /* a worker's, while harness.paused is on */

	/* A worker's: how many deliveries earlier turns have open to a server. */
	int (*count_deliveries)(Oid server);

	List *requests;	 /* of Outbound */
	List *abandoned; /* the tickets of requests no longer wanted */
	List *unsent;	 /* the tickets of requests known not to have left */
	List *commands;	 /* for other runs */
	bool must_last;	 /* it records an ending, or the outcome of a write outside */
} Turn;

extern Turn *turn_begin(const List *runs, bool offline);

/* Locks the runs' threads and the accounts that they will need, all in one order. */
extern void turn_lock(Turn *turn);

extern Situation turn_situation(const Turn *turn, Run *run);

/* May anything at all be sent or executed for the run, even though it is not paused itself? */
extern bool turn_may_call(const Turn *turn, const Run *run);

/* Decides and applies until the run must wait, and attempts the calls that are due. */
extern void turn_advance(Turn *turn, Run *run);

/*
 * Sets the run's status and its queue entry.  "owner" is the executor that
 * keeps it, or 0; "ready" asks for one.
 */
extern void turn_schedule(Turn *turn, Run *run, int64 owner, bool ready);

/* Saves everything, or only what a serializable transaction should. */
extern void turn_save(Turn *turn);
extern void turn_save_calls(Turn *turn);

#endif /* HARNESS_APPLY_TURN_H */
