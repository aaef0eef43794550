/*
 * stream.c
 *		Cuts a stream into events, and says what became of it.
 */
#include "postgres.h"

#include "common/base64.h"
#include "utils/memutils.h"

#include "endpoint/aws_frame.h"
#include "endpoint/sse.h"
#include "model/fold.h"
#include "model/provider.h"
#include "model/stream.h"
#include "util/text.h"

struct ModelStream
{
	EndpointApi api;
	Framing framing;
	size_t limit;
	SseParser events;
	StringInfoData frames; /* the beginning of one */
	Fold fold;
	HttpOutcome outcome; /* HTTP_ANSWERED until it has failed */
	const char *problem; /* if it is broken */
};

static void (*const folders[API_COUNT])(Fold *, const Json *) = {
	[API_OPENAI_CHAT] = fold_chat_event,
	[API_OPENAI_RESPONSES] = fold_responses_event,
	[API_ANTHROPIC] = fold_anthropic_event,
	[API_GEMINI] = fold_gemini_event,
};

/* The status that goes with an error's code or type, in a reply that is not streamed. */
static const struct
{
	const char *name;
	int status;
} statuses[] = {
	{"overloaded_error", 529},
	{"api_error", 500},
	{"server_error", 500},
	{"server_is_overloaded", 503},
	{"service_unavailable_error", 503},
	{"rate_limit_error", 429},
	{"rate_limit_exceeded", 429},
	{"too_many_requests", 429},
	{"insufficient_quota", 429},
	{"invalid_request_error", 400},
	{"context_length_exceeded", 400},
	{"throttlingException", 429},
	{"serviceUnavailableException", 503},
	{"internalServerException", 500},
	{"validationException", 400},
};

/* Servers and proxies mislabel both streams and whole replies, so look at the bytes. */
Framing
model_stream_framing(const HttpReply *so_far)
{
	static const char *const openings[] = {"data:", "event:", "id:", "retry:", ":"};
	const char *type = http_reply_header(so_far, "content-type");
	const char *start = after_prefix(so_far->body, BYTE_ORDER_MARK);

	if (so_far->status / 100 != 2)
		return FRAMING_NONE;
	if (type != NULL && after_prefix(type, AWS_STREAM_TYPE))
		return FRAMING_AWS;

	start = skip_space(start ? start : so_far->body);
	for (size_t i = 0; i < lengthof(openings); i++)
	{
		if (after_prefix(start, openings[i]))
			return FRAMING_SSE;
	}
	return (size_t) (so_far->body + so_far->body_length - start) < strlen("event:")
			   ? FRAMING_UNKNOWN
			   : FRAMING_NONE;
}

ModelStream *
model_stream_begin(EndpointApi api, Framing framing, size_t limit)
{
	ModelStream *stream = palloc(sizeof(ModelStream));

	*stream = (ModelStream){api, framing, limit, .outcome = HTTP_ANSWERED};
	sse_init(&stream->events);
	stream->events.takes_named = true;
	initStringInfo(&stream->frames);
	fold_init(&stream->fold);
	return stream;
}

bool
model_stream_has_ended(const ModelStream *stream)
{
	return stream->fold.has_ended;
}

bool
model_stream_has_failed(const ModelStream *stream)
{
	return stream->outcome != HTTP_ANSWERED;
}

static bool
is_open(const ModelStream *stream)
{
	return !model_stream_has_ended(stream) && !model_stream_has_failed(stream);
}

const char *
model_stream_text(const ModelStream *stream, size_t *length)
{
	*length = stream->fold.text.len;
	return stream->fold.text.data;
}

/* The problem quotes nothing, since a part of a secret would not be blanked. */
static void
break_off(ModelStream *stream, const char *problem)
{
	stream->outcome = HTTP_BROKEN;
	stream->problem = problem;
}

/* "unread" is the size of the event that is arriving. */
static void
check_size(ModelStream *stream, size_t unread)
{
	const Fold *fold = &stream->fold;

	if (fold->is_too_wide || Max(Max(fold->size, (size_t) fold->text.len), unread) > stream->limit)
		stream->outcome = HTTP_TOO_LARGE;
}

/* The usage reported before an error is incomplete, so the error alone becomes the body. */
static void
end_in_error(ModelStream *stream, const Json *event)
{
	fold_replace(&stream->fold,
				 json_get(event, "error") ? event : json_set(json_new_object(), "error", event));
	stream->fold.has_ended = true;
}

static void
take_event(ModelStream *stream, const char *data, size_t length)
{
	const Json *event = json_parse(data, length, NULL);

	if (event == NULL)
		break_off(stream, "an event of the stream is not JSON, or is nested too deeply");
	else if (has_type(event, "error") || reports_error(event))
		end_in_error(stream, event);
	else
		folders[stream->api](&stream->fold, event);
}

static void
take_sse_event(ModelStream *stream)
{
	const StringInfoData *data = &stream->events.data;
	const char *start = skip_space(data->data);

	/*
	 * "[DONE]" ends a stream of Chat Completions.  Gateways add it to the other APIs too, even
	 * to a stream that was cut short, so there it counts only once the model has stopped.
	 */
	if (after_prefix(start, "[DONE]"))
		stream->fold.has_ended = stream->api == API_OPENAI_CHAT || stream->fold.may_end;

	/* A heartbeat is empty, or has a name of its own and any text. */
	else if (*start == '{' || (stream->events.is_message && *start != '\0'))
		take_event(stream, data->data, data->len);
}

/* Bedrock wraps each of the model's events in JSON, as base64. */
static void
take_frame(ModelStream *stream, const AwsFrame *frame)
{
	const Json *payload = json_parse(frame->payload, frame->payload_length, NULL);
	const char *encoded = json_get_string(payload, "bytes");

	if (frame->failure != NULL)
	{
		const char *message = json_get_string(payload, "message");
		Json *error = json_set_string(json_new_object(), "type", frame->failure);

		end_in_error(stream, json_set_string(error, "message", message ? message : frame->failure));
	}
	else if (encoded != NULL)
	{
		int room = pg_b64_dec_len((int) strlen(encoded));
		void *event = palloc0(room + 1);
		int length = pg_b64_decode(encoded, (int) strlen(encoded), event, room);

		take_event(stream, event, Max(length, 0));
	}
}

static void
feed_frames(ModelStream *stream, const char *bytes, size_t length)
{
	StringInfo frames = &stream->frames;
	int used = 0;

	appendBinaryStringInfo(frames, bytes, (int) length);
	while (is_open(stream))
	{
		AwsFrame frame;
		AwsFrameState state = aws_frame_read(frames->data + used, frames->len - used, &frame);

		if (state == AWS_FRAME_PARTIAL)
			break;
		if (state == AWS_FRAME_DAMAGED)
		{
			break_off(stream, "a frame of the stream is damaged");
			return;
		}
		take_frame(stream, &frame);
		check_size(stream, frame.length);
		used += (int) frame.length;
		MemoryContextReset(CurrentMemoryContext);
	}
	frames->len -= used;
	memmove(frames->data, frames->data + used, frames->len);
	if (is_open(stream))
		check_size(stream, frames->len);
}

static void
feed_sse(ModelStream *stream, const char *bytes, size_t length)
{
	const char *end = bytes + length;

	while (is_open(stream) && bytes < end)
	{
		if (sse_read(&stream->events, &bytes, end))
			take_sse_event(stream);
		check_size(stream, sse_size(&stream->events));
		MemoryContextReset(CurrentMemoryContext);
	}
}

/* Each event is parsed in a context that is then reset. */
void
model_stream_feed(ModelStream *stream, const char *bytes, size_t length)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness event", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	if (stream->framing == FRAMING_AWS)
		feed_frames(stream, bytes, length);
	else
		feed_sse(stream, bytes, length);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static int
status_of_error(const Json *error, int otherwise)
{
	int64 code = json_get_int(error, "code", 0);

	if (code >= 400 && code < 600)
		return (int) code;
	foreach_ptr(const char, key, list_make2("code", "type"))
	{
		for (size_t i = 0; i < lengthof(statuses); i++)
		{
			if (text_equal(json_get_string(error, key), statuses[i].name))
				return statuses[i].status;
		}
	}
	return otherwise;
}

void
model_stream_finish(ModelStream *stream, HttpReply *reply)
{
	const Fold *fold = &stream->fold;
	bool was_closed = reply->outcome == HTTP_ANSWERED;

	/* Some servers leave out the empty line after their last event. */
	if (was_closed && stream->framing == FRAMING_SSE)
		model_stream_feed(stream, "\n\n", 2);

	reply->body = json_write(fold->body);
	reply->body_length = strlen(reply->body);
	if (stream->outcome == HTTP_TOO_LARGE || reply->body_length > stream->limit)
		http_fail_reply(reply, HTTP_TOO_LARGE,
						fold->is_too_wide
							? "the reply has too many parts"
							: psprintf("the reply is larger than %zu bytes", stream->limit));
	else if (model_stream_has_failed(stream))
		http_fail_reply(reply, stream->outcome, stream->problem);
	else if (!fold->has_ended && !was_closed)
		http_fail_reply(reply, reply->outcome, reply->error);
	else if (!fold->has_ended && !fold->may_end)
		http_fail_reply(reply, HTTP_BROKEN, "the stream ended before the reply did");
	else
	{
		reply->outcome = HTTP_ANSWERED;
		reply->error = NULL;

		/*
		 * A server sends a stream's status before it asks the model, so even a refusal has a
		 * 200.  If the model wrote nothing, use the error's own status, so that it is not
		 * charged.
		 */
		if (!fold->has_output)
			reply->status = status_of_error(json_get(fold->body, "error"), reply->status);
	}
}
