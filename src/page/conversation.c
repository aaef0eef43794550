/*
 * conversation.c
 *		What the model was told and what it said, step by step.
 *
 * An agent's instructions belong to its definition, which the run's starter
 * cannot read, so they are not here.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "media/attachment.h"
#include "page/page.h"

/* With more steps than this, the list of their conversations is folded too. */
#define MOST_STEPS_LISTED 12

static void
write_message(Html *html, const Run *run, const Message *message)
{
	static const char *const speakers[] = {
		[MESSAGE_USER] = "To the model", [MESSAGE_ASSISTANT] = "Model", [MESSAGE_TOOL] = "Tool"};
	const Call *call = run_call(run, message->call_id);
	const char *text = run_message_text(run, message);

	html_put(html,
			 "<div class=\"message %s\" id=\"message-" INT64_FORMAT
			 "\"><p><b>%s %s</b> <span class=\"note\">%s</span> ",
			 message_role_names[message->role], message->id, speakers[message->role],
			 call && message->role != MESSAGE_USER ? call->name : NULL,
			 message_purpose_names[message->purpose]);
	page_call_link(html, call ? call->id : 0);
	html_put(html, "</p>");
	if (*text)
		html_put(html, "<p class=\"text\" dir=\"auto\">%s</p>", text);
	json_foreach(description, message->attachments)
		html_put(html, "<p class=\"note\">Attachment %s</p>",
				 attachment_label(attachment_from_json(description)));
	json_foreach(tool_call, message->tool_calls)
		html_put(html, "<p class=\"text\"><code>%s %s</code></p>",
				 json_get_string(tool_call, "name"), json_get_string(tool_call, "arguments"));
	html_put(html, "</div>\n");
}

/* Without a step, the conversation in which the plan was made. */
static void
write_exchange(const Page *page, const Run *run, const Step *step)
{
	Html *html = page->html;
	List *messages = NIL;

	foreach_ptr(Message, message, run->messages)
	{
		if (message->step_id == (step ? step->id : 0))
			messages = lappend(messages, message);
	}
	if (messages == NIL)
		return;

	html_put(html, "<details class=\"more\"><summary>");
	page_run_tag(page, run->id);
	html_put(html, "<b>%s %s</b> <span class=\"note\">%d %s</span></summary>",
			 step ? "Step" : "Planning", step ? step->plan->id : NULL, list_length(messages),
			 list_length(messages) == 1 ? "message" : "messages");
	foreach_ptr(const Message, message, messages)
		write_message(html, run, message);
	html_put(html, "</details>\n");
}

void
page_conversation(const Page *page)
{
	int messages = 0;
	int steps = 0;

	foreach_ptr(const Run, run, page->family->runs)
	{
		messages += list_length(run->messages);
		steps += list_length(run->steps);
	}
	if (messages == 0)
		return;

	html_put(page->html, "<section id=\"conversation\"><h2>Conversation <span>%d</span></h2>",
			 messages);
	if (steps > MOST_STEPS_LISTED)
		html_put(page->html, "<details class=\"more\"><summary>%d steps</summary>", steps);
	foreach_ptr(const Run, run, page->family->runs)
	{
		write_exchange(page, run, NULL);
		foreach_ptr(const Step, step, run->steps)
			write_exchange(page, run, step);
	}
	if (steps > MOST_STEPS_LISTED)
		html_put(page->html, "</details>");
	html_put(page->html, "</section>\n");
}
