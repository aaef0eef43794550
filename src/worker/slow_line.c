/*
 * slow_line.c
 *		The runs whose next job is slow, and waits for a place.
 *
 * Codes take turns, and the tenants within each.  Code becomes quick again only by
 * being called, so it must not have to wait for the whole backlog of another.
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

/* A tool's guards depend on the agent, and may be all that is slow about it. */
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

/* A budget's key that is held for long makes its own calls slow, and not all those of the tool. */
int64
slow_line_key_code(const Job *job)
{
	uint64 hash = 0;

	foreach_ptr(const int64, key, job->budget_keys)
		hash += (uint64) *key;
	return job->budget_keys ? slowness_code(hash, false) : 0;
}

/*
 * Reads that stand together are as slow as any one of them, and may be slow only together.
 * Calls that have met a lock tend to meet it again, which says nothing of the tool's others.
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
 * A call's reason stops its run's clock, unless that of its trouble already has.  A delivery's
 * ends a wait() for it, so it has none if it is likely to be taken at once.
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

/* Sends back to the queue the runs of code that is quick now, and all of them in a pause. */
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

		/* Its runs are all locked. */
		place_leave();
		delay_ms = RETRY_MS;
	}
	places_set_wanted(wants_place && run_id == 0);

	/* Each executor that takes a run calls the next, so no more start than there is work for. */
	if (run_id != 0 && queue_has_other_slow(run_id))
		wake_database(MyDatabaseId, WORK_SLOW);
	else if (run_id == 0 && codes != NIL)
		wake_for_slow_line_at(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), delay_ms));
	return run_id;
}
