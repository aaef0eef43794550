/*
 * target_endpoint.c
 *		The options of servers and user mappings, and the requests made from them.
 *
 * Nothing is sent, and no file that an option names is read.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "endpoint/exposure.h"
#include "endpoint/grant.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "util/text.h"
#include "fuzz.h"

typedef struct Reading
{
	List *options;
	Endpoint *endpoint;
} Reading;

/* An option that holds JSON is given as JSON, so that mutations can get inside it. */
static List *
as_options(const Json *object)
{
	List *options = NIL;

	json_foreach(value, json_is(object, JSON_KIND_OBJECT) ? object : NULL)
	{
		Node *text = (Node *) makeString(pstrdup(json_display(value)));

		options = lappend(options, makeDefElem(pstrdup(json_key(value, object)), text, -1));
	}
	return options;
}

static void
read_server(void *argument)
{
	Reading *reading = argument;

	reading->endpoint = endpoint_read_server_options(reading->options);
}

static void
read_mapping(void *options)
{
	require_sendable_headers(endpoint_read_mapping_options(options)->headers);
}

/*
 * A request takes its key from a stored mapping.  One in setup.sql names this variable, so
 * that an input needs no change to the catalogs.  setenv() would keep every value.
 */
static void
set_key(const Json *key)
{
	static char variable[8192];

	snprintf(variable, sizeof(variable), "HARNESS_FUZZ_KEY=%s",
			 key ? text_clip(json_display(key), sizeof(variable) / 2) : "");
	putenv(variable);
}

static void
require_same_server(const char *url, const char *base)
{
	require(text_equal(url_checked_host("url", url), url_checked_host("url", base)));
	require(url_port(url) == url_port(base));
}

static void
examine_grant(const Endpoint *endpoint, const char *grant)
{
	const char *problem = NULL;
	const HttpRequest *request = grant_request(grant, &problem);

	require((request == NULL) == (problem != NULL));
	if (request == NULL)
		return;
	require(text_equal(request->url, endpoint->token.url) && url_is_plain(request->body));
	require_sendable_headers(request->headers);
}

/* The endpoint borrows the user mapping of that server of setup.sql. */
static void
examine_request(Endpoint *endpoint, const char *server, const char *model)
{
	const char *problem = NULL;
	const HttpRequest *request;

	endpoint->name = server;
	endpoint->server = get_foreign_server_oid(server, false);
	endpoint->owner = GetUserId();
	request = endpoint_serves_models(endpoint)
				  ? endpoint_model_request(endpoint, GetUserId(), model, &problem)
				  : endpoint_request(endpoint, GetUserId(), "v1/traces", &problem);
	require((request == NULL) == (problem != NULL));
	require_storable_text(problem);
	if (request == NULL)
		return;
	require_sendable_headers(request->headers);
	require_same_server(request->url, endpoint->url);
	require_same_server(url_in_aws_form(request->url), endpoint->url);
	require(url_target(request->url)[0] == '/');
	if (request->grant != NULL)
		examine_grant(endpoint, request->grant);
}

/* A server's options, a user mapping's, and a model's name, a line each. */
void
fuzz_endpoint(Bytes input)
{
	Reading server = {as_options(take_json(&input))};
	const Json *mapping = take_json(&input);
	const char *model = text_clean(input.data, input.length);
	const char *option;

	(void) is_accepted(read_mapping, as_options(mapping));
	if (!is_accepted(read_server, &server))
		return;
	require_storable_text(exposure_in_server(server.endpoint, &option));
	set_key(json_get(mapping, "api_key"));
	examine_request(server.endpoint, "webhook", model);
	examine_request(server.endpoint, "slack", model);
}
