/*
 * context.h
 *		Where a run stands in a trace, as W3C Trace Context has it.
 *
 * Ids are derived from the record and never stored.  They are in hexadecimal.
 */
#ifndef HARNESS_TRACE_CONTEXT_H
#define HARNESS_TRACE_CONTEXT_H

#include "endpoint/http.h"
#include "store/record.h"

#define TRACE_SAMPLED 0x01
#define TRACE_RANDOM_ID 0x02

typedef struct TraceContext
{
	const char *trace_id;
	const char *parent_span_id; /* of the run's own span; NULL if that is the root */
	int flags;
} TraceContext;

/* May read the runs above this one. */
extern TraceContext trace_context(const Run *run);

/* "retries" is how often the run had been retried: each try has spans of its own. */
extern char *trace_run_span_id(const Run *run, int retries);
extern char *trace_step_span_id(const Run *run, int64 step_id, int retries);
extern char *trace_call_span_id(const Run *run, int64 call_id);

/*
 * The traceparent for what that call of the run causes, or with a call_id of 0
 * the run as a whole.  NULL unless the run's contract has a valid one.
 */
extern char *trace_parent_below(const Run *run, int64 call_id);

/* Adds that to the call's request. */
extern void trace_propagate(const Run *run, const Call *call, HttpRequest *request);

#endif /* HARNESS_TRACE_CONTEXT_H */
