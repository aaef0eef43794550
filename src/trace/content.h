/*
 * content.h
 *		The attributes of spans that hold what users, models and tools said.
 */
#ifndef HARNESS_TRACE_CONTENT_H
#define HARNESS_TRACE_CONTENT_H

#include "store/record.h"

/* To how many bytes each text is cut, so that the run's whole trace fits in one request. */
extern size_t trace_content_limit(const Run *run);

/* "is_last_try": the run's row still shows how this try ended. */
extern void trace_content_of_run(Json *span, const Run *run, bool is_last_try, size_t limit);
extern void trace_content_of_call(Json *span, const Run *run, const Call *call, size_t limit);

/* The id that the model gave to this action, or NULL.  It is no content. */
extern const char *trace_tool_call_id(const Run *run, const Call *action);

#endif /* HARNESS_TRACE_CONTENT_H */
