/*
 * target_remote.c
 *		The replies of HTTP tools, hooks and issuers of tokens, and whole dialogues with an MCP
 *		server.  Nothing is sent.
 */
#include "postgres.h"

#include "dispatcher/internal.h"
#include "endpoint/options.h"
#include "fuzz.h"
#include "hook/payload.h"
#include "media/attachment.h"
#include "remote/address.h"
#include "remote/charset.h"
#include "remote/http.h"
#include "remote/mcp.h"
#include "mcp/dialogue.h"
#include "mcp/peer.h"

/* Stands in a response for the id of the request that it answers. */
#define ID_PLACEHOLDER "777"

/* The seeds quote it. */
#define CLIENT_SECRET "s3cret/of+ours"

static void
examine(const RemoteReply *reply)
{
	require(reply->result != NULL || (reply->reason_code != NULL && reply->reason != NULL));
	require(reply->retry_after_ms >= -1);
	require_storable_text(reply->reason);
	require_storable_json(reply->result);
	require_storable_json(reply->response);
	foreach_ptr(const ResultFile, file, reply->files)
	{
		Media media = media_measure(file->bytes, file->length);

		require(media.type != NULL && media.width >= 0 && media.height >= 0 && media.pages >= 0);
		require_storable_text(file->name);
	}
}

static void
examine_as_hooks(const HttpReply *reply)
{
	foreach_ptr(const char, server, list_make3("webhook", "slack", "otlp"))
	{
		HookReply read = hook_read_reply(&(HookDef){.server = server}, reply);

		require(read.delivered ? reply->status / 100 == 2 : read.reason_code && read.reason);
		require(read.retry_after_ms >= -1);
		require_storable_text(read.reason);
	}
}

static void
examine_as_issuers(HttpReply *reply)
{
	TokenReply read = token_reply_read(reply, list_make1(CLIENT_SECRET));

	if (read.value != NULL)
	{
		require(reply->status / 100 == 2 && endpoint_is_header_value(read.value));
		require(read.usable_seconds >= 0 && read.usable_seconds <= SECS_PER_DAY);
		return;
	}
	require(read.outcome != HTTP_ANSWERED && strstr(read.refusal, CLIENT_SECRET) == NULL);
	require_storable_text(read.refusal);
}

void
fuzz_http_tool(Bytes input)
{
	ToolDef tool = {.name = "tool", .kind = TOOL_HTTP, .method = "POST", .idempotent = true};
	HttpReply *reply = read_response(input);
	const RemoteReply *read;

	examine_as_hooks(reply);
	examine_as_issuers(http_copy_reply(reply));
	charset_convert_reply(reply, input.length);
	read = http_tool_read_reply(&tool, reply);
	examine(read);
	require_storable_text(address_next_page(read->response));
}

static Bytes
fill_in_id(Bytes response, int64 id)
{
	StringInfo out = makeStringInfo();

	while (response.length > 0)
	{
		Bytes part = take_until(&response, ID_PLACEHOLDER);

		appendBinaryStringInfo(out, part.data, (int) part.length);
		if (response.length > 0)
			appendStringInfo(out, INT64_FORMAT, id);
	}
	return (Bytes){out->data, out->len};
}

/* What the server says comes back in our requests, and must not break them.  Returns its id. */
static int64
examine_request(const HttpRequest *request, int64 otherwise)
{
	require_sendable_headers(request->headers);
	return request->body ? json_get_int(json_parse_stored(request->body), "id", otherwise)
						 : otherwise;
}

static void
converse(McpDialogue *dialogue, McpAgenda *agenda, Bytes input)
{
	int64 id = 0;

	mcp_dialogue_poll(dialogue);
	while (agenda->reply == NULL && input.length > 0)
	{
		HttpReply *response;

		require(agenda->next != NULL && agenda->delay_ms >= 0);
		id = examine_request(agenda->next, id);
		agenda->next = NULL;
		response = read_response(fill_in_id(take_until(&input, "\n---\n"), id));
		if (!mcp_is_stream(response) || !mcp_dialogue_hear(dialogue, response))
			mcp_dialogue_ended(dialogue, response);
		mcp_dialogue_poll(dialogue);
	}
	mcp_dialogue_stop(dialogue, true, HTTP_TIMED_OUT, "the server fell silent");
	foreach_ptr(HttpRequest, aside, agenda->asides)
		examine_request(aside, 0);
}

/* The server's responses, in order, with a line "---" between them. */
void
fuzz_mcp(Bytes input)
{
	ToolDef tool = {.name = "tool", .kind = TOOL_MCP};
	HttpRequest order = {
		.url = "",
		.body = "{\"method\": \"tools/call\", \"params\": {\"name\": \"tool\"}}",
		.max_reply_bytes = 2048,
	};
	McpAgenda agenda = {0};
	McpPeer *peer = mcp_peer_acquire(InvalidOid, &order);

	mcp_peer_forget(peer, peer->generation);
	converse(mcp_dialogue_begin(InvalidOid, &order, &agenda), &agenda, input);
	examine(mcp_read_reply(&tool, agenda.reply));
	mcp_peer_release(peer);
	require(peer->users == 0 && !peer->negotiating);
}
