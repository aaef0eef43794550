/*
 * redact.c
 *		Blanks a request's secrets out of its reply.
 *
 * A reply may quote a key as it is, percent-encoded, or in a JSON string,
 * which can itself be inside a JSON string.  So each of its characters is
 * matched in any of those spellings.
 *
 * Local servers are given keys such as "ollama" or "none", and a good answer
 * may use that word.  So a secret that could be a word is blanked only from
 * failures, and only where it stands as a word.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"

#include "dispatcher/internal.h"
#include "util/compat.h"

#define BLANK "[redacted]"

/* Anything shorter hides nothing, and would match numbers and small words. */
#define SHORTEST_SECRET 4

/* From this length a secret is no word; from the shorter one, if it mixes letters and digits. */
#define DISTINCTIVE_LENGTH 16
#define DISTINCTIVE_MIXED_LENGTH 8

/*
 * In a reply, "%25" may be the code of a key's "%", or three characters of
 * the key.  JSON's codes for a backslash and for "u" are as unclear.  So there
 * are several readings of a text.  Each lists the characters that it takes as
 * written, and never as a code.
 */
static const char *const readings[] = {"", "%", "\\u", "%\\u"};

static bool
reading_applies(const char *reading, const char *secret)
{
	return reading[0] == '\0' || strchr(secret, reading[0]) != NULL;
}

/* A header that only switches something on is no secret, and JSON has those words too. */
static bool
is_worth_hiding(const char *secret)
{
	return secret != NULL && strlen(secret) >= SHORTEST_SECRET && strcmp(secret, "true") != 0 &&
		   strcmp(secret, "false") != 0 && strcmp(secret, "null") != 0;
}

static bool
is_distinctive(const char *secret)
{
	size_t length = strlen(secret);
	bool letter = false;
	bool digit = false;

	for (const char *c = secret; *c; c++)
	{
		letter |= isalpha((unsigned char) *c) != 0;
		digit |= isdigit((unsigned char) *c) != 0;
	}
	return length >= (letter && digit ? DISTINCTIVE_MIXED_LENGTH : DISTINCTIVE_LENGTH);
}

static bool
is_word_character(char c)
{
	return isalnum((unsigned char) c) || c == '_';
}

/* Does the text start with that prefix, and then the character in two hexadecimal digits? */
static bool
is_coded(const char *text, const char *prefix, char c)
{
	static const unsigned char digits[] = "0123456789abcdef";
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 &&
		   pg_ascii_tolower(text[length]) == digits[(unsigned char) c >> 4] &&
		   pg_ascii_tolower(text[length + 1]) == digits[c & 0xF];
}

/* What follows the character, if the text starts with it in some spelling; otherwise NULL. */
static const char *
match_character(const char *text, char c, const char *reading)
{
	const char *unescaped = text + strspn(text, "\\");
	bool decodes = strchr(reading, c) == NULL;

	if (decodes && is_coded(unescaped, "%", c))
		return unescaped + strlen("%XX");
	if (decodes && unescaped > text && is_coded(unescaped, "u00", c))
		return unescaped + strlen("u00XX");

	/* Any number of backslashes may stand for this one; the next character takes them. */
	if (c == '\\')
		return text;
	return *unescaped == c ? unescaped + 1 : NULL;
}

static const char *
match_characters(const char *text, const char *secret, const char *reading)
{
	const char *rest = text;

	for (const char *c = secret; *c && rest != NULL; c++)
		rest = match_character(rest, *c, reading);
	return rest == text ? NULL : rest;
}

static const char *
match_secret(const char *text, const char *secret)
{
	size_t length = strlen(secret);
	const char *rest = strncmp(text, secret, length) == 0 ? text + length : NULL;

	for (size_t i = 0; i < lengthof(readings) && rest == NULL; i++)
	{
		if (reading_applies(readings[i], secret))
			rest = match_characters(text, secret, readings[i]);
	}
	return rest;
}

/* Takes any bytes that a NUL follows, and returns the same pointer if nothing matches. */
static const char *
blank_secret(const char *text, size_t *length, const char *secret, bool as_word)
{
	const char starts[] = {'\\', '%', secret[0], '\0'};
	const char *end = text + *length;
	const char *copied = text;
	StringInfoData result = {0};

	for (const char *next = text + strcspn(text, starts); next < end; next += strcspn(next, starts))
	{
		const char *rest = match_secret(next, secret);

		if (rest == NULL ||
			(as_word && ((next > text && is_word_character(next[-1])) || is_word_character(*rest))))
		{
			next += Max(strspn(next, "\\"), 1);
			continue;
		}
		if (result.data == NULL)
			initStringInfo(&result);
		appendBinaryStringInfo(&result, copied, (int) (next - copied));
		appendStringInfoString(&result, BLANK);
		next = copied = rest;
	}

	if (result.data == NULL)
		return text;
	appendBinaryStringInfo(&result, copied, (int) (end - copied));
	*length = result.len;
	return result.data;
}

static char *
blank_in_string(const char *string, const char *secret, bool as_word)
{
	size_t length = strlen(string);

	return unconstify(char *, blank_secret(string, &length, secret, as_word));
}

void
redact_reply(HttpReply *reply, const List *secrets)
{
	bool succeeded = reply->outcome == HTTP_ANSWERED && reply->status / 100 == 2;

	foreach_ptr(const char, secret, secrets)
	{
		bool as_word;
		ListCell *cell;

		if (!is_worth_hiding(secret))
			continue;
		as_word = !is_distinctive(secret);
		if (as_word && succeeded)
			continue;

		reply->body = blank_secret(reply->body, &reply->body_length, secret, as_word);
		if (reply->error != NULL)
			reply->error = blank_in_string(reply->error, secret, as_word);
		foreach(cell, reply->headers)
			lfirst(cell) = blank_in_string(lfirst(cell), secret, as_word);
	}
}

/* Does the text end before it is clear which character it begins with? */
static bool
ends_within_character(const char *text)
{
	const char *unescaped = text + strspn(text, "\\");
	size_t left = strnlen(unescaped, strlen("u00XX"));

	return left == 0 || (*unescaped == '%' && left < strlen("%XX")) ||
		   (unescaped > text && *unescaped == 'u' && left < strlen("u00XX"));
}

/* Could more text make this one begin with the secret? */
static bool
may_become_secret(const char *text, const char *secret, const char *reading)
{
	for (const char *c = secret; *c && text != NULL; c++)
	{
		if (ends_within_character(text))
			return true;
		text = match_character(text, *c, reading);
	}
	return false;
}

/* The first place before the limit where the secret may be beginning; otherwise the limit. */
static size_t
find_unfinished_secret(const char *text, size_t limit, const char *secret, const char *reading)
{
	for (size_t at = 0; at < limit; at += Max(strspn(text + at, "\\"), 1))
	{
		if (may_become_secret(text + at, secret, reading))
			return at;
	}
	return limit;
}

/*
 * Blanks a model's text that is still arriving.  Returns how much of it is
 * safe to show: the rest may be the beginning of a secret.
 */
size_t
redact_so_far(StringInfo text, const List *secrets)
{
	HttpReply reply = {HTTP_ANSWERED, .status = 200, .body = text->data, .body_length = text->len};
	size_t safe;

	redact_reply(&reply, secrets);
	if (reply.body != text->data)
	{
		resetStringInfo(text);
		appendStringInfoString(text, reply.body);
	}

	safe = text->len;
	foreach_ptr(const char, secret, secrets)
	{
		if (!is_worth_hiding(secret) || !is_distinctive(secret))
			continue;
		for (size_t i = 0; i < lengthof(readings); i++)
		{
			if (reading_applies(readings[i], secret))
				safe = find_unfinished_secret(text->data, safe, secret, readings[i]);
		}
	}
	return safe;
}
