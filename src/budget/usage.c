/*
 * usage.c
 *		What a run has used of its own limits, read off its record.
 */
#include "postgres.h"

#include "budget/usage.h"

bool
counts_as_tool_call(const Call *call)
{
	return call_is_action(call) && !call_is_recovery(call);
}

int64
hold_tokens(const Json *hold)
{
	return json_get_int(hold, "input_tokens", 0) + json_get_int(hold, "output_tokens", 0);
}

RunUsage
run_usage(const Run *run)
{
	RunUsage usage = {0};

	foreach_ptr(const Call, delivery, run->deliveries)
		usage.has_children |= delivery->detail.started_runs;

	foreach_ptr(const Call, call, run->calls)
	{
		usage.has_children |= call->kind == CALL_CHILD || call->detail.started_runs;
		if (call->kind != CALL_MODEL)
		{
			usage.tool_calls += call->attempts > 0 && counts_as_tool_call(call);
			continue;
		}
		usage.tokens += call->input_tokens + call->output_tokens;
		usage.model_calls += call->status == CALL_CONFIRMED;
		if (call->hold)
		{
			usage.tokens_held += hold_tokens(call->hold);
			usage.model_calls_held++;
		}
	}
	return usage;
}
