/*
 * job_attempt.h
 *		Executes one call of a job: as its role, in a subtransaction, under the watchdog.
 */
#ifndef HARNESS_ENGINE_JOB_ATTEMPT_H
#define HARNESS_ENGINE_JOB_ATTEMPT_H

#include "utils/snapshot.h"

#include "apply/batch.h"
#include "gate/gate.h"
#include "model/model.h"
#include "shmem/watchdog.h"
#include "util/shortage.h"

/* One call of a job, and what came of it. */
typedef struct Attempt
{
	Batch *batch;
	Run *run;
	Call *call;
	Snapshot snapshot; /* the job's */
	Gate gate;
	const HookDef *hook;
	ModelReply *reply;
	int64 child_id;
	int64 timeout_ms;
	Patience patience;
	WatchdogAlarm alarm;
	ShortageListener listener;
} Attempt;

/* Sets timeout_ms and patience, for any call but a delivery. */
extern void job_attempt_set_timeout(Attempt *attempt, const Situation *situation);

/* Returns false if the call is to be made again later.  Otherwise *failure is set if it failed. */
extern bool job_attempt_make(Attempt *attempt, const Outcome **failure);

#endif /* HARNESS_ENGINE_JOB_ATTEMPT_H */
