/*
 * slow_line.c
 *		The runs whose next job is slow, and waits for a place.
 *
 * A code (see shmem/slowness.h) is found to be quick again only by being called, so it
 * must not wait behind the whole backlog of another.  The codes therefore take turns,
 * and so do the tenants within each code.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/status.h"
#include "engine/advance.h"
#include "gate/guard.h"
#include "shmem/pause.h"
#include "shmem/places.h"
#include "shmem/slowness.h"
#include "shmem/wake.h"
#include "store/queue.h"
#include "util/text.h"
#include "worker/slow_line.h"

#define RETRY_MS 50
#define MOST_RELEASED 1000

/* For so many codes, an executor remembers the tenant that it served last. */
#define CURSORS 64

/* A code that runs are waiting to execute. */
typedef struct Waiting
{
	int64 code;
	int executors;
	uint64 distance; /* from the code that was served last, going round */
} Waiting;

static int64 last_code;
static char *last_tenants[CURSORS]; /* in TopMemoryContext */

static uint64
hash_guards(uint64 hash, const List *guards)
{
	foreach_ptr(const GuardDef, guard, guards)
		hash = text_hash(guard->name, hash);
	return hash;
}

/* The guards are part of the hash: they vary with the agent, and may be the only slow part. */
static uint64
hash_call(const Run *run, const Call *call)
{
	uint64 hash = text_hash(call->name, call->kind);
	const Call *action = call;
	const ToolDef *tool;

	if (call->purpose == PURPOSE_ADMIT && call->parent_id == 0)
		return hash_guards(hash, guards_for(run, NULL, GUARD_START));
	if (call->purpose == PURPOSE_ADMIT)
		action = run_call(run, call->parent_id);
	else if (call->purpose == PURPOSE_CHECK && call->kind == CALL_SQL && !call_is_action(call))
		return text_hash(json_write(call->args), hash);

	tool = job_tool_of(action);
	if (tool == NULL)
		return hash;
	if (action == call)
		hash = hash_guards(hash, guards_for(run, tool, GUARD_BEFORE));
	return hash_guards(hash, guards_for(run, tool, GUARD_AFTER));
}

/*
 * Waiting for budget keys has a code of its own.  A key that is held for long then sends only the
 * calls that need it to the slow line, and not every call of the tool.
 */
int64
slow_line_key_code(const Job *job)
{
	uint64 hash = 0;

	foreach_ptr(const int64, key, job->budget_keys)
		hash += (uint64) *key;
	return job->budget_keys ? slowness_code(hash, false) : 0;
}

/*
 * A job of several reads takes the code of the first read that is known to be slow.  If there is
 * none, the combination has a code of its own, since quick reads can add up to a slow job.
 *
 * A call that has waited for a lock is likely to wait again, while the tool's other calls may need
 * other rows.  So such a call has a separate code.
 */
int64
slow_line_own_code(const Job *job)
{
	bool is_hook = ((const Call *) linitial(job->calls))->kind == CALL_HOOK;
	uint64 all = 0;
	uint64 previous = 0;

	foreach_ptr(const Call, call, job->calls)
	{
		uint64 hash = hash_call(job->run, call);

		if (call->detail.locked_ms > 0)
			hash = text_hash("locked", hash);

		if (list_length(job->calls) > 1 && slowness_is_slow(slowness_code(hash, is_hook)))
			return slowness_code(hash, is_hook);
		all += hash != previous ? hash : 0;
		previous = hash;
	}
	return slowness_code(all, is_hook);
}

int64
slow_line_code(const Job *job)
{
	int64 key_code = slow_line_key_code(job);

	return key_code != 0 && slowness_is_slow(key_code) ? key_code : slow_line_own_code(job);
}

/*
 * Should the call say that it waits for a place?
 *
 * That reason stops the run's clock, so an ordinary call gets it, unless it already reports
 * trouble that has stopped the clock.  On a delivery, a reason makes wait() return, so a delivery
 * gets none if it is likely to have a place at once.
 */
static bool
needs_reason(const Cycle *cycle, const Call *call, int64 code)
{
	if (call->kind != CALL_HOOK)
		return !reason_is_trouble(call->reason_code);
	return call->reason_code == NULL &&
		   ((cycle->work_left & WORK_SLOW) || place_ask(code) != PLACE_OPEN);
}

void
slow_line_join(Cycle *cycle, Batch *batch, const Job *job, int64 code)
{
	Call *call = linitial(job->calls);

	if (needs_reason(cycle, call, code))
	{
		apply_wait(batch, job->run, call, batch->now, WAITS_FOR_PLACE,
				   "It waits its turn for an executor, since such calls have lately been slow.");
		if (call->kind == CALL_HOOK)
			wake_watchers_at_commit(job->run->id);
	}
	batch_schedule_slow(batch, job->run, code);
	cycle->work_left |= WORK_SLOW;
}

void
slow_line_clear_reason(Batch *batch, const Job *job)
{
	foreach_ptr(Call, call, job->calls)
	{
		if (text_equal(call->reason_code, WAITS_FOR_PLACE))
			apply_wait(batch, job->run, call, 0, NULL, NULL);
	}
}

static int
compare_turns(const ListCell *a, const ListCell *b)
{
	const Waiting *left = lfirst(a);
	const Waiting *right = lfirst(b);

	if (left->executors != right->executors)
		return left->executors - right->executors;
	return (left->distance > right->distance) - (left->distance < right->distance);
}

/*
 * Returns the codes that need a place, in the order of their turns.  The runs of a code that has
 * become quick go back to the ordinary queue, as do all runs during a pause.
 */
static List *
find_waiting(Cycle *cycle, const List *codes)
{
	List *waiting = NIL;

	foreach_ptr(const int64, code, codes)
	{
		if (slowness_is_slow(*code) && !pause_is_on())
		{
			waiting = lappend(waiting, palloc(sizeof(Waiting)));
			*(Waiting *) llast(waiting) =
				(Waiting){*code, places_count(*code), (uint64) (*code - last_code - 1)};
			continue;
		}
		if (queue_release_slow(*code, MOST_RELEASED) == MOST_RELEASED)
			cycle->work_left |= WORK_SLOW;
		cycle->work_left |= WORK_READY;
	}
	list_sort(waiting, compare_turns);
	return waiting;
}

static int64
take_run(int64 code)
{
	char **last_tenant = &last_tenants[code / 2 % CURSORS];
	const QueueEntry *entry = queue_take_slow(code, *last_tenant);

	if (entry == NULL)
		return 0;
	if (*last_tenant)
		pfree(*last_tenant);
	*last_tenant = NULL;
	*last_tenant = MemoryContextStrdup(TopMemoryContext, entry->tenant);
	last_code = code;
	return entry->run_id;
}

int64
slow_line_pick(Cycle *cycle)
{
	List *codes = queue_slow_codes();
	bool wants_place = false;
	int delay_ms = SLOW_LINE_POLL_MS;
	int64 run_id = 0;

	foreach_ptr(const Waiting, waiting, find_waiting(cycle, codes))
	{
		PlaceAnswer answer = place_take(waiting->code);

		wants_place |= answer == PLACE_NONE_FREE;
		if (answer != PLACE_OPEN)
			continue;
		run_id = take_run(waiting->code);
		if (run_id != 0)
			break;

		/* Other transactions have locked all the runs that wait for this code. */
		place_leave();
		delay_ms = RETRY_MS;
	}
	places_set_wanted(wants_place && run_id == 0);

	/* An executor that takes a run wakes one more, so no more start than there are runs. */
	if (run_id != 0 && queue_has_other_slow(run_id))
		wake_database(MyDatabaseId, WORK_SLOW);
	else if (run_id == 0 && codes != NIL)
		wake_for_slow_line_at(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), delay_ms));
	return run_id;
}
