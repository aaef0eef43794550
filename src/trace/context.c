/*
 * context.c
 *		Where a run stands in a trace, as W3C Trace Context has it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "endpoint/endpoint.h"
#include "remote/mcp.h"
#include "store/run.h"
#include "trace/context.h"
#include "util/text.h"

#define TRACE_ID_DIGITS 32
#define SPAN_ID_DIGITS 16

/*
 * Other nodes have runs of this id, but not from the same microsecond.  A copy
 * of the database has both, and another OID; a standby and pg_upgrade keep it.
 */
static char *
derive_id(const Run *run, const char *what, int64 id, int retries, int digits)
{
	const char *name = psprintf("%u " INT64_FORMAT " " INT64_FORMAT " %s " INT64_FORMAT " %d",
								MyDatabaseId, run->id, run->created_at, what, id, retries);

	return pnstrdup(text_sha256(name), digits);
}

char *
trace_run_span_id(const Run *run, int retries)
{
	return derive_id(run, "run", 0, retries, SPAN_ID_DIGITS);
}

char *
trace_step_span_id(const Run *run, int64 step_id, int retries)
{
	return derive_id(run, "step", step_id, retries, SPAN_ID_DIGITS);
}

char *
trace_call_span_id(const Run *run, int64 call_id)
{
	return derive_id(run, "call", call_id, 0, SPAN_ID_DIGITS);
}

static char *
span_id_below(const Run *run, int64 call_id)
{
	return call_id ? trace_call_span_id(run, call_id) : trace_run_span_id(run, 0);
}

/* Takes so many digits and the dash after them, if any.  NULL if something else is there. */
static char *
take_field(const char **cursor, size_t digits)
{
	const char *field = *cursor;

	if (strspn(field, "0123456789abcdef") != digits ||
		(field[digits] != '-' && field[digits] != '\0'))
		return NULL;
	*cursor += digits + (field[digits] == '-');
	return pnstrdup(field, digits);
}

static bool
is_id(const char *field)
{
	return field != NULL && field[strspn(field, "0")] != '\0';
}

static bool
read_traceparent(const Run *run, TraceContext *context)
{
	const char *cursor = json_get_string(run->contract_json, "traceparent");
	const char *version = cursor ? take_field(&cursor, 2) : NULL;
	const char *flags;

	if (version == NULL || strcmp(version, "ff") == 0)
		return false;
	context->trace_id = take_field(&cursor, TRACE_ID_DIGITS);
	context->parent_span_id = take_field(&cursor, SPAN_ID_DIGITS);
	flags = take_field(&cursor, 2);
	if (!is_id(context->trace_id) || !is_id(context->parent_span_id) || flags == NULL)
		return false;
	context->flags = (int) strtol(flags, NULL, 16) & (TRACE_SAMPLED | TRACE_RANDOM_ID);

	/* Only a later version may have more fields. */
	return cursor[-1] != '-' || strcmp(version, "00") != 0;
}

TraceContext
trace_context(const Run *run)
{
	TraceContext context;
	const Run *parent;

	if (read_traceparent(run, &context))
		return context;
	parent = run->parent_id ? store_peek(run->parent_id) : NULL;
	if (parent == NULL)
		return (TraceContext){derive_id(run, "trace", 0, 0, TRACE_ID_DIGITS), NULL, TRACE_SAMPLED};

	check_stack_depth();
	context = trace_context(parent);
	context.parent_span_id = span_id_below(parent, run->parent_call_id);
	return context;
}

char *
trace_parent_below(const Run *run, int64 call_id)
{
	TraceContext context;

	if (!read_traceparent(run, &context))
		return NULL;
	return psprintf("00-%s-%s-%02x", context.trace_id, span_id_below(run, call_id), context.flags);
}

void
trace_propagate(const Run *run, const Call *call, HttpRequest *request)
{
	const char *traceparent = trace_parent_below(run, call->id);

	if (traceparent == NULL)
		return;

	/* MCP has its own place for it, and a session is shared by requests with the same headers. */
	if (request->is_mcp)
		mcp_add_meta(request, "traceparent", traceparent);
	else
		endpoint_set_header(request, psprintf("traceparent: %s", traceparent));
}
