/*
 * payload.c
 *		What a hook's receiver is sent, and what its reply means, by the server's API.
 */
#include "postgres.h"

#include "hook/payload.h"
#include "hook/slack.h"
#include "hook/webhook.h"
#include "report/event.h"
#include "trace/trace.h"
#include "util/text.h"

#define MAX_QUOTED_BYTES 300

static HttpRequest *
post(const Endpoint *endpoint, const Run *run, const char *path, const Json *body,
	 const char **problem)
{
	HttpRequest *request = body ? endpoint_request(endpoint, run->role_id, path, problem) : NULL;

	if (request != NULL)
		request->body = json_write(body);
	return request;
}

HttpRequest *
hook_request(const HookDef *hook, const Run *run, const Event *event, const char *delivery_key,
			 const char **problem)
{
	const Endpoint *endpoint = endpoint_find(hook->server, problem);
	HttpRequest *request;

	if (endpoint == NULL)
		return NULL;
	switch (endpoint->api)
	{
		case API_WEBHOOK:
			request = post(endpoint, run, "", webhook_payload(event_subject(run, event)), problem);
			if (request && !webhook_sign(request, endpoint, run->role_id, delivery_key, problem))
				return NULL;
			return request;
		case API_SLACK:
			return post(endpoint, run, "", slack_message(hook, run, event), problem);
		case API_OTLP:
			*problem = NULL;
			return post(endpoint, run, "v1/traces", trace_export(run, event, hook->content),
						problem);
		default:
			*problem = psprintf("server \"%s\" no longer serves hooks", endpoint->name);
			return NULL;
	}
}

static bool
may_retry(EndpointApi api, int status)
{
	if (api == API_OTLP)
		return status == 429 || (status >= 502 && status <= 504);
	if (api == API_SLACK)
		return status == 408 || status == 429 || status >= 500;
	return status != 410;
}

static const char *
quoting(const char *sentence, const char *said)
{
	said = text_clip(text_trim(said ? said : ""), MAX_QUOTED_BYTES);
	return *said ? psprintf("%s: %s", sentence, said) : psprintf("%s.", sentence);
}

/* Rejected spans are not retried, since that would repeat those that were accepted. */
static HookReply
read_partial_success(const HttpReply *reply)
{
	const Json *partial =
		json_get(json_parse(reply->body, reply->body_length, NULL), "partialSuccess");
	const Json *count = json_get(partial, "rejectedSpans");

	/* Protocol Buffers write a 64-bit integer as a string, and read a number too. */
	long rejected = count ? strtol(json_display(count), NULL, 10) : 0;

	if (rejected <= 0)
		return (HookReply){.delivered = true, .retry_after_ms = -1};
	return (HookReply){.retry_after_ms = -1,
					   .reason_code = "partly_rejected",
					   .reason =
						   quoting(psprintf("The receiver rejected %ld of the spans", rejected),
								   json_get_string(partial, "errorMessage"))};
}

HookReply
hook_read_reply(const HookDef *hook, const HttpReply *reply)
{
	const char *problem;
	const Endpoint *endpoint = hook->server ? endpoint_find(hook->server, &problem) : NULL;
	EndpointApi api = endpoint ? endpoint->api : API_WEBHOOK;
	HookReply read = {.retryable = true, .retry_after_ms = -1};

	/* The status is the answer, even if the body never arrived whole. */
	if (reply->status / 100 == 2)
		return api == API_OTLP ? read_partial_success(reply)
							   : (HookReply){.delivered = true, .retry_after_ms = -1};
	if (reply->status < 200)
	{
		read.reason_code = reply->outcome == HTTP_TIMED_OUT ? "timeout"
						   : reply->outcome == HTTP_LOST	? "lost"
															: "unreachable";
		read.reason = quoting("No answer came", reply->error);
		return read;
	}

	read.retryable = may_retry(api, reply->status);
	read.retry_after_ms = http_retry_after_ms(reply);
	read.reason_code = reply->status == 410	  ? "gone"
					   : reply->status == 429 ? "rate_limit"
					   : reply->status >= 500 ? "server_error"
											  : "refused";
	read.reason = quoting(psprintf("The receiver answered with HTTP status %d", reply->status),
						  text_clean(reply->body, reply->body_length));
	return read;
}
