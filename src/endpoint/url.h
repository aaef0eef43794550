/*
 * url.h
 *		The URL of a server.
 */
#ifndef HARNESS_ENDPOINT_URL_H
#define HARNESS_ENDPOINT_URL_H

/* The host, in lower case.  An error, which does not quote the URL, if no server may have it. */
extern char *url_checked_host(const char *option, const char *url);

/* Likewise for a URL that must end after its port.  Returns it without a trailing slash. */
extern char *url_checked_site(const char *url);

/* Likewise for a user mapping's URL, which may hold a key.  Returns it. */
extern const char *url_checked_secret(const char *url);

/* Of a URL that has been checked. */
extern int url_port(const char *url);

/* Are these the last segments of the URL's path, in any letter case? */
extern bool url_ends_with(const char *url, const char *path);

/* Adds to the URL's path, unless it already ends that way.  The query string stays last. */
extern char *url_with_path(const char *url, const char *path);

/* Cuts the path off where the segments "start", which end in a slash, begin. */
extern const char *url_without_tail(const char *url, const char *start);

/* Adds a path and its query, if any, to those of the URL. */
extern char *url_below(const char *url, const char *target);

/* Can it stand in a URL as it is? */
extern bool url_is_plain(const char *text);

/* Percent-encodes all but letters, digits and "-._~". */
extern char *url_escape(const char *text);
extern char *url_escape_except(const char *text, const char *kept);

/* Is that one of the segments of the URL's path? */
extern bool url_has_segment(const char *url, const char *segment);

/* The path and the query. */
extern char *url_target(const char *url);

/* As AWS signs it: the path encoded once more, and the parameters encoded and sorted. */
extern char *url_in_aws_form(const char *url);

#endif /* HARNESS_ENDPOINT_URL_H */
