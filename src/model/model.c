/*
 * model.c
 *		Models behind a server: picks the provider's API for a request or a reply.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

#define MAX_REQUEST_ID_BYTES 200

/* Anthropic's clients reckon an hour for 128,000 tokens. */
#define SLOW_MS_PER_OUTPUT_TOKEN 28
#define LONGEST_DEFAULT_TIMEOUT_MS (60 * 60 * 1000)

static const Provider *const providers[API_COUNT] = {
	[API_OPENAI_CHAT] = &openai_chat_provider,
	[API_OPENAI_RESPONSES] = &openai_responses_provider,
	[API_ANTHROPIC] = &anthropic_provider,
	[API_GEMINI] = &gemini_provider,
};

static const Provider *
provider_of(EndpointApi api)
{
	return api < API_COUNT ? providers[api] : NULL;
}

static Json *
ask_for_stream(const Endpoint *endpoint, Json *body)
{
	/* Gemini and Bedrock stream at another path, and refuse a member that they do not know. */
	if (endpoint->api == API_GEMINI || endpoint->platform == PLATFORM_BEDROCK)
		return body;

	/* Mistral refuses "stream_options", and reports its usage without it. */
	if (endpoint->api == API_OPENAI_CHAT && !text_equal(endpoint->provider, "mistral_ai"))
		json_set(body, "stream_options", json_set_bool(json_new_object(), "include_usage", true));
	return json_set_bool(body, "stream", true);
}

HttpRequest *
model_http_request(const ModelDef *model, const Endpoint *endpoint, Oid role,
				   const ModelRequest *request, const char **problem)
{
	const Provider *provider = provider_of(endpoint->api);
	Prompt prompt = {.model = model, .endpoint = endpoint, .request = request};
	HttpRequest *http;
	Json *body;

	if (provider == NULL)
	{
		*problem = psprintf("server \"%s\" does not serve models", endpoint->name);
		return NULL;
	}
	http = endpoint_model_request(endpoint, role, model->model, problem);
	if (http == NULL)
		return NULL;

	http->is_for_model = true;
	http->api = endpoint->api;
	if (!endpoint->has_own_timeout)
		http->timeout_ms =
			(int) Max(http->timeout_ms, Min(request->max_output_tokens * SLOW_MS_PER_OUTPUT_TOKEN,
											LONGEST_DEFAULT_TIMEOUT_MS));
	prompt.history = history_prepare(provider, request->messages);
	body = provider->write_body(&prompt);
	http->body = json_write(endpoint->streams ? ask_for_stream(endpoint, body) : body);
	if (endpoint->streams)
		http->streaming = (Streaming){.is_on = true, .silence_ms = endpoint->silence_ms};
	return http;
}

/* What the provider's support asks for.  Gemini and local servers have it only in the body. */
static const char *
read_request_id(const HttpReply *http, const Json *body)
{
	static const char *const headers[] = {"request-id", "x-amzn-requestid", "x-request-id",
										  "apim-request-id"};
	static const char *const members[] = {"request_id", "responseId", "id"};
	const char *id = NULL;

	for (size_t i = 0; i < lengthof(headers) && is_blank(id); i++)
		id = http_reply_header(http, headers[i]);
	for (size_t i = 0; i < lengthof(members) && is_blank(id); i++)
		id = json_get_string(body, members[i]);
	return id == NULL || is_blank(id) ? NULL
									  : text_clip(text_clean(id, strlen(id)), MAX_REQUEST_ID_BYTES);
}

ModelReply *
model_read_http_reply(EndpointApi api, const HttpReply *http)
{
	const Provider *provider = provider_of(api);
	const char *problem;
	const char *should_retry;
	const char *location;
	const Json *body;
	ModelReply *reply;

	if (http->outcome != HTTP_ANSWERED)
		return failure_from_transport(http);
	if (provider == NULL)
		return model_failure("invalid_request", "the server does not serve models", false);

	body = json_parse(http->body, http->body_length, &problem);
	if (http->status / 100 != 2)
		reply = failure_from_status(http, body);
	else if (body == NULL)
		reply = failure_from_unreadable_body(http, problem);
	else
		reply = reply_read(provider, body);
	reply->request_id = read_request_id(http, body);
	if (http->status / 100 == 3 && (location = http_reply_header(http, "location")) != NULL)
		reply_fail(reply, reply->error_code,
				   psprintf("HTTP %d: the server redirects to %s, which is not followed",
							http->status, text_clean(location, strcspn(location, "?#"))),
				   false);
	if (reply->error_code == NULL)
		return reply;

	/* Follow the provider's advice on retrying, except that a retry cannot mend a spent quota. */
	should_retry = http_reply_header(http, "x-should-retry");
	if (text_equal(should_retry, "false"))
		reply->retryable = false;
	else if (text_equal(should_retry, "true") && strcmp(reply->error_code, "quota") != 0)
		reply->retryable = true;
	reply->retry_after_ms = http_retry_after_ms(http);
	return reply;
}

static const Provider *
writer_of(const Json *native)
{
	for (int api = 0; api < API_COUNT; api++)
	{
		if (providers[api] && native_turn(providers[api], native))
			return providers[api];
	}
	return NULL;
}

static Json *
plain_native(const Provider *provider, const char *text, List *tool_calls)
{
	ModelMessage message = {.role = MODEL_ROLE_ASSISTANT, .text = text, .tool_calls = tool_calls};

	return native_wrap(provider, provider->plain_turn(&message), false);
}

const Json *
model_abridge_native(const ModelReply *reply)
{
	const Provider *provider = writer_of(reply->native);

	if (provider == NULL || provider->plain_turn == NULL ||
		strcmp(json_write(plain_native(provider, reply->text, reply->tool_calls)),
			   json_write(reply->native)) != 0)
		return reply->native;
	return native_wrap(provider, json_new_bool(true), false);
}

Json *
model_restore_native(const Json *stored, const char *text, List *tool_calls)
{
	const Provider *provider = writer_of(stored);

	if (provider && provider->plain_turn && json_is(native_turn(provider, stored), JSON_KIND_BOOL))
		return plain_native(provider, text, tool_calls);
	return unconstify(Json *, stored);
}

/* Only Chat Completions takes a turn back whole. */
const Json *
model_write_native(const Json *native)
{
	const Json *turn = native_turn(&openai_chat_provider, native);

	return turn ? json_new_written(turn) : NULL;
}

bool
model_replays_reasoning(const ModelRequest *request)
{
	foreach_ptr(const ModelMessage, message, request->messages)
	{
		const Provider *provider = writer_of(message->native);

		if (provider && provider->holds_reasoning(native_turn(provider, message->native)))
			return true;
	}
	return false;
}

/*
 * An agent's instructions might ask for a tag such as <thinking>.  So those tags count as
 * reasoning only on Chat Completions, which has no other place for it.
 */
const char *
model_final_text(const char *text, const Json *native)
{
	const char *uncommented =
		responses_text_without_commentary(native_turn(&openai_responses_provider, native));
	const char *whole = uncommented ? uncommented : text;
	const char *answer = after_reasoning(whole, native_turn(&openai_chat_provider, native) != NULL);

	return answer == whole ? whole : text_trim(answer);
}
