/*
 * shown.c
 *		What the model is shown in a step: its messages and its tools.
 */
#include "postgres.h"

#include "decide/remake.h"
#include "decide/shown.h"
#include "decide/story.h"
#include "gate/scope.h"
#include "util/spelling.h"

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
	if (run->retried_after != 0)
		own = remake_without_old_results(own);
	messages = list_concat_copy(run->prelude, story_around(run, own));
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

Json *
shown_message_to_json(const Message *message)
{
	Json *json = json_set_int(json_new_object(), "id", message->id);

	json_set_string(json, "role", message_role_names[message->role]);
	json_set_string(json, "purpose", message_purpose_names[message->purpose]);
	json_set_int(json_set_int(json, "call", message->call_id), "prefix", message->prefix);
	json_set(json, "attachments", message->attachments);
	json_set_bool(json, "is_retold", message->is_retold);
	json_set(json_set_string(json, "origin", message->author), "native", message->native);
	return json_set(json_set_string(json, "text", message->text), "tool_calls",
					message->tool_calls);
}

void
shown_read_prelude(Run *run)
{
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	json_foreach(json, run->prelude ? NULL : json_get(run->fork, "prelude"))
	{
		Message *message = palloc(sizeof(Message));

		*message = (Message){
			.id = json_get_int(json, "id", 0),
			.role = spelling_position(message_role_names, json_get_string(json, "role")),
			.purpose = spelling_position(message_purpose_names, json_get_string(json, "purpose")),
			.call_id = json_get_int(json, "call", 0),
			.native = json_get(json, "native"),
			.author = json_get_string(json, "origin"),
			.prefix = json_get_int(json, "prefix", 0),
			.text = json_get_string(json, "text"),
			.is_retold = json_get_bool(json, "is_retold"),
			.attachments = json_get(json, "attachments"),
			.tool_calls = json_get(json, "tool_calls")};
		run->prelude = lappend(run->prelude, message);
	}
	MemoryContextSwitchTo(caller);
}
