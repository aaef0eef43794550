/*
 * shortage_wait.h
 *		A call that waits for something that this server lacks, such as disk space or a lock.
 */
#ifndef HARNESS_ENGINE_SHORTAGE_WAIT_H
#define HARNESS_ENGINE_SHORTAGE_WAIT_H

#include "apply/batch.h"
#include "util/shortage.h"

/* An execution of a call that met a shortage, and was rolled back. */
typedef struct ShortTry
{
	int64 call_id;
	Shortage shortage;
	TimestampTz began_at;
	TimestampTz ended_at;
} ShortTry;

extern int64 short_try_ms(const ShortTry *failed);

/* For how long a call may wait for this shortage to end. */
extern int64 shortage_wait_limit_ms(const Shortage *shortage);

/* If a try that began at "began_at" meets the shortage, may the call still wait and try again? */
extern bool shortage_wait_goes_on(const Call *call, const Shortage *shortage, TimestampTz began_at);

/* Puts the call off, and returns NULL.  If it has waited enough, returns how it is to end. */
extern const Outcome *shortage_wait(Batch *batch, Run *run, Call *call, const ShortTry *failed);

/* The call has been made after all. */
extern void shortage_wait_end(Batch *batch, Run *run, Call *call);

#endif /* HARNESS_ENGINE_SHORTAGE_WAIT_H */
