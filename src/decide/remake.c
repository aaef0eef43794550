/*
 * remake.c
 *		The calls that retry() makes again, because a shortage had ended them.
 */
#include "postgres.h"

#include "decide/remake.h"
#include "decide/status.h"
#include "util/text.h"

List *
remake_latest_actions(const Run *run, const Message *reply)
{
	List *actions = NIL;

	foreach_ptr(Call, action, run_children(run, reply->call_id))
	{
		if (call_is_action(action) && action->ordinal < list_length(actions))
			lfirst(list_nth_cell(actions, (int) action->ordinal)) = action;
		else
			actions = lappend(actions, action);
	}
	return actions;
}

static bool
was_ended_by_shortage(const Call *action)
{
	return action->status == CALL_FAILED && text_equal(action->reason_code, WAITS_OUT_SHORTAGE);
}

/*
 * When a shortage failed the run, the reply's remaining calls were cancelled.  Those are made
 * again too, but only if the reply has a call that a shortage ended.
 */
List *
remake_due(const Run *run, const List *actions)
{
	List *due = NIL;
	bool met_shortage = false;

	foreach_ptr(Call, action, run_is_stopping(run) ? NIL : actions)
	{
		bool was_short = was_ended_by_shortage(action);

		if (action->id > run->retried_after || !(was_short || action->status == CALL_CANCELLED))
			continue;
		met_shortage |= was_short;
		due = lappend(due, action);
	}
	return met_shortage ? due : NIL;
}

static bool
has_result(const Run *run, const Call *action)
{
	foreach_newest(const Message, message, run->messages)
	{
		if (message->id <= action->message_id)
			break;
		if (message->role == MESSAGE_TOOL && message->call_id == action->id)
			return true;
	}
	return false;
}

const Message *
remake_unanswered_reply(const Run *run, const Message *last)
{
	const Message *reply;
	List *actions;

	if (last->tool_calls)
		return last;
	if (run->retried_after == 0 || last->role != MESSAGE_TOOL)
		return NULL;

	reply = run_reply(run, run_call(run, last->call_id)->parent_id);
	actions = remake_latest_actions(run, reply);
	foreach_ptr(const Call, action, actions)
	{
		if (!has_result(run, action))
			return reply;
	}
	return remake_due(run, actions) != NIL ? reply : NULL;
}

bool
remake_has_replaced(const Run *run, const Call *action)
{
	if (action->id > run->retried_after || action->message_id == 0 || !call_is_action(action))
		return false;
	foreach_ptr(const Call, other, run_children(run, action->parent_id))
	{
		if (other->id > action->id && other->ordinal == action->ordinal)
			return true;
	}
	return false;
}

/* A context read or a criterion's tool belongs to no reply, but retry() repeats it as well. */
bool
remake_is_hidden(const Run *run, const Call *action)
{
	return was_ended_by_shortage(action) || remake_has_replaced(run, action);
}

List *
remake_without_old_results(const List *messages)
{
	List *kept = NIL;
	List *results = NIL;
	int calls = 0;

	foreach_ptr(Message, message, messages)
	{
		if (message->tool_calls)
		{
			calls = json_length(message->tool_calls);
			results = NIL;
		}
		else if (message->role == MESSAGE_TOOL)
		{
			if (list_length(results) == calls)
			{
				kept = list_difference_ptr(kept, results);
				results = NIL;
			}
			results = lappend(results, message);
		}
		kept = lappend(kept, message);
	}
	return kept;
}
