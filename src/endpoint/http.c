/*
 * http.c
 *		Reading, failing and copying a reply.
 */
#include "postgres.h"

#include <curl/curl.h>
#include <math.h>
#include <time.h>

#include "endpoint/http.h"
#include "util/compat.h"
#include "util/text.h"

bool
http_was_returned(const HttpReply *reply)
{
	return reply->outcome == HTTP_PAUSED || reply->outcome == HTTP_STALE_TOKEN;
}

const char *
http_reply_header(const HttpReply *reply, const char *name)
{
	size_t length = strlen(name);

	foreach_ptr(const char, header, reply->headers)
	{
		if (strncmp(header, name, length) == 0 && header[length] == ':')
			return header + length + 1 + strspn(header + length + 1, " \t");
	}
	return NULL;
}

/* Returns a negative value unless the text is a non-negative number. */
static double
parse_wait(const char *text)
{
	char *end;
	double number;

	if (text == NULL)
		return -1;
	number = strtod(text, &end);
	return end == text || *end != '\0' || isnan(number) ? -1 : number;
}

/* Counts from the sender's own clock if it shows it, since ours may differ. */
static double
seconds_until(const HttpReply *reply, const char *date)
{
	const char *sent = http_reply_header(reply, "date");
	time_t now = sent ? curl_getdate(sent, NULL) : -1;
	time_t then = curl_getdate(date, NULL);

	if (then == -1)
		return -1;
	return Max(difftime(then, now == -1 ? time(NULL) : now), 0);
}

int64
http_retry_after_ms(const HttpReply *reply)
{
	const char *retry_after = http_reply_header(reply, "retry-after");
	double seconds = parse_wait(retry_after);
	double wait_ms = parse_wait(http_reply_header(reply, "retry-after-ms"));

	if (retry_after != NULL && seconds < 0)
		seconds = seconds_until(reply, retry_after);

	/* Where both are sent they can disagree, and the longer wait satisfies both. */
	wait_ms = Max(wait_ms, seconds * 1000);
	return wait_ms < 0 ? -1 : (int64) ceil(Min(wait_ms, HTTP_LONGEST_WAIT_MS));
}

void
http_fail_reply(HttpReply *reply, HttpOutcome outcome, const char *error)
{
	reply->outcome = outcome;
	reply->error = error;
	reply->body = "";
	reply->body_length = 0;
}

HttpReply *
http_copy_reply(const HttpReply *reply)
{
	HttpReply *copy = palloc(sizeof(HttpReply));

	*copy = *reply;
	copy->error = text_copy(reply->error);
	copy->body = memcpy(palloc0(reply->body_length + 1), reply->body, reply->body_length);
	copy->headers = NIL;
	foreach_ptr(const char, header, reply->headers)
		copy->headers = lappend(copy->headers, pstrdup(header));
	return copy;
}
