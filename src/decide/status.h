/*
 * status.h
 *		A run's status and its next waking, both derived from its open calls.
 */
#ifndef HARNESS_DECIDE_STATUS_H
#define HARNESS_DECIDE_STATUS_H

#include "decide/decide.h"

/* The reason_code of an open call that waits for its budget's next period. */
#define WAITS_FOR_PERIOD "budget_period"

/*
 * The reason_code of a model's call that waits for its server to recover, and of the runs and
 * calls above it.
 */
#define WAITS_FOR_SERVER "server_wait"

/* That of a call that waits for what this server lacks, and of the runs and calls above it. */
#define WAITS_OUT_SHORTAGE "shortage"

/* That of a slow call that waits for an executor, and of the runs and calls above it. */
#define WAITS_FOR_PLACE "slow_call"

typedef struct Standing
{
	RunStatus status;
	const char *reason_code;
	const char *reason;
} Standing;

/*
 * Is it WAITS_FOR_SERVER, WAITS_OUT_SHORTAGE or WAITS_FOR_PLACE?  Such a wait also stops the
 * clocks of the run's parents.
 */
extern bool reason_is_trouble(const char *reason_code);

/* For a run that has not ended. */
extern Standing status_derive(const Situation *situation);

/* When the run must be looked at even if nothing happens, or 0. */
extern TimestampTz status_next_waking(const Situation *situation);

/* Is it neither put off, nor waiting for a person, the judge or an earlier write? */
extern bool call_is_due(const Run *run, const Call *call, TimestampTz now);

#endif /* HARNESS_DECIDE_STATUS_H */
