/*
 * shown.c
 *		What the model is shown in a step: its messages and its tools.
 */
#include "postgres.h"

#include "decide/shown.h"
#include "decide/story.h"
#include "gate/scope.h"

List *
shown_messages(const Run *run, const Step *step)
{
	List *own = NIL;
	List *messages;

	foreach_ptr(Message, message, run->messages)
	{
		if (message->step_id == (step ? step->id : 0))
			own = lappend(own, message);
	}
	messages = story_around(run, own);
	for (int i = list_length(messages) - 1; i > 0; i--)
	{
		MessagePurpose purpose = ((Message *) list_nth(messages, i))->purpose;

		if (purpose == SAYS_SUMMARY || purpose == SAYS_REPLAN)
			return list_copy_tail(messages, i);
	}
	return messages;
}

bool
shown_tool(const Run *run, const Step *step, const char *tool)
{
	const ToolDef *definition = scope_agents_tool(run, tool);

	return step && definition && !scope_objection(run->contract, step->plan, definition);
}
