/*
 * address.c
 *		Tells the model of the addresses that came with a tool's result.
 *
 * An HTTP server may name the next page, or the thing that it has made, in a
 * header alone.  The result stays the body, which is what programs read.
 */
#include "postgres.h"

#include "decide/address.h"
#include "remote/address.h"

static void
add_address(Message *message, const Call *action, const char *sentence, const char *address)
{
	const char *text;

	if (address == NULL)
		return;
	text = message->content ? message->content : json_display(action->result);
	if (strstr(text, address) == NULL)
		message->content = psprintf("%s\n%s %s", text, sentence, address);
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
		add_address(message, action, "Location:", address_location(action->detail.response));
		add_address(message, action, "This is one page. The next is at",
					address_next_page(action->detail.response));
	}
	return decision;
}
