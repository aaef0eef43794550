/*
 * usage.h
 *		What a run has used of its own limits, read off its record.
 */
#ifndef HARNESS_BUDGET_USAGE_H
#define HARNESS_BUDGET_USAGE_H

#include "store/record.h"

typedef struct RunUsage
{
	int64 tokens;
	int64 tokens_held;
	int64 model_calls; /* that were answered */
	int64 model_calls_held;
	int64 tool_calls;
	bool has_children; /* whose use counts too, and is not in these figures */
} RunUsage;

extern RunUsage run_usage(const Run *run);

/* Actions count, except those of recovery, which a spent budget must not stop. */
extern bool counts_as_tool_call(const Call *call);

/* The tokens that a model call's hold reserves. */
extern int64 hold_tokens(const Json *hold);

#endif /* HARNESS_BUDGET_USAGE_H */
