/*
 * relatives.c
 *		What a run's parents, children and siblings have done with a tool.
 *
 * A family works on one goal, and its models do not see each other's conversations.
 * So two of them may each find that the same write is needed.
 */
#include "postgres.h"

#include "gate/relatives.h"
#include "store/family.h"
#include "store/key_lock.h"
#include "tool/tool.h"
#include "util/ids.h"
#include "util/text.h"

bool
relatives_exist(const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->kind == CALL_CHILD && call->detail.run_id != 0)
			return true;
	}
	return run->parent_call_id != 0;
}

bool
relatives_may_write(const ToolDef *tool)
{
	const AgentDef *agent = tool->kind == TOOL_AGENT ? definition_agent(tool->agent) : NULL;

	if (agent == NULL)
		return tool_writes(tool);
	foreach_ptr(const char, name, agent->tools)
	{
		const ToolDef *own = definition_tool(name);

		if (own && (own->kind == TOOL_AGENT || tool_writes(own)))
			return true;
	}
	json_foreach(step, json_get(agent->contract, "plan"))
	{
		if (json_get(step, "agent"))
			return true;
	}
	return false;
}

/* A function may be slow, so calls that plainly differ do not wait for each other. */
void
relatives_lock(const Run *run, const Call *call, const ToolDef *tool)
{
	int64 key;
	uint64 of_arguments;

	if (!relatives_exist(run) || tool->repeatable || !relatives_may_write(tool))
		return;
	key = key_for("family", psprintf(INT64_FORMAT " %s", run->root_id, tool->name));
	of_arguments = (uint64) key + 1;

	/* An approver may have edited the arguments. */
	if (tool->kind == TOOL_SQL && run_last_child(run, call, PURPOSE_APPROVE) == NULL &&
		tool_hash_plain_arguments(tool, call->args, &of_arguments))
	{
		keys_lock_shared(ids_append(NIL, key));
		key = (int64) of_arguments;
	}
	keys_lock(ids_append(NIL, key));
}

static const Run *
parent_among(const List *relatives, const Run *run)
{
	foreach_ptr(const Run, other, run->parent_call_id != 0 ? relatives : NIL)
	{
		if (other->id == run->parent_id)
			return other;
	}
	return NULL;
}

/* When the run took up what it was told after the call "mark", if it did so by the call "last". */
static TimestampTz
time_after(const Run *run, int64 mark, int64 last)
{
	foreach_ptr(const Call, call, mark != 0 && mark < last ? run->calls : NIL)
	{
		if (call->id > mark)
			return call->created_at;
	}
	return 0;
}

/* What a call follows from: the calls that started its run and those above, and people's words. */
typedef struct Descent
{
	List *calls; /* their ids */
	TimestampTz heard_at;
	TimestampTz retried_at;
} Descent;

/* What a person tells a run reaches only the children that it starts afterwards. */
static Descent
descent_of(const List *relatives, const Run *run, int64 call_id)
{
	Descent descent = {0};

	for (; run; call_id = run->parent_call_id, run = parent_among(relatives, run))
	{
		descent.calls = ids_append(descent.calls, call_id);
		descent.heard_at = Max(descent.heard_at, time_after(run, run->heard_after, call_id));
		descent.retried_at = Max(descent.retried_at, time_after(run, run->retried_after, call_id));
		foreach_ptr(const Call, call, run->calls)
		{
			if (call->id < call_id && call->purpose == PURPOSE_ASK &&
				call->status == CALL_CONFIRMED)
				descent.heard_at = Max(descent.heard_at, call->finished_at);
		}
	}
	return descent;
}

/* A parent may have undone its child's write. */
static List *
add_undone(List *undone, const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->detail.settled == RESOLUTION_COMPENSATED)
			undone = ids_append(undone, call_recovered_action(call));
	}
	return undone;
}

static bool
stands(const Call *call, const List *undone)
{
	json_foreach(effect, call->detail.effects)
	{
		if (!ids_contain(undone, json_get_int(effect, "action", 0)))
			return true;
	}
	return call->wrote && !ids_contain(undone, call->id);
}

static bool
can_be_repeated(const Call *call, const Descent *descent, const List *undone)
{
	if (call_is_open(call))
		return call->status != CALL_INTENDED && !ids_contain(descent->calls, call->id);
	if (call->finished_at <= descent->heard_at)
		return false;
	if (call->status == CALL_REJECTED)
		return text_equal(call->reason_code, "rejected") && call->finished_at > descent->retried_at;
	return call->status == CALL_CONFIRMED && stands(call, undone);
}

static int
newest_first(const ListCell *a, const ListCell *b)
{
	int64 left = ((const RelativesCall *) lfirst(a))->call->id;
	int64 right = ((const RelativesCall *) lfirst(b))->call->id;

	return (left < right) - (left > right);
}

List *
relatives_calls(const Run *run, const Call *call)
{
	List *relatives = relatives_exist(run) ? store_relatives(run, call->name) : NIL;
	List *calls = NIL;
	List *undone;
	Descent descent;

	if (relatives == NIL)
		return NIL;
	descent = descent_of(relatives, run, call->id);
	undone = add_undone(NIL, run);
	foreach_ptr(const Run, relative, relatives)
		undone = add_undone(undone, relative);

	foreach_ptr(const Run, relative, relatives)
	{
		/* A live run's child may be a dry run, whose writes were never made. */
		foreach_ptr(const Call, other,
					relative->dry_root_id == run->dry_root_id ? relative->calls : NIL)
		{
			RelativesCall *found;

			if (!call_is_action(other) || other->purpose != PURPOSE_ACT ||
				!can_be_repeated(other, &descent, undone))
				continue;
			found = palloc(sizeof(RelativesCall));
			*found = (RelativesCall){relative, other};
			calls = lappend(calls, found);
		}
	}
	list_sort(calls, newest_first);
	return calls;
}
