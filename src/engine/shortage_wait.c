/*
 * shortage_wait.c
 *		A call that waits for something that this server lacks, such as disk space or a lock.
 *
 * A shortage says nothing of the call, so the wait spends neither attempts nor working
 * time, and no model hears of it.  The run is "queued" meanwhile.
 *
 * No error tells a server that is short from a call that wants more than the server will
 * ever have.  So the wait has a limit, and a call that uses a resource up for long
 * before it fails is tried seldom.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/shortage_wait.h"
#include "shmem/shortages.h"
#include "shmem/wake.h"
#include "util/settings.h"
#include "util/text.h"

/* For a shortage that the call has probably caused. */
#define LONGEST_WAIT_FOR_OWN_MS 30000

/*
 * A call rests this many times as long as its try took, so that it fills the disk or the memory
 * for at most a tenth of the time.
 */
#define REST_PER_TRY 9

/*
 * A shortage that comes this long after the last begins a new wait.  This exceeds a delivery's
 * longest backoff, so that a delivery's retries count as one wait.
 */
#define NEW_WAIT_AFTER_MS (15 * 60 * 1000)

int64
short_try_ms(const ShortTry *failed)
{
	return TimestampDifferenceMilliseconds(failed->began_at, failed->ended_at);
}

int64
shortage_wait_limit_ms(const Shortage *shortage)
{
	switch (shortage->blame)
	{
		case BLAME_UNKNOWN:
			return harness_max_shortage_wait_ms;
		case BLAME_WORK:
			return Min(harness_max_shortage_wait_ms, LONGEST_WAIT_FOR_OWN_MS);
		case BLAME_SERVER:
			return PG_INT64_MAX;
	}
	pg_unreachable();
}

/*
 * When the call's wait began, for comparing with its limit.  A shortage long after the last one,
 * as after an approval, begins a new wait.  If a try began late, as after a pause, the delay does
 * not count.
 */
static TimestampTz
waiting_since(const Call *call, TimestampTz began_at)
{
	if (TimestampDifferenceExceeds(call->detail.short_until, began_at, NEW_WAIT_AFTER_MS))
		return began_at;
	return call->detail.short_since + Max(began_at - call->detail.short_until, 0);
}

bool
shortage_wait_goes_on(const Call *call, const Shortage *shortage, TimestampTz began_at)
{
	return TimestampDifferenceMilliseconds(waiting_since(call, began_at), began_at) <
		   shortage_wait_limit_ms(shortage);
}

static const Outcome *
give_up(const Shortage *shortage)
{
	Outcome *outcome = palloc(sizeof(Outcome));

	if (shortage->blame == BLAME_WORK)
	{
		*outcome = outcome_of(CALL_FAILED, "tool_error", pstrdup(shortage->message));
		return outcome;
	}
	*outcome = outcome_of(CALL_FAILED, WAITS_OUT_SHORTAGE,
						  psprintf("The wait for %s outlasted harness.max_shortage_wait: %s",
								   resource_name(shortage->resource), shortage->message));
	outcome->detail.ends_run = true;
	return outcome;
}

/* A call that was only held back has not been tried, so its limit does not begin to run. */
static TimestampTz
plan_next_try(const Batch *batch, Run *run, Call *call, const ShortTry *failed)
{
	bool was_tried = failed->shortage.blame != BLAME_SERVER;
	TimestampTz since = was_tried ? waiting_since(call, failed->began_at) : call->created_at;
	int64 wait_ms = shortages_backoff_ms(TimestampDifferenceMilliseconds(since, batch->now));
	TimestampTz until;

	if (failed->shortage.resource != RESOURCE_LOCK)
		wait_ms = Max(wait_ms, REST_PER_TRY * short_try_ms(failed));
	until = TimestampTzPlusMilliseconds(batch->now, wait_ms);
	if (was_tried)
		apply_notes(run, call, NULL, &(CallDetail){.short_since = since, .short_until = until});
	return until;
}

const Outcome *
shortage_wait(Batch *batch, Run *run, Call *call, const ShortTry *failed)
{
	const Shortage *shortage = &failed->shortage;

	if (!shortage_wait_goes_on(call, shortage, failed->began_at))
		return give_up(shortage);

	if (shortage->resource == RESOURCE_LOCK)
		apply_notes(run, call, NULL,
					&(CallDetail){.locked_ms = call->detail.locked_ms + short_try_ms(failed)});
	apply_wait(batch, run, call, plan_next_try(batch, run, call, failed), WAITS_OUT_SHORTAGE,
			   shortage_describe(shortage));
	if (call->kind == CALL_HOOK)
		wake_watchers_at_commit(run->id);
	return NULL;
}

void
shortage_wait_end(Batch *batch, Run *run, Call *call)
{
	if (text_equal(call->reason_code, WAITS_OUT_SHORTAGE))
		apply_wait(batch, run, call, 0, NULL, NULL);
}
