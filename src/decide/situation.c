/*
 * situation.c
 *		The time, the tokens and the models that a run has to work with.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "decide/situation.h"

#define LARGEST_PAGE_TOKENS 32000
#define LEAST_RESULT_TOKENS 200

int64
situation_page_tokens(const Situation *situation)
{
	if (situation->context_tokens == 0)
		return LARGEST_PAGE_TOKENS;
	return Min(situation->context_tokens / 4, LARGEST_PAGE_TOKENS);
}

int64
situation_result_tokens(const Situation *situation, const Call *action)
{
	const Message *reply = situation->context_tokens > 0 && action->purpose == PURPOSE_ACT
							   ? run_reply(situation->run, action->parent_id)
							   : NULL;
	int64 tokens = situation_page_tokens(situation);

	if (reply && reply->tool_calls)
		tokens = Min(tokens, situation->context_tokens / 4 / json_length(reply->tool_calls));
	return Max(tokens, LEAST_RESULT_TOKENS);
}

/*
 * A request in flight may be waiting in the dispatcher's queue, which is not runtime.  So the
 * run has no deadline then, and the request's own timeout enforces the limit.
 */
static TimestampTz
runtime_deadline(const Situation *situation)
{
	const Run *run = situation->run;

	if (run_is_paused(run) || run_tickets(run) != NIL)
		return 0;
	/* It may have been resumed or retried with no more time than it had. */
	if (run->active_since == 0)
		return run->active_ms >= situation->contract->limits.max_runtime_ms ? situation->now : 0;
	return TimestampTzPlusMilliseconds(run->active_since,
									   situation->contract->limits.max_runtime_ms - run->active_ms);
}

TimestampTz
situation_deadline(const Situation *situation)
{
	TimestampTz runtime = runtime_deadline(situation);
	TimestampTz deadline = situation->contract->limits.deadline_at;

	if (run_is_stopping(situation->run))
		return 0;
	return deadline == 0 || (runtime != 0 && runtime < deadline) ? runtime : deadline;
}

const char *
situation_model(const Run *run, const char *model)
{
	foreach_ptr(const Call, call, run->calls)
	{
		const char *next =
			call->kind == CALL_MODEL && call->status == CALL_FAILED ? call->detail.fallback : NULL;

		if (next && call->id > run->retried_after && strcmp(call->name, model) == 0)
			model = next;
	}
	return model;
}
