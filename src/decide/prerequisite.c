/*
 * prerequisite.c
 *		Keeps a tool from the model until it has seen the results that the tool's "after" names.
 *
 * A model that is offered a look-up and a write together often calls both at once,
 * and guesses what the look-up would have told it.
 */
#include "postgres.h"

#include "decide/prerequisite.h"
#include "gate/scope.h"
#include "store/history.h"
#include "util/text.h"

/*
 * The results of a reply's calls follow it, in the order of the calls.  After a retry(), the
 * whole set may follow again; see decide/remake.h.
 */
List *
prerequisites_shown_in(const List *messages)
{
	const Json *calls = NULL;
	int position = 0;
	List *tools = NIL;

	foreach_ptr(const Message, message, messages)
	{
		const char *tool;

		if (message->role == MESSAGE_ASSISTANT)
		{
			calls = message->tool_calls;
			position = 0;
		}
		if (message->role != MESSAGE_TOOL)
			continue;
		if (position == json_length(calls))
			position = 0;
		tool = json_get_string(json_at(calls, position++), "name");
		if (tool && message->purpose != SAYS_ERROR && !names_contain(tools, tool))
			tools = lappend(tools, unconstify(char *, tool));
	}
	return tools;
}

static bool
shows_result_of(const List *messages, const char *tool)
{
	return names_contain(prerequisites_shown_in(messages), tool);
}

/*
 * Another run of the thread may have got results since this run's last message.  The model has
 * not been shown those yet, so they do not count.
 */
static List *
before_last_message(const Run *run, const List *messages)
{
	int64 last = run->messages ? ((const Message *) llast(run->messages))->id : PG_INT64_MAX;
	List *earlier = NIL;

	foreach_ptr(Message, message, messages)
	{
		if (message->id < last)
			earlier = lappend(earlier, message);
	}
	return earlier;
}

static bool
has_seen(const Run *run, const char *tool)
{
	foreach_ptr(const Call, call, run->contract->context ? run->calls : NIL)
	{
		if (call->purpose == PURPOSE_CONTEXT && call->status == CALL_CONFIRMED &&
			strcmp(call->name, tool) == 0)
			return true;
	}
	foreach_ptr(const Run, other, run->history ? run->history->runs : NIL)
	{
		if (shows_result_of(before_last_message(run, other->messages), tool))
			return true;
	}
	return names_contain(json_as_names(json_get(run->inherited, "seen")), tool) ||
		   shows_result_of(run->prelude, tool) || shows_result_of(run->messages, tool);
}

/* Like a guard, "after" is taken from the current definition, whatever the run started with. */
List *
prerequisites_unseen(const Run *run, const ToolDef *tool)
{
	const ToolDef *current = definition_tool(tool->name);
	List *unseen = NIL;

	foreach_ptr(char, name, current ? current->after : NIL)
	{
		if (!has_seen(run, name))
			unseen = lappend(unseen, name);
	}
	return unseen;
}

List *
prerequisites_ready_tools(const Run *run, const Step *step)
{
	List *ready = NIL;

	foreach_ptr(ToolDef, tool, step ? scope_tools(run, step->plan) : NIL)
	{
		if (prerequisites_unseen(run, tool) == NIL)
			ready = lappend(ready, tool);
	}
	return ready;
}

Outcome
prerequisites_refusal(const List *unseen)
{
	return outcome_of(CALL_BLOCKED, "too_early",
					  psprintf("Call %s first, and read the result.", names_join(unseen, " and ")));
}
