/*
 * dispatcher.c
 *		The background worker that does all network I/O.
 *
 * It joins no database and runs no user code.  An error ends the process; the
 * exchange then accounts for every transfer, and the postmaster starts another.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "dispatcher/dispatcher.h"
#include "dispatcher/internal.h"
#include "remote/charset.h"
#include "shmem/activity.h"
#include "shmem/pause.h"
#include "util/interrupts.h"
#include "util/text.h"

PGDLLEXPORT void harness_dispatcher_main(Datum arg);

void
dispatcher_register(void)
{
	BackgroundWorker worker = {
		.bgw_name = "harness dispatcher",
		.bgw_type = "harness dispatcher",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = 1,
		.bgw_library_name = "harness",
		.bgw_function_name = "harness_dispatcher_main",
	};

	RegisterBackgroundWorker(&worker);
}

HTAB *
dispatcher_create_table(const char *name, Size key_size, Size entry_size)
{
	HASHCTL control = {.keysize = key_size, .entrysize = entry_size};

	return hash_create(name, 64, &control, HASH_ELEM | HASH_BLOBS);
}

static void
accept_requests(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	Transfer *transfer;

	while ((transfer = exchange_accept()) != NULL)
	{
		Errand *errand = palloc0(sizeof(Errand));

		errand->transfer = transfer;
		transfer->errand = errand;
		transfer_view_request(transfer, &errand->request);
		errand->aws_scope = text_copy(errand->request.aws_scope);
		errand->aws_key = text_copy(errand->request.aws_key);
		fairness_add(errand);
	}
	MemoryContextSwitchTo(caller);
}

void
errand_end(Errand *errand)
{
	if (errand->wire != NULL)
		http_stop(errand->wire);
	if (errand->inflow != NULL)
		inflow_end(errand->inflow);
	tokens_leave(errand);
	fairness_remove(errand);
	if (errand->aws_scope != NULL)
	{
		pfree(errand->aws_scope);
		pfree(errand->aws_key);
	}
	list_free(errand->request.headers);
	list_free(errand->request.secrets);
	pfree(errand);
}

static void
drop_cancelled(void)
{
	Transfer *transfer;

	while ((transfer = exchange_next_cancelled()) != NULL)
	{
		if (transfer->errand->talk != NULL)
			talk_abandon(transfer->errand->talk);
		else
			errand_end(transfer->errand);
		transfer_free(transfer);
	}
}

void
errand_post_reply(Errand *errand, HttpReply *reply)
{
	charset_convert_reply(reply, errand->request.max_reply_bytes);
	redact_reply(reply, &errand->request, errand->request.secrets);
	redact_reply(reply, &errand->request, http_proxy_secrets());
	if (errand->bearer != NULL)
	{
		redact_reply(reply, &errand->request, list_make1(errand->bearer));
		tokens_note_reply(errand, reply);
	}
	exchange_post_reply(errand->transfer, reply);
	errand->transfer = NULL;
}

static void
finish(Errand *errand, HttpReply *reply)
{
	reply->flight_ms = TimestampDifferenceMilliseconds(errand->started_at, GetCurrentTimestamp());
	pace_note_reply(errand, reply);
	errand_post_reply(errand, reply);
	errand_end(errand);
}

void
errand_finish(Errand *errand)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "harness reply", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	HttpReply reply;

	http_read_reply(errand->wire, &reply);
	if (errand->inflow != NULL)
		inflow_make_reply(errand->inflow, &reply);
	finish(errand, &reply);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}

static void
post_replies(void)
{
	Errand *errand;

	while ((errand = http_next_finished()) != NULL)
	{
		if (errand->awaited != NULL)
			tokens_receive(errand);
		else if (errand->talk == NULL)
			errand_finish(errand);
	}
	talks_advance();
}

/*
 * Ends an errand without sending it.  If its transfer was cancelled just now, drop_cancelled()
 * will end it instead.
 */
void
errand_return(Errand *errand, HttpReply reply)
{
	if (!exchange_begin_sending(errand->transfer))
		return;
	if (reply.outcome != HTTP_PAUSED)
		finish(errand, &reply);
	else
	{
		errand_post_reply(errand, &reply);
		errand_end(errand);
	}
}

/* For an errand that has its slot, and its token if it needs one. */
void
errand_send(Errand *errand)
{
	/* harness.paused may have been turned on while the errand waited for its token. */
	if (pause_is_on())
	{
		errand_return(errand, (HttpReply){HTTP_PAUSED, PAUSED_ERROR, .body = ""});
		return;
	}
	if (!exchange_begin_sending(errand->transfer))
		return;
	if (errand->request.is_mcp)
	{
		talk_begin(errand);
		return;
	}
	if (errand->request.streaming.is_on)
		inflow_begin(errand);
	errand->wire = http_start(errand, errand->slot, &errand->request);
	if (http_is_finished(errand->wire))
		errand_finish(errand);
}

static void
defer_errand(Errand *errand)
{
	HttpReply reply;

	pace_write_deferral(errand, &reply);
	errand_post_reply(errand, &reply);
	errand_end(errand);
}

static void
start_requests(void)
{
	Errand *errand;

	while ((errand = fairness_next()) != NULL)
	{
		if (errand->slot != NULL && errand->request.grant != NULL)
			tokens_lend(errand);
		else if (errand->slot != NULL)
			errand_send(errand);
		else if (exchange_begin_sending(errand->transfer))
			defer_errand(errand);
		else
			break; /* it was cancelled, and the latch is set for drop_cancelled() */
	}
}

/*
 * During a pause, waiting requests go back to their runs.  Left here, they would keep their
 * budget holds, count as working time, and be sent later with a key that may have been
 * rotated.
 */
static void
return_requests(void)
{
	Errand *errand;

	while ((errand = fairness_any_waiting()) != NULL && exchange_begin_sending(errand->transfer))
	{
		errand_post_reply(errand, &(HttpReply){HTTP_PAUSED, PAUSED_ERROR, .body = ""});
		errand_end(errand);
	}
}

static void
report_activity(void)
{
	static int reported_in_flight = -1;
	static int reported_waiting = -1;
	int in_flight;
	int waiting;

	fairness_count(&in_flight, &waiting);
	if (in_flight == reported_in_flight && waiting == reported_waiting)
		return;
	reported_in_flight = in_flight;
	reported_waiting = waiting;

	activity_show(in_flight + waiting > 0 ? STATE_RUNNING : STATE_IDLE,
				  psprintf("%d in flight, %d waiting", in_flight, waiting));
}

/* The shorter of two timeouts, where -1 means none. */
static long
sooner(long a, long b)
{
	return a < 0 || b < 0 ? Max(a, b) : Min(a, b);
}

/* Returns how long there is nothing to do, unless the latch is set or a socket is ready. */
static long
work(void)
{
	long timeout_ms;

	drop_cancelled();
	http_advance();
	inflows_advance();
	post_replies();
	timeout_ms = sooner(exchange_offer_delayed(), exchange_offer_held());
	exchange_announce();

	accept_requests();
	if (pause_is_on())
		return_requests();
	else
		start_requests();
	exchange_announce();

	report_activity();

	/* The descriptors of closed connections may let a waiting request start. */
	if (fairness_close_idle())
		return 0;
	timeout_ms = sooner(timeout_ms, sooner(talks_timeout(), fairness_timeout()));
	timeout_ms = sooner(timeout_ms, inflows_timeout());
	return sooner(timeout_ms, sooner(http_timeout(), lanes_idle_timeout()));
}

void
harness_dispatcher_main(Datum arg)
{
	MemoryContext scratch;

	/* There is no statement to cancel, and the error would lose every request in flight. */
	pqsignal(SIGINT, SIG_IGN);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();

	/* Even with no database, this enters pg_stat_activity and takes part in barriers. */
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	activity_begin("HarnessDispatcherMain");

	/* The JSON parser converts escapes to this encoding, and without one it raises an error. */
	SetDatabaseEncoding(PG_UTF8);

	sockets_init();
	http_init();
	lanes_init();
	fairness_init();
	pace_init();
	served_init();
	inflows_init();
	exchange_serve();

	scratch = AllocSetContextCreate(TopMemoryContext, "harness dispatcher", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(scratch);
	for (;;)
	{
		interrupts_process();
		sockets_wait(work());
		MemoryContextReset(scratch);
	}
}
