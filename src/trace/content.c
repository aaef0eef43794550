/*
 * content.c
 *		The attributes of spans that hold what users, models and tools said.
 *
 * Texts are cut before they are put into messages, so that the attributes stay
 * valid JSON.  A model call shows only the messages since the last reply: with
 * whole prompts, a trace would grow with the square of the run's length.
 */
#include "postgres.h"

#include "definition/definition.h"
#include "trace/content.h"
#include "trace/span.h"
#include "util/text.h"

#define ALL_CONTENT_BYTES (2 * 1024 * 1024)
#define MOST_TEXT_BYTES 32768
#define LEAST_TEXT_BYTES 64

size_t
trace_content_limit(const Run *run)
{
	int texts =
		3 + list_length(run->steps) + list_length(run->messages) + 2 * list_length(run->calls);

	return Max(Min(ALL_CONTENT_BYTES / texts, MOST_TEXT_BYTES), LEAST_TEXT_BYTES);
}

/* How many of the run's messages have an id up to that one. */
static int
messages_up_to(const Run *run, int64 id)
{
	int low = 0;
	int high = list_length(run->messages);

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (((const Message *) list_nth(run->messages, middle))->id <= id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *
trace_tool_call_id(const Run *run, const Call *action)
{
	int count = action ? messages_up_to(run, action->message_id) : 0;
	const Message *reply = count > 0 ? list_nth(run->messages, count - 1) : NULL;

	if (reply == NULL || reply->id != action->message_id || action->purpose != PURPOSE_ACT)
		return NULL;
	return json_get_string(json_at(reply->tool_calls, (int) action->ordinal), "id");
}

static Json *
part(const char *type, const char *key, const char *string, size_t limit)
{
	return json_set_string(json_set_string(json_new_object(), "type", type), key,
						   text_clip(string, limit));
}

static Json *
text_parts(const char *string, size_t limit)
{
	return json_push(json_new_array(),
					 string && *string ? part("text", "content", string, limit) : NULL);
}

static Json *
message(const char *role, Json *parts)
{
	return json_set(json_set_string(json_new_object(), "role", role), "parts", parts);
}

static void
set_messages(Json *span, const char *key, const Json *messages)
{
	if (json_length(messages) > 0)
		attribute_string(span, key, json_write(messages));
}

static void
set_output(Json *span, Json *parts, const char *finish)
{
	set_messages(span, "gen_ai.output.messages",
				 json_push(json_new_array(),
						   json_set_string(message("assistant", parts), "finish_reason", finish)));
}

static void
set_value(Json *span, const char *key, const Json *value, size_t limit)
{
	if (value != NULL)
		attribute_string(span, key, text_clip(json_display(value), limit));
}

void
trace_content_of_run(Json *span, const Run *run, bool is_last_try, size_t limit)
{
	const char *goal = json_get_string(run->contract_json, "user_goal");

	if (!run_has_model(run))
		return;
	set_messages(span, "gen_ai.system_instructions",
				 text_parts(definition_agent_version(run->agent_version)->instructions, limit));
	set_messages(span, "gen_ai.input.messages",
				 json_push(json_new_array(), message("user", text_parts(goal, limit))));
	if (is_last_try && run_answer(run) != NULL)
		set_output(span, text_parts(run_answer(run), limit), "stop");
}

static Json *
input_message(const Run *run, const Message *stored, size_t limit)
{
	Json *response;

	if (stored->role != MESSAGE_TOOL)
		return message("user", text_parts(stored->text, limit));
	response = part("tool_call_response", "response", stored->text, limit);
	json_set_string(response, "id", trace_tool_call_id(run, run_call(run, stored->call_id)));
	return message("tool", json_push(json_new_array(), response));
}

static Json *
messages_since_reply(const Run *run, const Call *call, size_t limit)
{
	Json *messages = json_new_array();

	for (int i = messages_up_to(run, call->message_id) - 1; i >= 0; i--)
	{
		const Message *stored = list_nth(run->messages, i);

		if (stored->step_id != call->step_id)
			continue;
		if (stored->role == MESSAGE_ASSISTANT)
			break;
		messages->items = lcons(input_message(run, stored, limit), messages->items);
	}
	return messages;
}

static Json *
reply_parts(const Message *reply, size_t limit)
{
	Json *parts = text_parts(reply->text, limit);

	json_foreach(stored, reply->tool_calls)
	{
		const char *written = json_get_string(stored, "arguments");
		Json *call = part("tool_call", "arguments", written ? written : "", limit);
		const char *shown = json_get_string(call, "arguments");

		/* They stay a string if they were cut, or were never JSON. */
		json_set(call, "arguments", json_parse(shown, strlen(shown), NULL));
		json_set(call, "id", json_get(stored, "id"));
		json_push(parts, json_set(call, "name", json_get(stored, "name")));
	}
	return parts;
}

static void
set_conversation(Json *span, const Run *run, const Call *call, size_t limit)
{
	bool converses = call_converses(call);
	const Message *reply = converses ? run_reply(run, call->id) : NULL;
	const char *finish = finish_names[call->detail.finish];

	/* The conventions' word for it, in a message. */
	if (text_equal(finish, "tool_calls"))
		finish = "tool_call";
	if (converses)
		set_messages(span, "gen_ai.input.messages", messages_since_reply(run, call, limit));
	if (reply != NULL)
		set_output(span, reply_parts(reply, limit), finish);
	else if (call->result != NULL)
		set_output(span, text_parts(json_display(call->result), limit), finish);
}

void
trace_content_of_call(Json *span, const Run *run, const Call *call, size_t limit)
{
	set_value(span, "harness.check.criterion", json_new_string(call->detail.criterion), limit);
	if (call->kind == CALL_MODEL)
		set_conversation(span, run, call, limit);
	else if (call->kind == CALL_PERSON)
		set_value(span, "harness.approval.request", json_new_string(call->detail.request), limit);
	else if (call_is_action(call))
	{
		set_value(span, "gen_ai.tool.call.arguments", call->args, limit);
		set_value(span, "gen_ai.tool.call.result", call_shown_result(call), limit);
	}
}
