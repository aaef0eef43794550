/*
 * token.c
 *		create_token(), revoke_token() and use_token().
 *
 * A token's digest is its SHA-256, and the stored hash is the digest's.  So the
 * table gives away no digest, and a log of use_token()'s parameters no token.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/identity.h"
#include "definition/definition.h"
#include "function/role.h"
#include "store/separation.h"
#include "util/text.h"

/* Lets a scanner for leaked secrets tell a token from other random text. */
#define TOKEN_PREFIX "pgh_"

#define TOKEN_BYTES 32
#define MAX_NAME_BYTES 200
#define DEFAULT_DAYS 90

PG_FUNCTION_INFO_V1(harness_create_token);
PG_FUNCTION_INFO_V1(harness_revoke_token);
PG_FUNCTION_INFO_V1(harness_use_token);

static const char *
new_secret(void)
{
	char bytes[TOKEN_BYTES];
	char hex[2 * TOKEN_BYTES + 1] = {0};

	if (!pg_strong_random(bytes, sizeof(bytes)))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not generate a random token"));
	hex_encode(bytes, sizeof(bytes), hex);
	return psprintf(TOKEN_PREFIX "%s", hex);
}

/* A token must name a tenant if, and only if, the database can keep its session to that tenant. */
static void
check_tenant(const Token *token, int sqlstate)
{
	const Identity *identity = &token->identity;
	bool keeps_apart = separation_tenant_setting() != NULL;

	if (keeps_apart && identity->tenant_id == NULL)
		ereport(
			ERROR, errcode(sqlstate),
			errmsg("token \"%s\" needs a tenant_id, since tenants are kept apart", token->name));
	if (!keeps_apart && identity->tenant_id != NULL)
		ereport(
			ERROR, errcode(sqlstate),
			errmsg(
				"token \"%s\" cannot be kept to a tenant, since harness.tenant_setting is not set",
				token->name));
	if (keeps_apart && access_role_has(identity->role_id, ACCESS_MONITOR))
		ereport(
			ERROR, errcode(sqlstate),
			errmsg("token \"%s\" cannot be kept to a tenant, since its role sees all tenants",
				   token->name),
			errdetail("Role \"%s\" has access level \"monitor\" or \"admin\".", identity->role));
}

Datum
harness_create_token(PG_FUNCTION_ARGS)
{
	Token token = {.name = required_name(fcinfo, 0, "name"),
				   .agent = required_name(fcinfo, 2, "agent")};
	TimestampTz now = GetCurrentTimestamp();
	const char *secret = new_secret();

	access_require_admin_command("create a token");
	if (*token.name == '\0' || strlen(token.name) > MAX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"name\" must have 1 to %d bytes", MAX_NAME_BYTES));
	token.identity =
		identity_check_new(required_text(fcinfo, 1, "role"), optional_text(fcinfo, 3), ACCESS_RUN);
	check_tenant(&token, ERRCODE_INVALID_PARAMETER_VALUE);
	definition_require_agent(token.agent);
	token.expires_at =
		PG_ARGISNULL(4) ? now + DEFAULT_DAYS * USECS_PER_DAY : PG_GETARG_TIMESTAMPTZ(4);
	if (token.expires_at <= now)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"expires_at\" must be in the future"));

	if (!token_insert(&token, text_sha256(text_sha256(secret))))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("token \"%s\" already exists", token.name),
				errhint("Choose another name, or remove that one with harness.revoke_token()."));
	PG_RETURN_TEXT_P(cstring_to_text(secret));
}

Datum
harness_revoke_token(PG_FUNCTION_ARGS)
{
	const char *name = required_name(fcinfo, 0, "name");

	access_require_admin_command("revoke a token");

	/* The message omits the name, which would end up in the log if it were the token by mistake. */
	if (!token_delete(name))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("there is no token of that name"),
				errhint("The names are in harness.tokens."));
	PG_RETURN_VOID();
}

Datum
harness_use_token(PG_FUNCTION_ARGS)
{
	static bool has_served;
	const Token *token;
	Json *found = json_new_object();

	/* A rollback would take back the tenant, and leave the role. */
	PreventInTransactionBlock(true, "harness.use_token()");
	identity_require_server("use a token");
	if (has_served && role_has_stateful_module())
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot use another token in this session"),
				errdetail("It has loaded a module that keeps state, such as dblink or PL/Python."),
				errhint("Connect again."));

	token = token_find(text_sha256(required_text(fcinfo, 0, "digest")));
	if (token == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("the token is not known, or has been revoked"));
	if (token->expires_at <= GetCurrentTimestamp())
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("token \"%s\" has expired", token->name));
	identity_check_unchanged(&token->identity, psprintf("token \"%s\"", token->name));

	/* The role's own settings may be what keeps its tenants apart. */
	role_apply_login_settings(token->identity.role_id);
	check_tenant(token, ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION);
	if (token->identity.tenant_id)
		SetConfigOption(separation_tenant_setting(), token->identity.tenant_id, PGC_SUSET,
						PGC_S_SESSION);

	json_set_string(found, "name", token->name);
	json_set_string(found, "role", token->identity.role);
	json_set_string(found, "agent", token->agent);
	json_set_string(found, "tenant_id", token->identity.tenant_id);

	/*
	 * SET ROLE will not do.  The login would have to be a member of every token's role, and
	 * each of those could then become the others.
	 */
	has_served = true;
	SetSessionAuthorization(token->identity.role_id, false);
	PG_RETURN_JSONB_P(json_to_jsonb(found));
}
