/*
 * adopt.c
 *		Makes a run that came from another database this one's own.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/adopt.h"
#include "engine/advance.h"
#include "engine/arrival.h"
#include "engine/model_call.h"
#include "gate/gate.h"
#include "store/origin.h"
#include "tool/tool.h"

/* harness.actions has the same words. */
#define DOUBT_REASON "The database that this one was copied from may have made the call."

/* The source went on after the snapshot, so one that was only intended counts too. */
bool
adopt_doubts(const Call *call)
{
	const ToolDef *tool;

	if (!call_is_remote(call) || call->purpose == PURPOSE_RECONCILE)
		return false;
	if (call->status != CALL_INTENDED)
		return call->status == CALL_ATTEMPTED && call->detail.writes;
	tool = definition_tool(call->name);
	return tool && tool_is_remote(tool) && tool_writes(tool);
}

void
adopt_show(Run *run)
{
	if (!origin_show_restored(run) || !origin_is_foreign(run))
		return;
	foreach_ptr(Call, call, run->calls)
	{
		if (!adopt_doubts(call))
			continue;
		call->status = CALL_UNKNOWN;
		call->reason_code = RESTORED_CODE;
		call->reason = DOUBT_REASON;
	}
}

static void
doubt(Batch *batch, Run *run, Call *call)
{
	Outcome unknown = outcome_of(CALL_UNKNOWN, RESTORED_CODE, DOUBT_REASON);

	if (call->status == CALL_INTENDED)
	{
		Gate gate = {run, call};

		gate_presume_sent(&gate);
		apply_notes(run, call, gate.args, &gate.notes);
		apply_attempt(batch, run, call, 0, gate.hold);
	}
	apply_ticket(run, call, 0);
	apply_outcome(batch, run, call, &unknown);
}

/* Whether to make a call is no longer a question. */
static void
cancel_what_it_awaited(Batch *batch, Run *run, const Call *call)
{
	Outcome cancelled = outcome_of(CALL_CANCELLED, RESTORED_CODE,
								   "The call that it was for may have been made already.");

	foreach_ptr(Call, child, run_children(run, call->id))
	{
		cancel_what_it_awaited(batch, run, child);
		if (child->hold)
			model_call_abandon(batch, run, child);
		if (call_is_open(child))
			apply_outcome(batch, run, child, &cancelled);
	}
}

/*
 * No worker may find it in the queue, so this stands in for batch_schedule().  A run that
 * was paused in the source keeps its reason, so that it is not resumed with the others.
 */
void
adopt_keep_paused(Batch *batch, Run *run)
{
	if (!run_has_ended(run) && !run_is_paused(run))
		apply_status(batch, run, RUN_PAUSED, RESTORED_CODE, RESTORED_REASON);
}

void
adopt_run(Run *run)
{
	Batch *batch = batch_begin(list_make1(run), true);
	List *doubted = NIL;

	Assert(origin_is_foreign(run));
	origin_dequeue(run->id);
	run->queue = (QueueEntry){0};
	apply_adoption(run);
	adopt_keep_paused(batch, run);

	/* The gate has a ledger of its own, so this comes before the batch opens any account. */
	foreach_ptr(Call, call, list_copy(run->open_calls))
	{
		if (!adopt_doubts(call))
			continue;
		doubt(batch, run, call);
		doubted = lappend(doubted, call);
	}
	if (!run_has_ended(run))
		batch_lock(batch);
	foreach_ptr(int64, ticket, list_concat(run_tickets(run), run_delivery_tickets(run)))
		arrival_take(batch, run, *ticket, NULL);
	foreach_ptr(const Call, call, doubted)
		cancel_what_it_awaited(batch, run, call);
	adopt_keep_paused(batch, run);
	batch_save(batch);
}
