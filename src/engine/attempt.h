/*
 * attempt.h
 *		What all calls through the network share: sending, and trying again.
 */
#ifndef HARNESS_ENGINE_ATTEMPT_H
#define HARNESS_ENGINE_ATTEMPT_H

#include "apply/batch.h"

/* Why an attempt failed. */
typedef struct Setback
{
	const char *reason_code;
	const char *reason;
	int64 retry_after_ms; /* -1 if the receiver did not say */
	bool lost;			  /* to a restart of ours, which spends no retry */
} Setback;

/* Adds a request to the batch, and returns its ticket. */
extern int64 attempt_send(Batch *batch, const Run *run, const HttpRequest *request);

/* Sets the time of the next attempt, or returns false if there is to be none. */
extern bool attempt_again(Batch *batch, Run *run, Call *call, const Setback *setback);

/* The data of an event that says that a call is to be tried again. */
extern Json *attempt_describe(const Call *call, const Setback *setback, int64 wait_ms);

extern int64 attempt_runtime_left_ms(const Batch *batch, const Run *run);

#endif /* HARNESS_ENGINE_ATTEMPT_H */
