/*
 * remote.h
 *		One interface over the tools that are reached through the network: HTTP and MCP.
 *
 * Nothing here does I/O, and no reply raises an error.
 */
#ifndef HARNESS_REMOTE_H
#define HARNESS_REMOTE_H

#include "definition/definition.h"
#include "endpoint/http.h"

typedef enum RemoteOutcome
{
	REMOTE_NOT_SENT,  /* the receiver cannot have acted on this attempt */
	REMOTE_REFUSED,	  /* it said that the call failed */
	REMOTE_CONFIRMED, /* it said that the call succeeded */
	REMOTE_UNKNOWN	  /* it may have acted */
} RemoteOutcome;

typedef struct RemoteReply
{
	RemoteOutcome outcome;

	/*
	 * A refusal that says nothing of an earlier attempt with the same key, such
	 * as for credentials or a rate limit, or because that attempt still runs.
	 */
	bool inconclusive;
	bool retryable;
	int64 retry_after_ms; /* -1 if the receiver did not say */

	/* Set unless it is confirmed with a good result.  The reason is for the model. */
	const char *reason_code;
	const char *reason;

	Json *result;	/* NULL if there is no usable one */
	List *files;	/* of ResultFile: the images and PDFs that came with it */
	Json *response; /* {"status": 200, "headers": {...}}, if a reply arrived */
} RemoteReply;

/* NULL, with *problem set, if the role may not reach the server or an argument cannot be sent. */
extern HttpRequest *remote_request(const ToolDef *tool, Oid role, const Json *args,
								   const char *idempotency_key, const char **problem);

/* Validates the result too. */
extern RemoteReply *remote_read_reply(const ToolDef *tool, const HttpReply *reply);

#endif /* HARNESS_REMOTE_H */
