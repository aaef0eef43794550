/*
 * schedule.c
 *		Derives a run's status, and when an executor must next look at it.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/advance.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "shmem/pause.h"
#include "store/queue.h"
#include "util/text.h"

/* An active run is looked at this often, in case word of it was lost. */
#define SAFETY_INTERVAL_MS 60000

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

static void
schedule(Batch *batch, Run *run, int64 owner, bool ready, int64 slow_code)
{
	QueueEntry *entry = &run->queue;
	QueueStage stage = STAGE_WAITING;
	TimestampTz waking;
	TimestampTz delivery;

	if (!run_needs_queue(run))
		return;
	waking = run_has_ended(run) ? 0 : update_status(batch, run);

	/* Only now, since a new status is an event.  An owner sees to what is due in its next batch. */
	delivery = deliver_next_time(batch, run, slow_code == 0);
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
	if (slow_code != 0 && stage != STAGE_READY)
		stage = STAGE_SLOW;
	else
		slow_code = 0;
	if (batch->paused)
		waking = AFTER_THE_PAUSE;
	if (entry->row.stored && entry->stage == stage && entry->owner == owner &&
		entry->wake_at == waking && entry->failures == 0 && entry->slow_code == slow_code)
		return;

	entry->run_id = run->id;
	entry->tenant = run->tenant_id ? run->tenant_id : "";
	entry->priority = run->contract->priority;
	entry->version = run->version;
	entry->stage = stage;
	entry->owner = owner;
	entry->wake_at = waking;
	entry->slow_code = slow_code;
	entry->row.dirty = true;
}

void
batch_schedule(Batch *batch, Run *run, int64 owner, bool ready)
{
	schedule(batch, run, owner, ready, 0);
}

void
batch_schedule_slow(Batch *batch, Run *run, int64 code)
{
	schedule(batch, run, 0, false, code);
}
