/*
 * target_text.c
 *		Plain text: a secret and what quotes it, a row's value, a traceparent, a button's value.
 */
#include "postgres.h"

#include "dispatcher/internal.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "hook/button.h"
#include "rowdiff/token.h"
#include "trace/context.h"
#include "util/text.h"
#include "fuzz.h"

/* A shorter secret may be taken for a word, and left in an answer. */
#define DISTINCTIVE_LENGTH 16

/* What followers see of a text that arrives in pieces of this size. */
static const char *
show_in_pieces(const char *text, const List *secrets, size_t piece)
{
	StringInfo shown = makeStringInfo();
	StringInfo held = makeStringInfo();
	size_t length = strlen(text);

	for (size_t at = 0; at < length; at += piece)
	{
		int safe;

		appendBinaryStringInfo(held, text + at, (int) Min(piece, length - at));
		safe = (int) redact_so_far(held, secrets);
		require(safe <= held->len);
		appendBinaryStringInfo(shown, held->data, safe);
		held->len -= safe;
		memmove(held->data, held->data + safe, held->len + 1);
	}
	return shown->data;
}

static void
examine_quotation(const char *secret, const char *spelling, const char *around)
{
	const char *text = psprintf("%s%s%s", around, spelling, around);
	List *secrets = list_make1(unconstify(char *, secret));
	HttpReply failure = {HTTP_ANSWERED, .status = 401, .body = text, .body_length = strlen(text)};
	HttpReply success = {HTTP_ANSWERED, .status = 200, .body = text, .body_length = strlen(text)};

	redact_failure(&failure, secrets);
	require(strlen(failure.body) == failure.body_length);
	require_storable_text(failure.body);
	redact_reply(&success, &(HttpRequest){0}, secrets);

	/* A secret with a bracket could be spelt anew by the end of "[redacted]". */
	if (strlen(secret) < DISTINCTIVE_LENGTH || strpbrk(secret, "[]") != NULL)
		return;
	require(strstr(failure.body, spelling) == NULL);
	require(strstr(show_in_pieces(text, secrets, 1), spelling) == NULL);
	require(strstr(show_in_pieces(text, secrets, 2 + strlen(text) % 23), spelling) == NULL);
}

static const char *
escape_as_json(const char *text)
{
	const char *quoted = json_write(json_new_string(text));

	return pnstrdup(quoted + 1, strlen(quoted) - 2);
}

/* Some servers encode "/" and leave the rest as it is. */
static const char *
spell_slashes(const char *text, const char *spelling)
{
	StringInfo out = makeStringInfo();

	for (const char *c = text; *c; c++)
	{
		if (*c == '/')
			appendStringInfoString(out, spelling);
		else
			appendStringInfoChar(out, *c);
	}
	return out->data;
}

/* JSON stays JSON when a secret of digits is blanked from its numbers. */
static void
examine_numbers(const char *name, const char *around)
{
	static char secret[] = "1234567890123456";
	const char *text = psprintf("{\"%s\": [%s, %s]}", escape_as_json(name), around, secret);
	HttpReply reply = {HTTP_ANSWERED, .status = 200, .body = text, .body_length = strlen(text)};

	redact_failure(&reply, list_make1(secret));
	require(strstr(reply.body, secret) == NULL);
	if (json_parse(text, strlen(text), NULL) != NULL && strchr(text, '\\') == NULL)
		require(json_parse(reply.body, reply.body_length, NULL) != NULL);
}

/* The first line is a secret, and the rest stands on both sides of it. */
static void
examine_redaction(Bytes input)
{
	const char *secret = text_clip(take_until(&input, "\n").data, 64);
	const char *around = text_clip(text_clean(input.data, input.length), 256);

	if (!endpoint_is_header_value(secret))
		return;
	examine_numbers(secret, around);
	examine_quotation(secret, secret, around);
	examine_quotation(secret, url_escape(secret), around);
	examine_quotation(secret, url_escape(url_escape(secret)), around);
	examine_quotation(secret, url_escape(escape_as_json(secret)), around);
	examine_quotation(secret, url_escape(spell_slashes(secret, "&#x2F;")), around);
	examine_quotation(secret, spell_slashes(secret, "%2F"), around);
	examine_quotation(secret, escape_as_json(secret), around);
	examine_quotation(secret, spell_slashes(escape_as_json(secret), "\\u002F"), around);
	examine_quotation(secret, escape_as_json(escape_as_json(secret)), around);
}

static void
examine_tokens(const char *text)
{
	List *words = json_as_names(token_split_words(text));
	TimestampTz time;

	require(text_equal(names_join(words, " "), text));
	foreach_ptr(const char, word, words)
	{
		List *tokens = json_as_names(token_split_word(word));

		require(text_equal(names_join(tokens, ""), word));
		foreach_ptr(const char, token, tokens)
		{
			require_storable_text(token);
			require(!token_read_time(token, &time) || !token_is_integer(token));
		}
	}
	foreach_ptr(const char, uuid, token_find_uuids(text))
		require(token_is_uuid(uuid) && strstr(text, uuid) != NULL);
}

static const char *
pass_on(const char *traceparent)
{
	Run run = {.contract_json = json_set_string(json_new_object(), "traceparent", traceparent)};

	return trace_parent_below(&run, 1);
}

/* What we pass on stays in the caller's trace, and is valid itself. */
static void
examine_traceparent(const char *text)
{
	const char *ours = pass_on(text);

	if (ours == NULL)
		return;
	require(strncmp(ours + strlen("00-"), text + strlen("00-"), 32) == 0);
	require(text_equal(pass_on(ours), ours));
}

void
fuzz_text(Bytes input)
{
	const char *text = text_clean(input.data, input.length);
	Button button;

	examine_redaction((Bytes){text, strlen(text)});
	examine_tokens(text);
	examine_traceparent(text);

	/* This database has no approvals, so it has made no button. */
	require(!button_read(text, &button));
}
