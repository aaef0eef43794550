/*
 * call_reply.h
 *		What the caller of call_tool() is told of its call.
 */
#ifndef HARNESS_API_CALL_REPLY_H
#define HARNESS_API_CALL_REPLY_H

#include "store/record.h"

/* "run" has its calls. */
extern Json *call_reply(const Run *run);

/* Reads a run with its calls, which the current transaction must be able to see. */
extern Run *call_reply_load(int64 run_id);

#endif /* HARNESS_API_CALL_REPLY_H */
