/*
 * endpoint.h
 *		Foreign servers and user mappings: the addresses that runs may reach.
 */
#ifndef HARNESS_ENDPOINT_H
#define HARNESS_ENDPOINT_H

#include "endpoint/api.h"
#include "endpoint/http.h"

#define IDEMPOTENCY_HEADER "Idempotency-Key"

/* What a mapping's key is, and how a request shows that it has it. */
typedef enum Auth
{
	AUTH_KEY,	 /* it is sent in a header */
	AUTH_OAUTH,	 /* it gets a token, by OAuth's client credentials */
	AUTH_GOOGLE, /* it is a service account's, and gets a token too */
	AUTH_AWS	 /* it signs, with Signature Version 4 */
} Auth;

/* How an OAuth client shows a key that is no private key. */
typedef enum TokenAuth
{
	TOKEN_AUTH_BASIC,
	TOKEN_AUTH_POST,
	TOKEN_AUTH_ASSERTION /* the key is a token of another issuer's */
} TokenAuth;

/* Where tokens come from.  Only the server's owner chooses it: nothing is discovered. */
typedef struct TokenSource
{
	const char *url;
	const char *ca_file;
	const char *scope;
	const char *audience;	/* of a signed assertion */
	const char *parameters; /* more of the form, encoded; or NULL */
	TokenAuth auth;
} TokenSource;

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
	bool streams; /* for models: replies are asked for as streams */
	int silence_ms;
	int max_in_flight; /* 0 is no limit */
	Auth auth;
	const char *auth_header;
	TokenSource token;	   /* oauth and google */
	const char *aws_scope; /* aws: "REGION:SERVICE" */
	List *headers;		   /* "Name: value" strings that are no secret */
	const char *ca_file;
	const char *max_tokens_field;  /* openai_chat: what the output cap is called */
	const char *anthropic_version; /* anthropic */
	bool bare_idempotency_key;	   /* http: it goes without quotes */

	const char *tenant; /* no option: whose key its requests are to have, or NULL */
} Endpoint;

/* NULL, with *problem set to a message, unless that is a server of this wrapper. */
extern Endpoint *endpoint_find(const char *name, const char **problem);

extern Endpoint *endpoint_find_for_tenant(const char *name, const char *tenant,
										  const char **problem);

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

extern char *endpoint_idempotency_header(const Endpoint *endpoint, const char *key);

#endif /* HARNESS_ENDPOINT_H */
