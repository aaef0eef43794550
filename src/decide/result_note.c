/*
 * result_note.c
 *		Tells the model what came with a tool's result.
 *
 * An HTTP server may name the next page, or the thing that it has made, in a
 * header alone, and an MCP server may add words to a structured result.  The
 * result stays as it is, since that is what programs read.
 */
#include "postgres.h"

#include "decide/result_note.h"
#include "remote/address.h"

static const char *
with_note(const char *text, const char *sentence, const char *note)
{
	return note && strstr(text, note) == NULL ? psprintf("%s\n%s %s", text, sentence, note) : text;
}

const char *
result_with_notes(const Run *run, const Call *action, const char *text)
{
	const Json *response = action->detail.response;

	text = with_note(text, "Location:", address_location(response));
	text = with_note(text, "This is one page. The next is at", address_next_page(response));

	/* A guard that judged the result has not judged these words. */
	if (run_last_child(run, action, PURPOSE_ADMIT) == NULL)
		text = with_note(text, "The server adds:", json_get_string(response, "text"));
	return text;
}

Decision *
result_notes_add(const Run *run, Decision *decision)
{
	foreach_ptr(Message, message, decision->messages)
	{
		bool is_result = message->purpose == SAYS_RESULT || message->purpose == SAYS_EXCERPT;
		const Call *action = is_result ? run_call(run, message->call_id) : NULL;
		const char *text;
		const char *noted;

		if (action == NULL || action->detail.response == NULL)
			continue;
		text = message->content ? message->content : json_display(action->result);
		noted = result_with_notes(run, action, text);
		if (noted != text)
			message->content = noted;
	}
	return decision;
}
