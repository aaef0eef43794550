/*
 * identity.h
 *		Tokens and Slack's users, which stand for roles.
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

typedef struct SlackUser
{
	const char *team_id;
	const char *user_id;
	Identity identity;
	bool all_tenants;
} SlackUser;

/* False if the name is taken. */
extern bool token_insert(const Token *token, const char *hash);

/* False if there is none. */
extern bool token_delete(const char *name);

/* As last committed, or NULL. */
extern const Token *token_find(const char *hash);

/* Replaces an earlier mapping of that user. */
extern void slack_user_store(const SlackUser *user);

/* False if there is none. */
extern bool slack_user_delete(const char *team_id, const char *user_id);

/* As last committed, or NULL. */
extern const SlackUser *slack_user_find(const char *team_id, const char *user_id);

/* False if it is recorded already. */
extern bool slack_click_record(const char *id);

extern void identity_erase_tenant(const char *tenant_id);

#endif /* HARNESS_STORE_IDENTITY_H */
