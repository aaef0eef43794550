/*
 * server_wait.c
 *		A model's call that waits out an outage, an overload or a rate limit.
 *
 * Such trouble is no fault of the run's, so the wait spends neither retries nor
 * working time.  The run is "queued" from the first refusal until the reply that
 * ends the wait, and holds nothing between its attempts.  Whether an attempt
 * really leaves is for the dispatcher to say, which sees those of all runs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/server_wait.h"
#include "model/trouble.h"
#include "util/backoff.h"
#include "util/fault.h"
#include "util/settings.h"
#include "util/text.h"

#define FIRST_WAIT_MS 1000
#define LONGEST_WAIT_MS 30000

/* An attempt that may have been billed is charged its hold, so those are spaced much wider. */
#define BILLED_GROWTH 3
#define LONGEST_BILLED_WAIT_MS (10 * 60 * 1000)

/* A fallback keeps the rest of the run, so one stray refusal is no reason to turn to it. */
#define WAIT_BEFORE_FALLBACK_MS 3000

/* If the last fallback is in trouble too, the first model is asked again after this, at least. */
#define WAIT_BEFORE_RETURN_MS 60000

/* A call that is refused so often while others are served is not just far back in the line. */
#define MOST_REFUSALS_IN_LINE 20

void
server_wait_mark(HttpRequest *request, const Endpoint *endpoint, const ModelDef *model)
{
	Pacing *pacing = &request->pacing;

	if (harness_max_server_wait_ms == 0)
		return;
	pacing->address = text_hash(endpoint->url, (uint64) MyDatabaseId << 32 | endpoint->server);
	pacing->model = text_hash(model->model, pacing->address);
	pacing->account = text_hash(names_join(request->secrets, "\n"), pacing->model);
}

/* The run's clock is stopped during a wait, so the time that this attempt took is added. */
void
server_wait_count_flight(Batch *batch, Run *run, const HttpReply *http)
{
	if (text_equal(run->reason_code, WAITS_FOR_SERVER))
		apply_working_time(batch, run, http->flight_ms);
}

/* The record knows what the dispatcher of a promoted standby does not. */
static bool
has_served(const Run *run, const Call *call, const HttpReply *http)
{
	if (http->has_served || call->detail.refused_at != 0)
		return true;
	foreach_ptr(const Call, earlier, run->calls)
	{
		if (earlier->kind == CALL_MODEL && earlier->status == CALL_CONFIRMED &&
			text_equal(earlier->name, call->name))
			return true;
	}
	return false;
}

static bool
is_servers_trouble(const Batch *batch, const Run *run, const Call *call, const HttpReply *http,
				   Trouble trouble)
{
	if (trouble != TROUBLE_POSSIBLE)
		return trouble != TROUBLE_NONE;

	/* The request was given only the time that the run had left. */
	if (http->outcome == HTTP_TIMED_OUT && attempt_runtime_left_ms(batch, run) <= 0)
		return false;

	/* If it fails again though a later request was served, it is this request that fails. */
	return has_served(run, call, http) &&
		   (call->detail.refused_at == 0 || http->last_served < call->detail.refused_at);
}

/* A backlog may take any time to pass a rate limit, so the time counts from the last one served. */
static int64
time_left_ms(const Batch *batch, const Call *call, const HttpReply *http)
{
	TimestampTz since = call->detail.waiting_since;

	if (call->detail.excused < MOST_REFUSALS_IN_LINE)
		since = Max(since, http->last_served);
	return harness_max_server_wait_ms - TimestampDifferenceMilliseconds(since, batch->now);
}

static int64
next_wait_ms(int64 waited_ms, int64 stated_ms, bool is_billed)
{
	if (is_billed)
		return Max(stated_ms, backoff_while_waiting(BILLED_GROWTH * waited_ms, FIRST_WAIT_MS,
													LONGEST_BILLED_WAIT_MS));
	return Max(stated_ms, 0) + backoff_while_waiting(waited_ms, FIRST_WAIT_MS, LONGEST_WAIT_MS);
}

static void
put_off(Batch *batch, Run *run, Call *call, const Setback *setback, int64 wait_ms, bool was_sent)
{
	bool was_waiting = text_equal(call->reason_code, WAITS_FOR_SERVER);
	const char *reason = call->reason;

	FAULT_AT_COMMIT("server_wait.%s", was_sent ? "refused" : "deferred");
	if (!was_waiting)
		apply_event(batch, run, "model.waiting", attempt_describe(call, setback, wait_ms));
	if (was_sent)
		apply_event(batch, run, "model.retrying", attempt_describe(call, setback, wait_ms));

	/* What the server said to this call tells more than a deferral does. */
	if (was_sent || !was_waiting)
		reason = psprintf("It waits for the server of model \"%s\" (%s): %s", call->name,
						  setback->reason_code, setback->reason);
	apply_wait(batch, run, call, TimestampTzPlusMilliseconds(batch->now, wait_ms), WAITS_FOR_SERVER,
			   reason);
}

WaitOutcome
server_wait_consider(Batch *batch, Run *run, Call *call, const HttpReply *http,
					 const ModelReply *reply, bool has_fallback)
{
	bool was_sent = http->outcome != HTTP_DEFERRED;
	Setback setback = {reply->error_code, reply->error, reply->retry_after_ms};
	CallDetail notes = {.refused_at = batch->now, .excused = call->detail.excused + was_sent};
	int64 waited_ms;
	int64 wait_ms;
	int64 left_ms;

	if (!was_sent)
		apply_withdrawal(run, call);
	else if (harness_max_server_wait_ms == 0 || batch->offline ||
			 !is_servers_trouble(batch, run, call, http, trouble_of_reply(http, reply)))
		return WAIT_NOT_CALLED_FOR;

	if (call->detail.waiting_since == 0)
		notes.waiting_since =
			TimestampTzPlusMilliseconds(batch->now, -(http->queued_ms + http->flight_ms));
	apply_notes(run, call, NULL, &notes);
	apply_working_time(batch, run, -http->flight_ms);

	waited_ms = TimestampDifferenceMilliseconds(call->detail.waiting_since, batch->now);
	wait_ms =
		next_wait_ms(waited_ms, setback.retry_after_ms, reply->maybe_billed && !reply->has_usage);
	left_ms = time_left_ms(batch, call, http);

	if (has_fallback &&
		(waited_ms + wait_ms > Min(WAIT_BEFORE_FALLBACK_MS, harness_max_server_wait_ms) ||
		 !was_sent))
		return WAIT_GIVES_WAY;
	if (left_ms <= 0)
		return WAIT_IN_VAIN;
	if (call->detail.stands_in_for != NULL &&
		TimestampDifferenceMilliseconds(call->created_at, batch->now) >
			Max(WAIT_BEFORE_RETURN_MS, waited_ms / 2))
		return WAIT_GIVES_WAY;
	if (setback.retry_after_ms > left_ms)
		return WAIT_IN_VAIN;

	put_off(batch, run, call, &setback, Min(wait_ms, left_ms), was_sent);
	return WAIT_GOES_ON;
}

bool
server_wait_ends_run(const Run *run, const Ending *ending)
{
	if (ending->status != RUN_FAILED)
		return false;
	if (text_equal(ending->reason_code, "deadline"))
		return text_equal(run->reason_code, WAITS_FOR_SERVER);

	/* Its time is up, or the attempts that were charged have spent the run's budget. */
	foreach_newest(const Call, call, run->calls)
	{
		if (call->id <= run->retried_after)
			break;
		if (call->kind == CALL_MODEL && call->detail.fallback == NULL &&
			call->detail.waiting_since != 0 && text_equal(call->reason_code, ending->reason_code))
			return true;
	}
	return false;
}
