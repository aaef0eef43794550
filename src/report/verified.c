/*
 * verified.c
 *		Whether a check stands behind a run's answer.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "report/verified.h"

bool
run_has_criteria(const Run *run)
{
	const Contract *contract = run->contract;

	foreach_ptr(const Step, step, run->steps)
	{
		if (step->is_final && step->plan->done_criteria != NIL)
			return true;
	}

	/* Until the plan is taken up, no step is known to be the final one. */
	json_foreach(step, run->steps == NIL ? contract->plan : NULL)
	{
		if (plan_read_step(step)->done_criteria != NIL)
			return true;
	}
	return contract->success_criteria != NIL || contract->output_schema != NULL ||
		   contract->critique != CRITIQUE_NONE;
}

/* The answer came from the last call that acts, so only the checks after that call matter. */
bool
run_is_verified(const Run *run)
{
	if (run->stop_status != RUN_COMPLETED)
		return false;
	foreach_newest(const Call, call, run->calls)
	{
		if (call_checks_claim(call))
			return call->verdict == VERDICT_PASS;
		if (call->purpose == PURPOSE_ACT)
			break;
	}
	return run_has_criteria(run);
}
