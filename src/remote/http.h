/*
 * http.h
 *		A call of an HTTP tool as a request, and what its reply means.
 */
#ifndef HARNESS_REMOTE_HTTP_H
#define HARNESS_REMOTE_HTTP_H

#include "remote/remote.h"

/* As remote_request() and remote_read_reply(). */
extern HttpRequest *http_tool_request(const ToolDef *tool, Oid role, const Json *args,
									  const char *idempotency_key, const char **problem);
extern RemoteReply *http_tool_read_reply(const ToolDef *tool, const HttpReply *reply);

#endif /* HARNESS_REMOTE_HTTP_H */
