/*
 * html.c
 *		Writes HTML so that text stays text.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "page/html.h"
#include "report/printable.h"

struct Html
{
	StringInfoData out;
	size_t limit;
};

Html *
html_begin(size_t limit)
{
	Html *html = palloc(sizeof(Html));

	initStringInfo(&html->out);
	html->limit = limit;
	return html;
}

void
html_set_limit(Html *html, size_t limit)
{
	html->limit = limit;
}

char *
html_end(Html *html)
{
	return html->out.data;
}

static void
append_escaped(Html *html, const char *text)
{
	char *shown = printable(text ? text : "", html->limit, "\n\t");

	for (const char *at = shown; *at; at++)
	{
		if (strchr("&<>\"'", *at))
			appendStringInfo(&html->out, "&#%d;", *at);
		else
			appendStringInfoChar(&html->out, *at);
	}
	pfree(shown);
}

void
html_put_literal(Html *html, const char *markup, ...)
{
	StringInfo out = &html->out;
	const char *percent;
	va_list values;

	CHECK_FOR_INTERRUPTS();
	va_start(values, markup);
	while ((percent = strchr(markup, '%')) != NULL)
	{
		const char *conversion = percent + 1 + strspn(percent + 1, ".0123456789l");

		appendBinaryStringInfo(out, markup, (int) (percent - markup));
		if (percent[1] == '%')
			appendStringInfoChar(out, '%');
		else if (percent[1] == 's')
			append_escaped(html, va_arg(values, const char *));
		else if (percent[1] == 'd')
			appendStringInfo(out, "%d", va_arg(values, int));
		else if (percent[1] == 'l' && *conversion == 'd')
			appendStringInfo(out, INT64_FORMAT, va_arg(values, int64));
		else if (percent[1] == '.' && *conversion == 'f')
			appendStringInfo(out, "%.*f", percent[2] - '0', va_arg(values, double));
		else
			elog(ERROR, "unsupported conversion in markup: %s", percent);
		markup = conversion + 1;
	}
	va_end(values);
	appendStringInfoString(out, markup);
}
