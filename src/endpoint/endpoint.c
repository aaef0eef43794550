/*
 * endpoint.c
 *		Finding a server, and addressing a request to it with a role's credentials.
 *
 * Every call goes by the system caches, so a changed option, a revoked privilege
 * or a rotated key file counts from the next request.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "endpoint/credentials.h"
#include "endpoint/endpoint.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "util/compat.h"
#include "util/settings.h"

#define WRAPPER_NAME "harness"

#define MOST_READINGS 16

/* A cache entry: a server's options, and the result of parsing them. */
typedef struct Reading
{
	List *options;
	Endpoint *endpoint;
} Reading;

static List *readings;

/*
 * Returns the cache's memory context.  A full cache is emptied, but callers may still point
 * into it, so its memory lasts until the end of the transaction.
 */
static MemoryContext
memory_for_reading(void)
{
	static MemoryContext memory;

	if (list_length(readings) == MOST_READINGS)
	{
		MemoryContextSetParent(memory, TopTransactionContext);
		memory = NULL;
		readings = NIL;
	}
	if (memory == NULL)
		memory = AllocSetContextCreate(TopMemoryContext, "harness endpoints", ALLOCSET_SMALL_SIZES);
	return memory;
}

/*
 * Parses a server's options.  A model's server is looked up for every turn, and the result
 * depends only on the options, so it is cached.  A tool's server is not, because its default
 * timeout comes from a setting.
 */
static Endpoint *
read_options(List *options)
{
	Endpoint *endpoint;
	MemoryContext caller;
	Reading *reading;

	foreach_ptr(const Reading, known, readings)
	{
		if (equal(known->options, options))
			return memcpy(palloc(sizeof(Endpoint)), known->endpoint, sizeof(Endpoint));
	}

	/* Parse in the caller's context first, so that an error leaks nothing into the cache's. */
	endpoint = endpoint_read_server_options(options);
	if (!endpoint_serves_models(endpoint))
		return endpoint;

	caller = MemoryContextSwitchTo(memory_for_reading());
	reading = palloc(sizeof(Reading));
	reading->options = copyObjectImpl(options);
	reading->endpoint = endpoint_read_server_options(reading->options);
	readings = lappend(readings, reading);
	MemoryContextSwitchTo(caller);
	return endpoint;
}

Endpoint *
endpoint_find(const char *name, const char **problem)
{
	ForeignServer *server = NULL;
	Endpoint *endpoint;

	if (strlen(name) < NAMEDATALEN)
		server = GetForeignServerByName(name, true);
	if (server == NULL)
	{
		*problem = psprintf("server \"%s\" does not exist", name);
		return NULL;
	}
	if (server->fdwid != get_foreign_data_wrapper_oid(WRAPPER_NAME, true))
	{
		*problem = psprintf("server \"%s\" does not belong to foreign-data wrapper \"%s\"", name,
							WRAPPER_NAME);
		return NULL;
	}

	endpoint = read_options(server->options);
	endpoint->server = server->serverid;
	endpoint->owner = server->owner;
	endpoint->name = server->servername;
	return endpoint;
}

Endpoint *
endpoint_find_for_tenant(const char *name, const char *tenant, const char **problem)
{
	Endpoint *endpoint = endpoint_find(name, problem);

	if (endpoint != NULL)
		endpoint->tenant = tenant;
	return endpoint;
}

bool
endpoint_serves_models(const Endpoint *endpoint)
{
	return apis[endpoint->api].provider != NULL;
}

void
endpoint_set_header(HttpRequest *request, const char *header)
{
	size_t length = strcspn(header, ":") + 1;
	ListCell *cell;

	foreach(cell, request->headers)
	{
		if (pg_strncasecmp(lfirst(cell), header, length) == 0)
			request->headers = foreach_delete_current(request->headers, cell);
	}
	request->headers = lappend(request->headers, unconstify(char *, header));
}

static const char *
request_url(const Endpoint *endpoint, const char *url, const char *path)
{
	if (endpoint->api == API_SLACK)
		return url;
	if (endpoint->api != API_OTLP || path == NULL)
		return url_below(url, path ? path : "");

	/* OTLP's path begins with the version. */
	if (url_ends_with(url, "v1"))
		path += strcspn(path, "/");
	return url_with_path(url, path);
}

HttpRequest *
endpoint_request_with_headers(const Endpoint *endpoint, Oid role, const char *path,
							  const List *headers, const char **problem)
{
	HttpRequest *request;

	if (server_aclcheck(endpoint->server, role, ACL_USAGE) != ACLCHECK_OK)
	{
		*problem = psprintf(
			"permission denied for foreign server \"%s\": the run's role needs USAGE on it",
			endpoint->name);
		return NULL;
	}

	request = palloc0(sizeof(HttpRequest));
	request->method = "POST";
	request->url = endpoint->url;
	request->ca_file = endpoint->ca_file;
	request->timeout_ms = endpoint->timeout_ms;
	request->max_reply_bytes = (size_t) harness_max_reply_kb * 1024;
	request->server = endpoint->server;
	request->max_in_flight = endpoint->max_in_flight;

	endpoint_set_header(request, "Content-Type: application/json");
	endpoint_set_header(request, "Accept: application/json");
	if (endpoint->api == API_ANTHROPIC && endpoint->platform == PLATFORM_DIRECT)
		endpoint_set_header(request,
							psprintf("anthropic-version: %s", endpoint->anthropic_version));
	foreach_ptr(const char, header, list_concat_copy(endpoint->headers, headers))
		endpoint_set_header(request, header);
	if (!credentials_add(request, endpoint, role, problem))
		return NULL;
	request->url = request_url(endpoint, request->url, path);
	return request;
}

HttpRequest *
endpoint_request(const Endpoint *endpoint, Oid role, const char *path, const char **problem)
{
	return endpoint_request_with_headers(endpoint, role, path, NIL, problem);
}

HttpRequest *
endpoint_model_request(const Endpoint *endpoint, Oid role, const char *model, const char **problem)
{
	HttpRequest *request = endpoint_request(endpoint, role, NULL, problem);

	if (request != NULL)
		request->url = api_model_url(&apis[endpoint->api].routes[endpoint->platform], request->url,
									 model, endpoint->streams);
	return request;
}

char *
endpoint_idempotency_header(const Endpoint *endpoint, const char *key)
{
	const char *quote = endpoint->bare_idempotency_key ? "" : "\"";

	return psprintf(IDEMPOTENCY_HEADER ": %s%s%s", quote, key, quote);
}
