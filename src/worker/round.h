/*
 * round.h
 *		One round of an executor: a turn for a batch of runs, then their jobs.
 */
#ifndef HARNESS_ROUND_H
#define HARNESS_ROUND_H

#include "engine/job.h"

#define MAX_BATCH 64

typedef struct Round
{
	int work;		  /* the WORK_* flags to attend to */
	int limit;		  /* about how many runs to take, and the most jobs to keep */
	bool alone;		  /* exactly one run, to find the one that makes turns fail */
	int64 token;	  /* this executor's */
	List *held;		  /* the ids of the runs that it kept in its last round */
	List *replies;	  /* of ExchangeReply */
	List *claimed;	  /* the ids of the runs of this turn */
	List *jobs;		  /* of Job */
	List *recovered;  /* the ids of the runs that another executor left in mid-job */
	List *locked_out; /* the ids of held runs that somebody had locked */
	int work_left;	  /* flags to raise again afterwards */
	bool uninstalled;
} Round;

/* claim.c: locks the runs that have something to do, and returns their QueueEntry. */
extern List *round_claim(Round *round);

/* round_turn.c: the turn's transaction.  Returns false if it failed, after dealing with that. */
extern bool round_turn(Round *round);

/* round_jobs.c: performs jobs until the time for that is up; returns how many. */
extern int round_jobs(Round *round);

#endif /* HARNESS_ROUND_H */
