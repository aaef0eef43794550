/*
 * remote.c
 *		One interface over HTTP and MCP tools.
 */
#include "postgres.h"

#include "remote/http.h"
#include "remote/mcp.h"
#include "remote/remote.h"

HttpRequest *
remote_request(const ToolDef *tool, Oid role, const Json *args, const char *idempotency_key,
			   const char **problem)
{
	const char *why = NULL;
	HttpRequest *request = tool->kind == TOOL_MCP
							   ? mcp_request(tool, role, args, idempotency_key, &why)
							   : http_tool_request(tool, role, args, idempotency_key, &why);

	if (request == NULL)
	{
		*problem = psprintf("The request was not sent: %s.", why);
		return NULL;
	}
	if (tool->timeout_ms != 0)
		request->timeout_ms = tool->timeout_ms;
	return request;
}

RemoteReply *
remote_read_reply(const ToolDef *tool, const HttpReply *reply)
{
	return tool->kind == TOOL_MCP ? mcp_read_reply(tool, reply) : http_tool_read_reply(tool, reply);
}
