/*
 * url.c
 *		The URL of a server.
 */
#include "postgres.h"

#include <curl/curl.h>

#include "lib/stringinfo.h"
#include "utils/formatting.h"

#include "endpoint/url.h"
#include "util/compat.h"
#include "util/text.h"

/* The longest name in DNS, and its terminator. */
#define HOST_SIZE 256

#define UNRESERVED ASCII_ALPHANUMERIC "-._~"

pg_noreturn static void refuse_url(const char *option, const char *detail, const char *hint);

static void
refuse_url(const char *option, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("invalid value for option \"%s\"", option), errdetail("%s", detail),
			hint ? errhint("%s", hint) : 0);
}

static const char *
skip_scheme(const char *option, const char *url)
{
	if (pg_strncasecmp(url, "http://", strlen("http://")) != 0 &&
		pg_strncasecmp(url, "https://", strlen("https://")) != 0)
		refuse_url(option, "The URL must begin with \"http://\" or \"https://\".", NULL);
	return strchr(url, '/') + 2;
}

/* For a URL whose scheme has been checked. */
static const char *
start_of_path(const char *url)
{
	const char *host = strchr(url, '/') + 2;

	return host + strcspn(host, "/?");
}

/* Asks libcurl, so that the host is the one it will connect to.  Raises no error. */
static bool
parse_host(const char *url, char host[HOST_SIZE])
{
	CURLU *parsed = curl_url();
	char *part = NULL;
	bool valid = parsed != NULL && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
				 curl_url_get(parsed, CURLUPART_HOST, &part, 0) == CURLUE_OK &&
				 strlcpy(host, part, HOST_SIZE) < HOST_SIZE;

	curl_free(part);
	curl_url_cleanup(parsed);
	return valid;
}

bool
url_is_plain(const char *text)
{
	for (const char *c = text; *c; c++)
	{
		if (*c <= ' ' || *c > '~' || *c == '\\' || *c == '#')
			return false;
	}
	return true;
}

char *
url_escape(const char *text)
{
	return url_escape_except(text, "");
}

char *
url_escape_except(const char *text, const char *kept)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const char *c = text; *c; c++)
	{
		if (strchr(UNRESERVED, *c) != NULL || strchr(kept, *c) != NULL)
			appendStringInfoChar(&out, *c);
		else
			appendStringInfo(&out, "%%%02X", (unsigned char) *c);
	}
	return out.data;
}

static char *
checked_host(const char *option, const char *url, bool is_public)
{
	const char *authority = skip_scheme(option, url);
	size_t authority_length = strcspn(authority, "/?");
	bool has_user = memchr(authority, '@', authority_length) != NULL;
	char host[HOST_SIZE];

	if (!url_is_plain(url))
		refuse_url(
			option,
			"The URL holds a space, \"#\", a backslash, or a character that is not printable ASCII.",
			"Percent-encode it.");
	if (has_user && !is_public)
		refuse_url(option, "The URL holds a user's name.", "Put credentials in \"headers\".");
	if (has_user)
		refuse_url(option, "The URL holds credentials, and every role can read a server's options.",
				   "Put them in a user mapping, as \"api_key\" or \"headers\".");
	if (authority_length == 0 || !parse_host(url, host))
		refuse_url(option, "The URL has no valid host and port.", NULL);
	return asc_tolower(host, strlen(host));
}

char *
url_checked_host(const char *option, const char *url)
{
	return checked_host(option, url, true);
}

char *
url_checked_site(const char *url)
{
	const char *authority = skip_scheme("url", url);
	const char *rest = authority + strcspn(authority, "/?");

	if (rest[strspn(rest, "/")] != '\0')
		refuse_url(
			"url",
			"The path of a Slack URL is a secret, and every role can read a server's options.",
			"Put the whole URL in a user mapping, as \"url\".");
	return pnstrdup(url, rest - url);
}

const char *
url_checked_secret(const char *url)
{
	checked_host("url", url, false);
	return url;
}

int
url_port(const char *url)
{
	const char *end = start_of_path(url);
	const char *digits = end;

	while (digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	if (digits < end && digits[-1] == ':')
		return (int) strtol(digits, NULL, 10);
	return pg_strncasecmp(url, "https", strlen("https")) == 0 ? 443 : 80;
}

/* Before the query, and any trailing slashes. */
static const char *
end_of_path(const char *url)
{
	const char *end = url + strcspn(url, "?");

	while (end[-1] == '/')
		end--;
	return end;
}

bool
url_ends_with(const char *url, const char *path)
{
	const char *start = strchr(url, '/') + 2;
	const char *end = end_of_path(url);
	size_t length = strlen(path);

	return (size_t) (end - start) > length && *(end - length - 1) == '/' &&
		   pg_strncasecmp(end - length, path, length) == 0;
}

char *
url_with_path(const char *url, const char *path)
{
	const char *end = end_of_path(url);

	path += strspn(path, "/");
	if (url_ends_with(url, path))
		end -= strlen(path) + 1;
	return psprintf("%.*s/%s%s", (int) (end - url), url, path, url + strcspn(url, "?"));
}

const char *
url_without_tail(const char *url, const char *start)
{
	const char *path = start_of_path(url);
	const char *query = url + strcspn(url, "?");
	char *segments = psprintf("%.*s/", (int) (query - path), path);
	const char *tail = strstr(segments, psprintf("/%s", start));

	return tail ? psprintf("%.*s%s", (int) (path - url + (tail - segments)), url, query) : url;
}

char *
url_below(const char *url, const char *target)
{
	const char *url_query = url + strcspn(url, "?");
	const char *target_query = target + strcspn(target, "?");
	StringInfoData out;

	initStringInfo(&out);
	appendBinaryStringInfo(&out, url, (int) (url_query - url));
	if (target < target_query)
	{
		while (out.data[out.len - 1] == '/')
			out.len--;
		target += strspn(target, "/");
		appendStringInfo(&out, "/%.*s", (int) (target_query - target), target);
	}
	appendStringInfoString(&out, url_query);
	if (*target_query != '\0')
		appendStringInfo(&out, "%c%s", *url_query ? '&' : '?', target_query + 1);
	return out.data;
}

bool
url_has_segment(const char *url, const char *segment)
{
	const char *next = start_of_path(url);

	while (*next == '/')
	{
		size_t length = strcspn(++next, "/?");

		if (length == strlen(segment) && strncmp(next, segment, length) == 0)
			return true;
		next += length;
	}
	return false;
}

char *
url_target(const char *url)
{
	const char *target = start_of_path(url);

	return psprintf("%s%s", *target == '/' ? "" : "/", target);
}

/* By name, and then by value. */
static int
compare_parameters(const ListCell *left, const ListCell *right)
{
	const char *a = lfirst(left);
	const char *b = lfirst(right);
	int order = strcmp(pnstrdup(a, strcspn(a, "=")), pnstrdup(b, strcspn(b, "=")));

	return order != 0 ? order : strcmp(a, b);
}

char *
url_in_aws_form(const char *url)
{
	const char *path = start_of_path(url);
	const char *query = path + strcspn(path, "?");
	List *parameters = NIL;

	foreach_ptr(const char, parameter, *query ? names_split(query + 1, '&') : NIL)
	{
		size_t length = strcspn(parameter, "=");
		const char *value = parameter + length + (parameter[length] == '=');

		parameters = lappend(parameters,
							 psprintf("%s=%s", url_escape_except(pnstrdup(parameter, length), "%"),
									  url_escape_except(value, "%")));
	}
	list_sort(parameters, compare_parameters);
	return psprintf("%.*s%s%s%s", (int) (path - url), url,
					url_escape_except(pnstrdup(path, query - path), "/"), *query ? "?" : "",
					names_join(parameters, "&"));
}
