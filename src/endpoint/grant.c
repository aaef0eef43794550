/*
 * grant.c
 *		How to ask for an OAuth token.
 *
 * Client credentials are RFC 6749's, with a secret, or with an assertion as in
 * RFC 7523.  Google has no such grant, and takes the assertion as the grant itself.
 */
#include "postgres.h"

#include "endpoint/grant.h"
#include "endpoint/jwt.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "json/json.h"
#include "util/text.h"

#define TOKEN_TIMEOUT_MS 30000
#define MAX_TOKEN_REPLY_BYTES 65536

#define JWT_GRANT "urn:ietf:params:oauth:grant-type:jwt-bearer"
#define JWT_ASSERTION "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"

static void
add_field(StringInfo form, const char *name, const char *value)
{
	if (value != NULL)
		appendStringInfo(form, "%s%s=%s", form->len > 0 ? "&" : "", name, url_escape(value));
}

static void
sign_later(Json *grant, const char *field, const Json *key, Json *claims)
{
	json_set_string(grant, "signed_field", field);
	json_set(grant, "private_key", json_get(key, "private_key"));
	json_set(grant, "key_id", json_get(key, "private_key_id"));
	json_set(grant, "claims", claims);
}

/* The file's own "token_uri" is not used, since the server's owner chooses every host. */
static const char *
ask_as_service_account(Json *grant, StringInfo form, const TokenSource *source, const Json *key)
{
	Json *claims = json_set_string(json_new_object(), "aud", source->audience);

	if (json_get_string(key, "client_email") == NULL || json_get_string(key, "private_key") == NULL)
		return "it is not a service account's JSON, with \"client_email\" and \"private_key\"";
	add_field(form, "grant_type", JWT_GRANT);
	json_set(claims, "iss", json_get(key, "client_email"));
	sign_later(grant, "assertion", key, json_set_string(claims, "scope", source->scope));
	return NULL;
}

static const char *
ask_as_client(Json *grant, StringInfo form, const TokenSource *source, const Json *key)
{
	const char *id = json_get_string(key, "client_id");
	const char *secret = json_get_string(key, "client_secret");
	bool signs = json_get_string(key, "private_key") != NULL;

	if (id == NULL)
		return "the user mapping has no \"client_id\"";
	if (secret == NULL && !signs)
		return "it is JSON with neither \"client_secret\" nor \"private_key\"";
	add_field(form, "grant_type", "client_credentials");
	add_field(form, "scope", source->scope);
	if (source->parameters != NULL)
		appendStringInfo(form, "&%s", source->parameters);

	if (!signs && source->auth == TOKEN_AUTH_BASIC)
	{
		const char *pair = psprintf("%s:%s", url_escape(id), url_escape(secret));

		json_set_string(grant, "basic", text_base64(pair, strlen(pair)));
		return NULL;
	}
	add_field(form, "client_id", id);
	if (signs || source->auth == TOKEN_AUTH_ASSERTION)
		add_field(form, "client_assertion_type", JWT_ASSERTION);
	if (signs)
	{
		Json *claims = json_set_string(json_new_object(), "aud", source->audience);

		sign_later(grant, "client_assertion", key,
				   json_set_string(json_set_string(claims, "iss", id), "sub", id));
	}
	else
		add_field(form, source->auth == TOKEN_AUTH_POST ? "client_secret" : "client_assertion",
				  secret);
	return NULL;
}

/* Brings a key to the form of a JSON document, which it may have already. */
static const Json *
read_key(const char *client_id, const char *key)
{
	Json *document = key[0] == '{' ? json_parse(key, strlen(key), NULL) : NULL;
	bool is_private = strstr(key, PEM_START) != NULL;

	if (document == NULL)
		document =
			json_set_string(json_new_object(), is_private ? "private_key" : "client_secret", key);
	if (json_get(document, "client_id") == NULL)
		json_set_string(document, "client_id", client_id);
	return document;
}

const char *
grant_add(HttpRequest *request, const Endpoint *endpoint, const char *client_id, const char *key)
{
	const TokenSource *source = &endpoint->token;
	const Json *document = read_key(client_id, key);
	const char *secret = json_get_string(document, "client_secret");
	Json *grant = json_set_string(json_new_object(), "url", source->url);
	StringInfoData form;
	const char *problem;

	initStringInfo(&form);
	problem = endpoint->auth == AUTH_GOOGLE ? ask_as_service_account(grant, &form, source, document)
											: ask_as_client(grant, &form, source, document);
	json_set_string(grant, "ca_file", source->ca_file);
	request->grant = json_write(json_set_string(grant, "form", form.data));

	request->secrets = lappend(request->secrets, pstrdup(secret ? secret : key));
	if (json_get(grant, "basic"))
		request->secrets = lappend(request->secrets, pstrdup(json_get_string(grant, "basic")));
	return problem;
}

HttpRequest *
grant_request(const char *text, const char **problem)
{
	const Json *grant = json_parse_stored(text);
	const char *field = json_get_string(grant, "signed_field");
	HttpRequest *request = palloc(sizeof(HttpRequest));

	*request = (HttpRequest){.method = "POST",
							 .url = json_get_string(grant, "url"),
							 .body = json_get_string(grant, "form"),
							 .ca_file = json_get_string(grant, "ca_file"),
							 .timeout_ms = TOKEN_TIMEOUT_MS,
							 .max_reply_bytes = MAX_TOKEN_REPLY_BYTES};
	endpoint_set_header(request, "Content-Type: application/x-www-form-urlencoded");
	endpoint_set_header(request, "Accept: application/json");
	if (json_get(grant, "basic"))
		endpoint_set_header(request,
							psprintf("Authorization: Basic %s", json_get_string(grant, "basic")));
	if (field != NULL)
	{
		char *assertion = jwt_sign(json_get(grant, "claims"), json_get_string(grant, "private_key"),
								   json_get_string(grant, "key_id"), problem);

		if (assertion == NULL)
			return NULL;
		request->body = psprintf("%s&%s=%s", request->body, field, assertion);
		request->secrets = list_make1(assertion);
	}
	return request;
}
