/*
 * options.h
 *		The options of servers and user mappings.
 *
 * The validator and every later use read options with the same functions, so
 * what the validator accepted raises no error when a run needs it.
 */
#ifndef HARNESS_ENDPOINT_OPTIONS_H
#define HARNESS_ENDPOINT_OPTIONS_H

#include "endpoint/endpoint.h"
#include "json/json.h"

#define PEM_START "-----BEGIN "

/* A user mapping.  At most one of the first three is set. */
typedef struct Credentials
{
	const char *api_key;
	const char *api_key_env;
	const char *api_key_file;
	const Json *tenant_keys;
	const char *tenant_key_dir;
	const char *client_id;
	List *headers;	 /* "Name: value" strings */
	const char *url; /* in place of the server's, which it goes on from */
	bool is_public;	 /* it is the mapping for PUBLIC */
} Credentials;

/* Both take a list of DefElem, and raise errors that quote no secret. */
extern Endpoint *endpoint_read_server_options(List *options);
extern Credentials *endpoint_read_mapping_options(List *options);

/* A sentence on why no header may have that name, or NULL. */
extern const char *endpoint_header_name_problem(const char *name);

/* Has it the form of a header's name, or of a value that is fit to send? */
extern bool endpoint_is_header_name(const char *name);
extern bool endpoint_is_header_value(const char *value);

#endif /* HARNESS_ENDPOINT_OPTIONS_H */
