/*
 * exposure.c
 *		Recognises credentials in what every role can read.
 *
 * A credential is known by the name that it goes under, by its form, or by a
 * service that takes its key in the path.  Taking something else for one costs
 * little, since a user mapping sends it just as well.
 */
#include "postgres.h"

#include <curl/curl.h>

#include "common/string.h"
#include "utils/formatting.h"

#include "endpoint/exposure.h"
#include "util/compat.h"
#include "util/text.h"

/* Anything shorter that merely begins like a key is a word. */
#define SHORTEST_KEY 20

/* The last word of a name counts: "X-Auth-Token" is a credential, and "X-Auth-Email" is not. */
static const char *const last_words[] = {
	"key",		  "keys",		 "auth",	  "authorization", "authentication",
	"credential", "credentials", "signature", "sig",		   "cookie",
	"session",	  "jwt",		 "bearer",	  "pass",		   "passwd",
	"pwd",		  "pat",		 NULL};

/* These count even as the end of a word, or with separators in them. */
static const char *const endings[] = {"apikey", "accesskey", "authkey",		  "appkey", "token",
									  "secret", "password",	 "honeycombteam", NULL};

/* These end like a credential's name, and only ever say which data is meant. */
static const char *const harmless_names[] = {"sortkey", "projectkey", "issuekey",  "partitionkey",
											 "rowkey",	"cachekey",	  "pagetoken", NULL};

/*
 * Azure Functions and others give their key an ordinary name, so these count only if the value
 * is long.
 */
static const char *const names_of_long_keys[] = {"code", "appid", NULL};

static const char *const key_prefixes[] = {
	"sk-",	"sk_",	"rk_live_",	   "gsk_",	 "hf_",	   "xai-", "pplx-", "xoxb-", "xoxp-", "ghp_",
	"gho_", "ghs_", "github_pat_", "glpat-", "whsec_", "AIza", "AKIA",	"ya29.", "eyJ",	  NULL};

/* What follows these is the key. */
static const char *const secret_paths[] = {
	"hooks.slack.com/services/",	 "hooks.slack.com/workflows/",
	"hooks.slack.com/triggers/",	 "discord.com/api/webhooks/",
	"discordapp.com/api/webhooks/",	 "api.telegram.org/bot",
	"webhook.office.com/webhookb2/", "hooks.zapier.com/hooks/catch/",
	"mcp.zapier.com/api/mcp/s/",	 NULL};

static bool
is_among(const char *const *words, const char *word)
{
	while (*words != NULL && pg_strcasecmp(*words, word) != 0)
		words++;
	return *words != NULL;
}

static bool
is_name_of_credential(const char *name)
{
	StringInfoData letters;
	int last_word = 0;

	initStringInfo(&letters);
	for (const char *c = name; *c; c++)
	{
		if (strchr(ASCII_LETTERS, *c) == NULL)
			continue;
		if (c > name && (strchr(ASCII_LETTERS, c[-1]) == NULL || (c[-1] >= 'a' && *c <= 'Z')))
			last_word = letters.len;
		appendStringInfoChar(&letters, (char) pg_ascii_tolower((unsigned char) *c));
	}
	if (is_among(harmless_names, letters.data))
		return false;
	for (const char *const *ending = endings; *ending != NULL; ending++)
	{
		if (pg_str_endswith(letters.data, *ending))
			return true;
	}
	return is_among(last_words, letters.data + last_word) || strstr(letters.data, "apikey") != NULL;
}

static bool
has_form_of_key(const char *text)
{
	for (const char *const *prefix = key_prefixes; *prefix != NULL; prefix++)
	{
		if (text_has_prefix(text, *prefix))
			return strlen(text) >= SHORTEST_KEY && strpbrk(text, "0123456789") != NULL;
	}
	return false;
}

static bool
is_credential(const char *name, const char *value)
{
	bool has_scheme =
		pg_strncasecmp(value, "Bearer ", strlen("Bearer ")) == 0 ||
		(pg_strncasecmp(value, "Basic ", strlen("Basic ")) == 0 && strlen(value) >= SHORTEST_KEY);

	/* A tool's value may be a placeholder, which is filled in for each call. */
	if (value[0] == '\0' || (pg_str_endswith(value, "}") && strchr(value, '"') == NULL))
		return false;
	return is_name_of_credential(name) || has_scheme || has_form_of_key(value) ||
		   (is_among(names_of_long_keys, name) && strlen(value) >= SHORTEST_KEY);
}

const char *
exposure_in_header(const char *name, const char *value)
{
	return is_credential(name, value) ? psprintf("Header \"%s\" holds a credential.", name) : NULL;
}

/* A body has harmless keys and tokens, such as "prompt_cache_key", so fewer names count. */
const char *
exposure_in_body(const char *name, const Json *value)
{
	static const char *const names[] = {"api_key",
										"apikey",
										"api-key",
										"x-api-key",
										"authorization",
										"authorization_token",
										"access_token",
										"client_secret",
										"aws_secret_access_key",
										"password",
										NULL};
	const char *found = NULL;

	if (json_is(value, JSON_KIND_STRING) && (is_among(names, name) || has_form_of_key(value->text)))
		return psprintf("Member \"%s\" holds a credential.", name);
	json_foreach(member, value)
	{
		if (found == NULL)
			found = exposure_in_body(
				json_is(value, JSON_KIND_OBJECT) ? json_key(member, value) : name, member);
	}
	return found;
}

static bool
path_holds_key(const char *path)
{
	const char *folded = asc_tolower(path, strlen(path));

	for (const char *const *start = secret_paths; *start != NULL; start++)
	{
		const char *found = strstr(folded, *start);

		if (found != NULL && found[strlen(*start)] != '\0')
			return true;
	}
	foreach_ptr(const char, segment, names_split(path, '/'))
	{
		if (has_form_of_key(segment))
			return true;
	}
	return false;
}

/* Some servers take parameters after a semicolon too.  An escape may hide a word of a name. */
static List *
parameters_in(const char *query)
{
	char *decoded = curl_easy_unescape(NULL, query, 0, NULL);
	char *plain = decoded ? text_clean(decoded, strlen(decoded)) : pstrdup(query);

	curl_free(decoded);
	for (char *separator = plain; (separator = strpbrk(separator, "?;")) != NULL;)
		*separator = '&';
	return names_split(plain, '&');
}

const char *
exposure_in_url(const char *url)
{
	const char *query = url + strcspn(url, "?;");

	if (path_holds_key(pnstrdup(url, strcspn(url, "?"))))
		return "The path holds a credential.";
	foreach_ptr(const char, parameter, *query ? parameters_in(query + 1) : NIL)
	{
		const char *equals = strchr(parameter, '=');
		const char *name = equals ? pnstrdup(parameter, equals - parameter) : NULL;

		if (name == NULL && has_form_of_key(parameter))
			return "The query holds a credential.";
		if (name != NULL && is_credential(name, equals + 1))
			return psprintf("Parameter \"%s\" holds a credential.", name);
	}
	return NULL;
}

static const char *
exposure_in_headers(const Endpoint *endpoint)
{
	foreach_ptr(const char, header, endpoint->headers)
	{
		const char *name = pnstrdup(header, strcspn(header, ":"));
		const char *found = exposure_in_header(name, header + strlen(name) + strlen(": "));

		/* A server's headers have no placeholders, so braces are part of the value. */
		if (found == NULL && pg_str_endswith(header, "}") && is_name_of_credential(name))
			found = psprintf("Header \"%s\" holds a credential.", name);
		if (found == NULL && endpoint->auth_header != NULL &&
			pg_strcasecmp(name, endpoint->auth_header) == 0)
			found = psprintf("Header \"%s\" is the one that carries the key.", name);
		if (found != NULL)
			return found;
	}
	return NULL;
}

const char *
exposure_in_server(const Endpoint *endpoint, const char **option)
{
	const TokenSource *token = &endpoint->token;
	const struct
	{
		const char *option;
		const char *found;
	} places[] = {
		{"url", exposure_in_url(endpoint->url)},
		{"headers", exposure_in_headers(endpoint)},
		{"token_url", token->url ? exposure_in_url(token->url) : NULL},
		{"token_parameters",
		 token->parameters ? exposure_in_url(psprintf("?%s", token->parameters)) : NULL},
	};

	for (size_t i = 0; i < lengthof(places); i++)
	{
		*option = places[i].option;
		if (places[i].found != NULL)
			return places[i].found;
	}
	return NULL;
}

static void
hide_statement(void *arg)
{
	errhidestmt(true);
	errhidecontext(true);
}

/* Whoever catches the error resets the stack. */
void
exposure_hide_statement(void)
{
	static ErrorContextCallback callback = {.callback = hide_statement};

	callback.previous = error_context_stack;
	error_context_stack = &callback;
}
