/*
 * mcp.h
 *		Tools of an MCP server, as the engine sees them: one request, one reply.
 *
 * The request is an order for the dispatcher, which holds the whole dialogue
 * with the server (mcp/dialogue.h).  The reply is that of the order's own
 * message: whatever went wrong before it was posted is HTTP_NOT_SENT.
 */
#ifndef HARNESS_REMOTE_MCP_H
#define HARNESS_REMOTE_MCP_H

#include "endpoint/endpoint.h"
#include "remote/remote.h"

/* As remote_request() and remote_read_reply(). */
extern HttpRequest *mcp_request(const ToolDef *tool, Oid role, const Json *args,
								const char *idempotency_key, const char **problem);
extern RemoteReply *mcp_read_reply(const ToolDef *tool, const HttpReply *reply);

/* Adds to the _meta of what mcp_request() returned. */
extern void mcp_add_meta(HttpRequest *request, const char *key, const char *value);

/* The order for any method.  "headers" go out only in the stateless protocol. */
extern HttpRequest *mcp_order(const Endpoint *endpoint, Oid role, const char *method,
							  const Json *params, const List *headers, const char **problem);

#endif /* HARNESS_REMOTE_MCP_H */
