/*
 * grant.h
 *		How to ask for an OAuth token.
 *
 * A grant is a JSON text that says all that is needed.  The executor writes it,
 * having the catalogs, and the dispatcher keeps one token for each distinct text.
 */
#ifndef HARNESS_ENDPOINT_GRANT_H
#define HARNESS_ENDPOINT_GRANT_H

#include "endpoint/endpoint.h"

/* Sets the request's grant.  Returns why the key is of no use, or NULL. */
extern const char *grant_add(HttpRequest *request, const Endpoint *endpoint, const char *client_id,
							 const char *key);

/* A request for a token, signed now if it is signed.  NULL, with *problem set, if it cannot be. */
extern HttpRequest *grant_request(const char *text, const char **problem);

#endif /* HARNESS_ENDPOINT_GRANT_H */
