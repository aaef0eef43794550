/*
 * message.h
 *		The client's messages, and the HTTP requests that carry them.
 */
#ifndef HARNESS_MCP_MESSAGE_H
#define HARNESS_MCP_MESSAGE_H

#include "json/json.h"
#include "mcp/peer.h"

/* A request, or a notification if "id" is 0. */
extern Json *mcp_message(const McpTerms *terms, int64 id, const char *method, const Json *params);

extern Json *mcp_initialize_params(const McpTerms *terms);

/* The answer to a request of the server. */
extern Json *mcp_answer(const Json *request);

/*
 * The parameters for the request that follows "input_required", or NULL if we have no such
 * input.
 */
extern Json *mcp_follow_up(const Json *params, const Json *result);

/* "base" has the address and the credentials. */
extern HttpRequest *mcp_post(const HttpRequest *base, const McpTerms *terms, const Json *message);
extern HttpRequest *mcp_resumption(const HttpRequest *base, const McpTerms *terms,
								   const char *last_event_id);

/* Why a reply holds no result, as a message.  It is not cut, which could split a secret. */
extern const char *mcp_describe_failure(const HttpReply *reply);

#endif /* HARNESS_MCP_MESSAGE_H */
