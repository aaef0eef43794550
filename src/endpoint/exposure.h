/*
 * exposure.h
 *		Recognises credentials in what every role can read.
 *
 * Each function returns a sentence that says where one is, and never quotes it; or NULL.
 */
#ifndef HARNESS_ENDPOINT_EXPOSURE_H
#define HARNESS_ENDPOINT_EXPOSURE_H

#include "endpoint/endpoint.h"

extern const char *exposure_in_header(const char *name, const char *value);

/* Of a whole URL, or of a path and its query. */
extern const char *exposure_in_url(const char *url);

/* Also says in which option. */
extern const char *exposure_in_server(const Endpoint *endpoint, const char **option);

#endif /* HARNESS_ENDPOINT_EXPOSURE_H */
