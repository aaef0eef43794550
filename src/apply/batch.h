/*
 * batch.h
 *		One transaction in which one or more runs are advanced.
 *
 * The caller locks the runs' queue entries, opens a batch, brings in replies and
 * commands, advances each run, and closes the batch.  After the commit it sends
 * the batch's requests, and performs each run's job in a transaction of its own.
 */
#ifndef HARNESS_APPLY_BATCH_H
#define HARNESS_APPLY_BATCH_H

#include "decide/decide.h"
#include "endpoint/http.h"
#include "store/ledger.h"

typedef struct Outbound
{
	const Run *run;
	int64 ticket;
	const HttpRequest *request;
} Outbound;

typedef struct Batch
{
	TimestampTz now;
	List *runs;
	Ledger ledger;
	bool offline; /* in a user's transaction: no requests, and no waiting */
	bool paused;  /* a worker's, while harness.paused is on */

	/* A worker's: how many deliveries earlier batches have open to a server. */
	int (*count_deliveries)(Oid server);

	List *requests;			/* of Outbound */
	List *abandoned;		/* the tickets of requests no longer wanted */
	List *unsent;			/* the tickets of requests known not to have left */
	List *commands;			/* for other runs */
	int64 attachment_bytes; /* in its requests */
	bool must_last;			/* it records an ending, or the outcome of a write outside */
} Batch;

extern Batch *batch_begin(const List *runs, bool offline);

/* Locks the runs' threads and the accounts that they will need, all in one order. */
extern void batch_lock(Batch *batch);

extern Situation batch_situation(const Batch *batch, Run *run);

/* May anything at all be sent or executed for the run, even though it is not paused itself? */
extern bool batch_may_call(const Batch *batch, const Run *run);

#endif /* HARNESS_APPLY_BATCH_H */
