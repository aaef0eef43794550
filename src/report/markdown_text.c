/*
 * markdown_text.c
 *		Writes text from outside into Markdown so that it stays text.
 *
 * Escaping with backslashes is not enough: renderers make links of bare addresses,
 * escaped or not.  They interpret nothing in a code span, so whatever is not a plain
 * word is put in one.
 */
#include "postgres.h"

#include "report/markdown_text.h"
#include "report/printable.h"

#define SHORTEST_FENCE 3

/* More backticks than the text has in a row, and no fewer than "least". */
static char *
fence_for(const char *text, size_t least)
{
	size_t length = least;

	for (const char *at = strchr(text, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
		length = Max(length, strspn(at, "`") + 1);
	return memset(palloc0(length + 1), '`', length);
}

static void
append_span(StringInfo out, const char *text)
{
	const char *fence = fence_for(text, 1);
	const char *padding = fence[1] != '\0' || *text == '\0' ? " " : "";

	appendStringInfo(out, "%s%s%s%s%s", fence, padding, text, padding, fence);
}

static bool
is_letter(char c)
{
	return IS_HIGHBIT_SET(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A full stop before a letter may be in a host's name, and a colon in an address. */
static bool
is_plain(const char *word)
{
	for (const char *at = word; *at; at++)
	{
		bool ends_word = at[strspn(at, ".,;:!?)\"'")] == '\0';
		bool is_decimal_point = *at == '.' && at > word && !is_letter(at[-1]) && !is_letter(at[1]);

		if (ends_word)
			return true;
		if (!is_letter(*at) && !is_decimal_point && !strchr("0123456789,;?()\"'%/+-", *at))
			return false;
	}
	return true;
}

void
markdown_prose(StringInfo out, const char *text, size_t limit)
{
	const char *at = printable(text, limit, "");
	const char *separator = "";

	while (*(at += strspn(at, " ")) != '\0')
	{
		char *word = pnstrdup(at, strcspn(at, " "));

		appendStringInfoString(out, separator);
		if (is_plain(word))
			appendStringInfoString(out, word);
		else
			append_span(out, word);
		at += strlen(word);
		separator = " ";
	}
}

void
markdown_code(StringInfo out, const char *text, size_t limit)
{
	append_span(out, printable(text, limit, ""));
}

void
markdown_block(StringInfo out, const char *text, size_t limit)
{
	const char *shown = printable(text, limit, "\n\t");
	const char *fence = fence_for(shown, SHORTEST_FENCE);

	appendStringInfo(out, "%stext\n%s\n%s\n", fence, shown, fence);
}
