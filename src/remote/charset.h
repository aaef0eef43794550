/*
 * charset.h
 *		Turns a reply's body into UTF-8, from the character set that it declares.
 */
#ifndef HARNESS_REMOTE_CHARSET_H
#define HARNESS_REMOTE_CHARSET_H

#include "endpoint/http.h"

/* A body in an unknown character set stays as it is.  One that grows past "limit" is too large. */
extern void charset_convert_reply(HttpReply *reply, size_t limit);

/* The name of the character set, if the body could not be converted from it and needed to be. */
extern const char *charset_unknown(const HttpReply *reply);

#endif /* HARNESS_REMOTE_CHARSET_H */
