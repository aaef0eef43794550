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
shortfall_next_try(const Turn *turn, const Call *call)
{
	int64 waited_ms = TimestampDifferenceMilliseconds(call->created_at, turn->now);
	int64 delay_ms = Min(SHORTEST_POLL_MS + waited_ms / 8, LONGEST_POLL_MS);

	return TimestampTzPlusMilliseconds(
		turn->now, (int64) pg_prng_uint64_range(&pg_global_prng_state, delay_ms, 2 * delay_ms));
}

static void
announce(Turn *turn, Run *run, const char *budget, const char *key)
{
	Json *data = json_set_string(json_new_object(), "budget", budget);

	apply_event(turn, run, "budget.exhausted", json_set_string(data, "key", key));
}

void
shortfall_of_limit(Turn *turn, Run *run, const char *limit, const Ending *failure)
{
	announce(turn, run, psprintf("run.%s", limit), psprintf(INT64_FORMAT, run->id));
	if (run->contract->on_budget == ON_BUDGET_PAUSE)
		command_pause(turn, run, failure->reason_code, failure->reason);
	else
		stop_run(turn, run, failure);
}

void
shortfall_handle(Turn *turn, Run *run, Call *call, const Shortfall *shortfall)
{
	OnBudget response = shortfall->kind == SHORT_SPENT ? run->contract->on_budget : ON_BUDGET_FAIL;
	const char *reason_code = shortfall->kind == SHORT_SPENT ? "budget_exhausted" : "unmeasurable";
	Outcome blocked = outcome_of(CALL_BLOCKED, reason_code, shortfall->reason);

	if (shortfall->kind == SHORT_FOR_NOW)
	{
		apply_wait(
			turn, run, call, shortfall_next_try(turn, call), "budget_held",
			psprintf("Other calls are holding the rest of budget \"%s\".", shortfall->budget));
		return;
	}
	if (shortfall->kind == SHORT_SPENT)
		announce(turn, run, shortfall->budget, shortfall->key);

	if (response == ON_BUDGET_WAIT && shortfall->resets_at != 0)
		apply_wait(turn, run, call, shortfall->resets_at, WAITS_FOR_PERIOD, shortfall->reason);
	else if (response == ON_BUDGET_PAUSE && shortfall->can_be_raised)
		command_pause(turn, run, reason_code, shortfall->reason);
	else
	{
		/* The model can tell its user that a refund was refused, but cannot go on for free. */
		if (shortfall->own || call->kind == CALL_MODEL)
			blocked.detail = json_set_bool(json_new_object(), "ends_run", true);
		apply_outcome(turn, run, call, &blocked);
	}
}
