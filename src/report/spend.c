/*
 * spend.c
 *		What a run and its children have spent, against each limit of its budget.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "report/internal.h"
#include "util/amount.h"

static void
count_call(Spend *spend, const Call *call)
{
	int64 tokens = call->input_tokens + call->output_tokens;
	bool estimated = call->detail.estimated;

	spend->tokens += tokens;
	if (call->cost)
		spend->cost = amount_add(spend->cost, call->cost);
	spend->model_calls += call->kind == CALL_MODEL && call->detail.finish != FINISH_NONE;
	spend->tool_calls += call_is_action(call) && call->attempts > 0;
	spend->estimated |= estimated;
	spend->cost_estimated |= estimated && call->cost != NULL;
	spend->unpriced |= tokens > 0 && call->cost == NULL;
}

void
report_count_spend(Spend *spend, const List *runs)
{
	foreach_ptr(const Run, run, runs)
	{
		foreach_ptr(const Call, call, run->calls)
			count_call(spend, call);
	}
}

/* The limit is shown as the contract has it: "name" is its key there, less "max_". */
static Json *
add_measure(Json *measures, const Run *run, const char *name, const Json *used)
{
	Json *measure = json_set(json_new_object(), "used", used);

	json_set(measure, "max",
			 json_get(json_get(run->contract_json, "budget"), psprintf("max_%s", name)));
	json_set(measures, name, measure);
	return measure;
}

/* These two limits apply to each call or step of the run by itself. */
static void
add_highest_counts(Json *measures, const Run *run)
{
	int64 retries = 0;
	int64 repairs = 0;

	foreach_ptr(const Call, call, run->calls)
		retries = Max(retries, call->attempts - call->recoveries - call->detail.excused - 1);
	foreach_ptr(const Step, step, run->steps)
		repairs = Max(repairs, step->retry_count);
	add_measure(measures, run, "retries", json_new_int(retries));
	add_measure(measures, run, "repairs", json_new_int(repairs));
}

Json *
report_spend(const List *runs, TimestampTz now)
{
	const Run *first = linitial(runs);
	double minutes = (double) run_active_ms(first, now) / (SECS_PER_MINUTE * 1000);
	Json *measures = json_new_object();
	Spend spend = {0};
	Json *cost;

	report_count_spend(&spend, runs);
	json_set_bool(add_measure(measures, first, "tokens", json_new_int(spend.tokens)), "estimated",
				  spend.estimated);
	cost = add_measure(measures, first, "cost",
					   json_parse_stored(amount_text(amount_add(spend.cost, NULL))));
	json_set_bool(cost, "estimated", spend.cost_estimated);
	json_set_bool(cost, "unpriced", spend.unpriced);
	add_measure(measures, first, "model_calls", json_new_int(spend.model_calls));
	add_measure(measures, first, "tool_calls", json_new_int(spend.tool_calls));
	add_measure(measures, first, "runtime_minutes", json_parse_stored(psprintf("%.3f", minutes)));
	add_highest_counts(measures, first);
	return measures;
}
