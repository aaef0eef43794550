/*
 * anthropic.c
 *		Anthropic's Messages API.
 *
 * A turn is the array of a reply's content blocks.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

#define MIN_THINKING_TOKENS 1024

static Json *
new_block(const char *type)
{
	return json_set_string(json_new_object(), "type", type);
}

static Json *
text_block(const char *text)
{
	return json_set_string(new_block("text"), "text", text);
}

/* A thinking block is signed together with everything that came before it. */
bool
anthropic_is_thinking(const Json *block)
{
	return has_type(block, "thinking") || has_type(block, "redacted_thinking");
}

static Json *
add_attachments(Json *content, const ModelMessage *message)
{
	foreach_ptr(const Attachment, attachment, message->attachments)
	{
		Json *source = json_set_string(new_block("base64"), "media_type", attachment->media.type);

		json_set_string(source, "data", attachment->base64);
		json_push(content,
				  json_set(new_block(media_is_pdf(&attachment->media) ? "document" : "image"),
						   "source", source));
	}
	return content;
}

static Json *
result_block(const ModelMessage *message)
{
	Json *block = json_set_string(new_block("tool_result"), "tool_use_id", message->tool_call_id);

	/* Blank text is refused, and so is an error without content. */
	if (message->attachments != NIL)
		json_set(
			block, "content",
			add_attachments(json_push(json_new_array(),
									  is_blank(message->text) ? NULL : text_block(message->text)),
							message));
	else if (!is_blank(message->text))
		json_set_string(block, "content", message->text);
	else if (message->is_error)
		json_set_string(block, "content", "The call failed.");
	return message->is_error ? json_set_bool(block, "is_error", true) : block;
}

static void
add_turn(Json *content, const ModelMessage *message)
{
	if (message->native)
	{
		json_foreach(block, native_turn(&anthropic_provider, message->native))
		{
			if (!message->detached || !anthropic_is_thinking(block))
				json_push(content, block);
		}
		return;
	}
	if (!is_blank(message->text))
		json_push(content, text_block(message->text));
	foreach_ptr(const ModelToolCall, call, message->tool_calls)
	{
		Json *block = json_set_string(new_block("tool_use"), "id", call->id);

		json_set_string(block, "name", call->name);
		json_push(content, json_set(block, "input", replayable_input(call->arguments)));
	}
}

static Json *
plain_turn(const ModelMessage *message)
{
	Json *content = json_new_array();

	add_turn(content, message);
	return content;
}

static Json *
start_turn(Json *messages, const char *role)
{
	Json *content = json_new_array();

	json_push(messages, json_set(new_text_message(role, NULL), "content", content));
	return content;
}

/* Results, and whatever the user says after them, make one turn. */
static Json *
write_messages(const List *history)
{
	Json *messages = json_new_array();
	Json *user_turn = NULL;

	foreach_ptr(const ModelMessage, message, history)
	{
		if (message->role == MODEL_ROLE_ASSISTANT)
		{
			add_turn(start_turn(messages, "assistant"), message);
			user_turn = NULL;
			continue;
		}
		if (user_turn == NULL)
			user_turn = start_turn(messages, "user");
		if (message->role == MODEL_ROLE_TOOL)
			json_push(user_turn, result_block(message));
		else
			json_push(add_attachments(user_turn, message), text_block(message->text));
	}
	return messages;
}

/* NULL for none. */
static Json *
write_tools(const List *tools)
{
	Json *array = json_new_array();

	foreach_ptr(const ModelTool, tool, tools)
		json_push(array, schema_describe_tool(json_new_object(), tool, SCHEMA_FOR_ANTHROPIC));
	return tools ? array : NULL;
}

/*
 * Anthropic refuses a history with calls unless some tool is declared.  So declare one that
 * was called, and forbid its use.
 */
static void
declare_past_tool(Json *body, const List *history)
{
	foreach_ptr(const ModelMessage, message, history)
	{
		if (message->tool_calls != NIL)
		{
			const ModelToolCall *call = linitial(message->tool_calls);
			ModelTool tool = {.name = replayable_name(call->name)};

			json_set(body, "tools", write_tools(list_make1(&tool)));
			json_set(body, "tool_choice", new_block("none"));
			return;
		}
	}
}

/* A thinking budget must stay below the cap, which shrinks as a run's budget does. */
static void
fit_thinking_budget(Json *body)
{
	Json *thinking = json_get(body, "thinking");
	int64 cap = json_get_int(body, "max_tokens", 0);

	if (json_get_int(thinking, "budget_tokens", -1) < cap)
		return;
	if (cap > MIN_THINKING_TOKENS)
		json_set_int(thinking, "budget_tokens", Max(cap / 2, MIN_THINKING_TOKENS));
	else
		json_remove(body, "thinking");
}

static void
mark_last(const Json *blocks, const Json *mark)
{
	if (last_item(blocks) != NULL)
		json_set(last_item(blocks), "cache_control", mark);
}

/*
 * Anthropic caches a prompt only up to a mark.  An agent's runs share its tools and its
 * instructions, so each of those gets one.  A mark on the request itself caches the whole
 * conversation.  That costs extra, so it stays only if a later request can read it.  Vertex
 * and Bedrock refuse it for some models, so there it goes on the last block instead.
 */
static void
place_cache_marks(const Prompt *prompt, Json *body)
{
	const Json *mark = json_get(body, "cache_control");
	const Json *last_turn = last_item(json_get(body, "messages"));
	bool is_direct = prompt->endpoint->platform == PLATFORM_DIRECT;

	mark_last(json_get(body, "tools"), mark);
	mark_last(json_get(body, "system"), mark);
	if (prompt->request->is_last || !is_direct)
		json_remove(body, "cache_control");
	if (!prompt->request->is_last && !is_direct &&
		text_equal(json_get_string(last_turn, "role"), "user"))
		mark_last(json_get(last_turn, "content"), mark);
}

static Json *
write_body(const Prompt *prompt)
{
	Json *body = json_new_object();

	/* A cloud has the model in its path, and reads no version from a header. */
	if (prompt->endpoint->platform == PLATFORM_DIRECT)
		json_set_string(body, "model", prompt->model->model);
	else
		json_set_string(body, "anthropic_version", prompt->endpoint->anthropic_version);
	if (!is_blank(prompt->request->system))
		json_set(body, "system", json_push(json_new_array(), text_block(prompt->request->system)));
	json_set(body, "tools", write_tools(prompt->request->tools));
	json_set(body, "messages", write_messages(prompt->history));
	if (schema_output_fit(prompt) == SCHEMA_FIT_STRICT)
	{
		Json *format = json_set(new_block("json_schema"), "schema", prompt->request->output_schema);

		json_set(body, "output_config", json_set(json_new_object(), "format", format));
	}

	json_set(body, "cache_control", new_block("ephemeral"));
	options_apply(prompt, body, "max_tokens");
	fit_thinking_budget(body);
	place_cache_marks(prompt, body);
	if (json_get(body, "tools") == NULL)
		declare_past_tool(body, prompt->history);
	return body;
}

/* Anthropic's count of input leaves out what the cache read and wrote. */
static ModelUsage
read_counters(const Json *counters)
{
	ModelUsage usage = {
		.input_tokens = usage_count(counters, "input_tokens"),
		.output_tokens = usage_count(counters, "output_tokens"),
		.cached_tokens = usage_optional_count(counters, "cache_read_input_tokens"),
		.cache_write_tokens = usage_optional_count(counters, "cache_creation_input_tokens"),
	};

	usage.input_tokens += usage.cached_tokens + usage.cache_write_tokens;
	return usage;
}

/* If the usage lists iterations, its own counters may omit some of their tokens. */
static void
read_usage(const Json *counters, ModelReply *reply)
{
	ModelUsage usage = read_counters(counters);
	ModelUsage sum = {0};

	json_foreach(iteration, json_get(counters, "iterations"))
	{
		ModelUsage part = read_counters(iteration);

		sum.input_tokens += part.input_tokens;
		sum.output_tokens += part.output_tokens;
		sum.cached_tokens += part.cached_tokens;
		sum.cache_write_tokens += part.cache_write_tokens;
	}
	if (sum.input_tokens > Max(usage.input_tokens, 0) && sum.output_tokens >= usage.output_tokens)
		usage = sum;
	reply_set_usage(reply, usage);
}

static Json *
read_call(const Json *block, ModelReply *reply)
{
	const ModelToolCall *call =
		reply_add_call(reply, json_get_string(block, "id"), json_get_string(block, "name"),
					   json_get(block, "input"));
	Json *replay;

	if (call == NULL)
		return NULL;
	replay = json_copy(block);
	json_set_string(replay, "id", call->id);
	json_set_string(replay, "name", replayable_name(call->name));
	if (!json_is(json_get(block, "input"), JSON_KIND_OBJECT))
		json_set(replay, "input", replayable_input(call->arguments));
	return replay;
}

static Json *
read_content(const Json *content, ModelReply *reply)
{
	Json *turn = json_new_array();
	StringInfoData text;

	initStringInfo(&text);
	json_foreach(block, content)
	{
		const char *piece = json_get_string(block, "text");

		if (reply->error_code)
			break;
		if (has_type(block, "text") && piece)
			appendStringInfoString(&text, piece);
		if (has_type(block, "tool_use"))
			json_push(turn, read_call(block, reply));
		else if (block->kind == JSON_KIND_OBJECT && !(has_type(block, "text") && is_blank(piece)))
			json_push(turn, block);
	}
	reply->text = text.data;

	/* A turn must not end in thinking, as one that was cut off may. */
	while (turn->items && anthropic_is_thinking(llast(turn->items)))
		turn->items = list_delete_last(turn->items);
	return turn;
}

static Json *
read_body(const Json *body, ModelReply *reply)
{
	const Json *content = json_get(body, "content");
	const Json *details = json_get(body, "stop_details");
	const Json *explanation = json_get(details, "explanation");
	Json *turn;

	read_usage(json_get(body, "usage"), reply);
	turn = json_is(content, JSON_KIND_ARRAY) ? read_content(content, reply) : NULL;
	reply_read_stop(reply, json_get_string(body, "stop_reason"),
					details ? json_display(explanation ? explanation : details) : NULL);
	return turn;
}

static bool
holds_reasoning(const Json *turn)
{
	json_foreach(block, turn)
	{
		if (anthropic_is_thinking(block))
			return true;
	}
	return false;
}

const Provider anthropic_provider = {
	.name = "anthropic",
	.write_body = write_body,
	.read_body = read_body,
	.holds_reasoning = holds_reasoning,
	.plain_turn = plain_turn,
};
