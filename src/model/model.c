/*
 * model.c
 *		Models behind a server: picks the provider's API for a request or a reply.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

#define THINK_OPEN "<think>"
#define THINK_CLOSE "</think>"

static const Provider *
provider_of(EndpointApi api)
{
	switch (api)
	{
		case API_OPENAI_CHAT:
			return &openai_chat_provider;
		case API_OPENAI_RESPONSES:
			return &openai_responses_provider;
		case API_ANTHROPIC:
			return &anthropic_provider;
		default:
			return NULL;
	}
}

HttpRequest *
model_http_request(const ModelDef *model, const Endpoint *endpoint, Oid role,
				   const ModelRequest *request, const char **problem)
{
	const Provider *provider = provider_of(endpoint->api);
	Prompt prompt = {.model = model, .endpoint = endpoint, .request = request};
	HttpRequest *http;

	if (provider == NULL)
	{
		*problem = psprintf("server \"%s\" does not serve models", endpoint->name);
		return NULL;
	}
	http = endpoint_model_request(endpoint, role, model->model, problem);
	if (http == NULL)
		return NULL;

	prompt.history = history_prepare(provider, request->messages);
	http->body = json_write(provider->write_body(&prompt));
	return http;
}

ModelReply *
model_read_http_reply(EndpointApi api, const HttpReply *http)
{
	const Provider *provider = provider_of(api);
	const char *problem;
	const char *should_retry;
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
	if (reply->error_code == NULL)
		return reply;

	/* The provider knows best, but no wait brings credit back. */
	should_retry = http_reply_header(http, "x-should-retry");
	if (text_equal(should_retry, "false"))
		reply->retryable = false;
	else if (text_equal(should_retry, "true") && strcmp(reply->error_code, "quota") != 0)
		reply->retryable = true;
	reply->retry_after_ms = http_retry_after_ms(http);
	return reply;
}

/* Only Chat Completions takes a turn back whole. */
const Json *
model_write_native(const Json *native)
{
	const Json *turn = native_turn(&openai_chat_provider, native);

	return turn ? json_new_written(turn) : NULL;
}

const char *
model_final_text(const char *text, const Json *native)
{
	const Json *items = native_turn(&openai_responses_provider, native);
	const char *answer = responses_text_without_commentary(items);
	const char *start = text + strspn(text, " \t\r\n");
	const char *end;

	if (answer)
		return answer;
	if (strncmp(start, THINK_OPEN, strlen(THINK_OPEN)) != 0)
		return text;
	end = strstr(start, THINK_CLOSE);
	return end ? text_trim(end + strlen(THINK_CLOSE)) : text;
}
