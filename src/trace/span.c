/*
 * span.c
 *		Spans and their attributes in OTLP's JSON encoding.
 */
#include "postgres.h"

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "trace/span.h"
#include "util/text.h"

#define SPAN_STATUS_ERROR 2

/* The default of OpenTelemetry's own SDKs. */
#define MAX_EVENTS 128

/* A 64-bit integer is written as a string. */
static Json *
long_integer(int64 value)
{
	return json_new_string(psprintf(INT64_FORMAT, value));
}

static Json *
unix_nanoseconds(TimestampTz time)
{
	return long_integer((time + (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY) * 1000);
}

static Json *
object_with(const char *key, const Json *value)
{
	return json_set(json_new_object(), key, value);
}

static Json *
array_with(const Json *value)
{
	return json_push(json_new_array(), value);
}

static void
push_member(Json *owner, const char *key, const Json *value)
{
	if (json_get(owner, key))
		json_push(json_get(owner, key), value);
	else
		json_set(owner, key, array_with(value));
}

static void
add_attribute(Json *owner, const char *key, const char *type, const Json *value)
{
	if (value != NULL)
		push_member(
			owner, "attributes",
			json_set(object_with("key", json_new_string(key)), "value", object_with(type, value)));
}

void
attribute_string(Json *owner, const char *key, const char *value)
{
	add_attribute(owner, key, "stringValue", json_new_string(value));
}

void
attribute_string_array(Json *owner, const char *key, const char *only_element)
{
	if (only_element != NULL)
		add_attribute(owner, key, "arrayValue",
					  object_with("values", array_with(object_with(
												"stringValue", json_new_string(only_element)))));
}

void
attribute_int(Json *owner, const char *key, int64 value)
{
	add_attribute(owner, key, "intValue", long_integer(value));
}

void
attribute_amount(Json *owner, const char *key, Numeric value)
{
	add_attribute(owner, key, "doubleValue", json_new_numeric(value));
}

Json *
span_new(const SpanHead *head)
{
	Json *span = object_with("traceId", json_new_string(head->trace_id));

	json_set_string(span, "spanId", head->span_id);
	json_set_string(span, "parentSpanId", head->parent_span_id);
	json_set_int(span, "flags", head->flags);
	json_set_string(span, "name", text_clip(head->name, MAX_NAME_BYTES));
	json_set_int(span, "kind", head->kind);
	json_set(span, "startTimeUnixNano", unix_nanoseconds(head->start));
	return json_set(span, "endTimeUnixNano", unix_nanoseconds(Max(head->end, head->start)));
}

void
span_fail(Json *span, const char *error_type, const char *message)
{
	attribute_string(span, "error.type", error_type);
	json_set(
		span, "status",
		json_set_string(object_with("code", json_new_int(SPAN_STATUS_ERROR)), "message", message));
}

Json *
span_add_event(Json *span, const char *name, TimestampTz time)
{
	Json *event;

	if (json_length(json_get(span, "events")) >= MAX_EVENTS)
	{
		json_set_int(span, "droppedEventsCount", json_get_int(span, "droppedEventsCount", 0) + 1);
		return NULL;
	}
	event = json_set_string(object_with("timeUnixNano", unix_nanoseconds(time)), "name", name);
	push_member(span, "events", event);
	return event;
}

Json *
span_export(Json *spans)
{
	Json *resource = json_new_object();
	Json *scope = json_set_string(object_with("name", json_new_string("harness")), "version",
								  HARNESS_VERSION);
	Json *scope_spans = json_set(object_with("scope", scope), "spans", spans);

	attribute_string(resource, "service.name", "harness");
	attribute_string(resource, "service.version", HARNESS_VERSION);
	attribute_string(resource, "service.instance.id", *cluster_name ? cluster_name : NULL);
	attribute_string(resource, "db.namespace", get_database_name(MyDatabaseId));
	return object_with("resourceSpans",
					   array_with(json_set(object_with("resource", resource), "scopeSpans",
										   array_with(scope_spans))));
}
