/*
 * remote_call.h
 *		The attempts of an HTTP or MCP call, once it has passed the gate.
 */
#ifndef HARNESS_ENGINE_REMOTE_CALL_H
#define HARNESS_ENGINE_REMOTE_CALL_H

#include "apply/turn.h"

/* Adds its request to the turn. */
extern void remote_call_send(Turn *turn, Run *run, Call *call);
extern void remote_call_receive(Turn *turn, Run *run, Call *call, const HttpReply *reply);

/* Could a write of this call have reached its receiver? */
extern bool remote_call_may_have_acted(const Call *call);

#endif /* HARNESS_ENGINE_REMOTE_CALL_H */
