/*
 * trouble.h
 *		Failures that lie with a model's server, and pass with time.
 */
#ifndef HARNESS_MODEL_TROUBLE_H
#define HARNESS_MODEL_TROUBLE_H

#include "model/model.h"

typedef enum Trouble
{
	TROUBLE_NONE,		/* a good reply, or a failure that no wait mends */
	TROUBLE_RATE_LIMIT, /* the account asks for too much */
	TROUBLE_OUTAGE,		/* the server says that it is down or overloaded, or we lack memory */

	/*
	 * An outage looks like this, but so does a wrong address, or a request that breaks the
	 * server.
	 */
	TROUBLE_POSSIBLE
} Trouble;

/* For a reply that has been read. */
extern Trouble trouble_of_reply(const HttpReply *http, const ModelReply *reply);

/* For a reply of any API that has not been read.  *is_answer: does it look like an answer? */
extern Trouble trouble_at_a_glance(const HttpReply *http, bool *is_answer);

/* Does the body report an error, as gateways, streams and MCP servers do under status 200? */
extern bool trouble_is_in_body(const HttpReply *http);

/* The wait that a failed reply asks for, in a header or in its body, or -1. */
extern int64 trouble_stated_wait_ms(const HttpReply *http);

#endif /* HARNESS_MODEL_TROUBLE_H */
