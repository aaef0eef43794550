/*
 * sse.c
 *		A parser of server-sent events, for a stream that arrives in pieces.
 */
#include "postgres.h"

#include "endpoint/sse.h"

static void
assign(StringInfo target, const char *text)
{
	resetStringInfo(target);
	appendStringInfoString(target, text);
}

static void
begin_event(SseParser *parser)
{
	resetStringInfo(&parser->data);
	parser->is_message = true;
	parser->is_complete = false;
}

void
sse_restart(SseParser *parser)
{
	begin_event(parser);
	resetStringInfo(&parser->line);
	assign(&parser->id, parser->last_id.data);
	parser->at_start = true;
	parser->after_cr = false;
}

void
sse_init(SseParser *parser)
{
	initStringInfo(&parser->data);
	initStringInfo(&parser->last_id);
	initStringInfo(&parser->line);
	initStringInfo(&parser->id);
	parser->retry_ms = -1;
	parser->takes_named = false;
	sse_restart(parser);
}

/* The value may hold a NUL, and one follows it. */
static void
set_field(SseParser *parser, const char *name, const char *value, size_t length)
{
	if (strcmp(name, "data") == 0)
	{
		if (parser->data.len > 0)
			appendStringInfoChar(&parser->data, '\n');
		appendBinaryStringInfo(&parser->data, value, (int) length);
	}
	else if (strcmp(name, "event") == 0)
		parser->is_message = length == 0 || strcmp(value, "message") == 0;
	else if (strcmp(name, "id") == 0 && strlen(value) == length)
		assign(&parser->id, value);
	else if (strcmp(name, "retry") == 0 && length > 0 && strspn(value, "0123456789") == length)
		parser->retry_ms = (int) Min(strtod(value, NULL), PG_INT32_MAX);
}

static void
end_event(SseParser *parser)
{
	assign(&parser->last_id, parser->id.data);
	parser->is_complete = (parser->is_message || parser->takes_named) && parser->data.len > 0;
	if (!parser->is_complete)
		begin_event(parser);
}

static void
end_line(SseParser *parser)
{
	char *name = parser->line.data;
	char *end = name + parser->line.len;
	char *value;

	if (parser->at_start && strncmp(name, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		name += strlen(BYTE_ORDER_MARK);
	parser->at_start = false;

	value = memchr(name, ':', end - name);
	if (name == end)
		end_event(parser);
	else if (value == NULL)
		set_field(parser, name, "", 0);
	else
	{
		/* A comment is a field without a name. */
		*value++ = '\0';
		value += *value == ' ';
		set_field(parser, name, value, end - value);
	}
	resetStringInfo(&parser->line);
}

bool
sse_read(SseParser *parser, const char **cursor, const char *end)
{
	if (parser->is_complete)
		begin_event(parser);
	while (*cursor < end && !parser->is_complete)
	{
		char c = *(*cursor)++;

		if (c != '\r' && c != '\n')
			appendStringInfoCharMacro(&parser->line, c);
		else if (c == '\r' || !parser->after_cr)
			end_line(parser);
		parser->after_cr = c == '\r';
	}
	return parser->is_complete;
}

size_t
sse_size(const SseParser *parser)
{
	return (size_t) parser->data.len + parser->line.len;
}
