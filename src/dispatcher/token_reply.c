/*
 * token_reply.c
 *		Reads what an issuer of OAuth tokens has answered.
 */
#include "postgres.h"

#include "dispatcher/internal.h"
#include "endpoint/options.h"
#include "json/json.h"
#include "util/text.h"

#define MAX_QUOTED_BYTES 500

/*
 * For a token whose lifetime is not stated.  A wrong guess does little harm, since a token is
 * replaced as soon as it is refused.
 */
#define ASSUMED_LIFETIME_S 3600

/* A request may be sent at the last moment, and an MCP dialogue goes on for a while. */
#define RENEWAL_MARGIN_S 300

/* Some servers write the number as a string. */
static int64
usable_seconds(const Json *expires_in)
{
	double lifetime = expires_in ? strtod(json_display(expires_in), NULL) : 0;
	int64 seconds = lifetime > 0 ? (int64) Min(lifetime, SECS_PER_DAY) : ASSUMED_LIFETIME_S;

	return seconds - Min(RENEWAL_MARGIN_S, seconds / 2);
}

/* Only the members that describe an error are quoted, since any other might be a token. */
static const char *
describe_refusal(const HttpReply *reply, const Json *body)
{
	const char *error = json_get_string(body, "error");
	const char *description = json_get_string(body, "error_description");
	const char *location = http_reply_header(reply, "location");

	if (reply->outcome != HTTP_ANSWERED)
		return pstrdup(reply->error);
	if (reply->status / 100 == 3 && location != NULL)
		return psprintf("HTTP %d: the issuer redirects to %s, which is not followed", reply->status,
						text_clean(location, strcspn(location, "?#")));
	if (error == NULL && reply->status / 100 == 2)
		return "the reply has no usable \"access_token\"";

	/* Google's APIs and Okta have members of their own. */
	if (description == NULL)
		description = json_get_string(json_get(body, "error"), "message");
	if (description == NULL)
		description = json_get_string(body, "errorSummary");
	return psprintf("HTTP %d%s%s%s%s", reply->status, error ? ": " : "", error ? error : "",
					description ? ": " : "", description ? description : "");
}

static HttpOutcome
outcome_of_refusal(const HttpReply *reply, const Json *body)
{
	int status = reply->status;

	if (reply->outcome == HTTP_UNTRUSTED || reply->outcome == HTTP_UNAUTHORIZED)
		return reply->outcome;
	if (reply->outcome != HTTP_ANSWERED || status == 408 || status == 429 || status >= 500 ||
		text_equal(json_get_string(body, "error"), "temporarily_unavailable"))
		return HTTP_NOT_SENT;
	return HTTP_UNAUTHORIZED;
}

/* A refusal may quote the request's secrets, so they are blanked out of the reply. */
TokenReply
token_reply_read(HttpReply *reply, const List *secrets)
{
	const Json *body = json_parse(reply->body, reply->body_length, NULL);
	const char *value = reply->status / 100 == 2 ? json_get_string(body, "access_token") : NULL;

	if (value != NULL && endpoint_is_header_value(value))
		return (TokenReply){value, usable_seconds(json_get(body, "expires_in"))};

	/* Redact before clipping, since a secret that was cut in two would not be found. */
	redact_failure(reply, secrets);
	body = json_parse(reply->body, reply->body_length, NULL);
	return (TokenReply){.outcome = outcome_of_refusal(reply, body),
						.refusal = text_clip(describe_refusal(reply, body), MAX_QUOTED_BYTES)};
}
