/*
 * remote_call.h
 *		The attempts of an HTTP or MCP call, once it has passed the gate.
 */
#ifndef HARNESS_ENGINE_REMOTE_CALL_H
#define HARNESS_ENGINE_REMOTE_CALL_H

#include "apply/batch.h"

/* Adds its request to the batch. */
extern void remote_call_send(Batch *batch, Run *run, Call *call);
extern void remote_call_receive(Batch *batch, Run *run, Call *call, const HttpReply *reply);

/* Could a write of this call have reached its receiver? */
extern bool remote_call_may_have_acted(const Call *call);

#endif /* HARNESS_ENGINE_REMOTE_CALL_H */
