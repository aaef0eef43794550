/*
 * dialogue.c
 *		All that is said to an MCP server to have one order carried out.
 *
 *	WAITING -> DISCOVERING -> [INITIALIZING -> ANNOUNCING ->] CALLING -> ENDED
 *
 * With terms already agreed, WAITING leads straight to CALLING.  The order is
 * posted again in two cases only, and in both the server has asked for it: it
 * turned the message away because the terms no longer hold, or it answered
 * "input_required".  A stream that ends early is resumed by GET, or given up.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "endpoint/sse.h"
#include "mcp/dialogue.h"
#include "mcp/message.h"
#include "mcp/protocol.h"
#include "util/text.h"

#define MAX_INPUT_REQUESTS 8
#define MAX_ANSWERS 1000
#define MAX_FRUITLESS_RESUMPTIONS 3
#define DEFAULT_RETRY_MS 1000
#define SHORTEST_RETRY_MS 20

/* What the official TypeScript servers say of a session that they do not know. */
#define RPC_SERVER_ERROR (-32000)

typedef enum Phase
{
	PHASE_WAITING,
	PHASE_DISCOVERING,
	PHASE_INITIALIZING,
	PHASE_ANNOUNCING,
	PHASE_CALLING,
	PHASE_ENDED
} Phase;

struct McpDialogue
{
	McpAgenda *agenda;
	Phase phase;

	/* The order */
	HttpRequest base;
	const char *method;
	const Json *params;
	List *headers;
	bool may_have_run;

	McpPeer *peer;
	McpTerms terms;
	uint64 generation; /* of the peer, when the terms were taken */
	bool probed_again;
	bool renewed;
	int input_requests;
	int answers;

	/* The request that awaits its response */
	int64 id;
	SseParser stream;
	bool streaming;
	bool garbled;
	const char *resumed_after;
	int fruitless_resumptions;
};

static const char *const handshake_versions[] = {MCP_HANDSHAKE_VERSION, "2025-06-18", "2025-03-26",
												 "2024-11-05"};

static List *
copy_strings(const List *strings)
{
	List *copies = NIL;

	foreach_ptr(const char, string, strings)
		copies = lappend(copies, pstrdup(string));
	return copies;
}

static bool
is_negotiating(const McpDialogue *dialogue)
{
	return dialogue->phase > PHASE_WAITING && dialogue->phase < PHASE_CALLING;
}

static void
enter(McpDialogue *dialogue, Phase phase)
{
	if (is_negotiating(dialogue))
		dialogue->peer->negotiating = false;
	dialogue->phase = phase;
	if (is_negotiating(dialogue))
		dialogue->peer->negotiating = true;
}

static void
finish(McpDialogue *dialogue, const HttpReply *reply)
{
	dialogue->agenda->reply = http_copy_reply(reply);
	dialogue->agenda->next = NULL;
	enter(dialogue, PHASE_ENDED);
	mcp_peer_release(dialogue->peer);
}

static HttpRequest *
notification(const McpDialogue *dialogue, const char *method, const Json *params)
{
	return mcp_post(&dialogue->base, &dialogue->terms,
					mcp_message(&dialogue->terms, 0, method, params));
}

static void
send_aside(McpDialogue *dialogue, HttpRequest *request)
{
	dialogue->agenda->asides = lappend(dialogue->agenda->asides, request);
}

/*
 * Ends the dialogue without a response.  The caller needs to know whether the order itself may
 * have been carried out, so the outcome says that, whichever request failed.
 */
static void
give_up(McpDialogue *dialogue, const HttpReply *cause, const char *error)
{
	HttpReply reply = {cause->outcome, error, .headers = cause->headers, .body = ""};

	if (!dialogue->may_have_run)
	{
		reply.outcome = cause->outcome == HTTP_UNTRUSTED || cause->outcome == HTTP_PAUSED
							? cause->outcome
							: HTTP_NOT_SENT;
		reply.status = cause->outcome == HTTP_ANSWERED ? cause->status : 0;
	}
	else if (cause->outcome == HTTP_ANSWERED || cause->outcome == HTTP_NOT_SENT ||
			 cause->outcome == HTTP_UNTRUSTED)
		reply.outcome = HTTP_BROKEN;

	/* In the stateless protocol, closing the connection has already cancelled the call. */
	if (reply.outcome == HTTP_TIMED_OUT && !dialogue->terms.stateless)
		send_aside(dialogue,
				   notification(dialogue, "notifications/cancelled",
								json_set_int(json_new_object(), "requestId", dialogue->id)));
	finish(dialogue, &reply);
}

static void
fail_to_negotiate(McpDialogue *dialogue, const HttpReply *reply)
{
	give_up(dialogue, reply,
			psprintf("could not begin an MCP session: %s", mcp_describe_failure(reply)));
}

static void
plan(McpDialogue *dialogue, Phase phase, HttpRequest *request, int delay_ms)
{
	enter(dialogue, phase);
	dialogue->agenda->next = request;
	dialogue->agenda->delay_ms = delay_ms;
	sse_restart(&dialogue->stream);
}

static void
ask(McpDialogue *dialogue, Phase phase, const char *method, const Json *params)
{
	/* Dialogues share sessions, within which an id must not recur. */
	static int64 last_id = 0;

	dialogue->id = ++last_id;
	dialogue->streaming = false;
	dialogue->garbled = false;
	resetStringInfo(&dialogue->stream.last_id);
	plan(dialogue, phase,
		 mcp_post(&dialogue->base, &dialogue->terms,
				  mcp_message(&dialogue->terms, dialogue->id, method, params)),
		 0);
}

static void
call(McpDialogue *dialogue)
{
	McpAgenda *agenda = dialogue->agenda;

	ask(dialogue, PHASE_CALLING, dialogue->method, dialogue->params);
	if (dialogue->terms.stateless)
		agenda->next->headers = list_concat(agenda->next->headers, dialogue->headers);
}

static void
discover(McpDialogue *dialogue)
{
	dialogue->terms = (McpTerms){MCP_STATELESS_VERSION, .stateless = true,
								 .has_client_credentials = dialogue->base.grant != NULL};
	ask(dialogue, PHASE_DISCOVERING, "server/discover", NULL);
}

static void
initialize(McpDialogue *dialogue)
{
	dialogue->terms = (McpTerms){.has_client_credentials = dialogue->base.grant != NULL};
	ask(dialogue, PHASE_INITIALIZING, "initialize", mcp_initialize_params(&dialogue->terms));
}

static void
agree_and_call(McpDialogue *dialogue)
{
	mcp_peer_agree(dialogue->peer, &dialogue->terms);
	dialogue->generation = dialogue->peer->generation;
	call(dialogue);
}

void
mcp_dialogue_poll(McpDialogue *dialogue)
{
	const McpPeer *peer = dialogue->peer;

	if (dialogue->phase != PHASE_WAITING || peer->negotiating)
		return;
	if (peer->terms.version == NULL)
	{
		discover(dialogue);
		return;
	}
	dialogue->terms = peer->terms;
	dialogue->terms.session = text_copy(peer->terms.session);
	dialogue->generation = peer->generation;
	call(dialogue);
}

McpDialogue *
mcp_dialogue_begin(Oid database, const HttpRequest *order, McpAgenda *agenda)
{
	McpDialogue *dialogue = palloc0(sizeof(McpDialogue));
	const Json *body = json_parse_stored(order->body);

	dialogue->agenda = agenda;
	dialogue->base = (HttpRequest){.url = pstrdup(order->url),
								   .headers = copy_strings(order->headers),
								   .ca_file = text_copy(order->ca_file),
								   .grant = text_copy(order->grant),
								   .max_reply_bytes = order->max_reply_bytes};
	dialogue->method = json_get_string(body, "method");
	dialogue->params = json_get(body, "params");
	dialogue->headers = json_as_names(json_get(body, "headers"));
	sse_init(&dialogue->stream);
	dialogue->peer = mcp_peer_acquire(database, order);
	return dialogue;
}

static int64
error_code(const Json *message)
{
	return json_get_int(json_get(message, "error"), "code", 0);
}

static bool
offers_stateless(const Json *versions)
{
	return names_contain(json_as_names(versions), MCP_STATELESS_VERSION);
}

/*
 * A server that predates the stateless protocol may refuse "server/discover" with almost any
 * status.  These statuses have other causes, so they do not show which protocol it speaks.
 */
static bool
says_nothing_of_the_era(int status)
{
	return status / 100 == 3 || status == 401 || status == 403 || status == 408 || status == 429 ||
		   status > 501;
}

static void
after_discovery(McpDialogue *dialogue, const HttpReply *reply, const Json *message)
{
	const Json *supported = json_get(json_get(json_get(message, "error"), "data"), "supported");
	int64 code = error_code(message);

	if (offers_stateless(json_get(json_get(message, "result"), "supportedVersions")))
		agree_and_call(dialogue);
	else if (code == MCP_UNSUPPORTED_VERSION && offers_stateless(supported) &&
			 !dialogue->probed_again)
	{
		dialogue->probed_again = true;
		discover(dialogue);
	}
	else if (code == MCP_HEADER_MISMATCH || code == MCP_MISSING_CAPABILITY ||
			 says_nothing_of_the_era(reply->status))
		fail_to_negotiate(dialogue, reply);
	else
		initialize(dialogue);
}

static void
after_initialization(McpDialogue *dialogue, const HttpReply *reply, const Json *message)
{
	const char *version = json_get_string(json_get(message, "result"), "protocolVersion");

	dialogue->streaming = false;
	for (int i = 0; i < lengthof(handshake_versions); i++)
	{
		if (text_equal(version, handshake_versions[i]))
			dialogue->terms.version = handshake_versions[i];
	}
	if (version == NULL)
		fail_to_negotiate(dialogue, reply);
	else if (dialogue->terms.version == NULL)
		give_up(dialogue, reply,
				psprintf("the server speaks MCP revision \"%s\", which is not supported",
						 text_clip(version, 40)));
	else
		plan(dialogue, PHASE_ANNOUNCING, notification(dialogue, "notifications/initialized", NULL),
			 0);
}

static bool
is_response(const McpDialogue *dialogue, const Json *message)
{
	return json_get(message, "method") == NULL && json_get_int(message, "id", 0) == dialogue->id &&
		   (json_member(message, "result") || json_get(message, "error"));
}

/*
 * Was the order turned away unread, because the server has restarted or changed its protocol
 * version?
 */
static bool
terms_have_lapsed(const McpDialogue *dialogue, const HttpReply *reply, const Json *message)
{
	int64 code = error_code(message);

	if (reply->status == 404 && dialogue->terms.session != NULL)
		return true;
	return reply->status == 400 && (code == MCP_UNSUPPORTED_VERSION || code == RPC_SERVER_ERROR ||
									!is_response(dialogue, message));
}

static void
after_call(McpDialogue *dialogue, const HttpReply *reply, const Json *message)
{
	const Json *result = json_get(message, "result");
	const Json *follow_up = NULL;
	bool had_run = dialogue->may_have_run;

	if (!had_run && terms_have_lapsed(dialogue, reply, message))
	{
		mcp_peer_forget(dialogue->peer, dialogue->generation);
		if (dialogue->renewed)
			finish(dialogue, reply);
		else
			enter(dialogue, PHASE_WAITING);
		dialogue->renewed = true;
		return;
	}

	dialogue->may_have_run = true;
	if (text_equal(json_get_string(result, "resultType"), "input_required") &&
		dialogue->terms.stateless && ++dialogue->input_requests < MAX_INPUT_REQUESTS)
		follow_up = mcp_follow_up(dialogue->params, result);

	/*
	 * Without a response that has our id, the outcome is unknown.  An HTTP error would settle
	 * it only if no earlier request may have run the tool.
	 */
	if (!is_response(dialogue, message) && (had_run || reply->status / 100 == 2))
		give_up(dialogue, reply, mcp_describe_failure(reply));
	else if (follow_up != NULL)
	{
		dialogue->params = follow_up;
		call(dialogue);
	}
	else
		finish(dialogue, reply);
}

/* "message" is the reply's body, if that is JSON. */
static void
take_reply(McpDialogue *dialogue, const HttpReply *reply, const Json *message)
{
	if (dialogue->phase == PHASE_DISCOVERING)
		after_discovery(dialogue, reply, message);
	else if (dialogue->phase == PHASE_INITIALIZING)
		after_initialization(dialogue, reply, message);
	else if (dialogue->phase == PHASE_CALLING)
		after_call(dialogue, reply, message);
	else if (reply->status / 100 == 2)
		agree_and_call(dialogue);
	else
		fail_to_negotiate(dialogue, reply);
}

static void
note_session(McpDialogue *dialogue, const HttpReply *head)
{
	const char *session = http_reply_header(head, "mcp-session-id");

	if (dialogue->phase == PHASE_INITIALIZING && session != NULL && dialogue->terms.session == NULL)
		dialogue->terms.session = pstrdup(session);
}

bool
mcp_is_stream(const HttpReply *head)
{
	const char *type = http_reply_header(head, "content-type");

	return head->status / 100 == 2 && type != NULL &&
		   pg_strncasecmp(type, "text/event-stream", strlen("text/event-stream")) == 0;
}

/* True if the event was the response.  Any other leaves no memory in use. */
static bool
take_event(McpDialogue *dialogue, const HttpReply *head)
{
	MemoryContext parsed =
		AllocSetContextCreate(CurrentMemoryContext, "harness MCP event", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(parsed);
	const Json *message = json_parse(dialogue->stream.data.data, dialogue->stream.data.len, NULL);
	HttpReply reply = *head;

	MemoryContextSwitchTo(caller);
	if (is_response(dialogue, message))
	{
		reply.outcome = HTTP_ANSWERED;
		reply.error = NULL;
		reply.body = dialogue->stream.data.data;
		reply.body_length = dialogue->stream.data.len;
		take_reply(dialogue, &reply, message);
		return true;
	}

	dialogue->garbled |= message == NULL;
	if (json_get(message, "method") && json_get(message, "id") && !dialogue->terms.stateless &&
		dialogue->answers++ < MAX_ANSWERS)
		send_aside(dialogue, mcp_post(&dialogue->base, &dialogue->terms, mcp_answer(message)));
	MemoryContextDelete(parsed);
	return false;
}

bool
mcp_dialogue_hear(McpDialogue *dialogue, const HttpReply *piece)
{
	const char *cursor = piece->body;
	size_t limit = dialogue->base.max_reply_bytes;
	bool has_event;

	/* A notification has no response to wait for. */
	if (dialogue->phase == PHASE_ANNOUNCING)
	{
		agree_and_call(dialogue);
		return true;
	}

	note_session(dialogue, piece);
	dialogue->streaming = true;
	dialogue->may_have_run |= dialogue->phase == PHASE_CALLING;
	do
	{
		has_event = sse_read(&dialogue->stream, &cursor, piece->body + piece->body_length);
		if (sse_size(&dialogue->stream) > limit)
		{
			give_up(dialogue, &(HttpReply){HTTP_TOO_LARGE},
					psprintf("the reply is larger than %zu bytes", limit));
			return true;
		}
		if (has_event && take_event(dialogue, piece))
			return true;
	} while (has_event);
	return false;
}

/* Posting again would run the tool twice; a GET only asks for the rest of the stream. */
static bool
resume(McpDialogue *dialogue)
{
	const SseParser *stream = &dialogue->stream;

	if (dialogue->terms.stateless || stream->last_id.len == 0)
		return false;
	if (!text_equal(dialogue->resumed_after, stream->last_id.data))
	{
		dialogue->resumed_after = pstrdup(stream->last_id.data);
		dialogue->fruitless_resumptions = 0;
	}

	/* A server that names an interval may be polled until the deadline. */
	if (++dialogue->fruitless_resumptions > MAX_FRUITLESS_RESUMPTIONS &&
		(stream->retry_ms < 0 || dialogue->garbled))
		return false;
	plan(dialogue, dialogue->phase,
		 mcp_resumption(&dialogue->base, &dialogue->terms, stream->last_id.data),
		 stream->retry_ms < 0 ? DEFAULT_RETRY_MS : Max(stream->retry_ms, SHORTEST_RETRY_MS));
	return true;
}

static void
after_stream(McpDialogue *dialogue)
{
	if (resume(dialogue))
		return;
	if (dialogue->phase == PHASE_DISCOVERING)
		initialize(dialogue);
	else
		give_up(dialogue, &(HttpReply){HTTP_BROKEN},
				dialogue->garbled ? "the server's event stream held broken JSON, and no reply"
								  : "the server's event stream ended before the reply");
}

void
mcp_dialogue_ended(McpDialogue *dialogue, const HttpReply *reply)
{
	bool is_cut = reply->outcome == HTTP_BROKEN || reply->outcome == HTTP_NOT_SENT;

	if (dialogue->streaming && (reply->outcome == HTTP_ANSWERED ? mcp_is_stream(reply) : is_cut))
		after_stream(dialogue);
	else if (reply->outcome == HTTP_ANSWERED)
	{
		note_session(dialogue, reply);
		take_reply(dialogue, reply, json_parse(reply->body, reply->body_length, NULL));
	}
	else
		mcp_dialogue_stop(dialogue,
						  reply->outcome != HTTP_NOT_SENT && reply->outcome != HTTP_UNTRUSTED,
						  reply->outcome, reply->error);
}

bool
mcp_dialogue_may_have_run(const McpDialogue *dialogue)
{
	return dialogue->may_have_run;
}

void
mcp_dialogue_stop(McpDialogue *dialogue, bool in_flight, HttpOutcome outcome, const char *error)
{
	if (dialogue->phase == PHASE_ENDED)
		return;
	dialogue->may_have_run |= in_flight && dialogue->phase == PHASE_CALLING;
	give_up(dialogue, &(HttpReply){outcome}, error);
}
