/*
 * bygone.c
 *		Finds the runs of a thread that no later turn need read.
 *
 * A run is bygone if leaving it out of a history changes no prompt and no decision.
 * Three files read a history: story.c, turn.c and prerequisite.c.  What they need of
 * an old run is named here, so a new use of a history must be allowed for here too.
 */
#include "postgres.h"

#include "decide/bygone.h"
#include "decide/prerequisite.h"
#include "store/history.h"
#include "util/ids.h"
#include "util/text.h"

/* The summaries of a planner's conversation are not told to other runs. */
static const Message *
latest_summary(const History *history)
{
	const Message *latest = NULL;

	foreach_ptr(const Run, run, history->runs)
	{
		foreach_ptr(const Message, message, run->messages)
		{
			if (message->purpose == SAYS_SUMMARY && message->step_id != 0 &&
				(latest == NULL || message->id > latest->id))
				latest = message;
		}
	}
	return latest;
}

static bool
ended_before(const Run *run, TimestampTz time)
{
	return run_has_ended(run) && run->finished_at < time;
}

/*
 * How a run's calls are told depends on which other runs spoke while they were open.  So every
 * run that overlaps one still to be told must be read too.
 */
static int64
first_run_to_tell(const Run *reader, const Message *summary)
{
	TimestampTz opened_at = summary->created_at;
	int64 first = reader->id;

	foreach_ptr(const Run, run,
				lappend(list_copy(reader->history->runs), unconstify(Run *, reader)))
	{
		if (!ended_before(run, summary->created_at))
			opened_at = Min(opened_at, ((const Message *) linitial(run->messages))->created_at);
	}
	foreach_ptr(const Run, run, reader->history->runs)
	{
		if (!ended_before(run, opened_at))
			first = Min(first, run->id);
	}
	return first;
}

/* An undoing is told anew in each turn, unless the story has the compensation in its place. */
static bool
has_undoing_to_tell(const History *history, const Run *run)
{
	List *compensated = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose != PURPOSE_COMPENSATE || call->detail.settled == RESOLUTION_STANDS)
			continue;
		if (call->detail.settled == RESOLUTION_NONE || !run_call(run, call_recovered_action(call)))
			return true;
		compensated = ids_append(compensated, call_recovered_action(call));
	}
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->status == CALL_COMPENSATED && !ids_contain(compensated, call->id))
			return true;
		json_foreach(effect, call->detail.effects)
		{
			if (ids_contain(history->undone, json_get_int(effect, "action", 0)))
				return true;
		}
	}
	return false;
}

/* A turn may not repeat a write that was pending when its goal was written. */
static bool
has_approved_write_since(const Run *run, TimestampTz time)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->wrote && call->finished_at >= time && run_last_child(run, call, PURPOSE_APPROVE))
			return true;
	}
	return false;
}

static TimestampTz
oldest_open_goal(const Run *reader)
{
	TimestampTz oldest = reader->created_at;

	foreach_ptr(const Run, run, reader->history->runs)
	{
		if (!run_has_ended(run))
			oldest = Min(oldest, run->created_at);
	}
	return oldest;
}

/* Adds the tools whose results the run shows to *seen, and returns whether any is new there. */
static bool
shows_another_tool(const Run *run, List **seen)
{
	int known = list_length(*seen);

	*seen = names_distinct(list_concat(*seen, prerequisites_shown_in(run->messages)));
	return list_length(*seen) > known;
}

Horizon
bygone_horizon(const Run *run)
{
	const Message *summary = latest_summary(run->history);
	TimestampTz oldest_goal = oldest_open_goal(run);
	Horizon horizon = {0};
	List *seen = NIL;

	if (summary == NULL)
		return horizon;
	horizon.summary_id = summary->id;
	horizon.first_run = first_run_to_tell(run, summary);
	foreach_ptr(const Run, other, run->history->runs)
	{
		bool is_needed = shows_another_tool(other, &seen);

		if (other->id < horizon.first_run &&
			(is_needed || has_undoing_to_tell(run->history, other) ||
			 has_approved_write_since(other, oldest_goal)))
			horizon.kept = ids_append(horizon.kept, other->id);
	}
	return horizon;
}
