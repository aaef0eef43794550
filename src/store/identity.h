/*
 * identity.h
 *		The tokens, which stand for roles.
 */
#ifndef HARNESS_STORE_IDENTITY_H
#define HARNESS_STORE_IDENTITY_H

#include "datatype/timestamp.h"

/* Whom somebody without a login acts as. */
typedef struct Identity
{
	const char *role;
	Oid role_id;
	const char *tenant_id; /* or NULL */
} Identity;

typedef struct Token
{
	const char *name;
	Identity identity;
	const char *agent;
	TimestampTz expires_at;
} Token;

/* False if the name is taken. */
extern bool token_insert(const Token *token, const char *hash);

/* False if there is none. */
extern bool token_delete(const char *name);

/* As last committed, or NULL. */
extern const Token *token_find(const char *hash);

extern void identity_erase_tenant(const char *tenant_id);

#endif /* HARNESS_STORE_IDENTITY_H */
