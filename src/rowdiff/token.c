/*
 * token.c
 *		Takes a text apart into words, and a word into times, UUIDs, digits and the rest.
 */
#include "postgres.h"

#include <math.h>

#include "utils/datetime.h"

#include "rowdiff/token.h"
#include "util/text.h"

/*
 * In a form, 9 is a digit, x a hexadecimal one, v one from 8 to b, T is a T or a space,
 * and + is either sign.
 */
static bool
fits_character(char form, char c)
{
	switch (form)
	{
		case '9':
			return isdigit((unsigned char) c);
		case 'x':
			return isxdigit((unsigned char) c);
		case 'T':
			return c == 'T' || c == ' ';
		case '+':
			return c == '+' || c == '-';
		case 'v':
			return c != '\0' && strchr("89abAB", c);
		default:
			return c == form;
	}
}

/* These three return the length of what the text begins with, or 0. */
static int
length_of_form(const char *text, const char *form)
{
	for (int i = 0; form[i]; i++)
	{
		if (!fits_character(form[i], text[i]))
			return 0;
	}
	return (int) strlen(form);
}

/* Without hyphens, only the version and the variant tell a UUID from any other digest. */
static int
length_of_uuid(const char *text)
{
	return Max(length_of_form(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
			   length_of_form(text, "xxxxxxxxxxxx4xxxvxxxxxxxxxxxxxxx"));
}

static int
length_of_time(const char *text)
{
	int length = length_of_form(text, "9999-99-99T99:99:99");
	int offset;

	if (length == 0)
		return length_of_form(text, "9999-99-99");
	if (length_of_form(text + length, ".9"))
		length += 1 + (int) strspn(text + length + 1, ASCII_DIGITS);
	offset = Max(length_of_form(text + length, "+99:99"), length_of_form(text + length, "+99"));
	return length + Max(offset, length_of_form(text + length, "Z"));
}

static int
length_of_token(const char *text)
{
	int length = Max(length_of_uuid(text), length_of_time(text));

	return length > 0 ? length : (int) strspn(text, ASCII_DIGITS);
}

static void
push_part(Json *parts, const char *start, const char *end)
{
	json_push(parts, json_new_string(pnstrdup(start, end - start)));
}

/* The space inside a timestamp does not end its word. */
Json *
token_split_words(const char *text)
{
	Json *words = json_new_array();
	const char *start = text;

	for (; *text; text += Max(length_of_time(text), 1))
	{
		if (*text != ' ')
			continue;
		push_part(words, start, text);
		start = text + 1;
	}
	push_part(words, start, text);
	return words;
}

Json *
token_split_word(const char *word)
{
	Json *tokens = json_new_array();

	while (*word)
	{
		const char *end = word + length_of_token(word);

		if (end == word)
		{
			while (*end && length_of_token(end) == 0)
				end++;
		}
		push_part(tokens, word, end);
		word = end;
	}
	return tokens;
}

bool
token_is_integer(const char *text)
{
	text += *text == '-';
	return *text && text[strspn(text, ASCII_DIGITS)] == '\0';
}

bool
token_is_uuid(const char *text)
{
	return *text && text[length_of_uuid(text)] == '\0';
}

List *
token_find_uuids(const char *text)
{
	List *uuids = NIL;

	for (; *text; text++)
	{
		if (length_of_uuid(text) > 0)
			uuids = lappend(uuids, pnstrdup(text, length_of_uuid(text)));
	}
	return uuids;
}

bool
token_read_time(const char *text, TimestampTz *time)
{
	int year = 0, month = 0, day = 0;
	int hour = 0, minute = 0, zone_hour = 0, zone_minute = 0;
	double second = 0;
	char sign = '+';

	if (*text == '\0' || text[length_of_time(text)] != '\0')
		return false;

	/* The form is known, and the widths rule out an overflow.  NOLINTNEXTLINE(cert-err34-c) */
	(void) sscanf(text, "%4d-%2d-%2d%*c%2d:%2d:%lf%c%2d:%2d", &year, &month, &day, &hour, &minute,
				  &second, &sign, &zone_hour, &zone_minute);
	minute += (sign == '-' ? 1 : -1) * (zone_hour * MINS_PER_HOUR + zone_minute);
	*time = (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY +
			hour * USECS_PER_HOUR + minute * USECS_PER_MINUTE + llround(second * USECS_PER_SEC);
	return true;
}
