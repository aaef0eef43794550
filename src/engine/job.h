/*
 * job.h
 *		The calls of one run that execute users' code in one transaction.
 *
 * A job is one call that may write, or the reads that stand next to each other,
 * which then share a snapshot; or a delivery to a hook's function, or those that
 * wait for one channel.
 */
#ifndef HARNESS_ENGINE_JOB_H
#define HARNESS_ENGINE_JOB_H

#include "apply/batch.h"

typedef struct Job
{
	Run *run;
	List *calls;
	Oid role;
	int isolation;		/* the level that its transaction needs */
	bool is_guarded;	/* it has guards or budgets */
	List *budget_keys;	/* to lock before the snapshot, which spares retries */
	bool locks_late;	/* it locks those only when its call is charged */
	List *guard_keys;	/* see job_lock() */
	const char *tool;	/* of its last action, or NULL */
	int64 last_call_id; /* the last call that job_perform() began */
} Job;

/* The tool that the call executes; NULL if it is no action, or its tool was dropped. */
extern const ToolDef *job_tool_of(const Call *call);

/* What the run can do now, after batch_advance(); or NULL. */
extern Job *job_next(const Batch *batch, Run *run);

/* The same, leaving deliveries out. */
extern Job *job_next_own(const Batch *batch, Run *run);

/*
 * Takes the locks that need no snapshot.  drive() at READ COMMITTED detects no conflicts,
 * so it must have its guards to itself; every other job shares them.
 */
extern void job_lock(const Job *job, bool excludes_guards);

/* Would the job need its budgets' keys only at its end? */
extern bool job_can_lock_late(const Job *job);

/*
 * Makes the calls and records their outcomes.  Users' errors become outcomes,
 * but a serialization failure, a deadlock or a shortage propagates, for all to be tried again.
 */
extern void job_perform(Job *job, bool offline);

/* For a job that could not be performed: ends one of its calls. */
extern void job_fail(Batch *batch, const Job *job, const Call *call, Outcome outcome);

/* The time wanted, or less if the run's deadline_at comes first. */
extern int64 job_ms_before_deadline(const Run *run, int64 wanted_ms, TimestampTz now);

extern bool job_error_is_transient(const ErrorData *error);

#endif /* HARNESS_ENGINE_JOB_H */
