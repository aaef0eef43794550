/*
 * doubt.c
 *		Keeps a run from repeating an outside write that a failover has lost the record of.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/doubt.h"
#include "store/origin.h"

void
doubt_if_lost_in_failover(Batch *batch, Run *run, Call *call)
{
	Outcome unknown = outcome_of(
		CALL_UNKNOWN, "failover",
		"This server has not sent it, but may lack the last transactions of one that has.");

	if (!call->detail.writes || call->detail.cleared_after != 0 || run->era >= origin_era())
		return;
	unknown.detail.is_unsent = true;
	apply_outcome(batch, run, call, &unknown);
}
