/*
 * shortfall.c
 *		What becomes of a call for which a budget has no room.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/command.h"
#include "engine/shortfall.h"
#include "util/backoff.h"

#define SHORTEST_POLL_MS 40
#define LONGEST_POLL_MS 4000

static TimestampTz
next_try(const Batch *batch, const Call *call)
{
	int64 waited_ms = TimestampDifferenceMilliseconds(call->created_at, batch->now);
	int64 delay_ms = backoff_while_waiting(waited_ms, SHORTEST_POLL_MS, LONGEST_POLL_MS);

	return TimestampTzPlusMilliseconds(batch->now, delay_ms);
}

void
shortfall_announce(Batch *batch, Run *run, const char *budget, const char *key)
{
	Json *data = json_set_string(json_new_object(), "budget", budget);

	apply_event(batch, run, "budget.exhausted", json_set_string(data, "key", key));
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
			batch, run, call, next_try(batch, call), "budget_held",
			psprintf("Other calls are holding the rest of budget \"%s\".", shortfall->budget));
		return;
	}
	if (shortfall->kind == SHORT_SPENT)
		shortfall_announce(batch, run, shortfall->budget, shortfall->key);

	if (response == ON_BUDGET_WAIT && shortfall->resets_at != 0)
		apply_wait(batch, run, call, shortfall->resets_at, WAITS_FOR_PERIOD, shortfall->reason);
	else if (response == ON_BUDGET_PAUSE && shortfall->can_be_raised)
		command_pause(batch, run, reason_code, shortfall->reason);
	else
	{
		/*
		 * The model can tell its user that a refund was refused, but cannot go on for free.
		 * A run that cannot pay for the check of its claims has its answer, and ends unverified.
		 */
		blocked.detail.ends_run =
			!call_checks_claim(call) && (shortfall->own || call->kind == CALL_MODEL);
		blocked.detail.told = shortfall->told;
		apply_outcome(batch, run, call, &blocked);
	}
}
