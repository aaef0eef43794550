/*
 * payload.h
 *		What a hook's receiver is sent, and what its reply means.
 */
#ifndef HARNESS_HOOK_PAYLOAD_H
#define HARNESS_HOOK_PAYLOAD_H

#include "definition/hook.h"
#include "endpoint/http.h"
#include "store/record.h"

typedef struct HookReply
{
	bool delivered;
	bool retryable;
	int64 retry_after_ms; /* -1 if the receiver named no wait */
	const char *reason_code;
	const char *reason;
} HookReply;

/*
 * The request for one attempt, or NULL with *problem set; or NULL alone if there
 * is nothing to send.  The run's role needs USAGE on the server.
 * "delivery_key" is the same on every attempt.
 * The run is loaded whole, and may have gone on since the event.
 */
extern HttpRequest *hook_request(const HookDef *hook, const Run *run, const Event *event,
								 const char *delivery_key, const char **problem);

extern HookReply hook_read_reply(const HookDef *hook, const HttpReply *reply);

#endif /* HARNESS_HOOK_PAYLOAD_H */
