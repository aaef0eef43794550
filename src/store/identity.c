/*
 * identity.c
 *		The tokens, which stand for roles.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "store/identity.h"
#include "store/statement.h"

static NullableDatum
current_user_name(void)
{
	return param_text(GetUserNameFromId(GetUserId(), false));
}

static Identity
read_identity(const Rows *rows)
{
	return (Identity){rows_text(rows, 0, "role"),
					  DatumGetObjectId(rows_datum(rows, 0, "role_id", REGROLEOID).value),
					  rows_text(rows, 0, "tenant_id")};
}

bool
token_insert(const Token *token, const char *hash)
{
	static Statement statement = {
		"INSERT INTO harness.token (name, hash, role, role_id, tenant_id, agent, created_by, expires_at) "
		"VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (name) DO NOTHING",
		{TEXTOID, TEXTOID, TEXTOID, REGROLEOID, TEXTOID, TEXTOID, TEXTOID, TIMESTAMPTZOID}};
	const Identity *identity = &token->identity;
	Rows rows = STATEMENT_RUN(
		&statement, param_text(token->name), param_text(hash), param_text(identity->role),
		PARAM(ObjectIdGetDatum(identity->role_id)), param_text(identity->tenant_id),
		param_text(token->agent), current_user_name(), PARAM_TIME(token->expires_at));

	return rows.count > 0;
}

bool
token_delete(const char *name)
{
	static Statement statement = {"DELETE FROM harness.token WHERE name = $1", {TEXTOID}};

	return STATEMENT_RUN(&statement, param_text(name)).count > 0;
}

const Token *
token_find(const char *hash)
{
	static Statement statement = {
		"SELECT * FROM harness.token WHERE hash = $1", {TEXTOID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(hash));
	Token *token;

	if (rows.count == 0)
		return NULL;
	token = palloc(sizeof(Token));
	*token =
		(Token){rows_text(&rows, 0, "name"), read_identity(&rows), rows_text(&rows, 0, "agent"),
				DatumGetTimestampTz(rows_datum(&rows, 0, "expires_at", TIMESTAMPTZOID).value)};
	return token;
}

void
identity_erase_tenant(const char *tenant_id)
{
	static Statement statement = {
		"DELETE FROM harness.token WHERE tenant_id = $1", {TEXTOID}, .latest = true};

	STATEMENT_RUN(&statement, param_text(tenant_id));
}
