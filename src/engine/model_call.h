/*
 * model_call.h
 *		The attempts of a model call: reserve, send, settle, retry, fall back.
 */
#ifndef HARNESS_ENGINE_MODEL_CALL_H
#define HARNESS_ENGINE_MODEL_CALL_H

#include "apply/batch.h"
#include "model/model.h"

/* Reserves the worst case, then adds a request to the batch or takes a scripted reply. */
extern void model_call_attempt(Batch *batch, Run *run, Call *call);

extern void model_call_arrive(Batch *batch, Run *run, Call *call, const HttpReply *http);

/* For a model that is a function: calls it, as the run's role.  Its errors propagate. */
extern ModelReply *model_call_function(const Batch *batch, Run *run, const Call *call);
extern void model_call_receive(Batch *batch, Run *run, Call *call, ModelReply *reply);

/* Settles the hold of an attempt whose reply is no longer wanted. */
extern void model_call_abandon(Batch *batch, Run *run, Call *call);

#endif /* HARNESS_ENGINE_MODEL_CALL_H */
