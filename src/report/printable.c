/*
 * printable.c
 *		Text from outside, made fit to be shown to a person.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "report/printable.h"
#include "util/text.h"

/* What moves a terminal's cursor, breaks a line, or turns the direction of writing. */
static bool
is_control(pg_wchar c)
{
	return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
		   (c >= 0x2066 && c <= 0x2069);
}

char *
printable(const char *text, size_t limit, const char *kept)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const char *at = text_clip(text, limit); *at;
		 at += pg_utf_mblen((const unsigned char *) at))
	{
		if (is_control(utf8_to_unicode((const unsigned char *) at)) && !strchr(kept, *at))
			appendStringInfoChar(&out, ' ');
		else
			appendBinaryStringInfo(&out, at, pg_utf_mblen((const unsigned char *) at));
	}
	return out.data;
}
