/*
 * dialogue.h
 *		All that is said to an MCP server to have one order carried out.
 *
 * A state machine without I/O and without a clock.  Its driver sends what
 * McpAgenda holds, and reports what comes back.  Every function allocates in
 * the current memory context, which must be the same for a whole dialogue.
 */
#ifndef HARNESS_MCP_DIALOGUE_H
#define HARNESS_MCP_DIALOGUE_H

#include "endpoint/http.h"

typedef struct McpDialogue McpDialogue;

/* What the driver is to do.  It clears "next" and "asides" as it takes from them. */
typedef struct McpAgenda
{
	HttpRequest *next;
	int delay_ms;	  /* before "next" */
	List *asides;	  /* of HttpRequest, to send alongside; their replies are of no interest */
	HttpReply *reply; /* the end, but for the asides */
} McpAgenda;

/* Copies the request, which mcp_order() made. */
extern McpDialogue *mcp_dialogue_begin(Oid database, const HttpRequest *order, McpAgenda *agenda);

/* Goes on if another dialogue's handshake, for which this one waited, is over. */
extern void mcp_dialogue_poll(McpDialogue *dialogue);

/* Is the body of this response to be passed to mcp_dialogue_hear() as it arrives? */
extern bool mcp_is_stream(const HttpReply *head);

/* A piece of a stream.  True if its request is over; mcp_dialogue_ended() is then not called. */
extern bool mcp_dialogue_hear(McpDialogue *dialogue, const HttpReply *piece);

/* The request has ended, in whatever way. */
extern void mcp_dialogue_ended(McpDialogue *dialogue, const HttpReply *reply);

/* May the server have carried the order out? */
extern bool mcp_dialogue_may_have_run(const McpDialogue *dialogue);

/* Ends it at once.  "in_flight" says whether a request that has not ended may have been sent. */
extern void mcp_dialogue_stop(McpDialogue *dialogue, bool in_flight, HttpOutcome outcome,
							  const char *error);

#endif /* HARNESS_MCP_DIALOGUE_H */
