/*
 * mcp.c
 *		Tools of an MCP server, as the engine sees them: one request, one reply.
 */
#include "postgres.h"

#include "common/base64.h"

#include "jsonschema/schema.h"
#include "mcp/header.h"
#include "mcp/message.h"
#include "mcp/protocol.h"
#include "media/attachment.h"
#include "remote/charset.h"
#include "remote/http.h"
#include "remote/mcp.h"
#include "util/text.h"

#define MAX_REASON_BYTES 8192

HttpRequest *
mcp_order(const Endpoint *endpoint, Oid role, const char *method, const Json *params,
		  const List *headers, const char **problem)
{
	HttpRequest *request = endpoint_request(endpoint, role, "", problem);
	Json *order = json_new_object();

	if (request == NULL)
		return NULL;
	json_set_string(order, "method", method);
	json_set(order, "params", params);
	json_set(order, "headers", json_new_names(headers));
	request->body = json_write(order);
	request->is_mcp = true;
	return request;
}

HttpRequest *
mcp_request(const ToolDef *tool, Oid role, const Json *args, const char *idempotency_key,
			const char **problem)
{
	const Endpoint *endpoint = endpoint_find(tool->server, problem);
	Json *params = json_set_string(json_new_object(), "name", tool->path);
	List *headers;

	if (endpoint == NULL)
		return NULL;
	if (endpoint->api != API_MCP)
	{
		*problem = psprintf("the api of server \"%s\" is no longer \"mcp\"", tool->server);
		return NULL;
	}
	headers = mcp_call_headers(tool->path, tool->sent_schema, args, problem);
	if (headers == NIL)
		return NULL;

	json_set(params, "arguments", args);
	json_set(params, "_meta",
			 json_set_string(json_new_object(), "harness/idempotencyKey", idempotency_key));
	return mcp_order(endpoint, role, "tools/call", params, headers, problem);
}

void
mcp_add_meta(HttpRequest *request, const char *key, const char *value)
{
	Json *order = json_parse_stored(request->body);

	json_set_string(json_get(json_get(order, "params"), "_meta"), key, value);
	request->body = json_write(order);
}

static RemoteReply *
new_reply(RemoteOutcome outcome, const char *code, const char *reason)
{
	RemoteReply *read = palloc(sizeof(RemoteReply));

	*read = (RemoteReply){outcome, .retry_after_ms = -1, .reason_code = code, .reason = reason};
	return read;
}

/* Below JSON-RPC, a failure means what it does for any HTTP tool. */
static RemoteReply *
read_http_failure(const ToolDef *tool, const HttpReply *reply)
{
	RemoteReply *read = http_tool_read_reply(tool, reply);
	int status = reply->status;

	/* If the call was not sent, the status is that of the handshake before it. */
	if (reply->outcome == HTTP_NOT_SENT && status != 0)
		read->retryable = status == 408 || status == 429 || status >= 500;
	read->inconclusive = read->outcome == REMOTE_REFUSED;
	return read;
}

/* Any other code, such as an internal error, can follow a part of the tool's work. */
static bool
precedes_the_tool(int64 code)
{
	return code == RPC_PARSE_ERROR || (code <= RPC_INVALID_REQUEST && code >= RPC_INVALID_PARAMS) ||
		   (code <= MCP_HEADER_MISMATCH && code >= MCP_UNSUPPORTED_VERSION);
}

static RemoteReply *
read_error(const HttpReply *reply, const Json *error)
{
	bool refused = precedes_the_tool(json_get_int(error, "code", 0));
	RemoteReply *read =
		new_reply(refused ? REMOTE_REFUSED : REMOTE_UNKNOWN, refused ? "refused" : "server_error",
				  psprintf("The call failed: %s", mcp_describe_failure(reply)));

	/* The request never reached the tool, so the refusal says nothing of an earlier attempt. */
	read->inconclusive = refused;
	return read;
}

/*
 * Base64 is of no use to a model as text, and would fill its context.  An image or a PDF joins
 * the files.
 */
static void
take_out_bytes(Json *holder, const char *key, List **files)
{
	const char *written = json_get_string(holder, key);
	StringInfoData base64;
	void *bytes;
	int length;

	if (json_get(holder, key) == NULL)
		return;
	json_remove(holder, key);
	json_set_bool(holder, "omitted", true);
	if (written == NULL)
		return;

	/* Some servers send a data URL, or break the lines. */
	if (text_has_prefix(written, "data:") && strchr(written, ','))
		written = strchr(written, ',') + 1;
	initStringInfo(&base64);
	for (; *written; written++)
	{
		if (*written != '\r' && *written != '\n')
			appendStringInfoCharMacro(&base64, *written);
	}

	bytes = palloc(pg_b64_dec_len(base64.len));
	length = pg_b64_decode(base64.data, base64.len, bytes, pg_b64_dec_len(base64.len));
	pfree(base64.data);
	if (length > 0)
		*files = result_files_add(*files, bytes, length, NULL, holder);
}

/* One string if all is text; otherwise the blocks. */
static Json *
read_content(const Json *content, List **files)
{
	Json *blocks = json_new_array();
	List *texts = NIL;

	json_foreach(block, content)
	{
		const char *text = json_get_string(block, "text");

		if (text != NULL && text_equal(json_get_string(block, "type"), "text"))
			texts = lappend(texts, unconstify(char *, text));
		take_out_bytes(block, "data", files);
		take_out_bytes(json_get(block, "resource"), "blob", files);
		json_push(blocks, block);
	}
	return list_length(texts) == json_length(blocks) ? json_new_string(names_join(texts, "\n"))
													 : blocks;
}

static RemoteReply *
accept_result(const ToolDef *tool, Json *value)
{
	RemoteReply *read = new_reply(REMOTE_CONFIRMED, NULL, NULL);
	List *violations = NIL;

	if (tool->output_validator != NULL)
		violations = json_schema_validate(tool->output_validator, json_to_jsonb(value));
	if (violations != NIL)
		return new_reply(REMOTE_CONFIRMED, "invalid_result",
						 psprintf("The result does not match the tool's output schema.\n%s",
								  json_schema_describe(violations)));
	read->result = value;
	return read;
}

static RemoteReply *
read_result(const ToolDef *tool, const Json *result)
{
	const char *type = json_get_string(result, "resultType");
	Json *structured = json_get(result, "structuredContent");
	const Json *content = json_get(result, "content");
	List *files = NIL;
	Json *blocks = read_content(content, &files);
	RemoteReply *read;

	if (text_equal(type, "input_required"))
		return new_reply(REMOTE_UNKNOWN, "input_required",
						 "The server did not finish the call, and wants more input.");
	if (type != NULL && !text_equal(type, "complete"))
		return new_reply(REMOTE_UNKNOWN, "invalid_result", "The result is of an unknown type.");
	if (json_get_bool(result, "isError"))
	{
		const Json *said = json_length(content) > 0 ? blocks : structured;

		return new_reply(REMOTE_REFUSED, "tool_error",
						 said ? json_display(said) : "The tool failed, and gave no reason.");
	}
	if (structured == NULL && !json_is(content, JSON_KIND_ARRAY))
		return new_reply(REMOTE_UNKNOWN, "invalid_result", "The result has no content.");
	read = accept_result(tool, structured ? structured : blocks);
	read->files = files;
	return read;
}

/*
 * The protocol only recommends that the text repeat the structured result, and some servers
 * add to it.
 */
static const char *
further_text(const Json *result)
{
	const Json *structured = json_get(result, "structuredContent");
	List *texts = NIL;

	/* The SDKs wrap a value that is no object in this way, and give the bare value as text. */
	if (structured == NULL || (json_length(structured) == 1 && json_member(structured, "result")))
		return NULL;

	json_foreach(block, json_get(result, "content"))
	{
		const char *text = json_get_string(block, "text");

		if (text != NULL && !json_equal(json_parse(text, strlen(text), NULL), structured))
			texts = lappend(texts, unconstify(char *, text));
	}
	return texts ? text_clip(names_join(texts, "\n"), MAX_REASON_BYTES) : NULL;
}

RemoteReply *
mcp_read_reply(const ToolDef *tool, const HttpReply *reply)
{
	const Json *message = json_parse(reply->body, reply->body_length, NULL);
	const Json *result = json_get(message, "result");
	RemoteReply *read;

	if (reply->outcome != HTTP_ANSWERED || reply->status / 100 != 2)
		read = read_http_failure(tool, reply);
	else if (result == NULL || json_get(message, "error"))
		read = read_error(reply, json_get(message, "error"));
	else
		read = read_result(tool, result);

	if (read->result != NULL && charset_unknown(reply))
		read = new_reply(REMOTE_CONFIRMED, "invalid_result",
						 psprintf("The server's reply is in the unknown character set \"%s\".",
								  charset_unknown(reply)));
	if (read->reason != NULL)
		read->reason = text_clip(read->reason, MAX_REASON_BYTES);

	/* The headers are the transport's, and the session's id among them is a credential. */
	read->response = NULL;
	if (reply->outcome == HTTP_ANSWERED)
		read->response = json_set(json_set_int(json_new_object(), "status", reply->status),
								  "headers", json_new_object());
	if (read->response != NULL)
		json_set_string(read->response, "text", further_text(result));
	return read;
}
