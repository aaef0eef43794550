/*
 * openai_responses.c
 *		OpenAI's Responses API, used without state on the server.
 *
 * A turn is the array of a reply's output items.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

static Json *
new_item(const char *type, const char *call_id)
{
	return json_set_string(json_set_string(json_new_object(), "type", type), "call_id", call_id);
}

static void
add_turn(Json *input, const ModelMessage *message)
{
	if (message->native)
	{
		json_foreach(item, native_turn(&openai_responses_provider, message->native))
			json_push(input, item);
		return;
	}
	if (!is_blank(message->text))
		json_push(input, new_text_message("assistant", message->text));
	foreach_ptr(const ModelToolCall, call, message->tool_calls)
	{
		Json *item = new_item("function_call", call->id);

		json_set_string(item, "name", call->name);
		json_push(input, json_set_string(item, "arguments", call->arguments));
	}
}

static Json *
attachment_part(const Attachment *attachment)
{
	Json *part = new_item(media_is_pdf(&attachment->media) ? "input_file" : "input_image", NULL);

	if (!media_is_pdf(&attachment->media))
		return json_set_string(json_set_string(part, "image_url", attachment->data_url), "detail",
							   "auto");
	json_set_string(part, "filename", attachment_pdf_name(attachment));
	return json_set_string(part, "file_data", attachment->data_url);
}

/* Of a user's message or a result. */
static Json *
write_content(const ModelMessage *message)
{
	Json *parts;

	if (message->attachments == NIL)
		return json_new_string(message->text);
	parts = json_new_array();
	foreach_ptr(const Attachment, attachment, message->attachments)
		json_push(parts, attachment_part(attachment));
	return json_push(parts, json_set_string(new_item("input_text", NULL), "text", message->text));
}

static Json *
write_input(const List *history)
{
	Json *input = json_new_array();

	foreach_ptr(const ModelMessage, message, history)
	{
		if (message->role == MODEL_ROLE_USER)
			json_push(input,
					  json_set(new_text_message("user", NULL), "content", write_content(message)));
		else if (message->role == MODEL_ROLE_TOOL)
			json_push(input, json_set(new_item("function_call_output", message->tool_call_id),
									  "output", write_content(message)));
		else
			add_turn(input, message);
	}
	return input;
}

static Json *
write_tools(const List *tools)
{
	Json *array = json_new_array();

	foreach_ptr(const ModelTool, tool, tools)
	{
		Json *entry = schema_describe_tool(new_item("function", NULL), tool, SCHEMA_FOR_RESPONSES);

		/* Left to itself, the server would make optional arguments required. */
		json_push(array, json_set_bool(entry, "strict", false));
	}
	return array;
}

static Json *
write_body(const Prompt *prompt)
{
	Json *body = json_new_object();
	SchemaFit fit = schema_output_fit(prompt);

	json_set_string(body, "model", prompt->model->model);
	if (!is_blank(prompt->request->system))
		json_set_string(body, "instructions", prompt->request->system);
	json_set(body, "input", write_input(prompt->history));
	if (prompt->request->tools != NIL)
		json_set(body, "tools", write_tools(prompt->request->tools));
	if (fit != SCHEMA_FIT_NONE)
	{
		Json *format = schema_describe_output(new_item("json_schema", NULL), prompt, fit);

		json_set(body, "text", json_set(json_new_object(), "format", format));
	}
	json_set_bool(body, "store", false);

	/*
	 * Some servers return encrypted reasoning only on request.  A model that cannot reason may
	 * refuse that request, so make it only if the options mention reasoning.
	 */
	if (json_get(prompt->model->options, "reasoning"))
		json_set(body, "include",
				 json_push(json_new_array(), json_new_string("reasoning.encrypted_content")));
	options_apply(prompt, body, "max_output_tokens");
	return body;
}

/* Joins the member "key" of the message's parts of that type. */
static void
append_parts(StringInfo out, const Json *item, const char *type, const char *key)
{
	if (!has_type(item, "message"))
		return;
	json_foreach(part, json_get(item, "content"))
	{
		if (has_type(part, type) && json_get_string(part, key))
			appendStringInfoString(out, json_get_string(part, key));
	}
}

static const char *
join_parts(const Json *items, const char *type, const char *key)
{
	StringInfoData joined;

	initStringInfo(&joined);
	json_foreach(item, items)
		append_parts(&joined, item, type, key);
	return joined.data;
}

const char *
responses_text_without_commentary(const Json *turn)
{
	Json *rest = json_new_array();
	const char *text;

	json_foreach(item, turn)
	{
		if (!text_equal(json_get_string(item, "phase"), "commentary"))
			json_push(rest, item);
	}
	text = join_parts(rest, "output_text", "text");
	return json_length(rest) < json_length(turn) && !is_blank(text) ? text : NULL;
}

static void
read_call(Json *item, ModelReply *reply)
{
	const ModelToolCall *call =
		reply_add_call(reply, json_get_string(item, "call_id"), json_get_string(item, "name"),
					   json_get(item, "arguments"));

	if (call == NULL)
		return;
	json_set_string(item, "call_id", call->id);
	json_set_string(item, "name", replayable_name(call->name));
	json_set_string(item, "arguments", replayable_arguments(call->arguments));
}

/*
 * Reasoning with nothing but an id cannot be replayed, since we tell the server to store
 * nothing.
 */
static bool
is_bare_reasoning(const Json *item)
{
	return has_type(item, "reasoning") && is_blank(json_get_string(item, "encrypted_content")) &&
		   json_length(json_get(item, "content")) == 0;
}

static Json *
read_output(const Json *output, ModelReply *reply)
{
	Json *turn = json_new_array();
	bool lost_reasoning = false;

	json_foreach(original, output)
	{
		Json *item;

		lost_reasoning |= is_bare_reasoning(original);
		if (original->kind != JSON_KIND_OBJECT || is_bare_reasoning(original))
			continue;
		item = json_copy(original);
		json_remove(item, "created_by");

		/* By its id, the server would ask for the reasoning that led to the item. */
		if (lost_reasoning && (has_type(item, "message") || has_type(item, "function_call")))
			json_remove(item, "id");
		if (has_type(item, "function_call") && reply->error_code == NULL)
			read_call(item, reply);
		json_push(turn, item);
	}

	/* Reasoning is refused without the item that it led to. */
	while (turn->items && has_type(llast(turn->items), "reasoning"))
		turn->items = list_delete_last(turn->items);
	return turn;
}

static bool
has_incomplete_message(const Json *body)
{
	json_foreach(item, json_get(body, "output"))
	{
		if (has_type(item, "message") && text_equal(json_get_string(item, "status"), "incomplete"))
			return text_equal(json_get_string(body, "status"), "completed");
	}
	return false;
}

static void
read_status(const Json *body, ModelReply *reply)
{
	const char *status = json_get_string(body, "status");
	const char *reason = json_get_string(json_get(body, "incomplete_details"), "reason");
	const char *refusal = join_parts(json_get(body, "output"), "refusal", "refusal");

	if (!is_blank(refusal))
		reply_refuse(reply, refusal);
	else if (!is_blank(reason))
		reply_read_stop(reply, reason, NULL);
	else if (text_equal(status, "incomplete") || has_incomplete_message(body))
		reply->finish = MODEL_FINISH_LENGTH;
	else
		reply_read_stop(reply, status, NULL);
}

static Json *
read_body(const Json *body, ModelReply *reply)
{
	const Json *output = json_get(body, "output");
	Json *turn = NULL;

	reply_read_openai_usage(reply, json_get(body, "usage"), "input_tokens", "output_tokens");
	reply->text = join_parts(output, "output_text", "text");
	if (json_is(output, JSON_KIND_ARRAY))
		turn = read_output(output, reply);
	read_status(body, reply);
	return turn;
}

/* An item's id can refer to reasoning too. */
static bool
holds_reasoning(const Json *turn)
{
	json_foreach(item, turn)
	{
		if (has_type(item, "reasoning") || json_get(item, "id"))
			return true;
	}
	return false;
}

const Provider openai_responses_provider = {
	.name = "openai_responses",
	.write_body = write_body,
	.read_body = read_body,
	.holds_reasoning = holds_reasoning,
};
