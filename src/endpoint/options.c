/*
 * options.c
 *		The options of servers and user mappings: their checks and defaults.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "endpoint/options.h"
#include "endpoint/url.h"
#include "json/json.h"
#include "util/settings.h"
#include "util/spelling.h"
#include "util/text.h"

/* A reasoning model can think for many minutes before its first byte. */
#define DEFAULT_TIMEOUT_MS (10 * 60 * 1000)
#define DEFAULT_SILENCE_MS (5 * 60 * 1000)

#define DEFAULT_SLACK_URL "https://hooks.slack.com"

#define GOOGLE_TOKEN_URL "https://oauth2.googleapis.com/token"
#define GOOGLE_SCOPE "https://www.googleapis.com/auth/cloud-platform"

/* These lists end with NULL. */
static const char *const server_options[] = {"api",
											 "url",
											 "timeout",
											 "max_in_flight",
											 "auth_header",
											 "headers",
											 "ca_file",
											 "max_tokens_field",
											 "anthropic_version",
											 "idempotency_format",
											 "platform",
											 "auth",
											 "token_url",
											 "token_scope",
											 "token_auth",
											 "token_audience",
											 "token_parameters",
											 "token_ca_file",
											 "aws_region",
											 "aws_service",
											 "stream",
											 "silence_timeout",
											 NULL};
static const char *const idempotency_formats[] = {"quoted", "bare", NULL};
static const char *const mapping_options[] = {"api_key",		"api_key_env", "api_key_file",
											  "headers",		"url",		   "tenant_keys",
											  "tenant_key_dir", "client_id",   NULL};
static const char *const max_tokens_fields[] = {"max_tokens", "max_completion_tokens", NULL};

/* In the order of their enums. */
static const char *const auths[] = {"key", "oauth", "google", "aws", NULL};
static const char *const token_auths[] = {"client_secret_basic", "client_secret_post",
										  "client_assertion", NULL};

/* They decide where a request goes and where it ends, which is libcurl's business. */
static const char *const reserved_headers[] = {
	"Host", "Content-Length", "Transfer-Encoding", "Connection", "Upgrade", "Expect", NULL};

pg_noreturn static void refuse_value(const char *option, const char *detail);

static void
refuse_value(const char *option, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("invalid value for option \"%s\"", option), errdetail("%s", detail));
}

static int
position_of(const char *const *words, const char *word)
{
	for (int i = 0; words[i] != NULL; i++)
	{
		if (strcmp(words[i], word) == 0)
			return i;
	}
	return -1;
}

static int
hint_nearest(const char *const *words, const char *word, const char *noun)
{
	List *names = NIL;
	const char *nearest;

	for (; *words != NULL; words++)
		names = lappend(names, unconstify(char *, *words));
	nearest = names_nearest(names, word);
	if (nearest != NULL)
		return errhint("Perhaps you meant \"%s\".", nearest);
	return errhint("Valid %s are: %s.", noun, names_join(names, ", "));
}

static const char *
option_value(List *options, const char *name)
{
	foreach_ptr(DefElem, option, options)
	{
		if (strcmp(option->defname, name) == 0)
			return spelling_trim(defGetString(option));
	}
	return NULL;
}

static const char *
required_value(List *options, const char *name)
{
	const char *value = option_value(options, name);

	if (value == NULL)
		ereport(
			ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
			errmsg("option \"%s\" is required", name),
			errhint(
				"For example: OPTIONS (api 'openai_responses', url 'https://api.openai.com/v1')."));
	return value;
}

static void
check_option_names(List *options, const char *const *valid, const char *object,
				   const char *const *valid_elsewhere, const char *other_object)
{
	foreach_ptr(DefElem, option, options)
	{
		const char *name = option->defname;

		if (position_of(valid, name) < 0)
			ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
					errmsg("invalid option \"%s\" for a %s", name, object),
					position_of(valid_elsewhere, name) >= 0
						? errhint("It is an option of a %s.", other_object)
						: hint_nearest(valid, name, "options"));
	}
}

static int
read_choice(const char *option, const char *value, const char *const *choices)
{
	int position = spelling_position(choices, value);

	if (position < 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("invalid value for option \"%s\": \"%s\"", option, value),
				hint_nearest(choices, value, "values"));
	return position;
}

static const char *
read_url(List *options, EndpointApi api)
{
	const char *url = option_value(options, "url");

	if (api != API_SLACK)
		return required_value(options, "url");
	return url ? url_checked_site(url) : DEFAULT_SLACK_URL;
}

/* Refuses a URL that ends in another API's path, to which this API's path would be appended. */
static void
refuse_path_of_other_api(const Endpoint *endpoint)
{
	for (EndpointApi api = 0; api < API_COUNT; api++)
	{
		const char *path = apis[api].routes[PLATFORM_DIRECT].path;

		if (api == endpoint->api || path == NULL)
			continue;
		if (api == API_ANTHROPIC)
			path = "v1/messages";
		else if (api == API_OPENAI_CHAT && endpoint->api == API_GEMINI &&
				 url_ends_with(endpoint->url, "openai"))
			path = "openai";
		if (url_ends_with(endpoint->url, path))
			ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
					errmsg("invalid value for option \"url\""),
					errdetail("It ends in \"/%s\", which belongs to api \"%s\", not \"%s\".", path,
							  apis[api].name, apis[endpoint->api].name),
					errhint("Give the base URL, or change option \"api\"."));
	}
}

static int
read_timeout(List *options, const char *name, int otherwise)
{
	const char *value = option_value(options, name);
	Interval *interval;
	double ms;

	if (value == NULL)
		return otherwise;
	interval = DatumGetIntervalP(DirectFunctionCall3(
		interval_in, CStringGetDatum(value), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	ms = (double) interval->time / 1000 +
		 ((double) interval->month * DAYS_PER_MONTH + interval->day) * SECS_PER_DAY * 1000;
	if (ms < 1 || ms > 24.0 * SECS_PER_DAY * 1000)
		refuse_value(name, "It must be between 1 millisecond and 24 days.");
	return (int) ms;
}

static void
read_streaming(List *options, Endpoint *endpoint)
{
	const char *value = option_value(options, "stream");

	endpoint->streams = endpoint_serves_models(endpoint);
	if (value != NULL && !endpoint->streams)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"stream\" applies only to a server of models"));
	if (value != NULL && !parse_bool(value, &endpoint->streams))
		refuse_value("stream", "It must be true or false.");
	if (option_value(options, "silence_timeout") != NULL && !endpoint->streams)
		ereport(
			ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
			errmsg(
				"option \"silence_timeout\" applies only to a server that streams a model's replies"));
	endpoint->silence_ms = read_timeout(options, "silence_timeout", DEFAULT_SILENCE_MS);
}

static int
read_max_in_flight(const char *value)
{
	int limit = 0;

	if (value != NULL && (!parse_int(value, &limit, 0, NULL) || limit < 1))
		refuse_value("max_in_flight", "It must be a positive integer.");
	return limit;
}

static const char *
read_path(List *options, const char *name)
{
	const char *path = option_value(options, name);

	if (path != NULL && !is_absolute_path(path))
		refuse_value(name, "It must be an absolute path.");
	return path;
}

static bool
consists_of(const char *string, const char *characters)
{
	return string[0] != '\0' && string[strspn(string, characters)] == '\0';
}

bool
endpoint_is_header_name(const char *name)
{
	return consists_of(name, ASCII_ALPHANUMERIC "!#$%&'*+-.^_`|~");
}

bool
endpoint_is_header_value(const char *value)
{
	for (const char *c = value; *c; c++)
	{
		if (*c < ' ' || *c > '~')
			return false;
	}
	return value[0] != '\0';
}

const char *
endpoint_header_name_problem(const char *name)
{
	if (!endpoint_is_header_name(name))
		return "A header's name is one word, without a colon, a space or a line break.";
	for (const char *const *reserved = reserved_headers; *reserved != NULL; reserved++)
	{
		if (pg_strcasecmp(name, *reserved) == 0)
			return psprintf("Header \"%s\" cannot be set.", *reserved);
	}
	return NULL;
}

static const char *
checked_header_name(const char *option, const char *name)
{
	const char *problem = endpoint_header_name_problem(name);

	if (problem != NULL)
		refuse_value(option, problem);
	return name;
}

static const char *
checked_header_value(const char *option, const char *value)
{
	const char *trimmed = spelling_trim(value);

	if (!endpoint_is_header_value(trimmed))
		refuse_value(
			option, "What is sent in a header must be one line of printable ASCII, and not empty.");
	return trimmed;
}

static const Json *
read_strings(const char *option, const char *value, const char *example)
{
	/* The parser's own account of a problem would quote the value. */
	const Json *object = value ? json_parse(value, strlen(value), NULL) : NULL;
	bool is_valid = json_is(object, JSON_KIND_OBJECT);

	json_foreach(member, object)
		is_valid &= json_is(member, JSON_KIND_STRING);
	if (value != NULL && !is_valid)
		refuse_value(option, psprintf("It must be a JSON object of strings, such as %s.", example));
	return object;
}

static List *
read_headers(const char *value)
{
	const Json *object = read_strings("headers", value, "{\"X-Team\": \"billing\"}");
	List *headers = NIL;

	json_foreach(member, object)
	{
		const char *name = checked_header_name("headers", json_key(member, object));

		headers = lappend(headers,
						  psprintf("%s: %s", name, checked_header_value("headers", member->text)));
	}
	return headers;
}

static Platform
read_platform(const char *value, const Endpoint *endpoint, const char *host)
{
	Platform platform;

	if (value == NULL)
		return api_default_platform(endpoint->api, endpoint->url, host);
	platform = (Platform) read_choice("platform", value, platform_names);
	if (apis[endpoint->api].routes[platform].path == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("platform \"%s\" does not apply to api \"%s\"", platform_names[platform],
					   apis[endpoint->api].name));
	return platform;
}

static const char *
read_auth_header(const char *value, const Endpoint *endpoint, const KnownHost *known)
{
	const char *usual = apis[endpoint->api].routes[endpoint->platform].auth_header;

	if (value != NULL && usual == NULL)
		ereport(
			ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
			errmsg("option \"auth_header\" does not apply to api \"%s\"", apis[endpoint->api].name),
			errdetail("It sends no key."),
			errhint("Put a secret header in the \"headers\" of a user mapping."));
	if (value != NULL && endpoint->auth != AUTH_KEY)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"auth_header\" applies only to auth \"key\""));
	if (value != NULL)
		return checked_header_name("auth_header", value);
	return known->auth_header && text_equal(usual, "Authorization") ? known->auth_header : usual;
}

static const char *
read_max_tokens_field(const char *value, const KnownHost *known)
{
	if (value != NULL)
		return max_tokens_fields[read_choice("max_tokens_field", value, max_tokens_fields)];
	return known->max_tokens_field ? known->max_tokens_field : "max_tokens";
}

/* The value of an option that means something to one API only. */
static const char *
value_for_api(List *options, const char *name, EndpointApi api, EndpointApi needed)
{
	const char *value = option_value(options, name);

	if (value != NULL && api != needed)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" applies only to api \"%s\"", name, apis[needed].name));
	return value;
}

static Auth
read_auth(const char *value, const Endpoint *endpoint)
{
	if (value != NULL && apis[endpoint->api].routes[endpoint->platform].auth_header == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"auth\" does not apply to api \"%s\"", apis[endpoint->api].name));
	return value ? (Auth) read_choice("auth", value, auths) : AUTH_KEY;
}

/* The value of an option that means something to one or two kinds of auth. */
static const char *
value_for_auth(List *options, const char *name, Auth auth, Auth first, Auth last)
{
	const char *value = option_value(options, name);

	if (value != NULL && (auth < first || auth > last))
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" does not apply to auth \"%s\"", name, auths[auth]),
				errhint("Perhaps you meant to set option \"auth\" to \"%s\".", auths[first]));
	return value;
}

static void
require_for_auth(const char *name, Auth auth)
{
	ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
			errmsg("option \"%s\" is required with auth \"%s\"", name, auths[auth]));
}

/*
 * MCP wants a "resource" parameter, which binds the token to its server.  Some issuers refuse
 * it, so an empty value leaves it out.
 */
static const char *
read_token_parameters(const char *value, const Endpoint *endpoint)
{
	const Json *object = read_strings("token_parameters", value, "{\"audience\": \"orders\"}");
	List *fields = NIL;

	json_foreach(member, object)
	{
		if (member->text[0] != '\0')
			fields = lappend(fields, psprintf("%s=%s", url_escape(json_key(member, object)),
											  url_escape(member->text)));
	}
	if (endpoint->api == API_MCP && endpoint->auth == AUTH_OAUTH && !json_get(object, "resource"))
		fields = lappend(fields, psprintf("resource=%s", url_escape(endpoint->url)));
	return fields ? names_join(fields, "&") : NULL;
}

static TokenSource
read_token_source(List *options, const Endpoint *endpoint)
{
	Auth auth = endpoint->auth;
	const char *method = value_for_auth(options, "token_auth", auth, AUTH_OAUTH, AUTH_OAUTH);
	TokenSource source = {0};

	source.url = value_for_auth(options, "token_url", auth, AUTH_OAUTH, AUTH_GOOGLE);
	source.scope = value_for_auth(options, "token_scope", auth, AUTH_OAUTH, AUTH_GOOGLE);
	source.audience = value_for_auth(options, "token_audience", auth, AUTH_OAUTH, AUTH_GOOGLE);
	source.parameters = read_token_parameters(
		value_for_auth(options, "token_parameters", auth, AUTH_OAUTH, AUTH_OAUTH), endpoint);
	if (value_for_auth(options, "token_ca_file", auth, AUTH_OAUTH, AUTH_GOOGLE) != NULL)
		source.ca_file = read_path(options, "token_ca_file");
	if (method != NULL)
		source.auth = (TokenAuth) read_choice("token_auth", method, token_auths);

	if (auth == AUTH_GOOGLE)
	{
		source.url = source.url ? source.url : GOOGLE_TOKEN_URL;
		source.scope = source.scope ? source.scope : GOOGLE_SCOPE;
		source.audience = source.audience ? source.audience : GOOGLE_TOKEN_URL;
	}
	if (source.url != NULL)
		url_checked_host("token_url", source.url);
	else if (auth == AUTH_OAUTH)
		require_for_auth("token_url", auth);
	source.audience = source.audience ? source.audience : source.url;
	return source;
}

static const char *
read_aws_part(List *options, const char *name, Auth auth, const char *in_host)
{
	const char *value = value_for_auth(options, name, auth, AUTH_AWS, AUTH_AWS);

	if (value != NULL && !consists_of(value, ASCII_ALPHANUMERIC "-"))
		refuse_value(name, "It must consist of letters, digits and hyphens.");
	if (value == NULL && in_host == NULL && auth == AUTH_AWS)
		require_for_auth(name, auth);
	return value ? value : in_host;
}

static const char *
read_aws_scope(List *options, Auth auth, const char *host)
{
	const char *region;
	const char *service;

	api_read_aws_host(host, &region, &service);
	region = read_aws_part(options, "aws_region", auth, region);
	service = read_aws_part(options, "aws_service", auth, service);
	return auth == AUTH_AWS ? psprintf("%s:%s", region, service) : NULL;
}

Endpoint *
endpoint_read_server_options(List *options)
{
	Endpoint *endpoint = palloc0(sizeof(Endpoint));
	const KnownHost *known;
	const char *host;
	const char *value;

	check_option_names(options, server_options, "server", mapping_options, "user mapping");

	endpoint->api = (EndpointApi) read_choice("api", required_value(options, "api"), api_names());
	endpoint->url = read_url(options, endpoint->api);
	host = url_checked_host("url", endpoint->url);
	known = api_known_host(host);
	endpoint->platform = read_platform(option_value(options, "platform"), endpoint, host);
	endpoint->provider = known->provider ? known->provider : apis[endpoint->api].provider;
	if (endpoint_serves_models(endpoint))
		refuse_path_of_other_api(endpoint);
	endpoint->timeout_ms = read_timeout(options, "timeout",
										endpoint_serves_models(endpoint) ? DEFAULT_TIMEOUT_MS
																		 : harness_tool_timeout_ms);
	endpoint->has_own_timeout = option_value(options, "timeout") != NULL;
	read_streaming(options, endpoint);
	endpoint->max_in_flight = read_max_in_flight(option_value(options, "max_in_flight"));
	endpoint->auth = read_auth(option_value(options, "auth"), endpoint);
	endpoint->token = read_token_source(options, endpoint);
	endpoint->aws_scope = read_aws_scope(options, endpoint->auth, host);
	endpoint->auth_header = read_auth_header(option_value(options, "auth_header"), endpoint, known);
	endpoint->headers = read_headers(option_value(options, "headers"));

	endpoint->ca_file = read_path(options, "ca_file");
	if (endpoint->ca_file != NULL && pg_strncasecmp(endpoint->url, "https", strlen("https")) != 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"ca_file\" applies only to an https URL"));

	value = value_for_api(options, "max_tokens_field", endpoint->api, API_OPENAI_CHAT);
	endpoint->max_tokens_field = read_max_tokens_field(value, known);
	value = value_for_api(options, "anthropic_version", endpoint->api, API_ANTHROPIC);
	endpoint->anthropic_version =
		value ? checked_header_value("anthropic_version", value)
			  : apis[endpoint->api].routes[endpoint->platform].anthropic_version;
	value = value_for_api(options, "idempotency_format", endpoint->api, API_HTTP);
	endpoint->bare_idempotency_key =
		value && read_choice("idempotency_format", value, idempotency_formats) > 0;
	return endpoint;
}

/* A document of JSON or PEM has several lines, and is never sent as it is. */
static const char *
checked_key(const char *option, const char *key)
{
	return key[0] == '{' || text_has_prefix(key, PEM_START) ? key
															: checked_header_value(option, key);
}

Credentials *
endpoint_read_mapping_options(List *options)
{
	Credentials *credentials = palloc0(sizeof(Credentials));
	const char *key = option_value(options, "api_key");
	const char *variable = option_value(options, "api_key_env");
	const char *url = option_value(options, "url");
	const char *client_id = option_value(options, "client_id");
	const char *file;

	check_option_names(options, mapping_options, "user mapping", server_options, "server");

	file = read_path(options, "api_key_file");
	if ((key != NULL) + (variable != NULL) + (file != NULL) > 1)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("only one of \"api_key\", \"api_key_env\" and \"api_key_file\" can be set"));

	if (variable != NULL && !consists_of(variable, ASCII_ALPHANUMERIC "_"))
		refuse_value("api_key_env",
					 "It must be the name of an environment variable, such as OPENAI_API_KEY.");

	credentials->api_key = key ? checked_key("api_key", key) : NULL;
	credentials->api_key_env = variable;
	credentials->api_key_file = file;
	credentials->headers = read_headers(option_value(options, "headers"));
	credentials->url = url ? url_checked_secret(url) : NULL;
	credentials->client_id = client_id ? checked_header_value("client_id", client_id) : NULL;
	credentials->tenant_key_dir = read_path(options, "tenant_key_dir");
	credentials->tenant_keys =
		read_strings("tenant_keys", option_value(options, "tenant_keys"), "{\"acme\": \"KEY\"}");
	json_foreach(tenant_key, credentials->tenant_keys)
		checked_key("tenant_keys", spelling_trim(tenant_key->text));
	return credentials;
}
