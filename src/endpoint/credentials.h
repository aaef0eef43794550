/*
 * credentials.h
 *		A role's user mapping, put to use.
 *
 * None of these puts a secret in *problem.  They raise an error only in a transaction,
 * if the server lacks the descriptors or the memory to read a file.
 */
#ifndef HARNESS_ENDPOINT_CREDENTIALS_H
#define HARNESS_ENDPOINT_CREDENTIALS_H

#include "endpoint/endpoint.h"

/* Gives the request its key, its secret headers and, if the mapping has one, its base URL. */
extern bool credentials_add(HttpRequest *request, const Endpoint *endpoint, Oid role,
							const char **problem);

/* Can the mapping's own key be had, and has it the form that the server's auth needs? */
extern bool credentials_check(const Endpoint *endpoint, Oid role, const char **problem);

/* A webhook's key, which signs and is never sent.  NULL, with *problem set, if there is none. */
extern const char *credentials_signing_key(const Endpoint *endpoint, Oid role,
										   const char **problem);

/* The content of a small file, trimmed.  NULL, with *problem set, if it cannot be read. */
extern char *credentials_read_file(const char *path, const char **problem);

#endif /* HARNESS_ENDPOINT_CREDENTIALS_H */
