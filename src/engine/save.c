/*
 * save.c
 *		Writes what a batch has changed, and wakes whoever waits for that.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/advance.h"
#include "engine/command.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "store/installation.h"
#include "store/run.h"
#include "store/thread.h"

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
	installation_require_current();
	foreach_ptr(Run, run, batch->runs)
	{
		const RowState *row = &run->queue.row;

		if (run->row.dirty)
			wake_followers_at_commit(run->id);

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
	Run *run = linitial(batch->runs);

	store_save_calls(run);
	wake_followers_at_commit(run->id);
	post_commands(batch);
}
