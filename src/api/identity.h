/*
 * identity.h
 *		The rules for letting somebody without a login act as a role.
 */
#ifndef HARNESS_API_IDENTITY_H
#define HARNESS_API_IDENTITY_H

#include "api/access.h"
#include "store/identity.h"

/*
 * Checks a new mapping.  The current user must be able to become the role, which must have the
 * level.
 */
extern Identity identity_check_new(const char *role, const char *tenant_id, AccessLevel level);

/* Before each use.  "holder" is the subject of the error, as in: token "cursor". */
extern void identity_check_unchanged(const Identity *identity, const char *holder);

/*
 * Raises an error unless the session has not changed its role since it logged in, and that role
 * has the level "serve" and no other.
 */
extern void identity_require_server(const char *what);

#endif /* HARNESS_API_IDENTITY_H */
