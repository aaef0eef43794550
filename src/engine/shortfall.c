/*
 * shortfall.c
 *		What becomes of a call for which a budget has no room.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/command.h"
#include "engine/shortfall.h"
#include "engine/stop.h"

#define SHORTEST_POLL_MS 20
#define LONGEST_POLL_MS 2000

TimestampTz
shortfall_next_try(const Batch *batch, const Call *call)
{
	int64 waited_ms = TimestampDifferenceMilliseconds(call->created_at, batch->now);
	int64 delay_ms = Min(SHORTEST_POLL_MS + waited_ms / 8, LONGEST_POLL_MS);

	return TimestampTzPlusMilliseconds(
		batch->now, (int64) pg_prng_uint64_range(&pg_global_prng_state, delay_ms, 2 * delay_ms));
}

static void
announce(Batch *batch, Run *run, const char *budget, const char *key)
{
	Json *data = json_set_string(json_new_object(), "budget", budget);

	apply_event(batch, run, "budget.exhausted", json_set_string(data, "key", key));
}

void
shortfall_of_limit(Batch *batch, Run *run, const char *limit, const Ending *failure)
{
	announce(batch, run, psprintf("run.%s", limit), psprintf(INT64_FORMAT, run->id));
	if (run->contract->on_budget == ON_BUDGET_PAUSE)
		command_pause(batch, run, failure->reason_code, failure->reason);
	else
		stop_run(batch, run, failure);
}

void
shortfall_handle(Batch *batch, Run *run, Call *call, const Shortfall *shortfall)
{
	OnBudget response = shortfall->kind == SHORT_SPENT ? run->contract->on_budget : ON_BUDGET_FAIL;
	const char *reason_code = shortfall->kind == SHORT_SPENT ? "budget_exhausted" : "unmeasurable";
	Outcome blocked = outcome_of(CALL_BLOCKED, reason_code, shortfall->reason);

	if (shortfall->kind == SHORT_FOR_NOW)
	{
		apply_wait(
			batch, run, call, shortfall_next_try(batch, call), "budget_held",
			psprintf("Other calls are holding the rest of budget \"%s\".", shortfall->budget));
		return;
	}
	if (shortfall->kind == SHORT_SPENT)
		announce(batch, run, shortfall->budget, shortfall->key);

	if (response == ON_BUDGET_WAIT && shortfall->resets_at != 0)
		apply_wait(batch, run, call, shortfall->resets_at, WAITS_FOR_PERIOD, shortfall->reason);
	else if (response == ON_BUDGET_PAUSE && shortfall->can_be_raised)
		command_pause(batch, run, reason_code, shortfall->reason);
	else
	{
		/* The model can tell its user that a refund was refused, but cannot go on for free. */
		if (shortfall->own || call->kind == CALL_MODEL)
			blocked.detail = json_set_bool(json_new_object(), "ends_run", true);
		apply_outcome(batch, run, call, &blocked);
	}
}
