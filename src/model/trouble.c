/*
 * trouble.c
 *		Tells a server's passing trouble from a mistake, and reads the wait that it asks for.
 */
#include "postgres.h"

#include <math.h>

#include "utils/formatting.h"

#include "model/provider.h"
#include "model/trouble.h"
#include "util/text.h"

/* The dispatcher reads errors too, and must not be kept from its sockets by a huge one. */
#define MAX_ERROR_BYTES 65536

/* DeepSeek's reason for stopping when it is overloaded. */
#define OVERLOADED_STOP "insufficient_system_resource"

/* After each of these, an error's text may give a wait. */
static const char *const wait_phrases[] = {
	"try again in ",  "try again after ", "retry in ",		 "retry after ",
	"please wait ",	  "\"retry_after\":", "\"retryafter\":", "\"retry_after_seconds\":",
	"\"retrydelay\":"};

/* Each unit's names, separated by spaces. */
static const struct
{
	const char *names;
	double ms;
} units[] = {
	{"ms msec millis millisecond milliseconds", 1},
	{"s sec secs second seconds", 1000},
	{"m min mins minute minutes", 60 * 1000},
	{"h hr hrs hour hours", 3600 * 1000},
	{"day days", 24 * 3600 * 1000},
};

/* These may stand before a number or a unit. */
static const char *const fillers[] = {"about ", "approximately ", "at least ", "~",
									  ", ",		"and ",			  "more "};

static bool
says_unavailable(int status)
{
	/* 529 is Anthropic's, and 521 to 523 are Cloudflare's for a server that it cannot reach. */
	return status == 502 || status == 503 || status == 529 || (status >= 521 && status <= 523);
}

/* A gateway may put up its maintenance page with a status of success. */
static bool
is_page(const HttpReply *http)
{
	return http->outcome == HTTP_ANSWERED && http->status == 200 && *skip_space(http->body) == '<';
}

Trouble
trouble_of_reply(const HttpReply *http, const ModelReply *reply)
{
	if (!reply->retryable)
		return TROUBLE_NONE;
	if (text_equal(reply->error_code, "rate_limit"))
		return TROUBLE_RATE_LIMIT;
	if (http->outcome == HTTP_DEFERRED || http->lacked_memory ||
		(http->outcome == HTTP_ANSWERED && says_unavailable(http->status)))
		return TROUBLE_OUTAGE;
	if (text_equal(reply->error_code, "server_error") || text_equal(reply->error_code, "timeout") ||
		text_equal(reply->error_code, "unreachable") || is_page(http))
		return TROUBLE_POSSIBLE;
	return TROUBLE_NONE;
}

static const Json *
parse_error(const HttpReply *http)
{
	return http->body_length <= MAX_ERROR_BYTES ? json_parse(http->body, http->body_length, NULL)
												: NULL;
}

/* Most answers have no such member, or a null one, and are spared the parsing. */
static bool
may_hold_error(const char *body)
{
	const char *key = "\"error\"";

	for (const char *at = strstr(body, key); at != NULL; at = strstr(at + 1, key))
	{
		const char *colon = skip_space(at + strlen(key));

		if (*colon == ':' && *skip_space(colon + 1) != 'n')
			return true;
	}
	return strstr(body, "\"" OVERLOADED_STOP "\"") != NULL;
}

/*
 * Some gateways send their status before they know it, and put the error in the body or its
 * choice.
 */
static ModelReply *
failure_within_success(const HttpReply *http)
{
	const Json *body = may_hold_error(http->body) ? parse_error(http) : NULL;
	const Json *choice = json_at(json_get(body, "choices"), 0);
	const Json *holder = json_get(choice, "error") ? choice : body;
	const Json *error = json_get(holder, "error");
	ModelReply *reply = reply_new();

	if (json_is(error, JSON_KIND_OBJECT) || !is_blank(json_as_string(error)))
		reply_fail_with_error(reply, holder);
	else if (text_equal(json_get_string(choice, "finish_reason"), OVERLOADED_STOP))
		reply_read_stop(reply, OVERLOADED_STOP, NULL);
	return reply->error_code ? reply : NULL;
}

bool
trouble_is_in_body(const HttpReply *http)
{
	const Json *body = parse_error(http);

	return reports_error(body) || reports_error(json_at(json_get(body, "choices"), 0)) ||
		   json_length(json_get(body, "errors")) > 0 ||
		   json_get_bool(json_get(body, "result"), "isError");
}

Trouble
trouble_at_a_glance(const HttpReply *http, bool *is_answer)
{
	const ModelReply *failure;

	if (http->outcome != HTTP_ANSWERED)
		failure = failure_from_transport(http);
	else if (http->status / 100 != 2)
		failure = failure_from_status(http, parse_error(http));
	else if (is_page(http))
		failure = failure_from_unreadable_body(http, "It is a page.");
	else
		failure = failure_within_success(http);

	*is_answer = failure == NULL;
	if (failure == NULL || text_equal(http_reply_header(http, "x-should-retry"), "false"))
		return TROUBLE_NONE;
	return trouble_of_reply(http, failure);
}

static double
unit_ms(const char *text)
{
	const char *word = pnstrdup(text, strspn(text, ASCII_LETTERS));

	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (names_contain(names_split(units[i].names, ' '), word))
			return units[i].ms;
	}
	return 0;
}

static const char *
skip_fillers(const char *text)
{
	for (size_t i = 0; i < lengthof(fillers); i++)
	{
		if (after_prefix(text, fillers[i]))
			text += strlen(fillers[i]);
	}
	return text;
}

/* Reads "20ms", "1m30.5s", "7 seconds", or a number of seconds that ends a JSON member. */
static double
read_duration_ms(const char *text)
{
	double total = -1;

	text = skip_fillers(text + strspn(text, " \""));
	while (isdigit((unsigned char) *text))
	{
		char *end;
		double number = strtod(text, &end);
		double unit;

		text = end + strspn(end, " \r\n");
		if (total < 0 && *text != '\0' && strchr(",}\"", *text))
			return number * 1000;
		text = skip_fillers(text);
		unit = unit_ms(text);
		if (unit == 0)
			break;
		total = Max(total, 0) + number * unit;
		text += strspn(text, ASCII_LETTERS);
		text = skip_fillers(text + strspn(text, " "));
	}
	return total;
}

/* Gemini names its wait only in the body, and others only in their message.  The longest counts. */
int64
trouble_stated_wait_ms(const HttpReply *http)
{
	int64 in_header = http_retry_after_ms(http);
	const char *text = asc_tolower(http->body, Min(http->body_length, MAX_ERROR_BYTES));
	double wait_ms = (double) in_header;

	if (in_header > 0)
		return in_header;
	for (size_t i = 0; i < lengthof(wait_phrases); i++)
	{
		const char *found = strstr(text, wait_phrases[i]);

		if (found != NULL)
			wait_ms = Max(wait_ms, read_duration_ms(found + strlen(wait_phrases[i])));
	}
	return (int64) ceil(Min(wait_ms, HTTP_LONGEST_WAIT_MS));
}
