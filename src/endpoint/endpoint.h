/*
 * endpoint.h
 *		Foreign servers and user mappings: the addresses that runs may reach.
 */
#ifndef HARNESS_ENDPOINT_H
#define HARNESS_ENDPOINT_H

#include "endpoint/api.h"
#include "endpoint/http.h"

#define IDEMPOTENCY_HEADER "Idempotency-Key"

/* A server's public options, with the defaults for its API filled in. */
typedef struct Endpoint
{
	Oid server;
	Oid owner;
	const char *name;
	EndpointApi api;
	Platform platform;
	const char *provider; /* for models: as OpenTelemetry names it */
	const char *url;	  /* slack: only the scheme, host and port */
	int timeout_ms;
	bool has_own_timeout;
	int max_in_flight; /* 0 is no limit */
	const char *auth_header;
	List *headers; /* "Name: value" strings that are no secret */
	const char *ca_file;
	const char *max_tokens_field;  /* openai_chat: what the output cap is called */
	const char *anthropic_version; /* anthropic */
	bool bare_idempotency_key;	   /* http: it goes without quotes */
} Endpoint;

/* NULL, with *problem set to a message, unless that is a server of this wrapper. */
extern Endpoint *endpoint_find(const char *name, const char **problem);

extern bool endpoint_serves_models(const Endpoint *endpoint);

/*
 * A POST to "path" below the server's URL, with the role's credentials and no
 * body yet; Content-Type is set.  NULL, with *problem
 * set, if the role lacks USAGE or the key cannot be had.  Raises no error for
 * either, and never puts a secret in *problem.
 */
extern HttpRequest *endpoint_request(const Endpoint *endpoint, Oid role, const char *path,
									 const char **problem);

/* The same, with more "Name: value" headers, which never take the place of credentials. */
extern HttpRequest *endpoint_request_with_headers(const Endpoint *endpoint, Oid role,
												  const char *path, const List *headers,
												  const char **problem);

/* The same, to where the server answers for that model. */
extern HttpRequest *endpoint_model_request(const Endpoint *endpoint, Oid role, const char *model,
										   const char **problem);

/* Adds "Name: value", in place of an earlier header of that name. */
extern void endpoint_set_header(HttpRequest *request, const char *header);

/* A webhook's key, which signs and is never sent.  NULL, with *problem set, if there is none. */
extern const char *endpoint_signing_key(const Endpoint *endpoint, Oid role, const char **problem);

extern char *endpoint_idempotency_header(const Endpoint *endpoint, const char *key);

#endif /* HARNESS_ENDPOINT_H */
