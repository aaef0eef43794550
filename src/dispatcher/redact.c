/*
 * redact.c
 *		Blanks a request's secrets out of its reply.
 *
 * A reply may quote a key as it is, in a URL, in JSON or in HTML, and any of
 * those may be inside another.  A key may itself hold what looks like an
 * escape, such as "%25".  So both are unescaped as far as they go, and then
 * compared.
 *
 * Local servers are given keys such as "ollama" or "none", and a good answer
 * may use that word.  So a secret that could be a word is blanked only from
 * failures, and only where it stands as a word.
 */
#include "postgres.h"

#include <ctype.h>
#include <limits.h>

#include "lib/stringinfo.h"

#include "dispatcher/internal.h"
#include "json/json.h"
#include "model/model.h"
#include "model/trouble.h"
#include "util/compat.h"
#include "util/text.h"
#include "util/unescape.h"

#define BLANK "[redacted]"

/* Anything shorter hides nothing, and would match numbers and small words. */
#define SHORTEST_SECRET 4

/* From this length a secret is no word; from the shorter one, if it mixes letters and digits. */
#define DISTINCTIVE_LENGTH 16
#define DISTINCTIVE_MIXED_LENGTH 8

/*
 * Each layer of JSON doubles a text's backslashes, and this allows for three.
 * With no limit, a reply full of backslashes would take quadratic time.
 */
#define BACKSLASH_GROWTH 8

/* The letters and digits that follow the "\" or "%" of an escape, as in "\u0027" or "%25253D". */
#define LONGEST_ESCAPE_TAIL 8

/* How the start of a text compares with a secret. */
typedef struct Match
{
	const char *rest; /* what follows the secret; NULL if the text does not start with it */
	bool is_cut;	  /* the text ends so soon that more of it could change the result */
} Match;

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
is_word_character(int c)
{
	return c > 0 && c <= SCHAR_MAX && (isalnum(c) || c == '_');
}

/* An escape such as "\n" or "%20" ends in a letter or digit, and yet may stand between words. */
static bool
continues_word(const char *text, const char *at)
{
	const char *tail = at;
	Unescaped before;

	while (tail > text && at - tail < LONGEST_ESCAPE_TAIL && is_word_character(tail[-1]))
		tail--;
	if (tail == at || tail == text)
		return tail != at;
	if (tail[-1] == '\\' && tail + 1 == at)
		return strchr("bfnrt", *tail) == NULL;
	before = unescape_character(tail - 1, 0);
	return before.rest != at || is_word_character(before.value);
}

/* An escape in a secret, such as "%A9", must not match half of a multibyte character. */
static bool
is_same_character(const Unescaped *wanted, const Unescaped *found)
{
	return found->value == wanted->value &&
		   (!IS_HIGHBIT_SET(found->rest[-1]) || IS_HIGHBIT_SET(wanted->rest[-1]));
}

/* In JSON a lone backslash belongs to what follows, so it stays. */
static const char *
skip_backslashes(const char *text)
{
	for (;;)
	{
		Unescaped found = unescape_character(text, 0);

		if (text[0] == '\\' && text[1] == '\\')
			text += 2;
		else if (found.value == '\\' && found.rest > text + 1)
			text = found.rest;
		else
			return text;
	}
}

static Match
match_secret(const char *text, const char *secret)
{
	const char *after_last_escape = NULL;
	bool is_cut = false;

	while (*secret != '\0')
	{
		Unescaped wanted = unescape_character(secret, INT_MAX);
		Unescaped found = unescape_character(text, (wanted.backslashes + 1) * BACKSLASH_GROWTH - 1);

		is_cut |= found.is_cut;
		if (wanted.value == NO_CHARACTER)
			return (Match){skip_backslashes(text), is_cut};

		/* A secret may end in half an escape, such as "%4", and the next text may complete it. */
		if (wanted.is_cut && found.rest > text + 1)
			after_last_escape = found.rest;
		if (!is_same_character(&wanted, &found))
			return (Match){after_last_escape, is_cut};
		secret = wanted.rest;
		text = found.rest;
	}
	return (Match){text, is_cut};
}

static char
first_character(const char *secret)
{
	return (char) unescape_character(secret, INT_MAX).value;
}

/* A secret can begin only at its own first character, or at what may stand for that. */
static const char *
find_possible_start(const char *text, char first)
{
	const char starts[] = {'%', '\\', '&', '+', first, '\0'};

	return text + strcspn(text, starts);
}

/* To blank from the middle of JSON's "\\" would leave a reply that is not JSON. */
static size_t
distance_to_next_start(const char *text)
{
	return text[0] == '\\' && text[1] == '\\' ? 2 : 1;
}

/* Takes any bytes that a NUL follows, and returns the same pointer if nothing matches. */
static const char *
blank_secret(const char *text, size_t *length, const char *secret, bool as_word)
{
	const char *end = text + *length;
	const char *copied = text;
	char first = first_character(secret);
	StringInfoData result = {0};

	for (const char *next = text; (next = find_possible_start(next, first)) < end;)
	{
		const char *rest = match_secret(next, secret).rest;

		if (rest == NULL || rest == next ||
			(as_word && (continues_word(text, next) || is_word_character(*rest))))
		{
			next += distance_to_next_start(next);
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

static int
compare_longer_first(const ListCell *a, const ListCell *b)
{
	return (int) strlen(lfirst(b)) - (int) strlen(lfirst(a));
}

/* One secret may contain another.  With the shorter one blanked, the longer would not be found. */
static List *
secrets_longest_first(const List *secrets)
{
	List *sorted = NIL;

	foreach_ptr(char, secret, secrets)
	{
		if (is_worth_hiding(secret))
			sorted = lappend(sorted, secret);
	}
	list_sort(sorted, compare_longer_first);
	return sorted;
}

static bool
quotes_word(const HttpReply *reply, const char *secret)
{
	foreach_ptr(const char, header, reply->headers)
	{
		if (blank_in_string(header, secret, true) != header)
			return true;
	}
	return blank_in_string(reply->body, secret, true) != reply->body;
}

/* Few good replies quote a secret, so the rest are spared the parsing. */
static bool
is_failure_to_blank(const HttpReply *reply, const HttpRequest *request, const char *secret)
{
	if (reply->outcome != HTTP_ANSWERED || reply->status / 100 != 2)
		return true;
	if (!quotes_word(reply, secret))
		return false;

	/* Whatever is not a model's answer is quoted in the run's reason, in whichever form it came. */
	if (request->is_for_model)
		return model_read_http_reply(request->api, reply)->error_code != NULL;
	return trouble_is_in_body(reply);
}

/* The length of the string, number or other character that this part of valid JSON begins with. */
static size_t
json_token_length(const char *token)
{
	const char *end = token + 1;

	if (*token != '"')
		return Max(strspn(token, ASCII_DIGITS "+-.eE"), 1);
	while (*end != '"')
		end += *end == '\\' ? 2 : 1;
	return end + 1 - token;
}

/* BLANK is no JSON number, so a number that holds the secret is first made a string. */
static void
quote_numbers(HttpReply *reply, const char *secret)
{
	StringInfoData quoted;
	size_t length;

	if (secret[strspn(secret, ASCII_DIGITS)] != '\0' || strstr(reply->body, secret) == NULL ||
		strlen(reply->body) != reply->body_length ||
		json_parse(reply->body, reply->body_length, NULL) == NULL)
		return;

	initStringInfo(&quoted);
	for (const char *token = reply->body; *token != '\0'; token += length)
	{
		length = json_token_length(token);
		if (*token != '"' && memmem(token, length, secret, strlen(secret)) != NULL)
			appendStringInfo(&quoted, "\"%.*s\"", (int) length, token);
		else
			appendBinaryStringInfo(&quoted, token, (int) length);
	}
	reply->body = quoted.data;
	reply->body_length = quoted.len;
}

static void
blank_in_reply(HttpReply *reply, const char *secret)
{
	bool as_word = !is_distinctive(secret);
	ListCell *cell;

	quote_numbers(reply, secret);
	reply->body = blank_secret(reply->body, &reply->body_length, secret, as_word);
	if (reply->error != NULL)
		reply->error = blank_in_string(reply->error, secret, as_word);
	foreach(cell, reply->headers)
		lfirst(cell) = blank_in_string(lfirst(cell), secret, as_word);
}

/* For a reply that is known to be a failure, whatever its status. */
void
redact_failure(HttpReply *reply, const List *secrets)
{
	foreach_ptr(const char, secret, secrets_longest_first(secrets))
		blank_in_reply(reply, secret);
}

void
redact_reply(HttpReply *reply, const HttpRequest *request, const List *secrets)
{
	foreach_ptr(const char, secret, secrets_longest_first(secrets))
	{
		if (is_distinctive(secret) || is_failure_to_blank(reply, request, secret))
			blank_in_reply(reply, secret);
	}
}

/* How much of the text comes before anything that more text could turn into the secret. */
static size_t
length_before_cut_secret(const char *text, const char *secret)
{
	char first = first_character(secret);
	const char *next = find_possible_start(text, first);

	while (*next != '\0' && !match_secret(next, secret).is_cut)
		next = find_possible_start(next + distance_to_next_start(next), first);
	return next - text;
}

/*
 * Blanks a model's text that is still arriving.  Returns how much of it is
 * safe to show: the rest may be the beginning of a secret.
 */
size_t
redact_so_far(StringInfo text, const List *secrets)
{
	char *safe = pstrdup(text->data);
	const char *held = "";

	/* What is held for a longer secret must stay as it is, so the shorter ones do not see it. */
	foreach_ptr(const char, secret, secrets_longest_first(secrets))
	{
		char *cut;

		if (!is_distinctive(secret))
			continue;
		safe = blank_in_string(safe, secret, false);
		cut = safe + length_before_cut_secret(safe, secret);
		held = psprintf("%s%s", cut, held);
		*cut = '\0';
	}
	resetStringInfo(text);
	appendStringInfo(text, "%s%s", safe, held);
	return strlen(safe);
}
