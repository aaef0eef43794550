/*
 * target_model.c
 *		The providers' replies, and the requests that replay them.
 */
#include "postgres.h"

#include "util/text.h"
#include "fuzz.h"
#include "model/provider.h"

static const Provider *const providers[] = {
	&openai_chat_provider,
	&openai_responses_provider,
	&anthropic_provider,
	&gemini_provider,
};

/* The conversation once every call of the reply has its result. */
static List *
conversation_after(const ModelReply *reply)
{
	ModelMessage *message = palloc((2 + list_length(reply->tool_calls)) * sizeof(ModelMessage));
	List *messages = list_make2(&message[0], &message[1]);

	*message++ = (ModelMessage){MODEL_ROLE_USER, "Go."};
	*message++ = (ModelMessage){MODEL_ROLE_ASSISTANT, reply->text, .tool_calls = reply->tool_calls,
								.native = reply->native};
	foreach_ptr(ModelToolCall, call, reply->tool_calls)
	{
		*message = (ModelMessage){MODEL_ROLE_TOOL, "Done.", .tool_call_id = call->id};
		messages = lappend(messages, message++);
	}
	return messages;
}

/* To its own provider, and to the others, as a fallback would. */
static void
replay(const ModelReply *reply)
{
	ModelDef model = {.name = "model", .model = "model"};
	Endpoint endpoint = {.url = "", .max_tokens_field = "max_tokens"};
	ModelRequest request = {.messages = conversation_after(reply), .max_output_tokens = 100};

	require(model_estimate_prompt(&request) > 0);
	require(reply->native != NULL || !model_replays_reasoning(&request));
	for (size_t i = 0; i < lengthof(providers); i++)
	{
		Prompt prompt = {&model, &endpoint, &request,
						 history_prepare(providers[i], request.messages)};

		require_storable_json(providers[i]->write_body(&prompt));
	}
}

static void
examine(ModelReply *reply)
{
	ModelTool tool = {.name = "note"};
	const ModelUsage *usage = &reply->usage;
	List *ids = NIL;

	if (reply->error_code == NULL && reply->finish == MODEL_FINISH_STOP)
		model_read_text_calls(reply, &(ModelRequest){.tools = list_make1(&tool)});
	require_storable_text(reply->error);
	require_storable_text(reply->request_id);
	require(reply->retry_after_ms >= -1);
	require(usage->output_tokens >= 0 && usage->cached_tokens >= 0 &&
			usage->cache_write_tokens >= 0);
	require(usage->cached_tokens + usage->cache_write_tokens <= usage->input_tokens);
	require(usage->input_tokens + usage->output_tokens >= 0);
	if (reply->error_code != NULL)
		return;

	require(reply->text != NULL);
	require_storable_text(reply->text);
	require_storable_text(model_final_text(reply->text, reply->native));
	require_storable_json(reply->native);
	foreach_ptr(ModelToolCall, call, reply->tool_calls)
	{
		require(call->id[0] != '\0' && !names_contain(ids, call->id));
		require(call->name != NULL && call->arguments != NULL);
		ids = lappend(ids, unconstify(char *, call->id));
	}
	replay(reply);
}

/* A model that is a function answers in this shape too. */
void
fuzz_openai_chat(Bytes input)
{
	const HttpReply *response = read_response(input);
	const Json *body = json_parse(response->body, response->body_length, NULL);

	examine(model_read_http_reply(API_OPENAI_CHAT, response));
	if (body != NULL && json_get(body, "choices") == NULL)
		examine(model_read_function_reply(body));
}

void
fuzz_openai_responses(Bytes input)
{
	examine(model_read_http_reply(API_OPENAI_RESPONSES, read_response(input)));
}

void
fuzz_anthropic(Bytes input)
{
	examine(model_read_http_reply(API_ANTHROPIC, read_response(input)));
}

void
fuzz_gemini(Bytes input)
{
	examine(model_read_http_reply(API_GEMINI, read_response(input)));
}

/* The input is a reply's text, so that mutations fall on its markup. */
void
fuzz_reply_text(Bytes input)
{
	examine(model_read_function_reply(
		json_set_string(json_new_object(), "content", text_clean(input.data, input.length))));
}
