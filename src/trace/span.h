/*
 * span.h
 *		Spans and their attributes in OTLP's JSON encoding.
 */
#ifndef HARNESS_TRACE_SPAN_H
#define HARNESS_TRACE_SPAN_H

#include "datatype/timestamp.h"

#include "json/json.h"

/* A model can make up a tool's name of any length, so names are cut to this. */
#define MAX_NAME_BYTES 256

typedef enum SpanKind
{
	SPAN_INTERNAL = 1,
	SPAN_CLIENT = 3
} SpanKind;

typedef struct SpanHead
{
	const char *trace_id;
	const char *span_id;
	const char *parent_span_id; /* NULL for a root */
	const char *name;
	SpanKind kind;
	int flags;
	TimestampTz start;
	TimestampTz end;
} SpanHead;

extern Json *span_new(const SpanHead *head);

/* "message" may be NULL. */
extern void span_fail(Json *span, const char *error_type, const char *message);

/* Returns the event, for its attributes, or NULL if the span has too many. */
extern Json *span_add_event(Json *span, const char *name, TimestampTz time);

/* These take a span, an event or a resource, and ignore a NULL value. */
extern void attribute_string(Json *owner, const char *key, const char *value);
extern void attribute_string_array(Json *owner, const char *key, const char *only_element);
extern void attribute_int(Json *owner, const char *key, int64 value);
extern void attribute_amount(Json *owner, const char *key, Numeric value);

/* The whole request. */
extern Json *span_export(Json *spans);

#endif /* HARNESS_TRACE_SPAN_H */
