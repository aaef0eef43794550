/*
 * server_wait.h
 *		A model's call that waits out an outage, an overload or a rate limit.
 */
#ifndef HARNESS_ENGINE_SERVER_WAIT_H
#define HARNESS_ENGINE_SERVER_WAIT_H

#include "decide/decide.h"
#include "engine/attempt.h"
#include "model/model.h"

/* What is to become of a call whose attempt has failed. */
typedef enum WaitOutcome
{
	WAIT_NOT_CALLED_FOR, /* the failure is its own, and spends a retry if it is tried again */
	WAIT_GOES_ON,		 /* the call has its next time */
	WAIT_GIVES_WAY,		 /* to another model */
	WAIT_IN_VAIN		 /* its time is up */
} WaitOutcome;

/* Lets the dispatcher pace a model's request, and defer it. */
extern void server_wait_mark(HttpRequest *request, const Endpoint *endpoint, const ModelDef *model);

/*
 * Call this for every reply of a model's server, before it is recorded.  If the run was waiting
 * for the server, the request's time in flight counts as working time.
 */
extern void server_wait_count_flight(Batch *batch, Run *run, const HttpReply *http);

/* For an attempt that has failed and is settled. */
extern WaitOutcome server_wait_consider(Batch *batch, Run *run, Call *call, const HttpReply *http,
										const ModelReply *reply, bool has_fallback);

/* Does the run fail only because a server's trouble has outlasted it? */
extern bool server_wait_ends_run(const Run *run, const Ending *ending);

#endif /* HARNESS_ENGINE_SERVER_WAIT_H */
