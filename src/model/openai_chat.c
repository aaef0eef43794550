/*
 * openai_chat.c
 *		OpenAI's Chat Completions API, and the many servers that imitate it.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

/* What one family of servers demands and others would refuse. */
typedef struct Quirks
{
	bool signs_calls;			/* Gemini */
	bool needs_reasoning;		/* DeepSeek */
	bool no_user_after_results; /* Mistral */
} Quirks;

static Quirks
quirks_of(const Prompt *prompt)
{
	Quirks quirks = {0};

	if (prompt->endpoint)
	{
		const char *url = prompt->endpoint->url;
		const char *model = prompt->model->model;

		quirks.signs_calls = strstr(model, "gemini") != NULL;
		quirks.needs_reasoning = strstr(url, "deepseek") != NULL;
		quirks.no_user_after_results =
			strstr(url, "mistral") || strstr(model, "stral") || strstr(model, "ixtral");
	}
	return quirks;
}

static Json *
write_call(const char *id, const char *name, const char *arguments)
{
	Json *call = json_new_object();
	Json *function = json_new_object();

	json_set_string(function, "name", name);
	json_set_string(function, "arguments", arguments);
	json_set_string(call, "id", id);
	json_set_string(call, "type", "function");
	return json_set(call, "function", function);
}

static Json *
rebuild_turn(const ModelMessage *message, Quirks quirks)
{
	Json *turn = new_text_message("assistant", is_blank(message->text) ? NULL : message->text);
	Json *calls = json_new_array();

	if (quirks.needs_reasoning)
		json_set_string(turn, "reasoning_content", "");
	if (message->tool_calls == NIL)
		return turn;

	foreach_ptr(const ModelToolCall, call, message->tool_calls)
		json_push(calls, write_call(call->id, call->name, call->arguments));
	if (quirks.signs_calls)
	{
		Json *google = json_set_string(json_new_object(), "thought_signature", GEMINI_NO_SIGNATURE);

		json_set(json_at(calls, 0), "extra_content", json_set(json_new_object(), "google", google));
	}
	return json_set(turn, "tool_calls", calls);
}

static Json *
plain_turn(const ModelMessage *message)
{
	return rebuild_turn(message, (Quirks){0});
}

static Json *
new_part(const char *type, const Json *value)
{
	return json_set(json_set_string(json_new_object(), "type", type), type, value);
}

static Json *
attachment_part(const Attachment *attachment)
{
	Json *file = json_new_object();

	if (!media_is_pdf(&attachment->media))
		return new_part("image_url", json_set_string(file, "url", attachment->data_url));
	json_set_string(file, "filename", attachment_pdf_name(attachment));
	return new_part("file", json_set_string(file, "file_data", attachment->data_url));
}

/* Many servers take only a string, so the content becomes parts only when it has a file. */
static Json *
extend_content(Json *content, const ModelMessage *message)
{
	Json *text = json_new_string(message->text);

	if (message->attachments == NIL && !json_is(content, JSON_KIND_ARRAY))
		return content ? json_new_string(psprintf("%s\n\n%s", content->text, message->text)) : text;

	if (!json_is(content, JSON_KIND_ARRAY))
		content = json_push(json_new_array(), content ? new_part("text", content) : NULL);
	foreach_ptr(const Attachment, attachment, message->attachments)
		json_push(content, attachment_part(attachment));
	return json_push(content, new_part("text", text));
}

static void
add_user_message(Json *messages, const ModelMessage *message, Quirks quirks)
{
	Json *last = last_item(messages);
	const char *last_role = json_get_string(last, "role");

	if (text_equal(last_role, "tool") && quirks.no_user_after_results)
		json_push(messages, new_text_message("assistant", "OK."));

	/* Many chat templates insist that the roles alternate. */
	if (!text_equal(last_role, "user"))
	{
		last = new_text_message("user", NULL);
		json_push(messages, last);
	}
	json_set(last, "content", extend_content(json_get(last, "content"), message));
}

static Json *
write_messages(const Prompt *prompt)
{
	Json *messages = json_new_array();
	Quirks quirks = quirks_of(prompt);

	if (!is_blank(prompt->request->system))
		json_push(messages, new_text_message("system", prompt->request->system));
	foreach_ptr(const ModelMessage, message, history_move_result_attachments(prompt->history))
	{
		if (message->role == MODEL_ROLE_USER)
			add_user_message(messages, message, quirks);
		else if (message->role == MODEL_ROLE_TOOL)
			json_push(messages, json_set_string(new_text_message("tool", message->text),
												"tool_call_id", message->tool_call_id));
		else if (message->native && message->written && prompt->endpoint)
			json_push(messages, message->written);
		else if (message->native)
			json_push(messages, native_turn(&openai_chat_provider, message->native));
		else
			json_push(messages, rebuild_turn(message, quirks));
	}
	return messages;
}

static Json *
write_tools(const List *tools, SchemaProfile profile)
{
	Json *array = json_new_array();

	foreach_ptr(const ModelTool, tool, tools)
	{
		Json *entry = json_set_string(json_new_object(), "type", "function");

		json_set(entry, "function", schema_describe_tool(json_new_object(), tool, profile));
		json_push(array, entry);
	}
	return array;
}

static Json *
write_body(const Prompt *prompt)
{
	Json *body = json_new_object();
	SchemaFit fit = schema_output_fit(prompt);

	json_set_string(body, "model", prompt->endpoint ? prompt->model->model : prompt->model->name);
	json_set(body, "messages", write_messages(prompt));
	if (prompt->request->tools != NIL)
		json_set(body, "tools",
				 write_tools(prompt->request->tools, schema_chat_profile(prompt->model)));
	if (fit != SCHEMA_FIT_NONE)
	{
		Json *format = json_set_string(json_new_object(), "type", "json_schema");

		json_set(format, "json_schema", schema_describe_output(json_new_object(), prompt, fit));
		json_set(body, "response_format", format);
	}
	options_apply(prompt, body,
				  prompt->endpoint ? prompt->endpoint->max_tokens_field : "max_tokens");
	return body;
}

/* Mistral's content is an array of parts, some of them thinking. */
static const char *
read_text(const Json *content)
{
	StringInfoData text;

	if (json_is(content, JSON_KIND_STRING))
		return content->text;
	initStringInfo(&text);
	json_foreach(part, content)
	{
		if (has_type(part, "text") && json_get_string(part, "text"))
			appendStringInfoString(&text, json_get_string(part, "text"));
	}
	return text.data;
}

/* Returns the call as it is to be replayed: with any member that might be a signature. */
static Json *
read_call(const Json *wire, const Json *function, ModelReply *reply)
{
	const ModelToolCall *call =
		reply_add_call(reply, json_get_string(wire, "id"), json_get_string(function, "name"),
					   json_get(function, "arguments"));
	Json *replay;

	if (call == NULL)
		return NULL;
	replay =
		write_call(call->id, replayable_name(call->name), replayable_arguments(call->arguments));
	json_foreach(member, wire)
	{
		const char *key = json_key(member, wire);

		if (member->kind != JSON_KIND_NULL && json_member(replay, key) == NULL &&
			strcmp(key, "index") != 0 && strcmp(key, "custom") != 0)
			json_set(replay, key, member);
	}
	return replay;
}

static Json *
read_calls(const Json *message, ModelReply *reply)
{
	const Json *legacy = json_get(message, "function_call");
	Json *calls = json_new_array();

	json_foreach(wire, json_get(message, "tool_calls"))
	{
		if (wire->kind == JSON_KIND_OBJECT && reply->error_code == NULL)
			json_push(calls, read_call(wire, json_get(wire, "function"), reply));
	}
	if (reply->tool_calls == NIL && !is_blank(json_get_string(legacy, "name")))
		json_push(calls, read_call(json_new_object(), legacy, reply));
	return reply->tool_calls ? calls : NULL;
}

/*
 * Servers refuse some of their own members in a request, so only these go back.
 * Beside "reasoning_details", "reasoning" is a copy for display.
 */
static bool
is_replayed(const char *key, const Json *message)
{
	if (strcmp(key, "reasoning") == 0)
		return json_length(json_get(message, "reasoning_details")) == 0;
	return strcmp(key, "content") == 0 || strcmp(key, "reasoning_content") == 0 ||
		   strcmp(key, "reasoning_details") == 0 || strcmp(key, "extra_content") == 0 ||
		   strstr(key, "signature") != NULL;
}

/* OpenRouter may say "stop" although the provider behind it said that the output was cut off. */
static const char *
stop_reason(const Json *choice)
{
	const char *native = json_get_string(choice, "native_finish_reason");
	const Json *reason = json_get(choice, "finish_reason");

	if (native != NULL && pg_strcasecmp(native, "max_tokens") == 0)
		return native;
	return reason ? json_display(reason) : NULL;
}

static void
read_finish(const Json *choice, ModelReply *reply)
{
	const char *refusal = json_get_string(json_get(choice, "message"), "refusal");

	if (json_get(choice, "error"))
		reply_fail_with_error(reply, choice);
	else if (!is_blank(refusal))
		reply_refuse(reply, refusal);
	else
		reply_read_stop(reply, stop_reason(choice), NULL);
}

static Json *
read_body(const Json *body, ModelReply *reply)
{
	const Json *choice = json_at(json_get(body, "choices"), 0);
	const Json *message = json_get(choice, "message");
	Json *turn = new_text_message("assistant", NULL);

	reply_read_openai_usage(reply, json_get(body, "usage"), "prompt_tokens", "completion_tokens");
	reply->text = read_text(json_get(message, "content"));
	json_foreach(member, message)
	{
		if (message->kind == JSON_KIND_OBJECT && member->kind != JSON_KIND_NULL &&
			is_replayed(json_key(member, message), message))
			json_set(turn, json_key(member, message), member);
	}
	json_set(turn, "tool_calls", read_calls(message, reply));
	read_finish(choice, reply);
	return json_is(message, JSON_KIND_OBJECT) ? turn : NULL;
}

/*
 * Puts calls in the place of the last "length" bytes of the text, trailing space
 * aside, as if the server had parsed them.  False if the turn is another API's.
 */
bool
chat_adopt_calls(ModelReply *reply, size_t length, const Json *calls)
{
	Json *turn = json_get(reply->native, openai_chat_provider.name);
	Json *replayed = json_new_array();
	char *text = text_trim(reply->text);

	if (turn == NULL)
		return false;
	text[strlen(text) - length] = '\0';
	reply->text = text_trim(text);
	reply->finish = MODEL_FINISH_TOOL_CALLS;
	json_foreach(call, calls)
		json_push(replayed, read_call(json_new_object(), call, reply));
	json_set(json_set_string(turn, "content", reply->text), "tool_calls", replayed);
	return true;
}

static bool
holds_reasoning(const Json *turn)
{
	json_foreach(call, json_get(turn, "tool_calls"))
	{
		if (json_length(call) > json_length(write_call("", "", "")))
			return true;
	}
	foreach_ptr(const char, key, turn->keys)
	{
		if (!names_contain(list_make3("role", "content", "tool_calls"), key))
			return true;
	}
	return json_is(json_get(turn, "content"), JSON_KIND_ARRAY);
}

const Provider openai_chat_provider = {
	.name = "openai_chat",
	.write_body = write_body,
	.read_body = read_body,
	.holds_reasoning = holds_reasoning,
	.plain_turn = plain_turn,
};
