/*
 * credentials.c
 *		A role's user mapping, put to use.
 *
 * Nothing is kept between calls, so a rotated key counts from the next request.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/reloptions.h"
#include "access/xact.h"
#include "catalog/pg_user_mapping.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/syscache.h"

#include "endpoint/credentials.h"
#include "endpoint/grant.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "util/compat.h"
#include "util/spelling.h"
#include "util/text.h"

#define MAX_KEY_BYTES 16384

/* A shorter part of a secret URL is taken for a word of its path. */
#define SHORTEST_SECRET_IN_URL 8

/* No word has so many letters in a row, or mixes letters and digits for the shorter length. */
#define RANDOM_RUN 24
#define RANDOM_MIXED_RUN 8

#define AUTHORIZATION "Authorization:"
#define BEARER "Bearer "
#define PART_SEPARATORS " \t;,=&:'\""

/* Unlike GetUserMapping(), this accepts that there is none: a local model needs no key. */
static Credentials *
find_mapping(Oid server, Oid role)
{
	HeapTuple tuple =
		SearchSysCache2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role), ObjectIdGetDatum(server));
	Credentials *credentials;
	List *options = NIL;
	Datum array;
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		return OidIsValid(role) ? find_mapping(server, InvalidOid)
								: endpoint_read_mapping_options(NIL);

	array = SysCacheGetAttr(USERMAPPINGUSERSERVER, tuple, Anum_pg_user_mapping_umoptions, &is_null);
	if (!is_null)
		options = untransformRelOptions(array);
	ReleaseSysCache(tuple);

	credentials = endpoint_read_mapping_options(options);
	credentials->is_public = !OidIsValid(role);
	return credentials;
}

static const char *
key_from_environment(const char *variable, const char **problem)
{
	const char *key = getenv(variable);

	if (key != NULL)
		return spelling_trim(key);

	/* A name with lower-case letters may be the key itself, given to the wrong option. */
	if (strpbrk(variable, "abcdefghijklmnopqrstuvwxyz") != NULL)
		variable = "that \"api_key_env\" names";
	*problem = psprintf(
		"the variable %s is not set in the environment that the PostgreSQL server was started with",
		variable);
	return NULL;
}

char *
credentials_read_file(const char *path, const char **problem)
{
	/* Without O_NONBLOCK, a named pipe would hang the caller. */
	int file = OpenTransientFile(path, O_RDONLY | O_NONBLOCK);
	char bytes[MAX_KEY_BYTES + 1];
	ssize_t length = file < 0 ? -1 : read(file, bytes, sizeof(bytes));
	int read_errno = errno;

	if (file >= 0)
		CloseTransientFile(file);

	/*
	 * A lack of descriptors or memory does not mean that the key is bad, so raise an error
	 * that an executor waits out.  The dispatcher has no transaction, and an error would end
	 * it.
	 */
	if (length < 0 && IsTransactionState() &&
		(read_errno == EMFILE || read_errno == ENFILE || read_errno == ENOMEM))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("could not read file \"%s\": %s", path, strerror(read_errno)));
	if (length < 0)
		*problem = psprintf("could not read file \"%s\": %s", path, strerror(read_errno));
	else if (length > MAX_KEY_BYTES)
		*problem = psprintf("file \"%s\" is too large to be a key", path);
	else
		return spelling_trim(text_clean(bytes, length));
	return NULL;
}

/* NULL if the tenant has no file.  A directory that is missing must not pass for an empty one. */
static const char *
file_of_tenant(const char *directory, const char *tenant)
{
	const char *name =
		tenant[0] == '.' ? psprintf("%%2E%s", url_escape(tenant + 1)) : url_escape(tenant);
	const char *path = psprintf("%s/%s", directory, name);

	if (access(directory, X_OK) == 0 && access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	return path;
}

/* The tenant's key, or else the mapping's own.  Leaves *key NULL if the mapping has none at all. */
static bool
find_key(const Endpoint *endpoint, const Credentials *credentials, const char **key,
		 const char **reason)
{
	const char *tenant = endpoint->tenant && endpoint->tenant[0] ? endpoint->tenant : NULL;
	const char *listed = tenant ? json_get_string(credentials->tenant_keys, tenant) : NULL;
	const char *file = tenant && credentials->tenant_key_dir
						   ? file_of_tenant(credentials->tenant_key_dir, tenant)
						   : NULL;

	*key = NULL;
	if (listed != NULL)
		*key = spelling_trim(listed);
	else if (file == NULL && credentials->api_key_env == NULL && credentials->api_key_file == NULL)
	{
		*key = credentials->api_key;
		if (credentials->tenant_keys == NULL && credentials->tenant_key_dir == NULL)
			return true;
		*reason = tenant ? "the run's tenant has none" : "the run has no tenant";
	}
	else if (!superuser_arg(endpoint->owner))
	{
		/* The server's owner chooses the URL, and so who receives the key. */
		*reason = "keys in files and variables work only on a server that a superuser owns";
	}
	else if (file == NULL && credentials->api_key_env != NULL)
		*key = key_from_environment(credentials->api_key_env, reason);
	else
		*key = credentials_read_file(file ? file : credentials->api_key_file, reason);
	return *key != NULL;
}

static void
add_secret(HttpRequest *request, const char *secret)
{
	char *trimmed = text_trim(secret);

	if (!names_contain(request->secrets, trimmed))
		request->secrets = lappend(request->secrets, trimmed);
}

static bool
looks_random(const char *text)
{
	while (*text != '\0')
	{
		size_t run = strspn(text, ASCII_LETTERS ASCII_DIGITS);

		if (run >= RANDOM_RUN || (run >= RANDOM_MIXED_RUN && strspn(text, ASCII_LETTERS) < run &&
								  strspn(text, ASCII_DIGITS) < run))
			return true;
		text += Max(run, 1);
	}
	return false;
}

static void
set_secret_header(HttpRequest *request, const char *header)
{
	const char *value = strchr(header, ':') + strlen(": ");
	bool has_scheme = text_has_prefix(value, BEARER) ||
					  (pg_strncasecmp(header, AUTHORIZATION, strlen(AUTHORIZATION)) == 0 &&
					   strchr(value, ' ') != NULL);
	char *remaining;

	endpoint_set_header(request, header);

	/* A reply may quote the key without the scheme before it. */
	add_secret(request, has_scheme ? strchr(value, ' ') : value);

	/* It may also quote one cookie of several.  Names and words would be blanked from answers. */
	for (char *part = strtok_r(pstrdup(value), PART_SEPARATORS, &remaining); part != NULL;
		 part = strtok_r(NULL, PART_SEPARATORS, &remaining))
	{
		if (looks_random(part))
			add_secret(request, part);
	}
}

static const char *
key_header(const char *name, const char *key)
{
	bool needs_scheme = pg_strcasecmp(name, "Authorization") == 0 && strchr(key, ' ') == NULL;

	return psprintf("%s: %s%s", name, needs_scheme ? BEARER : "", key);
}

/* Why it cannot be sent as it is, or NULL. */
static const char *
plain_key_problem(const char *key)
{
	if (strstr(key, PEM_START) != NULL || strstr(key, "\"SecretAccessKey\"") != NULL)
		return "it is a key that signs and must not be sent, so the server needs the option \"auth\"";
	return endpoint_is_header_value(key) ? NULL : "it is not one line of printable ASCII";
}

/* Takes the JSON that AWS's tools export, "ID:SECRET[:TOKEN]", or the secret alone. */
static const char *
use_aws_key(HttpRequest *request, const Endpoint *endpoint, const char *id, const char *key)
{
	const Json *document = json_parse(key, strlen(key), NULL);
	List *parts = names_split(key, ':');
	const char *secret = key;
	const char *token = NULL;

	if (json_is(document, JSON_KIND_OBJECT))
	{
		if (json_get(document, "Credentials"))
			document = json_get(document, "Credentials");
		id = json_get_string(document, "AccessKeyId");
		secret = json_get_string(document, "SecretAccessKey");
		token = json_get_string(document, "SessionToken");
	}
	else if (list_length(parts) > 1)
	{
		id = linitial(parts);
		secret = lsecond(parts);
		token = list_length(parts) > 2 ? lthird(parts) : NULL;
	}
	if (token != NULL && token[0] == '\0')
		token = NULL;
	if (id == NULL || secret == NULL || !endpoint_is_header_value(id) ||
		!endpoint_is_header_value(secret) || (token != NULL && !endpoint_is_header_value(token)))
		return "it is not \"ID:SECRET\", nor JSON with \"AccessKeyId\" and \"SecretAccessKey\", nor a secret beside a \"client_id\"";

	request->aws_scope = endpoint->aws_scope;
	request->aws_key = psprintf("%s:%s", id, secret);
	request->secrets = lappend(request->secrets, unconstify(char *, secret));
	if (token != NULL)
		set_secret_header(request, psprintf("x-amz-security-token: %s", token));
	return NULL;
}

/* Returns why the key is of no use, or NULL. */
static const char *
use_key(HttpRequest *request, const Endpoint *endpoint, const char *client_id, const char *key)
{
	const char *reason;

	if (key == NULL)
		return endpoint->auth == AUTH_KEY ? NULL : "there is no user mapping with one";
	if (key[0] == '\0')
		return "it is empty";
	if (endpoint->auth == AUTH_AWS)
		return use_aws_key(request, endpoint, client_id, key);
	if (endpoint->auth != AUTH_KEY)
		return grant_add(request, endpoint, client_id, key);

	reason = plain_key_problem(key);
	if (reason == NULL && endpoint->auth_header != NULL)
		set_secret_header(request, key_header(endpoint->auth_header, key));
	return reason;
}

static bool
add_key(HttpRequest *request, const Endpoint *endpoint, const Credentials *credentials,
		const char **key, const char **problem)
{
	const char *reason = NULL;

	if (find_key(endpoint, credentials, key, &reason))
		reason = use_key(request, endpoint, credentials->client_id, *key);
	if (reason != NULL)
		*problem = psprintf("could not get the key for server \"%s\": %s", endpoint->name, reason);
	return reason == NULL;
}

/* Why this server cannot use the mapping's options, or NULL.  The validator does not see both. */
static const char *
mismatch(const Endpoint *endpoint, const Credentials *credentials)
{
	if (endpoint->api == API_SLACK &&
		(credentials->api_key || credentials->api_key_env || credentials->api_key_file))
		return "has a key, and api \"slack\" sends none";
	if ((credentials->tenant_keys || credentials->tenant_key_dir) &&
		!endpoint_serves_models(endpoint))
		return "has keys for tenants, which apply only to the servers of models";
	if (credentials->client_id && endpoint->auth != AUTH_OAUTH && endpoint->auth != AUTH_AWS)
		return "has a \"client_id\", which applies only to auth \"oauth\" and \"aws\"";

	/* Any role with USAGE can make its own mapping, and must not choose what a tool calls. */
	if (credentials->url && !credentials->is_public && endpoint->api != API_SLACK)
		return "has a \"url\", which only the mapping for PUBLIC may have";
	return NULL;
}

static void
add_secrets_of_url(HttpRequest *request, const char *rest)
{
	char *remaining;

	for (char *part = strtok_r(pstrdup(rest), "/?&=", &remaining); part != NULL;
		 part = strtok_r(NULL, "/?&=", &remaining))
	{
		if (strlen(part) >= SHORTEST_SECRET_IN_URL)
			add_secret(request, part);
	}
}

/* The mapping's URL goes on from the server's, so that the server alone decides the host. */
static bool
use_secret_url(HttpRequest *request, const Endpoint *endpoint, const char *url,
			   const char **problem)
{
	size_t length = strlen(endpoint->url);

	while (endpoint->url[length - 1] == '/')
		length--;
	if (url == NULL)
		*problem = psprintf("server \"%s\" needs a user mapping with the webhook's \"url\"",
							endpoint->name);
	else if (pg_strncasecmp(url, endpoint->url, length) != 0 || url[length] == '\0' ||
			 strchr(strchr(endpoint->url, '?') ? "&" : "/?", url[length]) == NULL)
		*problem = psprintf(
			"the \"url\" of the user mapping for server \"%s\" does not begin with \"%s\" and add to it",
			endpoint->name, endpoint->url);
	else
	{
		request->url = url;
		if (endpoint->api == API_SLACK)
			request->secrets = lappend(request->secrets, pstrdup(url + length + 1));
		add_secrets_of_url(request, url + length);
		return true;
	}
	return false;
}

bool
credentials_add(HttpRequest *request, const Endpoint *endpoint, Oid role, const char **problem)
{
	const Credentials *credentials = find_mapping(endpoint->server, role);
	const char *reason = mismatch(endpoint, credentials);
	const char *key;

	if (reason != NULL)
	{
		*problem = psprintf("the user mapping for server \"%s\" %s", endpoint->name, reason);
		return false;
	}
	if ((endpoint->api == API_SLACK || credentials->url != NULL) &&
		!use_secret_url(request, endpoint, credentials->url, problem))
		return false;
	if (endpoint->api != API_WEBHOOK && !add_key(request, endpoint, credentials, &key, problem))
		return false;
	foreach_ptr(const char, header, credentials->headers)
		set_secret_header(request, header);
	return true;
}

bool
credentials_check(const Endpoint *endpoint, Oid role, const char **problem)
{
	const char *key;

	return add_key(&(HttpRequest){0}, endpoint, find_mapping(endpoint->server, role), &key,
				   problem);
}

const char *
credentials_signing_key(const Endpoint *endpoint, Oid role, const char **problem)
{
	const char *key;

	if (!add_key(&(HttpRequest){0}, endpoint, find_mapping(endpoint->server, role), &key, problem))
		return NULL;
	if (key == NULL)
		*problem =
			psprintf("server \"%s\" needs a user mapping with a key to sign with", endpoint->name);
	return key;
}
