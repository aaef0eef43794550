/*
 * exposure.h
 *		Recognises credentials in what every role can read.
 *
 * Each function returns a sentence that says where one is, and never quotes it; or NULL.
 */
#ifndef HARNESS_ENDPOINT_EXPOSURE_H
#define HARNESS_ENDPOINT_EXPOSURE_H

#include "endpoint/endpoint.h"
#include "json/json.h"

extern const char *exposure_in_header(const char *name, const char *value);

/* Of a whole URL, or of a path and its query. */
extern const char *exposure_in_url(const char *url);

/* Also says in which option. */
extern const char *exposure_in_server(const Endpoint *endpoint, const char **option);

/* Of a member of a model's request, at any depth. */
extern const char *exposure_in_body(const char *name, const Json *value);

/* Keeps the statement, and its credential, out of the log until error_context_stack is reset. */
extern void exposure_hide_statement(void);

#endif /* HARNESS_ENDPOINT_EXPOSURE_H */
