/*
 * attempt.c
 *		What all calls through the network share: sending, and trying again.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/apply.h"
#include "engine/attempt.h"
#include "shmem/pool.h"
#include "util/backoff.h"
#include "util/ids.h"

#define FIRST_BACKOFF_MS 500
#define LONGEST_BACKOFF_MS 30000

/* How long a receiver may ask a run to wait that has no runtime budget any more. */
#define LONGEST_RECOVERY_WAIT_MS (INT64CONST(1000) * SECS_PER_HOUR)

/* Attempts lost to our own restarts must end too. */
#define MAX_LOST_ATTEMPTS 25

int64
attempt_send(Batch *batch, const Run *run, const HttpRequest *request)
{
	Outbound *outbound = palloc(sizeof(Outbound));

	*outbound = (Outbound){run, pool_new_token(), request};
	batch->requests = lappend(batch->requests, outbound);
	batch->unsent = ids_append(batch->unsent, outbound->ticket);
	return outbound->ticket;
}

int64
attempt_runtime_left_ms(const Batch *batch, const Run *run)
{
	if (run_is_stopping(run))
		return LONGEST_RECOVERY_WAIT_MS;
	return run->contract->limits.max_runtime_ms - run_active_ms(run, batch->now);
}

/* A run that pauses when its time is up may be given more, and must then find its call open. */
static int64
longest_wait_ms(const Batch *batch, const Run *run)
{
	int64 left_ms = attempt_runtime_left_ms(batch, run);

	return run->contract->on_budget == ON_BUDGET_PAUSE ? Max(left_ms, 0) : left_ms;
}

/* A wait that the receiver names is kept, and a little is added to spread the retries. */
static int64
backoff_ms(int64 failures, int64 retry_after_ms)
{
	int64 own_ms = backoff_after_failures(failures, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);

	return retry_after_ms >= 0 ? retry_after_ms + own_ms / 4 : own_ms;
}

Json *
attempt_describe(const Call *call, const Setback *setback, int64 wait_ms)
{
	bool is_model = call->kind == CALL_MODEL;
	Json *data = json_new_object();

	json_set_int(data, is_model ? "model_call_id" : "action_id", call->id);
	json_set_string(data, is_model ? "model" : "tool", call->name);
	json_set_string(data, "reason_code", setback->reason_code);
	json_set_string(data, "error", setback->reason);
	return json_set_int(data, "wait_ms", wait_ms);
}

bool
attempt_again(Batch *batch, Run *run, Call *call, const Setback *setback)
{
	int64 failures;
	int64 wait_ms;

	if (setback->lost)
		apply_recovery(run, call);
	failures = Max(call->attempts - call->recoveries - call->detail.excused, setback->lost ? 0 : 1);
	if (call->recoveries >= MAX_LOST_ATTEMPTS || failures > run->contract->limits.max_retries ||
		setback->retry_after_ms > longest_wait_ms(batch, run))
		return false;

	wait_ms = setback->lost ? 0 : backoff_ms(failures, setback->retry_after_ms);
	apply_event(batch, run, call->kind == CALL_MODEL ? "model.retrying" : "action.retrying",
				attempt_describe(call, setback, wait_ms));
	apply_wait(batch, run, call,
			   batch->offline ? 0 : TimestampTzPlusMilliseconds(batch->now, wait_ms),
			   setback->reason_code, setback->reason);
	return true;
}
