/*
 * sse.h
 *		A parser of server-sent events, for a stream that arrives in pieces.
 */
#ifndef HARNESS_ENDPOINT_SSE_H
#define HARNESS_ENDPOINT_SSE_H

#include "lib/stringinfo.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct SseParser
{
	StringInfoData data;	/* of the event that sse_read() has just completed */
	StringInfoData last_id; /* of the last complete event that had one; may be empty */
	bool takes_named;		/* the caller sets it to get events of any name */
	int retry_ms;			/* -1 until the server says */

	StringInfoData line;
	StringInfoData id;
	bool is_message;
	bool is_complete;
	bool at_start;
	bool after_cr;
} SseParser;

extern void sse_init(SseParser *parser);

/* For a new connection: drops the unfinished event, and keeps last_id and retry_ms. */
extern void sse_restart(SseParser *parser);

/* Consumes bytes until a wanted event with data is complete (true), or up to "end". */
extern bool sse_read(SseParser *parser, const char **cursor, const char *end);

/* The bytes held for the current event. */
extern size_t sse_size(const SseParser *parser);

#endif /* HARNESS_ENDPOINT_SSE_H */
