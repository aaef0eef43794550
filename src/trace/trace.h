/*
 * trace.h
 *		A run as OpenTelemetry spans, by the GenAI semantic conventions.
 */
#ifndef HARNESS_TRACE_H
#define HARNESS_TRACE_H

#include "store/record.h"

/*
 * An ExportTraceServiceRequest in OTLP/JSON, for the try of the run that the
 * event ends.  NULL if it ends none, or if the caller's trace is not sampled.
 */
extern Json *trace_export(const Run *run, const Event *ending, bool with_content);

#endif /* HARNESS_TRACE_H */
