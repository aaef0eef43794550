/*
 * restore.c
 *		Runs that came with a dump or a template, and wait to be resumed.
 *
 * Nothing runs during a restore, so at first such a run is only foreign, and the
 * views show what it will be.  The first verb that locks it adopts it, which
 * makes that so.  It is then "restored" until it is resumed: it has no queue
 * entry, and its verbs do for it what a worker would, short of making a call.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/attempt.h"
#include "engine/command.h"
#include "engine/drive.h"
#include "engine/model_call.h"
#include "engine/restore.h"
#include "engine/stop.h"
#include "gate/gate.h"
#include "store/origin.h"
#include "store/run.h"
#include "tool/tool.h"
#include "util/ids.h"
#include "util/text.h"

/* harness.actions has the same words. */
#define DOUBT_REASON "The database that this one was copied from may have made the call."

/* The source went on after the snapshot, so one that was only intended counts too. */
bool
restore_doubts(const Call *call)
{
	const ToolDef *tool;

	if (!call_is_remote(call) || call->purpose == PURPOSE_RECONCILE)
		return false;
	if (call->status != CALL_INTENDED)
		return call->status == CALL_ATTEMPTED && json_get_bool(call->detail, "writes");
	tool = definition_tool(call->name);
	return tool && tool_is_remote(tool) && tool_writes(tool);
}

void
restore_show(Run *run)
{
	if (!origin_show_restored(run) || !origin_is_foreign(run))
		return;
	foreach_ptr(Call, call, run->calls)
	{
		if (!restore_doubts(call))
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
		Gate gate = {run, call, .notes = json_new_object()};

		gate_presume_sent(&gate);
		apply_notes(run, call, gate.args, gate.notes);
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
static void
keep_paused(Batch *batch, Run *run)
{
	if (!run_has_ended(run) && !run_is_paused(run))
		apply_status(batch, run, RUN_PAUSED, RESTORED_CODE, RESTORED_REASON);
}

void
restore_adopt(Run *run)
{
	Batch *batch = batch_begin(list_make1(run), true);
	List *doubted = NIL;

	origin_dequeue(run->id);
	run->queue = (QueueEntry){0};
	apply_adoption(run);
	keep_paused(batch, run);

	/* The gate has a ledger of its own, so this comes before the batch opens any account. */
	foreach_ptr(Call, call, list_copy(run->open_calls))
	{
		if (!restore_doubts(call))
			continue;
		doubt(batch, run, call);
		doubted = lappend(doubted, call);
	}
	if (!run_has_ended(run))
		batch_lock(batch);
	foreach_ptr(int64, ticket, list_concat(run_tickets(run), run_delivery_tickets(run)))
		attempt_arrive(batch, run, *ticket, NULL);
	foreach_ptr(const Call, call, doubted)
		cancel_what_it_awaited(batch, run, call);
	keep_paused(batch, run);
	batch_save(batch);
}

bool
restore_keeps_effects(const Json *command)
{
	return command_is(command, "cancel") && json_get(command, "compensate") &&
		   !json_get_bool(command, "compensate");
}

static void
take_command(Run *run, const Json *command)
{
	Batch *batch = batch_begin(list_make1(run), true);

	batch_lock(batch);
	command_drain_inbox(batch);
	if (command)
		command_carry_out(batch, run, command);
	if (restore_keeps_effects(command) && !run_has_ended(run))
		stop_compensating(batch, run);

	if (command_is(command, "resume") && !run_has_ended(run))
	{
		apply_release(run);
		batch_schedule(batch, run, 0, true);
	}
	else
	{
		/* A run that is stopping ends here if that takes no call. */
		if (run_is_stopping(run) && !run_has_ended(run))
		{
			apply_status(batch, run, RUN_QUEUED, NULL, NULL);
			batch_advance(batch, run);
		}
		if (run_has_ended(run))
			apply_release(run);
		keep_paused(batch, run);
	}
	batch_save(batch);
}

static bool
was_paused_in_source(const Run *run)
{
	return !text_equal(run->reason_code, RESTORED_CODE);
}

static List *
restored_children(const Run *run, bool spare_paused)
{
	List *ids = NIL;

	foreach_ptr(const Call, call, run->open_calls)
	{
		Run *child =
			call->kind == CALL_CHILD ? store_peek(json_get_int(call->detail, "run_id", 0)) : NULL;

		if (child && origin_show_restored(child) && !(spare_paused && was_paused_in_source(child)))
			ids = ids_append(ids, child->id);
	}
	return ids;
}

/* No worker reads these inboxes, so the verb carries the word down the family and back. */
void
restore_command(Run *run, const Json *command)
{
	bool resumes = command_is(command, "resume");
	bool spare_paused = resumes && !was_paused_in_source(run);
	const Json *passed_on = restore_keeps_effects(command) ? command : NULL;
	List *children;

	if (resumes)
		passed_on = command_new("resume");
	take_command(run, command);
	children = resumes || run_is_stopping(run) ? restored_children(run, spare_paused) : NIL;
	foreach_ptr(int64, id, children)
	{
		Run *child = drive_lock(*id);

		if (child->restored)
			restore_command(child, passed_on);
	}
	if (children != NIL && run->restored)
		take_command(run, NULL);
}

List *
restore_pass_over(List *runs)
{
	List *own = NIL;

	foreach_ptr(Run, run, runs)
	{
		if (origin_is_foreign(run))
			origin_dequeue(run->id);
		else
			own = lappend(own, run);
	}
	return own;
}
