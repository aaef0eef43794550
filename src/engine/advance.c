/*
 * advance.c
 *		One transaction's work on a batch of runs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "budget/usage.h"
#include "decide/status.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/model_call.h"
#include "engine/remote_call.h"
#include "engine/shortfall.h"
#include "engine/stop.h"
#include "function/role.h"
#include "gate/guard.h"
#include "shmem/pause.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "store/run.h"
#include "store/thread.h"
#include "util/ids.h"
#include "util/text.h"

/* An active run is looked at this often, in case word of it was lost. */
#define SAFETY_INTERVAL_MS 60000

Batch *
batch_begin(const List *runs, bool offline)
{
	Batch *batch = palloc0(sizeof(Batch));

	batch->now = GetCurrentTimestamp();
	batch->runs = list_copy(runs);
	batch->offline = offline;
	batch->paused = !offline && pause_is_on();
	foreach_ptr(Run, run, runs)
		apply_loaded(run);
	return batch;
}

void
batch_lock(Batch *batch)
{
	List *accounts = NIL;
	List *threads = NIL;

	foreach_ptr(const Run, run, batch->runs)
	{
		accounts = list_concat(accounts, budget_accounts(run, batch->now));
		if (run->thread_id)
			threads = ids_append(threads, thread_lock_key(run));
	}
	ledger_open(&batch->ledger, accounts, threads);

	/* The wait may have been long, and the order of a thread's runs rests on this time. */
	batch->now = GetCurrentTimestamp();
}

Situation
batch_situation(const Batch *batch, Run *run)
{
	Situation situation = {.run = run, .contract = run->contract, .now = batch->now};

	if (run->agent)
	{
		const ModelDef *model;

		situation.agent = definition_agent_version(run->agent_version);
		situation.model = model_call_current(run, situation.agent->model);
		situation.judge = model_call_current(run, situation.agent->judge);
		model = definition_model(situation.model);
		situation.context_tokens = model ? model->context_tokens : 0;
	}
	if (run->steps == NIL)
		situation.has_start_guards = guards_for(run, NULL, GUARD_START) != NIL;
	if (run->thread_id && run->started_at == 0)
		situation.run_ahead = thread_run_ahead(run);
	if (run->thread_id && run->messages != NIL && !run->history_loaded)
		thread_load_history(run);
	return situation;
}

bool
batch_may_call(const Batch *batch, const Run *run)
{
	return !batch->paused && !run->restored;
}

static void
check_role(Batch *batch, Run *run)
{
	if (!role_is_unchanged(run->role_id, run->role))
		stop_run(batch, run,
				 &(Ending){RUN_FAILED, "role_changed",
						   psprintf("The role \"%s\" was dropped or renamed.", run->role)});
}

/* Attempts the first call that needs no user code, and returns whether there was one. */
static bool
attempt_a_call(Batch *batch, Run *run)
{
	foreach_ptr(Call, call,
				run_is_paused(run) || !batch_may_call(batch, run) ? NIL : run->open_calls)
	{
		const Shortfall *shortfall;

		if (call_is_remote(call) && call->status == CALL_ATTEMPTED && call->ticket == 0 &&
			call->due_at <= batch->now)
		{
			/* It was spared while in flight, but may since have proved not to have arrived. */
			if (run_is_stopping(run))
				stop_harmless_calls(batch, run);
			if (call->status == CALL_ATTEMPTED)
				remote_call_send(batch, run, call);
			return true;
		}
		if (call->status != CALL_INTENDED || (call->kind != CALL_MODEL && call->attempts > 0) ||
			!call_is_due(run, call, batch->now))
			continue;
		if (call->kind == CALL_MODEL)
		{
			model_call_attempt(batch, run, call);
			return true;
		}
		shortfall =
			counts_as_tool_call(call) ? budget_count_tool_call(&batch->ledger, run, call) : NULL;
		if (shortfall)
		{
			shortfall_handle(batch, run, call, shortfall);
			return true;
		}
		apply_counted(run, call);
	}
	return false;
}

void
batch_advance(Batch *batch, Run *run)
{
	if (!run_has_ended(run))
		check_role(batch, run);
	while (!run_has_ended(run))
	{
		Situation situation = batch_situation(batch, run);
		const Decision *decision = decide(&situation);

		CHECK_FOR_INTERRUPTS();
		if (decision_is_empty(decision) && !attempt_a_call(batch, run))
			break;
		apply_decision(batch, run, decision);
		if (decision->replan)
			stop_stale_calls(batch, run, "The plan is being made anew.");
		if (decision->finish)
			stop_finish(batch, run);
		else if (decision->spent_limit)
			shortfall_of_limit(batch, run, decision->spent_limit, decision->ending);
		else if (decision->ending)
			stop_run(batch, run, decision->ending);
	}
	deliver_advance(batch, run);
}

/* A run that would work but for the pause is queued, which stops its clock and its parent's. */
static Standing
standing_in_pause(Batch *batch, const Run *run, Standing standing)
{
	if (standing.status < RUN_RUNNING || standing.status > RUN_COMPENSATING ||
		run_tickets(run) != NIL)
		return standing;
	if (run->parent_call_id && !text_equal(run->reason_code, WAITS_FOR_PAUSE))
		apply_post(batch, run->parent_id, command_new("wake"));
	return (Standing){RUN_QUEUED, WAITS_FOR_PAUSE, "It waits for harness.paused to be turned off."};
}

/* Sets the status of a run that goes on, and returns when it must next be looked at, or 0. */
static TimestampTz
update_status(Batch *batch, Run *run)
{
	Situation situation = batch_situation(batch, run);
	Standing standing = status_derive(&situation);

	if (batch->paused)
		standing = standing_in_pause(batch, run, standing);
	apply_status(batch, run, standing.status, standing.reason_code, standing.reason);
	return status_next_waking(&situation);
}

void
batch_schedule(Batch *batch, Run *run, int64 owner, bool ready)
{
	QueueEntry *entry = &run->queue;
	QueueStage stage = STAGE_WAITING;
	TimestampTz waking;
	TimestampTz delivery;

	if (!run_needs_queue(run))
		return;
	waking = run_has_ended(run) ? 0 : update_status(batch, run);

	/* Only now, since a new status is an event.  An owner sees to what is due in its next batch. */
	delivery = deliver_next_time(batch, run);
	if (delivery > batch->now && (waking == 0 || delivery < waking))
		waking = delivery;
	if (ready || (delivery == batch->now && owner == 0))
	{
		stage = STAGE_READY;
		waking = 0;
	}
	else if (owner != 0 || run_tickets(run) != NIL || run_delivery_tickets(run) != NIL)
		stage = STAGE_ACTIVE;

	if (stage == STAGE_ACTIVE)
	{
		/* Keeping the last time spares the index, and lets the row be updated in place. */
		TimestampTz safety = entry->stage == STAGE_ACTIVE && entry->wake_at > batch->now
								 ? entry->wake_at
								 : TimestampTzPlusMilliseconds(batch->now, SAFETY_INTERVAL_MS);

		waking = waking != 0 && waking < safety ? waking : safety;
	}
	if (batch->paused)
		waking = AFTER_THE_PAUSE;
	if (entry->row.stored && entry->stage == stage && entry->owner == owner &&
		entry->wake_at == waking && entry->failures == 0)
		return;

	entry->run_id = run->id;
	entry->tenant = run->tenant_id ? run->tenant_id : "";
	entry->priority = run->contract->priority;
	entry->version = run->version;
	entry->stage = stage;
	entry->owner = owner;
	entry->wake_at = waking;
	entry->row.dirty = true;
}

static void
post_commands(Batch *batch)
{
	foreach_ptr(const Command, command, batch->commands)
		command_deliver(command->run_id, command->body);
	batch->commands = NIL;
}

static void
announce_status(Batch *batch, Run *run)
{
	int64 next_in_thread = 0;

	run->status_changed = false;
	wake_watchers_at_commit(run->id);
	if (run->parent_call_id)
		command_report_to_parent(batch, run);
	if (run->thread_id && (run_has_ended(run) || status_awaits_person(run->status)))
		next_in_thread = thread_next_run(run);
	if (next_in_thread)
		apply_post(batch, next_in_thread, command_new("wake"));
}

void
batch_save(Batch *batch)
{
	foreach_ptr(Run, run, batch->runs)
	{
		const RowState *row = &run->queue.row;

		if (!run_needs_queue(run))
			continue;

		/* One that was taken as ready, and is so again, has an unchanged entry. */
		if (((row->dirty || row->stored) && run->queue.stage == STAGE_READY) ||
			(row->dirty && batch->offline))
			wake_at_commit();
		else if (row->dirty)
			wake_after_commit_at(run->queue.wake_at);
	}
	ledger_save(&batch->ledger);
	store_save(batch->runs);
	foreach_ptr(Run, run, batch->runs)
	{
		if (run->status_changed)
			announce_status(batch, run);
	}
	post_commands(batch);
}

void
batch_save_calls(Batch *batch)
{
	store_save_calls(linitial(batch->runs));
	post_commands(batch);
}
