/*
 * failure.c
 *		Says what kind of failure a model call met, and whether to try again.
 *
 * Providers disagree on the status for one and the same failure, so an error's
 * codes count first, then its wording, and last the status.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "model/provider.h"
#include "util/text.h"

#define MAX_ERROR_LENGTH 1000
#define MAX_EXCERPT_LENGTH 200

typedef struct ErrorSign
{
	const char *sign; /* in lower case */
	const char *error_code;
} ErrorSign;

/* Values of an error's code or type. */
static const ErrorSign known_codes[] = {
	{"insufficient_quota", "quota"},
	{"credit_balance_exhausted", "quota"},
	{"organization_spend_limit_exceeded", "quota"},
	{"project_spend_limit_exceeded", "quota"},
	{"organization_usage_limit_exceeded", "quota"},
	{"enforced_spend_limit_reached", "quota"},
	{"contract_spend_limit_reached", "quota"},
	{"billing_error", "quota"},
	{"exceeded_current_quota_error", "quota"},
	{"budget_exceeded", "quota"},
	{"context_length_exceeded", "context_overflow"},
	{"too_many_prompt_tokens", "context_overflow"},
	{"exceed_context_size_error", "context_overflow"},
	{"model_not_found", "not_found"},
	{"invalid_api_key", "auth"},
	{"tool_use_failed", "tool_use_failed"},
	{"content_filter", "refused"},
	{"content_policy_violation", "refused"},
	{"bio_policy", "refused"},
	{"cyber_policy", "refused"},
	{"misalignment_policy_violation", "refused"},
	{"image_content_policy_violation", "refused"},
	{NULL},
};

/* Vaguer ones, for an error that has no status because it came in a 200. */
static const ErrorSign codes_without_status[] = {
	{"rate_limit_exceeded", "rate_limit"},
	{"rate_limit_error", "rate_limit"},
	{"authentication_error", "auth"},
	{"permission_error", "auth"},
	{"not_found_error", "not_found"},
	{"invalid_prompt", "invalid_request"},
	{"invalid_encrypted_content", "invalid_request"},
	{"data_residency_mismatch", "invalid_request"},
	{"invalid_request_error", "invalid_request"},
	{NULL},
};

static const ErrorSign known_phrases[] = {
	{"exceeds the context window", "context_overflow"},
	{"maximum context length", "context_overflow"},
	{"prompt is too long", "context_overflow"},
	{"prompt too long", "context_overflow"},
	{"exceeds the maximum number of tokens", "context_overflow"},
	{"input token count", "context_overflow"},
	{"reduce the length of the messages", "context_overflow"},
	{"maximum prompt length", "context_overflow"},
	{"exceed context limit", "context_overflow"},
	{"input is too long", "context_overflow"},
	{"input tokens exceeded", "context_overflow"},
	{"exceed model maximum", "context_overflow"},
	{"than the model's context length", "context_overflow"},
	{"`max_new_tokens` must be", "context_overflow"},
	{"context length is only", "context_overflow"},
	{"greater than the context length", "context_overflow"},
	{"exceeded model token limit", "context_overflow"},
	{"exceeds the available context size", "context_overflow"},
	{"exceeds the context length", "context_overflow"},
	{"blocked by content filtering policy", "refused"},
	{"violating our usage policy", "refused"},
	{"specified api usage limits", "quota"},
	{"specified workspace api usage limits", "quota"},
	{"credit balance is too low", "quota"},
	{"insufficient balance", "quota"},
	{"all available credits", "quota"},
	{"credits are depleted", "quota"},
	{"no available channel for model", "not_found"},
	{"incorrect api key", "auth"},
	{"api key not valid", "auth"},
	{NULL},
};

void
reply_fail(ModelReply *reply, const char *error_code, const char *error, bool retryable)
{
	reply->error_code = error_code;
	reply->error = text_clip(error, MAX_ERROR_LENGTH);
	reply->retryable = retryable;
}

void
reply_refuse(ModelReply *reply, const char *reason)
{
	reply_fail(reply, "refused",
			   is_blank(reason) ? "the model refused" : psprintf("the model refused: %s", reason),
			   false);
}

ModelReply *
model_failure(const char *error_code, const char *error, bool retryable)
{
	ModelReply *reply = reply_new();

	reply->maybe_billed = false;
	reply_fail(reply, error_code, error, retryable);
	return reply;
}

static const char *
match_code(const ErrorSign *signs, const Json *error)
{
	const char *details = json_get_string(json_get(error, "details"), "error_code");

	for (; signs->sign; signs++)
	{
		if (text_equal(signs->sign, json_get_string(error, "code")) ||
			text_equal(signs->sign, json_get_string(error, "type")) ||
			text_equal(signs->sign, details))
			return signs->error_code;
	}
	return NULL;
}

static const char *
match_phrase(const char *message)
{
	const char *folded = asc_tolower(message, strlen(message));

	for (const ErrorSign *phrase = known_phrases; phrase->sign; phrase++)
	{
		if (strstr(folded, phrase->sign))
			return phrase->error_code;
	}
	return NULL;
}

static const char *
match_status(int status, const Json *error)
{
	switch (status)
	{
		case 401:
		case 407:
			return "auth";
		case 402:
			return "quota";
		case 403:
			/* OpenRouter's moderation gives its reasons. */
			return json_get(json_get(error, "metadata"), "reasons") ? "refused" : "auth";
		case 404:
			return "not_found";
		case 408:
			return "timeout";
		case 409:
		case 424:
		case 425:
		case 498: /* Groq has no capacity */
		case 499:
			return "server_error";
		case 413:
			return "context_overflow";
		case 429:
			return "rate_limit";
		default:
			return status == 0 || status >= 500 ? "server_error" : "invalid_request";
	}
}

/* Google answers 429 both for a minute's limit and for a day's. */
static bool
is_daily_quota(const Json *error)
{
	json_foreach(detail, json_get(error, "details"))
	{
		json_foreach(violation, json_get(detail, "violations"))
		{
			const char *quota = json_get_string(violation, "quotaId");

			if (quota != NULL && strstr(quota, "PerDay") != NULL)
				return true;
		}
	}
	return false;
}

/* "status" is 0 if there is none. */
static const char *
classify(int status, const Json *error, const char *message)
{
	const char *error_code = match_code(known_codes, error);

	if (error_code == NULL && is_daily_quota(error))
		error_code = "quota";

	/* One request alone is above the limit on tokens a minute, so only a shorter one can pass. */
	if (error_code == NULL && status == 429 && strstr(message, "Request too large") != NULL)
		error_code = "context_overflow";

	if (error_code == NULL)
	{
		error_code = match_phrase(message);

		/* A rate limit's message may well speak of tokens and of length. */
		if (status == 429 && !text_equal(error_code, "quota"))
			error_code = NULL;
	}
	if (error_code == NULL && status == 0)
		error_code = match_code(codes_without_status, error);
	return error_code ? error_code : match_status(status, error);
}

static bool
is_transient(const char *error_code)
{
	return strcmp(error_code, "rate_limit") == 0 || strcmp(error_code, "server_error") == 0 ||
		   strcmp(error_code, "timeout") == 0 || strcmp(error_code, "tool_use_failed") == 0;
}

/* For a body or an event.  Some servers send an empty "error" with a good reply. */
bool
reports_error(const Json *body)
{
	return json_length(json_get(body, "error")) > 0 || !is_blank(json_get_string(body, "error")) ||
		   text_equal(json_get_string(body, "object"), "error");
}

/* The object that holds the error's code and message. */
static const Json *
find_error(const Json *body)
{
	const Json *holder = json_is(body, JSON_KIND_ARRAY) ? json_at(body, 0) : body;
	const Json *error = json_get(holder, "error");

	return json_is(error, JSON_KIND_OBJECT) ? error : holder;
}

static const char *
error_message(const Json *error)
{
	static const char *const keys[] = {"message", "error", "detail", "Message"};
	const Json *upstream = json_get(json_get(error, "metadata"), "raw");
	const Json *message = NULL;

	for (size_t i = 0; i < lengthof(keys) && message == NULL; i++)
		message = json_get(error, keys[i]);
	if (message && upstream)
		return psprintf("%s: %s", json_display(message), json_display(upstream));
	return json_display(message ? message : error);
}

/* For an error that came with a status of success. */
void
reply_fail_with_error(ModelReply *reply, const Json *holder)
{
	const Json *error = find_error(holder);
	const Json *code = json_get(error, "code");
	long status = code ? strtol(json_display(code), NULL, 10) : 0;
	const char *message = text_clip(error_message(error), MAX_ERROR_LENGTH);
	const char *error_code =
		classify(status >= 400 && status < 600 ? (int) status : 0, error, message);

	reply_fail(reply, error_code, message, is_transient(error_code));
}

/* The beginning of a body that is not JSON, on one line and without markup. */
static const char *
excerpt(const HttpReply *http)
{
	StringInfoData line;
	bool in_tag = false;

	initStringInfo(&line);
	for (size_t i = 0; i < http->body_length && line.len <= MAX_EXCERPT_LENGTH + 4; i++)
	{
		char c = http->body[i];

		in_tag |= c == '<';
		if (!in_tag && (unsigned char) c > ' ')
			appendStringInfoChar(&line, c);
		else if (line.len > 0 && line.data[line.len - 1] != ' ')
			appendStringInfoChar(&line, ' ');
		in_tag &= c != '>';
	}
	if (line.len == 0)
		return "(no text)";
	return text_clip(text_trim(text_clean(line.data, line.len)), MAX_EXCERPT_LENGTH);
}

/* "body" is NULL unless it was JSON. */
ModelReply *
failure_from_status(const HttpReply *http, const Json *body)
{
	const Json *error = find_error(body);
	const char *message = error ? text_clip(error_message(error), MAX_ERROR_LENGTH) : excerpt(http);
	const char *error_code = classify(http->status, error, message);
	ModelReply *reply = model_failure(error_code, psprintf("HTTP %d: %s", http->status, message),
									  is_transient(error_code));

	/*
	 * A failure is billed if the model wrote a call that the server refused, or if it went on
	 * working after a gateway timed out.
	 */
	reply->maybe_billed =
		strcmp(error_code, "tool_use_failed") == 0 || http->status == 504 || http->status == 524;
	return reply;
}

ModelReply *
failure_from_unreadable_body(const HttpReply *http, const char *problem)
{
	ModelReply *reply = reply_new();

	reply_fail(reply, "malformed",
			   psprintf("the reply is not JSON: %s It begins: %s", problem, excerpt(http)), true);
	return reply;
}

ModelReply *
failure_from_transport(const HttpReply *http)
{
	ModelReply *reply = reply_new();

	switch (http->outcome)
	{
		case HTTP_NOT_SENT:
		case HTTP_UNTRUSTED:
			return model_failure("unreachable", http->error, http->outcome == HTTP_NOT_SENT);
		case HTTP_UNAUTHORIZED:
			return model_failure("auth", http->error, false);
		case HTTP_DEFERRED:
			return model_failure(http->status == 0	   ? "unreachable"
								 : http->status == 429 ? "rate_limit"
													   : "server_error",
								 http->error, true);
		case HTTP_TOO_LARGE:
			reply_fail(reply, "reply_too_large", http->error, false);
			break;
		case HTTP_TIMED_OUT:
			reply_fail(reply, "timeout", http->error, true);
			break;
		case HTTP_BROKEN:
			/* Not "lost", which is our own fault and so spends no retry. */
			reply_fail(reply, "server_error", http->error, true);
			break;
		default:
			reply_fail(reply, "lost", http->error, true);
			break;
	}
	return reply;
}
