/*
 * endpoint.c
 *		Finding a server, and addressing a request to it with a role's credentials.
 *
 * Nothing is kept between calls beyond the system caches, so a changed option,
 * a revoked privilege or a rotated key file counts from the next request.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/reloptions.h"
#include "catalog/pg_user_mapping.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/syscache.h"

#include "endpoint/endpoint.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "util/compat.h"
#include "util/settings.h"
#include "util/spelling.h"
#include "util/text.h"

#define WRAPPER_NAME "harness"
#define MAX_KEY_BYTES 16384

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

	endpoint = endpoint_read_server_options(server->options);
	endpoint->server = server->serverid;
	endpoint->owner = server->owner;
	endpoint->name = server->servername;
	return endpoint;
}

bool
endpoint_serves_models(const Endpoint *endpoint)
{
	return apis[endpoint->api].provider != NULL;
}

/* Unlike GetUserMapping(), this accepts that there is none: a local model needs no key. */
static List *
mapping_options(Oid server, Oid role)
{
	HeapTuple tuple =
		SearchSysCache2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role), ObjectIdGetDatum(server));
	List *options = NIL;
	Datum array;
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		return OidIsValid(role) ? mapping_options(server, InvalidOid) : NIL;

	array = SysCacheGetAttr(USERMAPPINGUSERSERVER, tuple, Anum_pg_user_mapping_umoptions, &is_null);
	if (!is_null)
		options = untransformRelOptions(array);
	ReleaseSysCache(tuple);
	return options;
}

static const char *
key_from_environment(const char *variable, const char **problem)
{
	const char *key = getenv(variable);

	if (key != NULL)
		return key;

	/* A name with lower-case letters may be the key itself, given to the wrong option. */
	if (strpbrk(variable, "abcdefghijklmnopqrstuvwxyz") != NULL)
		variable = "that \"api_key_env\" names";
	*problem = psprintf(
		"the variable %s is not set in the environment that the PostgreSQL server was started with",
		variable);
	return NULL;
}

static const char *
key_from_file(const char *path, const char **problem)
{
	/* Without O_NONBLOCK, a named pipe would hang the caller. */
	int file = OpenTransientFile(path, O_RDONLY | O_NONBLOCK);
	char bytes[MAX_KEY_BYTES + 1];
	ssize_t length = file < 0 ? -1 : read(file, bytes, sizeof(bytes));
	int read_errno = errno;

	if (file >= 0)
		CloseTransientFile(file);
	if (length < 0)
		*problem = psprintf("could not read file \"%s\": %s", path, strerror(read_errno));
	else if (length > MAX_KEY_BYTES)
		*problem = psprintf("file \"%s\" is too large to be a key", path);
	else
		return text_clean(bytes, length);
	return NULL;
}

/* A key that the mapping only refers to. */
static const char *
fetch_key(const Endpoint *endpoint, const Credentials *credentials, const char **problem)
{
	const char *key;

	/* The server's owner chooses the URL, and so who receives the key. */
	if (!superuser_arg(endpoint->owner))
	{
		*problem =
			"\"api_key_env\" and \"api_key_file\" work only on a server that a superuser owns";
		return NULL;
	}

	key = credentials->api_key_env ? key_from_environment(credentials->api_key_env, problem)
								   : key_from_file(credentials->api_key_file, problem);
	if (key == NULL)
		return NULL;
	key = spelling_trim(key);
	if (endpoint_is_header_value(key))
		return key;
	*problem = key[0] == '\0' ? "it is empty" : "it is not one line of printable ASCII";
	return NULL;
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

static void
set_secret_header(HttpRequest *request, const char *header)
{
	const char *value = strchr(header, ':') + strlen(": ");
	const char *space = strchr(value, ' ');

	endpoint_set_header(request, header);

	/* Of "Bearer KEY", a reply may quote the key alone. */
	if (space != NULL && strchr(space + 1, ' ') == NULL)
		value = space + 1;
	request->secrets = lappend(request->secrets, unconstify(char *, value));
}

static const char *
key_header(const char *name, const char *key)
{
	bool needs_scheme = pg_strcasecmp(name, "Authorization") == 0 && strchr(key, ' ') == NULL;

	return psprintf("%s: %s%s", name, needs_scheme ? "Bearer " : "", key);
}

/* Leaves *key NULL if the mapping has none. */
static bool
read_key(const Endpoint *endpoint, const Credentials *credentials, const char **key,
		 const char **problem)
{
	const char *reason = NULL;

	*key = credentials->api_key;
	if (credentials->api_key_env == NULL && credentials->api_key_file == NULL)
		return true;
	*key = fetch_key(endpoint, credentials, &reason);
	if (*key == NULL)
		*problem = psprintf("could not get the key for server \"%s\": %s", endpoint->name, reason);
	return *key != NULL;
}

/* Any role with USAGE can make its own mapping, so the server alone decides the host. */
static bool
use_secret_url(HttpRequest *request, const Endpoint *endpoint, const char *url,
			   const char **problem)
{
	size_t length = strlen(endpoint->url);

	if (endpoint->api != API_SLACK)
		*problem = psprintf(
			"the user mapping for server \"%s\" has a \"url\", which applies only to api \"slack\"",
			endpoint->name);
	else if (url == NULL)
		*problem = psprintf("server \"%s\" needs a user mapping with the webhook's \"url\"",
							endpoint->name);
	else if (pg_strncasecmp(url, endpoint->url, length) != 0 || url[length] != '/')
		*problem = psprintf(
			"the \"url\" of the user mapping for server \"%s\" does not begin with \"%s/\"",
			endpoint->name, endpoint->url);
	else
	{
		request->url = url;
		request->secrets = lappend(request->secrets, pstrdup(url + length + 1));
		request->secrets = lappend(request->secrets, pstrdup(strrchr(url, '/') + 1));
		return true;
	}
	return false;
}

static bool
add_credentials(HttpRequest *request, const Endpoint *endpoint, Oid role, const char **problem)
{
	Credentials *credentials =
		endpoint_read_mapping_options(mapping_options(endpoint->server, role));
	const char *key = NULL;

	if ((endpoint->api == API_SLACK || credentials->url != NULL) &&
		!use_secret_url(request, endpoint, credentials->url, problem))
		return false;
	if (endpoint->api != API_WEBHOOK && !read_key(endpoint, credentials, &key, problem))
		return false;

	if (key != NULL)
		set_secret_header(request, key_header(endpoint->auth_header, key));
	foreach_ptr(const char, header, credentials->headers)
		set_secret_header(request, header);
	return true;
}

const char *
endpoint_signing_key(const Endpoint *endpoint, Oid role, const char **problem)
{
	Credentials *credentials =
		endpoint_read_mapping_options(mapping_options(endpoint->server, role));
	const char *key;

	if (read_key(endpoint, credentials, &key, problem) && key == NULL)
		*problem =
			psprintf("server \"%s\" needs a user mapping with a key to sign with", endpoint->name);
	return key;
}

static const char *
request_url(const Endpoint *endpoint, const char *path)
{
	const char *url = endpoint->url;

	if (endpoint->api != API_OTLP)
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
	request->url = request_url(endpoint, path);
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
	return add_credentials(request, endpoint, role, problem) ? request : NULL;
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
		request->url =
			api_model_url(&apis[endpoint->api].routes[endpoint->platform], endpoint->url, model);
	return request;
}

char *
endpoint_idempotency_header(const Endpoint *endpoint, const char *key)
{
	const char *quote = endpoint->bare_idempotency_key ? "" : "\"";

	return psprintf(IDEMPOTENCY_HEADER ": %s%s%s", quote, key, quote);
}
