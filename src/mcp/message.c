/*
 * message.c
 *		The client's messages, and the HTTP requests that carry them.
 */
#include "postgres.h"

#include "mcp/message.h"
#include "mcp/protocol.h"
#include "util/text.h"

#define META_PREFIX "io.modelcontextprotocol/"

static Json *
client_info(void)
{
	return json_set_string(json_set_string(json_new_object(), "name", "harness"), "version",
						   HARNESS_VERSION);
}

static Json *
envelope(const Json *id)
{
	return json_set(json_set_string(json_new_object(), "jsonrpc", "2.0"), "id", id);
}

static Json *
copy_or_new(const Json *object)
{
	return object ? json_copy(object) : json_new_object();
}

static Json *
capabilities(const McpTerms *terms)
{
	Json *extensions =
		json_set(json_new_object(), META_PREFIX "oauth-client-credentials", json_new_object());

	return json_set(json_new_object(), "extensions",
					terms->has_client_credentials ? extensions : NULL);
}

static Json *
with_client_meta(const Json *params, const McpTerms *terms)
{
	Json *meta = copy_or_new(json_get(params, "_meta"));

	json_set_string(meta, META_PREFIX "protocolVersion", terms->version);
	json_set(meta, META_PREFIX "clientCapabilities", capabilities(terms));
	json_set(meta, META_PREFIX "clientInfo", client_info());
	return json_set(copy_or_new(params), "_meta", meta);
}

Json *
mcp_message(const McpTerms *terms, int64 id, const char *method, const Json *params)
{
	Json *message = json_set_string(envelope(id ? json_new_int(id) : NULL), "method", method);

	return json_set(message, "params", terms->stateless ? with_client_meta(params, terms) : params);
}

Json *
mcp_initialize_params(const McpTerms *terms)
{
	Json *params = json_set_string(json_new_object(), "protocolVersion", MCP_HANDSHAKE_VERSION);

	json_set(params, "capabilities", capabilities(terms));
	return json_set(params, "clientInfo", client_info());
}

Json *
mcp_answer(const Json *request)
{
	Json *answer = envelope(json_get(request, "id"));
	Json *error = json_set_int(json_new_object(), "code", RPC_METHOD_NOT_FOUND);

	if (text_equal(json_get_string(request, "method"), "ping"))
		return json_set(answer, "result", json_new_object());
	return json_set(answer, "error", json_set_string(error, "message", "Method not found"));
}

/* We do not offer elicitation.  A server that asks a person anyway is told that none answered. */
static Json *
input_responses(const Json *requests)
{
	Json *responses = json_new_object();

	if (!json_is(requests, JSON_KIND_OBJECT))
		return NULL;
	json_foreach(request, requests)
	{
		if (!text_equal(json_get_string(request, "method"), "elicitation/create"))
			return NULL;
		json_set(responses, json_key(request, requests),
				 json_set_string(json_new_object(), "action", "cancel"));
	}
	return responses;
}

Json *
mcp_follow_up(const Json *params, const Json *result)
{
	const Json *state = json_get(result, "requestState");
	const Json *requests = json_get(result, "inputRequests");
	Json *responses = input_responses(requests);
	Json *next = copy_or_new(params);

	if (requests ? responses == NULL : state == NULL)
		return NULL;
	json_remove(next, "requestState");
	json_remove(next, "inputResponses");
	return json_set(json_set(next, "requestState", state), "inputResponses", responses);
}

static bool
is_header(const char *line, const char *start)
{
	return pg_strncasecmp(line, start, strlen(start)) == 0;
}

static HttpRequest *
address(const HttpRequest *base, const McpTerms *terms, const char *method, const char *accept)
{
	HttpRequest *request = palloc(sizeof(HttpRequest));
	List *headers = list_make1(psprintf("Accept: %s", accept));

	foreach_ptr(char, header, base->headers)
	{
		if (!is_header(header, "Accept:") && !is_header(header, "Content-Type:"))
			headers = lappend(headers, header);
	}
	if (terms->version != NULL)
		headers = lappend(headers, psprintf("MCP-Protocol-Version: %s", terms->version));
	if (terms->session != NULL)
		headers = lappend(headers, psprintf("Mcp-Session-Id: %s", terms->session));

	*request = *base;
	request->method = method;
	request->headers = headers;
	request->body = NULL;
	return request;
}

HttpRequest *
mcp_post(const HttpRequest *base, const McpTerms *terms, const Json *message)
{
	HttpRequest *request = address(base, terms, "POST", "application/json, text/event-stream");
	const char *method = json_get_string(message, "method");

	request->headers = lappend(request->headers, "Content-Type: application/json");
	if (terms->stateless && method != NULL)
		request->headers = lappend(request->headers, psprintf("Mcp-Method: %s", method));
	request->body = json_write(message);
	return request;
}

HttpRequest *
mcp_resumption(const HttpRequest *base, const McpTerms *terms, const char *last_event_id)
{
	HttpRequest *request = address(base, terms, "GET", "text/event-stream");

	request->headers = lappend(request->headers, psprintf("Last-Event-ID: %s", last_event_id));
	return request;
}

/* What a redirect or a refusal of credentials says besides its status. */
static const char *
explain_status(const HttpReply *reply, const Json *body)
{
	const char *location = http_reply_header(reply, "location");
	const char *challenge = http_reply_header(reply, "www-authenticate");
	const char *description = json_get_string(body, "error_description");

	if (reply->status / 100 == 3 && location != NULL)
		return psprintf(", a redirect to %s, which is not followed", location);
	if (description != NULL && challenge != NULL && !strstr(challenge, description))
		return psprintf(": %s (%s)", description, challenge);
	return challenge || description ? psprintf(": %s", challenge ? challenge : description) : "";
}

const char *
mcp_describe_failure(const HttpReply *reply)
{
	const Json *body = json_parse(reply->body, reply->body_length, NULL);
	const Json *error = json_get(body, "error");
	const char *message = json_get_string(error, "message");

	if (reply->outcome != HTTP_ANSWERED)
		return reply->error;
	if (message != NULL)
		return psprintf("the server answered with error " INT64_FORMAT ": %s",
						json_get_int(error, "code", 0), message);
	if (reply->status / 100 != 2)
		return psprintf("the server answered with HTTP status %d%s", reply->status,
						explain_status(reply, body));
	return "the server's answer is not an MCP result";
}
