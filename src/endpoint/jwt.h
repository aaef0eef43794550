/*
 * jwt.h
 *		Signed assertions, as JSON Web Tokens.
 */
#ifndef HARNESS_ENDPOINT_JWT_H
#define HARNESS_ENDPOINT_JWT_H

#include "json/json.h"

/*
 * Adds the claims of time and identity, and signs with RS256 or ES256, as the
 * key in PEM allows.  "key_id" may be NULL.  Returns NULL, with *problem set,
 * if the key is of no use.
 */
extern char *jwt_sign(const Json *claims, const char *private_key, const char *key_id,
					  const char **problem);

#endif /* HARNESS_ENDPOINT_JWT_H */
