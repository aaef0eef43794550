/*
 * advance.c
 *		Decides and applies until a run must wait, and attempts the calls that are due.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "apply/apply.h"
#include "budget/usage.h"
#include "decide/bygone.h"
#include "decide/status.h"
#include "engine/advance.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/fork.h"
#include "engine/model_call.h"
#include "engine/obey.h"
#include "engine/remote_call.h"
#include "engine/shortfall.h"
#include "engine/stop.h"
#include "engine/turn.h"
#include "function/role.h"
#include "store/history.h"
#include "util/text.h"

static void
check_role(Batch *batch, Run *run)
{
	if (!role_is_unchanged(run->role_id, run->role))
		stop_run(batch, run,
				 &(Ending){RUN_FAILED, "role_changed",
						   psprintf("The role \"%s\" was dropped or renamed.", run->role)});
}

/* Returns false if the call was only counted, which gives nothing new to decide on. */
static bool
take_up(Batch *batch, Run *run, Call *call)
{
	const Shortfall *shortfall;

	if (call->kind == CALL_MODEL)
	{
		model_call_attempt(batch, run, call);
		return true;
	}

	shortfall =
		counts_as_tool_call(call) ? budget_count_tool_call(&batch->ledger, run, call) : NULL;
	if (shortfall)
		shortfall_handle(batch, run, call, shortfall);
	else
		apply_counted(run, call);
	return shortfall != NULL;
}

/* Attempts the first call that needs no user code, and returns whether there was one. */
static bool
attempt_a_call(Batch *batch, Run *run)
{
	if (run_is_paused(run) || !batch_may_call(batch, run))
		return false;

	foreach_ptr(Call, call, run->open_calls)
	{
		if (stop_needless_reading(batch, run, call))
			return true;
		switch (call_phase(call))
		{
			case PHASE_NEW:
				if (call_is_due(run, call, batch->now) && take_up(batch, run, call))
					return true;
				break;
			case PHASE_TO_SEND:
				if (call->due_at > batch->now)
					break;

				/* It was spared while in flight, but may since have proved not to have arrived. */
				if (run_is_stopping(run))
					stop_harmless_calls(batch, run);
				if (call_is_open(call))
					remote_call_send(batch, run, call);
				return true;
			case PHASE_FOR_JOB:
			case PHASE_IN_FLIGHT:
			case PHASE_AWAITED:
			case PHASE_IN_DOUBT:
			case PHASE_ENDED:
				break;
		}
	}
	return false;
}

/* For a limit that no call counts toward, such as the run's time. */
static void
reach_limit(Batch *batch, Run *run, const char *limit, const Ending *failure)
{
	shortfall_announce(batch, run, psprintf("run.%s", limit), psprintf(INT64_FORMAT, run->id));
	if (run->contract->on_budget == ON_BUDGET_PAUSE)
		command_pause(batch, run, failure->reason_code, failure->reason);
	else
		stop_run(batch, run, failure);
}

static bool
has_another_of_thread(const Batch *batch, const Run *run)
{
	foreach_ptr(const Run, other, batch->runs)
	{
		if (other != run && text_equal(other->thread_id, run->thread_id))
			return true;
	}
	return false;
}

/*
 * A history is sure to miss nothing only if it was read just now, under the thread's lock,
 * and no other run of the thread has changes that the batch has yet to save.
 */
static void
move_horizon(const Batch *batch, const Run *run)
{
	History *history = run->history;
	Horizon horizon;

	if (history == NULL || history->has_moved_horizon || history->read_at != batch->now ||
		IsolationUsesXactSnapshot() || has_another_of_thread(batch, run))
		return;
	history->has_moved_horizon = true;
	horizon = bygone_horizon(run);
	if (horizon.summary_id != 0)
		horizon_advance(run, &horizon);
}

void
batch_advance(Batch *batch, Run *run)
{
	if (!run_has_ended(run))
		check_role(batch, run);
	if (run->thread_id && run->started_at == 0 && !run_has_ended(run))
		horizon_admit(run);
	while (!run_has_ended(run))
	{
		const Json *news = fork_due_news(run);
		Situation situation;
		const Decision *decision;

		if (news)
			obey_command(
				batch, run,
				json_set(json_set(command_new("send"), "message", json_get(news, "message")),
						 "attachments", json_get(news, "attachments")));
		situation = batch_situation(batch, run);
		decision = decide(&situation);

		CHECK_FOR_INTERRUPTS();
		move_horizon(batch, run);
		if (decision->begin && run->thread_id)
			horizon_note_begun(run);
		turn_tell_thread(batch, &situation, decision);
		if (decision_is_empty(decision) && !attempt_a_call(batch, run))
			break;
		apply_decision(batch, run, decision);
		if (decision->news)
			turn_interrupt(batch, run, decision->news);
		if (decision->replan)
			stop_stale_calls(batch, run, "The plan is being made anew.");
		if (decision->finish)
			stop_finish(batch, run);
		else if (decision->spent_limit)
			reach_limit(batch, run, decision->spent_limit, decision->ending);
		else if (decision->ending)
			stop_run(batch, run, decision->ending);
	}
	deliver_advance(batch, run);
}
