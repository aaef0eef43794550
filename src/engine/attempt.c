/*
 * attempt.c
 *		What all calls through the network share: sending, arriving, trying again.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "engine/attempt.h"
#include "engine/deliver.h"
#include "engine/model_call.h"
#include "engine/remote_call.h"
#include "shmem/pool.h"
#include "util/ids.h"

#define FIRST_BACKOFF_MS 500
#define LONGEST_BACKOFF_MS 30000

/* How long a receiver may ask a run to wait that has no runtime budget any more. */
#define LONGEST_RECOVERY_WAIT_MS (INT64CONST(1000) * SECS_PER_HOUR)

/* Attempts lost to our own restarts must end too. */
#define MAX_LOST_ATTEMPTS 25

int64
attempt_send(Turn *turn, const Run *run, const HttpRequest *request)
{
	Outbound *outbound = palloc(sizeof(Outbound));

	*outbound = (Outbound){run, pool_new_token(), request};
	turn->requests = lappend(turn->requests, outbound);
	turn->unsent = ids_append(turn->unsent, outbound->ticket);
	return outbound->ticket;
}

static void
withdraw(Turn *turn, Run *run, Call *call)
{
	if (call->kind == CALL_MODEL)
	{
		turn->unsent = ids_append(turn->unsent, call->ticket);
		model_call_abandon(turn, run, call);
		apply_wait(turn, run, call, 0, NULL, NULL);
	}
	apply_withdrawal(run, call);
}

void
attempt_arrive(Turn *turn, Run *run, int64 ticket, const HttpReply *reply)
{
	static const HttpReply lost = {
		.outcome = HTTP_LOST, .error = "the server was restarted", .body = ""};

	reply = reply ? reply : &lost;
	foreach_ptr(Call, call, run->open_calls)
	{
		if (call->ticket != ticket)
			continue;
		apply_queueing(run, reply->queued_ms);
		if (reply->outcome == HTTP_PAUSED)
			withdraw(turn, run, call);
		else if (call->kind == CALL_MODEL)
			model_call_arrive(turn, run, call, reply);
		else
			remote_call_receive(turn, run, call, reply);
		return;
	}
	deliver_receive(turn, run, ticket, reply);
}

int64
attempt_runtime_left_ms(const Turn *turn, const Run *run)
{
	if (run_is_stopping(run))
		return LONGEST_RECOVERY_WAIT_MS;
	return run->contract->limits.max_runtime_ms - run_active_ms(run, turn->now);
}

/* A run that pauses when its time is up may be given more, and must then find its call open. */
static int64
longest_wait_ms(const Turn *turn, const Run *run)
{
	int64 left_ms = attempt_runtime_left_ms(turn, run);

	return run->contract->on_budget == ON_BUDGET_PAUSE ? Max(left_ms, 0) : left_ms;
}

static int64
backoff_ms(int64 failures, int64 retry_after_ms)
{
	int64 most = Min((int64) FIRST_BACKOFF_MS << Min(failures - 1, 16), LONGEST_BACKOFF_MS);
	int64 jitter = (int64) pg_prng_uint64_range(&pg_global_prng_state, 0, most / 2);

	return retry_after_ms >= 0 ? retry_after_ms + jitter / 2 : most - jitter;
}

bool
attempt_again(Turn *turn, Run *run, Call *call, const Setback *setback)
{
	bool is_model = call->kind == CALL_MODEL;
	Json *data = json_new_object();
	int64 failures;
	int64 wait_ms;

	if (setback->lost)
		apply_recovery(run, call);
	failures = Max(call->attempts - call->recoveries, setback->lost ? 0 : 1);
	if (call->recoveries >= MAX_LOST_ATTEMPTS || failures > run->contract->limits.max_retries ||
		setback->retry_after_ms > longest_wait_ms(turn, run))
		return false;

	wait_ms = setback->lost ? 0 : backoff_ms(failures, setback->retry_after_ms);
	json_set_int(data, is_model ? "model_call_id" : "action_id", call->id);
	json_set_string(data, is_model ? "model" : "tool", call->name);
	json_set_string(data, "reason_code", setback->reason_code);
	json_set_string(data, "error", setback->reason);
	apply_event(turn, run, is_model ? "model.retrying" : "action.retrying",
				json_set_int(data, "wait_ms", wait_ms));
	apply_wait(turn, run, call, turn->offline ? 0 : TimestampTzPlusMilliseconds(turn->now, wait_ms),
			   setback->reason_code, setback->reason);
	return true;
}
