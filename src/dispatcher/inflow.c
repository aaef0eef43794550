/*
 * inflow.c
 *		Reads the replies of models as they arrive.
 *
 * An inflow folds its stream into a whole reply, passes the text on to followers,
 * and ends a request whose server has fallen silent.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "dispatcher/internal.h"
#include "exchange/dispatcher_side.h"
#include "model/stream.h"
#include "shmem/wake.h"

/* After its last event, a server has this long to end the response and so keep its connection. */
#define LINGER_MS 1000

/* No secret is this long, and what is held back is searched again with every piece. */
#define MAX_HELD_BYTES 65536

typedef struct Inflow
{
	Errand *errand;
	MemoryContext memory;
	dlist_node among_all;
	dlist_node among_unread;
	bool is_unread;
	TimestampTz deadline; /* DT_NOEND until the body begins */
	bool fell_silent;

	Framing framing;
	ModelStream *stream; /* NULL unless the reply is one */

	bool shows_text;
	size_t taken; /* so much of the stream's text has been shown, or is held */
	StringInfoData held;
} Inflow;

static dlist_head inflows = DLIST_STATIC_INIT(inflows);
static dlist_head unread = DLIST_STATIC_INIT(unread);

/* No deadline is earlier. */
static TimestampTz next_deadline = DT_NOEND;

/*
 * Some chat templates put the tag that opens the reasoning in the prompt.  The reply then
 * looks like an answer until the closing tag arrives.  This table has the models that have
 * been seen to reply that way, so that followers are not shown their reasoning again.
 */
static HTAB *unmarked_reasoners;

void
inflows_init(void)
{
	unmarked_reasoners =
		dispatcher_create_table("harness unmarked reasoning", sizeof(uint64), sizeof(uint64));
}

void
inflow_begin(Errand *errand)
{
	Inflow *inflow = MemoryContextAlloc(TopMemoryContext, sizeof(Inflow));

	*inflow = (Inflow){
		.errand = errand, .deadline = DT_NOEND, .shows_text = errand->request.streaming.shows_text};
	dlist_push_tail(&inflows, &inflow->among_all);
	errand->inflow = inflow;
}

void
inflow_end(Inflow *inflow)
{
	dlist_delete(&inflow->among_all);
	if (inflow->is_unread)
		dlist_delete(&inflow->among_unread);
	if (inflow->memory != NULL)
		MemoryContextDelete(inflow->memory);
	pfree(inflow);
}

/* This runs inside libcurl, and raises no error. */
void
inflow_note_bytes(Inflow *inflow)
{
	if (!inflow->is_unread)
		dlist_push_tail(&unread, &inflow->among_unread);
	inflow->is_unread = true;
}

static void
begin_stream(Inflow *inflow)
{
	const HttpRequest *request = &inflow->errand->request;
	MemoryContext caller;

	inflow->memory =
		AllocSetContextCreate(TopMemoryContext, "harness stream", ALLOCSET_START_SMALL_SIZES);
	caller = MemoryContextSwitchTo(inflow->memory);
	inflow->stream = model_stream_begin(request->api, inflow->framing, request->max_reply_bytes);
	initStringInfo(&inflow->held);
	if (hash_search(unmarked_reasoners, &request->pacing.model, HASH_FIND, NULL) != NULL)
		appendStringInfoString(&inflow->held, REASONING_OPENER);
	MemoryContextSwitchTo(caller);
}

/* Returns whether followers have more to read. */
static bool
show_text(Inflow *inflow)
{
	const Errand *errand = inflow->errand;
	StringInfo held = &inflow->held;
	size_t length;
	const char *text = model_stream_text(inflow->stream, &length);
	size_t safe;

	if (!inflow->shows_text || length == inflow->taken)
		return false;
	appendStringInfoString(held, text + inflow->taken);
	inflow->taken = length;

	safe =
		redact_so_far(held, lappend(list_concat_copy(errand->request.secrets, http_proxy_secrets()),
									errand->bearer));
	if (safe > 0)
		inflow->shows_text = exchange_add_text(errand->transfer, held->data, safe);
	held->len -= (int) safe;
	memmove(held->data, held->data + safe, held->len + 1);
	inflow->shows_text &= held->len <= MAX_HELD_BYTES;
	return safe > 0;
}

static void
set_deadline(Inflow *inflow, TimestampTz now, int wait_ms)
{
	inflow->deadline = TimestampTzPlusMilliseconds(now, wait_ms);
	next_deadline = Min(next_deadline, inflow->deadline);
}

/* Returns false if there is no use in waiting for more. */
static bool
read_bytes(Inflow *inflow, TimestampTz now)
{
	const HttpRequest *request = &inflow->errand->request;
	Wire *wire = inflow->errand->wire;
	size_t length;
	const char *bytes = http_body(wire, &length);

	if (inflow->framing == FRAMING_UNKNOWN)
	{
		HttpReply so_far;

		http_read_so_far(wire, &so_far);
		inflow->framing = model_stream_framing(&so_far);
		if (inflow->framing == FRAMING_SSE || inflow->framing == FRAMING_AWS)
			begin_stream(inflow);
	}
	if (inflow->stream == NULL)
	{
		set_deadline(inflow, now, request->streaming.silence_ms);
		return length <= request->max_reply_bytes;
	}

	if (!model_stream_has_ended(inflow->stream))
	{
		model_stream_feed(inflow->stream, bytes, length);
		set_deadline(inflow, now,
					 model_stream_has_ended(inflow->stream) ? LINGER_MS
															: request->streaming.silence_ms);
	}
	http_drop_body(wire);
	return !model_stream_has_failed(inflow->stream);
}

static void
end_silent(TimestampTz now)
{
	dlist_mutable_iter iterator;

	next_deadline = DT_NOEND;
	dlist_foreach_modify(iterator, &inflows)
	{
		Inflow *inflow = dlist_container(Inflow, among_all, iterator.cur);

		inflow->fell_silent = inflow->deadline <= now;
		if (inflow->fell_silent)
			errand_finish(inflow->errand);
		else
			next_deadline = Min(next_deadline, inflow->deadline);
	}
}

/* Must come between http_advance() and the reading of the wires that it has finished. */
void
inflows_advance(void)
{
	TimestampTz now = GetCurrentTimestamp();
	uint64 channels = 0;

	while (!dlist_is_empty(&unread))
	{
		Inflow *inflow = dlist_container(Inflow, among_unread, dlist_pop_head_node(&unread));

		inflow->is_unread = false;
		if (!read_bytes(inflow, now))
			errand_finish(inflow->errand);
		else if (inflow->stream != NULL && show_text(inflow))
			channels |= wake_channel(inflow->errand->transfer->run_id);
	}
	wake_followers(channels);
	if (next_deadline <= now)
		end_silent(now);
}

long
inflows_timeout(void)
{
	return next_deadline == DT_NOEND
			   ? -1
			   : TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next_deadline);
}

/* Rewrites the result of http_read_reply() as the reply would be without streaming. */
void
inflow_make_reply(Inflow *inflow, HttpReply *reply)
{
	const HttpRequest *request = &inflow->errand->request;
	size_t length;

	if (inflow->fell_silent)
		http_fail_reply(reply, HTTP_TIMED_OUT,
						psprintf("the server sent nothing for %d ms (silence_timeout)",
								 request->streaming.silence_ms));
	if (inflow->stream != NULL)
	{
		model_stream_finish(inflow->stream, reply);
		if (request->api == API_OPENAI_CHAT &&
			model_text_begins_in_reasoning(model_stream_text(inflow->stream, &length)))
			hash_search(unmarked_reasoners, &request->pacing.model, HASH_ENTER, NULL);
	}
	else if (reply->body_length > request->max_reply_bytes)
		http_fail_reply(reply, HTTP_TOO_LARGE,
						psprintf("the reply is larger than %zu bytes", request->max_reply_bytes));
}
