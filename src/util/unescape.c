/*
 * unescape.c
 *		Reads a character through the escapes of URLs, JSON and HTML.
 *
 * This is for comparing texts when nobody says how they were escaped, or how
 * often.  So "/", "%2F", "%252F", "\/", "%5C%2F" and "&#x2F;" all read as "/".
 */
#include "postgres.h"

#include <ctype.h>

#include "util/unescape.h"

#define MAX_DIGITS 4

/* How deep entities may stand in entities.  With no limit, "&&&&..." would exhaust the stack. */
#define MAX_DEPTH 3

typedef struct Cursor
{
	const char *at;
	bool met_end;
	int depth;
} Cursor;

/* HTML's names for punctuation.  The first that fits is taken, so "commat" precedes "comma". */
static const struct
{
	const char *name;
	char value;
} entities[] = {
	{"amp", '&'},	 {"lt", '<'},	  {"gt", '>'},	  {"quot", '"'},   {"apos", '\''},
	{"sol", '/'},	 {"bsol", '\\'},  {"plus", '+'},  {"equals", '='}, {"lowbar", '_'},
	{"period", '.'}, {"commat", '@'}, {"comma", ','}, {"colon", ':'},  {"semi", ';'},
	{"excl", '!'},	 {"quest", '?'},  {"num", '#'},	  {"dollar", '$'}, {"percnt", '%'},
	{"ast", '*'},	 {"Hat", '^'},	  {"grave", '`'}, {"vert", '|'},   {"lpar", '('},
	{"rpar", ')'},	 {"lbrack", '['}, {"rsqb", ']'},  {"lbrace", '{'}, {"rcub", '}'},
};

static int take_character(Cursor *cursor);

static bool
take_word(Cursor *cursor, const char *word)
{
	size_t length = 0;

	for (; word[length] != '\0'; length++)
	{
		if (cursor->at[length] != word[length])
		{
			cursor->met_end |= cursor->at[length] == '\0';
			return false;
		}
	}
	cursor->at += length;
	return true;
}

static int
take_number(Cursor *cursor, int base, int min_digits, int max_digits)
{
	char digits[MAX_DIGITS + 1] = "";
	int count = 0;

	for (; count < max_digits; count++)
	{
		unsigned char digit = *cursor->at;

		cursor->met_end |= digit == '\0';
		if (!(base == 16 ? isxdigit(digit) : isdigit(digit)))
			break;
		digits[count] = *cursor->at++;
	}
	return count >= min_digits ? (int) strtol(digits, NULL, base) : NO_CHARACTER;
}

/* When HTML is escaped again, the "#" and ";" of its entities may be escaped in turn. */
static bool
take_punctuation(Cursor *cursor, char mark)
{
	Cursor inner = {cursor->at, .depth = cursor->depth + 1};
	int value = inner.depth <= MAX_DEPTH ? take_character(&inner) : NO_CHARACTER;

	cursor->met_end |= inner.met_end;
	if (value == mark)
		cursor->at = inner.at;
	return value == mark;
}

static int
take_entity(Cursor *cursor)
{
	int value = NO_CHARACTER;

	if (take_punctuation(cursor, '#'))
	{
		int base = take_word(cursor, "x") || take_word(cursor, "X") ? 16 : 10;

		value = take_number(cursor, base, 1, MAX_DIGITS);
	}
	else if (isalpha((unsigned char) *cursor->at))
	{
		for (size_t i = 0; i < lengthof(entities) && value == NO_CHARACTER; i++)
		{
			if (take_word(cursor, entities[i].name))
				value = (unsigned char) entities[i].value;
		}
	}
	return value != NO_CHARACTER && take_punctuation(cursor, ';') ? value : NO_CHARACTER;
}

/* The value of the escape that this character opens, if it opens one. */
static int
take_escape(Cursor *cursor, int opener)
{
	switch (opener)
	{
		case '%':
			return take_number(cursor, 16, 2, 2);
		case '\\':
			return take_word(cursor, "u") ? take_number(cursor, 16, 4, 4) : NO_CHARACTER;
		case '&':
			return take_entity(cursor);
		default:
			return NO_CHARACTER;
	}
}

/* The value of one escape may open the next: "%252F" is "%" and "2F", and so "/". */
static int
take_character(Cursor *cursor)
{
	int value = (unsigned char) *cursor->at;

	if (value == '\0')
	{
		cursor->met_end = true;
		return NO_CHARACTER;
	}
	cursor->at++;
	for (;;)
	{
		const char *start = cursor->at;
		int inner = take_escape(cursor, value);

		if (inner == NO_CHARACTER)
		{
			cursor->at = start;
			return value;
		}
		value = inner;
	}
}

Unescaped
unescape_character(const char *text, int max_backslashes)
{
	Cursor cursor = {text};
	int backslashes = 0;
	int value = take_character(&cursor);

	for (; value == '\\' && backslashes < max_backslashes; backslashes++)
		value = take_character(&cursor);

	/* A form writes a space as "+". */
	return (Unescaped){value == '+' ? ' ' : value, backslashes, cursor.met_end, cursor.at};
}
