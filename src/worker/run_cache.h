/*
 * run_cache.h
 *		The runs that an executor has in memory, and what it knows of their troubles.
 *
 * A cached run is only ever a copy: it is brought up to date whenever its queue
 * entry shows that somebody else has had it.
 */
#ifndef HARNESS_RUN_CACHE_H
#define HARNESS_RUN_CACHE_H

#include "lib/ilist.h"

#include "engine/shortage_wait.h"
#include "shmem/watchdog.h"
#include "store/record.h"

typedef struct CachedRun
{
	int64 run_id;
	Run *run; /* NULL if it must be loaded again */
	Size bytes;
	dlist_node by_age;

	bool kept;			   /* it had a job here, and must have its next batch */
	int64 code;			   /* that job's slow_line_code() */
	JobTime time;		   /* that job's time, until a batch has corrected the run's clock */
	int conflicts;		   /* serialization failures of that job so far */
	char *job_error;	   /* it failed in a way that it could not record itself */
	int64 failed_call;	   /* the id of that job's first call */
	bool failed_to_record; /* that error came from our own tables, not from users' code */
	ShortTry *short_try;   /* that job met a shortage instead */
} CachedRun;

extern CachedRun *run_cache_entry(int64 run_id);

/*
 * The runs of locked queue entries, up to date.  Those from another database are
 * taken off the queue instead.  "token" is this executor's.
 */
extern List *run_cache_load(const List *queue_entries, int64 token);

/* After an error: what is in memory may not be what was committed. */
extern void run_cache_distrust(CachedRun *entry);

/* Keeps a copy of the message.  NULL clears it. */
extern void run_cache_set_job_error(CachedRun *entry, const char *message);

/* Likewise. */
extern void run_cache_set_short_try(CachedRun *entry, const ShortTry *failed);

/* Notes how large these runs have become, and drops the ended and the oldest. */
extern void run_cache_trim(const List *run_ids);

#endif /* HARNESS_RUN_CACHE_H */
