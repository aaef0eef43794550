/*
 * target_model.c
 *		The providers' replies, and the requests that replay them.
 */
#include "postgres.h"

#include "model/attachment.h"
#include "model/stream.h"
#include "model/trouble.h"
#include "util/text.h"
#include "fuzz.h"
#include "port/pg_bswap.h"
#include "utils/pg_crc.h"
#include "model/provider.h"

static const Provider *const providers[] = {
	&openai_chat_provider,
	&openai_responses_provider,
	&anthropic_provider,
	&gemini_provider,
};

/* The conversation once every call of the reply has its result. */
static List *
conversation_after(const ModelReply *reply)
{
	ModelMessage *message = palloc((2 + list_length(reply->tool_calls)) * sizeof(ModelMessage));
	List *messages = list_make2(&message[0], &message[1]);

	*message++ = (ModelMessage){MODEL_ROLE_USER, "Go."};
	*message++ = (ModelMessage){MODEL_ROLE_ASSISTANT, reply->text, .tool_calls = reply->tool_calls,
								.native = reply->native};
	foreach_ptr(ModelToolCall, call, reply->tool_calls)
	{
		*message = (ModelMessage){MODEL_ROLE_TOOL, "Done.", .tool_call_id = call->id};
		messages = lappend(messages, message++);
	}
	return messages;
}

/* To its own provider, and to the others, as a fallback would. */
static void
replay(const ModelReply *reply)
{
	ModelDef model = {.name = "model", .model = "model"};
	Endpoint endpoint = {.url = "", .max_tokens_field = "max_tokens"};
	ModelRequest request = {.messages = conversation_after(reply), .max_output_tokens = 100};

	require(model_estimate_prompt(&request) > 0);
	require(reply->native != NULL || !model_replays_reasoning(&request));
	for (size_t i = 0; i < lengthof(providers); i++)
	{
		Prompt prompt = {&model, &endpoint, &request,
						 history_prepare(providers[i], request.messages)};

		require_storable_json(providers[i]->write_body(&prompt));
	}
}

static void
require_restorable(const ModelReply *reply)
{
	const Json *stored = json_parse_stored(json_write(model_abridge_native(reply)));
	const Json *restored = model_restore_native(stored, reply->text, reply->tool_calls);

	require(text_equal(json_write(restored), json_write(reply->native)));
}

static void
examine(ModelReply *reply)
{
	ModelTool tool = {.name = "note"};
	const ModelUsage *usage = &reply->usage;
	List *ids = NIL;

	if (reply->error_code == NULL && reply->finish == MODEL_FINISH_STOP)
		model_read_text_calls(reply, &(ModelRequest){.tools = list_make1(&tool)});
	require_storable_text(reply->error);
	require_storable_text(reply->request_id);
	require(reply->retry_after_ms >= -1);
	require(usage->output_tokens >= 0 && usage->cached_tokens >= 0 &&
			usage->cache_write_tokens >= 0);
	require(usage->cached_tokens + usage->cache_write_tokens <= usage->input_tokens);
	require(usage->input_tokens + usage->output_tokens >= 0);
	if (reply->error_code != NULL)
	{
		(void) model_blames_attachment(reply);
		return;
	}

	require(reply->text != NULL);
	require_storable_text(reply->text);
	require_storable_text(model_final_text(reply->text, reply->native));
	require_storable_json(reply->native);
	foreach_ptr(ModelToolCall, call, reply->tool_calls)
	{
		require(call->id[0] != '\0' && !names_contain(ids, call->id));
		require(call->name != NULL && call->arguments != NULL);
		ids = lappend(ids, unconstify(char *, call->id));
	}
	if (reply->native != NULL)
		require_restorable(reply);
	replay(reply);
}

/* The dispatcher glances at a response, and then an executor reads it. */
static void
examine_response(EndpointApi api, const HttpReply *response)
{
	ModelReply *reply = model_read_http_reply(api, response);
	int64 wait_ms = trouble_stated_wait_ms(response);
	bool is_answer;

	require(trouble_at_a_glance(response, &is_answer) == TROUBLE_NONE || !is_answer);
	require(trouble_of_reply(response, reply) == TROUBLE_NONE || reply->error_code != NULL);
	require(wait_ms >= -1 && wait_ms <= HTTP_LONGEST_WAIT_MS);
	examine(reply);
}

/* A model that is a function answers in this shape too. */
void
fuzz_openai_chat(Bytes input)
{
	const HttpReply *response = read_response(input);
	const Json *body = json_parse(response->body, response->body_length, NULL);

	examine_response(API_OPENAI_CHAT, response);
	if (body != NULL && json_get(body, "choices") == NULL)
		examine(model_read_function_reply(body));
}

void
fuzz_openai_responses(Bytes input)
{
	examine_response(API_OPENAI_RESPONSES, read_response(input));
}

void
fuzz_anthropic(Bytes input)
{
	examine_response(API_ANTHROPIC, read_response(input));
}

void
fuzz_gemini(Bytes input)
{
	examine_response(API_GEMINI, read_response(input));
}

/* The input is a reply's text, so that mutations fall on its markup. */
void
fuzz_reply_text(Bytes input)
{
	const char *text = text_clean(input.data, input.length);

	examine(model_read_function_reply(json_set_string(json_new_object(), "content", text)));
	require_storable_text(model_showable_text(text, list_make1("note")));
	if (model_text_begins_in_reasoning(text))
		require_storable_text(model_showable_text(psprintf(REASONING_OPENER "%s", text), NIL));
}

#define STREAM_LIMIT 100000

static HttpReply *
fold_in_pieces(EndpointApi api, Framing framing, Bytes bytes, size_t piece)
{
	ModelStream *stream = model_stream_begin(api, framing, STREAM_LIMIT);
	HttpReply *reply = palloc(sizeof(HttpReply));
	size_t length;
	const char *text;

	for (size_t at = 0; at < bytes.length; at += piece)
		model_stream_feed(stream, bytes.data + at, Min(piece, bytes.length - at));
	*reply = (HttpReply){HTTP_ANSWERED, .status = 200};
	model_stream_finish(stream, reply);

	text = model_stream_text(stream, &length);
	require(strlen(text) == length);
	require_storable_text(model_showable_text(text, list_make1("note")));
	require(reply->body_length <= STREAM_LIMIT);
	return reply;
}

static void
examine_stream(EndpointApi api, Framing framing, Bytes bytes)
{
	const HttpReply *whole = fold_in_pieces(api, framing, bytes, bytes.length);
	const HttpReply *cut = fold_in_pieces(api, framing, bytes, 1 + bytes.length % 23);

	require(whole->outcome == cut->outcome && whole->status == cut->status);
	require(strcmp(whole->body, cut->body) == 0);
	examine_response(api, whole);
}

static void
append_number(StringInfo out, size_t number)
{
	uint32 big_endian = pg_hton32((uint32) number);

	appendBinaryStringInfo(out, (const char *) &big_endian, sizeof(big_endian));
}

static void
append_checksum(StringInfo out, int start)
{
	pg_crc32 crc;

	INIT_TRADITIONAL_CRC32(crc);
	COMP_TRADITIONAL_CRC32(crc, out->data + start, out->len - start);
	FIN_TRADITIONAL_CRC32(crc);
	append_number(out, crc);
}

/*
 * No mutation would get a checksum right, so the input's lines are wrapped in valid frames.  Each
 * pair of lines is one frame's headers and payload.
 */
static Bytes
as_frames(Bytes input)
{
	StringInfoData out;

	initStringInfo(&out);
	while (input.length > 0)
	{
		Bytes headers = take_until(&input, "\n");
		Bytes payload = take_until(&input, "\n");
		int start = out.len;

		append_number(&out, headers.length + payload.length + 4 * sizeof(uint32));
		append_number(&out, headers.length);
		append_checksum(&out, start);
		appendBinaryStringInfo(&out, headers.data, (int) headers.length);
		appendBinaryStringInfo(&out, payload.data, (int) payload.length);
		append_checksum(&out, start);
	}
	return (Bytes){out.data, out.len};
}

/* The first line is the name of an API, or else the stream is Bedrock's. */
void
fuzz_stream(Bytes input)
{
	const char *name = take_until(&input, "\n").data;

	for (EndpointApi api = 0; api < API_COUNT; api++)
	{
		if (apis[api].provider != NULL && strcmp(apis[api].name, name) == 0)
		{
			(void) model_stream_framing(
				&(HttpReply){.status = 200, .body = input.data, .body_length = input.length});
			examine_stream(api, FRAMING_SSE, input);
			return;
		}
	}
	examine_stream(API_ANTHROPIC, FRAMING_AWS, input);
	examine_stream(API_ANTHROPIC, FRAMING_AWS, as_frames(input));
}
