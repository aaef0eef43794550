/*
 * pick.c
 *		Finds the runs that have something to do, and locks them for a batch.
 *
 * No executor waits for a run's lock.  Whatever is passed over has a time set
 * at which it is looked for again.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "exchange/exchange.h"
#include "shmem/pause.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "store/queue.h"
#include "util/ids.h"
#include "util/settings.h"
#include "worker/cycle.h"
#include "worker/run_cache.h"
#include "worker/slow_line.h"

#define RETRY_MS 50
#define SLOW_RETRY_MS 1000

static void
look_again_in(int delay_ms)
{
	wake_at(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), delay_ms));
}

/* Makes ready the runs whose owner has gone.  A locked entry keeps its own time to wake at. */
static void
find_orphans(const Cycle *cycle)
{
	List *orphans = NIL;

	foreach_ptr(const QueueEntry, entry, queue_active(!(cycle->work & WORK_RECOVERY)))
	{
		if (!pool_owner_lives(entry->owner, entry->run_id))
			orphans = ids_append(orphans, entry->run_id);
	}
	queue_make_ready(orphans);
}

/* Makes ready the runs whose time has come, and returns those that have commands. */
static List *
find_called(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List *addressed = inbox_addressees(MAX_BATCH);
	TimestampTz next;

	if (list_length(addressed) == MAX_BATCH)
		look_again_in(RETRY_MS);
	if (queue_has_prepared_transactions())
		look_again_in(SLOW_RETRY_MS);
	next = queue_wake_due(pause_is_on() ? AFTER_THE_PAUSE + 1 : AFTER_THE_PAUSE, now);
	if (next != 0)
		wake_at(Max(next, TimestampTzPlusMilliseconds(now, next <= now ? RETRY_MS : 0)));

	return addressed;
}

static List *
find_ready(Cycle *cycle, int room)
{
	bool is_full = exchange_count() >= harness_max_in_flight;
	bool any_left;
	List *ready;

	if (is_full && queue_has_ready())
		look_again_in(RETRY_MS);
	if (!is_full)
		room = Min(room, Max(harness_max_in_flight - exchange_count(), 1));
	ready = queue_take_ready(is_full ? 1 : room, is_full, &any_left);
	if (any_left)
		cycle->work_left |= WORK_READY;
	if (list_length(ready) >= room && room > 1)
		cycle->work_left |= WORK_BACKLOG;
	return ready;
}

static List *
add_all(List *ids, const List *more)
{
	foreach_ptr(int64, id, more)
		ids = ids_append_unique(ids, *id);
	return ids;
}

static List *
wanted_runs(Cycle *cycle)
{
	List *wanted = NIL;
	int room;
	bool is_full;

	foreach_ptr(const ExchangeReply, reply, cycle->replies)
		wanted = ids_append_unique(wanted, reply->run_id);
	room = cycle->limit - list_length(wanted) - list_length(cycle->kept);

	if (cycle->work & (WORK_ORPHANS | WORK_RECOVERY))
	{
		find_orphans(cycle);
		cycle->work |= WORK_QUEUE | WORK_SLOW;
	}
	is_full = cycle->limit == 0 || (cycle->alone && room <= 0);
	if (is_full)
		cycle->work_left |= cycle->work & WORK_SLOW;
	else if (cycle->work & WORK_SLOW)
		cycle->slow_run = slow_line_pick(cycle);
	if (cycle->slow_run != 0)
		wanted = ids_append_unique(wanted, cycle->slow_run);

	if (is_full || cycle->slow_run != 0)
		cycle->work_left |= cycle->work & (WORK_QUEUE | WORK_READY);
	else if (cycle->work & (WORK_QUEUE | WORK_READY))
	{
		wanted = add_all(wanted, cycle->work & WORK_QUEUE ? find_called() : NIL);
		wanted = add_all(wanted, find_ready(cycle, Max(room, 1)));
	}

	/* Those that have just had a job go last, so that none keeps the others out. */
	wanted = add_all(wanted, cycle->kept);
	if (cycle->alone && list_length(wanted) > 1)
	{
		cycle->work_left |= WORK_QUEUE;
		wanted = list_truncate(wanted, 1);
	}
	return wanted;
}

/* A reply or a command for a run that has ended is dropped.  Any other must come again. */
static void
pass_over(Cycle *cycle, const List *missed, const List *owned_elsewhere)
{
	List *unfinished = queue_existing(missed);
	List *ended = NIL;
	List *taken = NIL;

	foreach_ptr(int64, run_id, missed)
	{
		if (!ids_contain(unfinished, *run_id))
			ended = ids_append(ended, *run_id);
		else if (ids_contain(cycle->kept, *run_id) && !ids_contain(owned_elsewhere, *run_id))
			cycle->locked_out = ids_append(cycle->locked_out, *run_id);
		else
			look_again_in(RETRY_MS);
	}
	inbox_discard_for_ended(ended);

	foreach_ptr(ExchangeReply, reply, cycle->replies)
	{
		if (ids_contain(unfinished, reply->run_id))
			exchange_put_back(reply->ticket, RETRY_MS / 5);
		else
			taken = lappend(taken, reply);
	}
	cycle->replies = taken;
}

List *
cycle_pick(Cycle *cycle)
{
	List *wanted = wanted_runs(cycle);
	List *entries = NIL;
	List *owned_elsewhere = NIL;
	List *missed = NIL;

	foreach_ptr(QueueEntry, entry, wanted ? queue_try_lock(wanted) : NIL)
	{
		if (entry->owner != cycle->token && pool_owner_lives(entry->owner, entry->run_id))
		{
			/*
			 * The run came due while its owner was in a tool.  If it stayed ready, every batch
			 * would pick it again.
			 */
			if (entry->stage == STAGE_READY)
				queue_postpone(entry,
							   TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SLOW_RETRY_MS));
			owned_elsewhere = ids_append(owned_elsewhere, entry->run_id);
			continue;
		}

		/*
		 * A run that was left with another owner may have killed that executor.  But a failed
		 * batch gives its runs up too, so this is not counted while batches are failing.
		 */
		if (entry->owner != 0 && entry->owner != cycle->token &&
			!run_cache_entry(entry->run_id)->kept && !shortages_have_failed_batches())
			cycle->recovered = ids_append(cycle->recovered, entry->run_id);
		cycle->picked = ids_append(cycle->picked, entry->run_id);
		entries = lappend(entries, entry);
	}

	foreach_ptr(int64, run_id, wanted)
	{
		if (!ids_contain(cycle->picked, *run_id))
			missed = ids_append(missed, *run_id);
	}
	if (missed != NIL)
		pass_over(cycle, missed, owned_elsewhere);
	return entries;
}
