/*
 * cycle.h
 *		One cycle of an executor: a batch, then the jobs of its runs.
 *
 * The executor "picks" runs from the queue for its batch, and "keeps" those that have a
 * job.  The job of an HTTP or MCP call only commits the guards' verdict and the hold.  The
 * next batch sends the request.
 */
#ifndef HARNESS_WORKER_CYCLE_H
#define HARNESS_WORKER_CYCLE_H

#include "engine/job.h"

#define MAX_BATCH 64

typedef struct Cycle
{
	int work;		  /* the WORK_* flags to attend to */
	int limit;		  /* about how many runs to take, and the most jobs to keep */
	bool alone;		  /* exactly one run, to find the one that makes batches fail */
	int64 token;	  /* this executor's */
	List *kept;		  /* the ids of the runs that it kept in its last cycle */
	int64 slow_run;	  /* it has a place for this run, and keeps no other's job */
	List *replies;	  /* of ExchangeReply */
	List *picked;	  /* the ids of the runs of this batch */
	List *jobs;		  /* of Job */
	List *recovered;  /* the ids of the runs that another executor left in mid-job */
	List *locked_out; /* the ids of kept runs that somebody had locked */
	int work_left;	  /* flags to raise again afterwards */
	bool freed_place; /* by a job that stalled without one */
	bool uninstalled;
} Cycle;

/* pick.c: locks the runs that have something to do, and returns their QueueEntry. */
extern List *cycle_pick(Cycle *cycle);

/* batch.c: the batch's transaction.  Returns false if it failed, after dealing with that. */
extern bool cycle_batch(Cycle *cycle);

/* postpone.c: gives up the runs of a batch that began then, and has failed. */
extern void cycle_recover(Cycle *cycle, ErrorData *error, TimestampTz began_at);

/* jobs.c: performs jobs until the time for that is up; returns how many. */
extern int cycle_jobs(Cycle *cycle);

#endif /* HARNESS_WORKER_CYCLE_H */
