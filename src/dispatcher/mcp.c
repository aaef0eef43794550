/*
 * mcp.c
 *		Drives the dialogues of MCP errands.
 *
 * A dialogue's requests follow one another on its errand's slot, under one
 * deadline.  Asides borrow a second slot, outside max_in_flight: the server may
 * hold the first request until it has one.  An errand stays for its last asides
 * after its transfer has gone.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "dispatcher/internal.h"
#include "mcp/dialogue.h"
#include "shmem/pause.h"

#define ASIDE_TIMEOUT_MS 5000
#define PAUSE_RETRY_MS 1000

typedef struct Talk
{
	Errand *errand;
	dlist_node node;
	MemoryContext memory;
	McpDialogue *dialogue;
	McpAgenda agenda;
	TimestampTz deadline;
	TimestampTz next_at; /* when agenda.next is due */
	Slot *aside_slot;
	Wire *aside;
} Talk;

static dlist_head talks = DLIST_STATIC_INIT(talks);

/* Has something happened that may let another talk, or a waiting errand, go on? */
static bool stirred;

static TimestampTz
from_now(int64 ms)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), ms);
}

static long
ms_until(TimestampTz time)
{
	return TimestampDifferenceMilliseconds(GetCurrentTimestamp(), time);
}

void
talk_begin(Errand *errand)
{
	MemoryContext memory =
		AllocSetContextCreate(TopMemoryContext, "harness MCP dialogue", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Talk *talk = palloc0(sizeof(Talk));

	talk->errand = errand;
	talk->memory = memory;
	talk->deadline = from_now(errand->request.timeout_ms);
	talk->dialogue =
		mcp_dialogue_begin(errand->transfer->database, &errand->request, &talk->agenda);
	exchange_release(&errand->transfer->request_body);
	errand->talk = talk;
	dlist_push_tail(&talks, &talk->node);
	stirred = true;
	MemoryContextSwitchTo(caller);
}

static void
hang_up(Talk *talk)
{
	if (talk->errand->wire != NULL)
		http_stop(talk->errand->wire);
	talk->errand->wire = NULL;
	stirred = true;
}

static void
stop(Talk *talk, HttpOutcome outcome, const char *error)
{
	const Wire *wire = talk->errand->wire;
	MemoryContext caller = MemoryContextSwitchTo(talk->memory);

	mcp_dialogue_stop(talk->dialogue, wire != NULL && http_was_sent(wire), outcome, error);
	MemoryContextSwitchTo(caller);
	hang_up(talk);
}

/* For an errand whose transfer has been cancelled, and which talks_advance() will end. */
void
talk_abandon(Talk *talk)
{
	stop(talk, HTTP_TIMED_OUT, "the call was cancelled");
	talk->errand->transfer = NULL;
	talk->deadline = from_now(ASIDE_TIMEOUT_MS);
}

/* Passes on what has arrived.  True if the request is done with. */
static bool
listen_to(Talk *talk, Wire *wire)
{
	HttpReply reply;
	MemoryContext caller;
	bool done;

	http_read_so_far(wire, &reply);
	if (mcp_is_stream(&reply))
	{
		caller = MemoryContextSwitchTo(talk->memory);
		done = mcp_dialogue_hear(talk->dialogue, &reply);
		MemoryContextSwitchTo(caller);
		http_drop_body(wire);
		if (done)
			return true;
	}
	if (!http_is_finished(wire))
		return false;

	http_read_reply(wire, &reply);
	caller = MemoryContextSwitchTo(talk->memory);
	mcp_dialogue_ended(talk->dialogue, &reply);
	MemoryContextSwitchTo(caller);
	return true;
}

static void
speak(Talk *talk)
{
	McpAgenda *agenda = &talk->agenda;
	MemoryContext caller = MemoryContextSwitchTo(talk->memory);

	mcp_dialogue_poll(talk->dialogue);
	MemoryContextSwitchTo(caller);

	/*
	 * During a pause, a call that the server may have run is kept, so that we can fetch its
	 * result if the pause ends before the deadline.  Any other call goes back to its run.
	 */
	if (pause_is_on() && mcp_dialogue_may_have_run(talk->dialogue))
		talk->next_at = Max(talk->next_at, from_now(PAUSE_RETRY_MS));
	else if (pause_is_on())
		stop(talk, HTTP_PAUSED, PAUSED_ERROR);
	if (agenda->next == NULL || ms_until(talk->next_at) > 0)
		return;
	agenda->next->timeout_ms = (int) Max(ms_until(talk->deadline), 1);
	talk->errand->wire = http_start(talk->errand, talk->errand->slot, agenda->next);
	agenda->next = NULL;
	stirred = true;
}

static void
converse(Talk *talk)
{
	Errand *errand = talk->errand;

	if (errand->wire != NULL && http_take_news(errand->wire) && listen_to(talk, errand->wire))
	{
		hang_up(talk);
		talk->next_at = from_now(talk->agenda.delay_ms);
	}
	if (errand->wire != NULL || talk->agenda.reply != NULL)
		return;

	/* While a request is in flight, libcurl keeps the deadline. */
	if (ms_until(talk->deadline) == 0)
		stop(talk, HTTP_TIMED_OUT,
			 psprintf("the server did not answer within %d ms", errand->request.timeout_ms));
	else
		speak(talk);
}

/* An error over one server's reply must fail only that call, and not end the process. */
static void
try_to_converse(Talk *talk)
{
	MemoryContext caller = CurrentMemoryContext;

	PG_TRY();
	{
		converse(talk);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		EmitErrorReport();
		FlushErrorState();
		stop(talk, HTTP_BROKEN, "could not process the server's reply");
	}
	PG_END_TRY();
}

static void
send_asides(Talk *talk)
{
	HttpRequest *request;

	if (talk->aside != NULL)
	{
		if (!http_is_finished(talk->aside))
			return;
		http_stop(talk->aside);
		lanes_release(talk->aside_slot);
		talk->aside = NULL;
	}
	if (ms_until(talk->deadline) == 0 || pause_is_on())
		talk->agenda.asides = NIL;
	if (talk->agenda.asides == NIL ||
		(talk->aside_slot = lanes_acquire(talk->errand->destination, false)) == NULL)
		return;

	request = linitial(talk->agenda.asides);
	request->timeout_ms = ASIDE_TIMEOUT_MS;
	talk->agenda.asides = list_delete_first(talk->agenda.asides);
	talk->aside = http_start(talk->errand, talk->aside_slot, request);
	stirred = true;
}

static void
advance(Talk *talk)
{
	Errand *errand = talk->errand;

	if (errand->transfer != NULL)
		try_to_converse(talk);
	if (errand->transfer != NULL && talk->agenda.reply != NULL)
	{
		errand_post_reply(errand, talk->agenda.reply);
		talk->deadline = from_now(ASIDE_TIMEOUT_MS);
	}
	send_asides(talk);

	if (errand->transfer == NULL && talk->aside == NULL && talk->agenda.asides == NIL)
	{
		dlist_delete(&talk->node);
		MemoryContextDelete(talk->memory);
		errand_end(errand);
	}
}

void
talks_advance(void)
{
	dlist_mutable_iter iter;

	stirred = false;
	dlist_foreach_modify(iter, &talks)
		advance(dlist_container(Talk, node, iter.cur));
}

/* The milliseconds until a talk has something to do with no socket ready, or -1. */
long
talks_timeout(void)
{
	TimestampTz soonest = DT_NOEND;
	dlist_iter iter;

	if (stirred)
		return 0;
	dlist_foreach(iter, &talks)
	{
		const Talk *talk = dlist_container(Talk, node, iter.cur);

		if (talk->errand->wire == NULL && (talk->errand->transfer != NULL || talk->aside == NULL))
			soonest = Min(soonest, talk->deadline);
		if (talk->agenda.next != NULL)
			soonest = Min(soonest, talk->next_at);
	}
	return soonest == DT_NOEND ? -1 : ms_until(soonest);
}
