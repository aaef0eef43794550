/*
 * address.c
 *		Tells the model what came with a tool's result.
 *
 * An HTTP server may name the next page, or the thing that it has made, in a
 * header alone, and an MCP server may add words to a structured result.  The
 * result stays as it is, since that is what programs read.
 */
#include "postgres.h"

#include "decide/address.h"
#include "remote/address.h"

static void
add_note(Message *message, const Call *action, const char *sentence, const char *note)
{
	const char *text;

	if (note == NULL)
		return;
	text = message->content ? message->content : json_display(action->result);
	if (strstr(text, note) == NULL)
		message->content = psprintf("%s\n%s %s", text, sentence, note);
}

Decision *
address_results(const Run *run, Decision *decision)
{
	foreach_ptr(Message, message, decision->messages)
	{
		bool is_result = message->purpose == SAYS_RESULT || message->purpose == SAYS_EXCERPT;
		const Call *action = is_result ? run_call(run, message->call_id) : NULL;

		if (action == NULL)
			continue;
		add_note(message, action, "Location:", address_location(action->detail.response));
		add_note(message, action, "This is one page. The next is at",
				 address_next_page(action->detail.response));

		/* A guard that judged the result has not judged these words. */
		if (run_last_child(run, action, PURPOSE_ADMIT) == NULL)
			add_note(message, action,
					 "The server adds:", json_get_string(action->detail.response, "text"));
	}
	return decision;
}
