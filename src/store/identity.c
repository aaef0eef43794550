/*
 * identity.c
 *		Tokens and Slack's users, which stand for roles.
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
	*token = (Token){rows_text(&rows, 0, "name"), read_identity(&rows),
					 rows_text(&rows, 0, "agent"), rows_time(&rows, 0, "expires_at")};
	return token;
}

void
slack_user_store(const SlackUser *user)
{
	static Statement statement = {
		"INSERT INTO harness.slack_user (team_id, user_id, role, role_id, tenant_id, all_tenants, created_by) "
		"VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (team_id, user_id) DO UPDATE "
		"SET (role, role_id, tenant_id, all_tenants, created_by, created_at) = ($3, $4, $5, $6, $7, DEFAULT)",
		{TEXTOID, TEXTOID, TEXTOID, REGROLEOID, TEXTOID, BOOLOID, TEXTOID}};
	const Identity *identity = &user->identity;

	STATEMENT_RUN(&statement, param_text(user->team_id), param_text(user->user_id),
				  param_text(identity->role), PARAM(ObjectIdGetDatum(identity->role_id)),
				  param_text(identity->tenant_id), PARAM(BoolGetDatum(user->all_tenants)),
				  current_user_name());
}

bool
slack_user_delete(const char *team_id, const char *user_id)
{
	static Statement statement = {
		"DELETE FROM harness.slack_user WHERE team_id = $1 AND user_id = $2", {TEXTOID, TEXTOID}};

	return STATEMENT_RUN(&statement, param_text(team_id), param_text(user_id)).count > 0;
}

const SlackUser *
slack_user_find(const char *team_id, const char *user_id)
{
	static Statement statement = {
		"SELECT * FROM harness.slack_user WHERE team_id = $1 AND user_id = $2",
		{TEXTOID, TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(team_id), param_text(user_id));
	SlackUser *user;

	if (rows.count == 0)
		return NULL;
	user = palloc(sizeof(SlackUser));
	*user = (SlackUser){team_id, user_id, read_identity(&rows), rows_bool(&rows, 0, "all_tenants")};
	return user;
}

/* Slack's signature is good for five minutes, so an older click cannot come again. */
bool
slack_click_record(const char *id)
{
	static Statement statement = {
		"WITH old AS (DELETE FROM harness.slack_click WHERE id IN (SELECT id FROM harness.slack_click"
		"  WHERE received_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED)) "
		"INSERT INTO harness.slack_click (id) VALUES ($1) ON CONFLICT DO NOTHING",
		{TEXTOID}};

	return STATEMENT_RUN(&statement, param_text(id)).count > 0;
}

void
identity_erase_tenant(const char *tenant_id)
{
	static Statement statement = {"WITH tokens AS (DELETE FROM harness.token WHERE tenant_id = $1) "
								  "DELETE FROM harness.slack_user WHERE tenant_id = $1",
								  {TEXTOID},
								  .latest = true};

	STATEMENT_RUN(&statement, param_text(tenant_id));
}
