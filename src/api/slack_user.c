/*
 * slack_user.c
 *		map_slack_user(), unmap_slack_user() and press_slack_button().
 *
 * The server's login is given no session as a Slack user's role, since a user's id
 * is no secret.  All that it can do is to make the decision that a button names.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#include "api/arguments.h"
#include "api/identity.h"
#include "function/role.h"
#include "hook/button.h"
#include "store/run.h"
#include "store/separation.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define MAX_ID_BYTES 64

PG_FUNCTION_INFO_V1(harness_map_slack_user);
PG_FUNCTION_INFO_V1(harness_unmap_slack_user);
PG_FUNCTION_INFO_V1(harness_press_slack_button);

typedef struct Click
{
	const char *team_id;
	const char *user_id;
	const char *value;
	bool is_new;
	Button button; /* once the value has been read */
} Click;

/*
 * The first letter of a Slack id says what it identifies.  A person's name given by mistake
 * would never match, so an id in lower case is accepted only if it has a digit.
 */
static const char *
required_id(FunctionCallInfo fcinfo, int position, const char *name, const char *initials)
{
	const char *written = required_name(fcinfo, position, name);
	size_t length = strlen(written);
	const char *id = asc_toupper(written, length);

	if (length < 2 || length > MAX_ID_BYTES || !strchr(initials, *id) ||
		strspn(id, ID_CHARACTERS) != length ||
		(strcmp(id, written) != 0 && !strpbrk(id, "0123456789")))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"%s\" must be an id of Slack's, such as %c012AB3CD", name, *initials),
			errhint("Whoever presses a button without being mapped is told their ids."));
	return id;
}

Datum
harness_map_slack_user(PG_FUNCTION_ARGS)
{
	SlackUser user = {required_id(fcinfo, 0, "team_id", "TE"),
					  required_id(fcinfo, 1, "user_id", "UW"),
					  .all_tenants = !PG_ARGISNULL(4) && PG_GETARG_BOOL(4)};

	access_require_admin_command("map a Slack user");
	user.identity = identity_check_new(required_text(fcinfo, 2, "role"), optional_text(fcinfo, 3),
									   ACCESS_APPROVE);
	if (user.identity.tenant_id && user.all_tenants)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot give both \"tenant_id\" and \"all_tenants\""));
	if (!user.identity.tenant_id && !user.all_tenants && separation_tenant_setting())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a Slack user needs a tenant_id, since tenants are kept apart"),
				errhint("For somebody who decides for every tenant, give all_tenants => true."));
	slack_user_store(&user);
	PG_RETURN_VOID();
}

static pg_noreturn void
report_unmapped(const char *team_id, const char *user_id)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("user %s of Slack team %s is not mapped to a role", user_id, team_id),
			errhint("An admin maps users with harness.map_slack_user()."));
}

Datum
harness_unmap_slack_user(PG_FUNCTION_ARGS)
{
	const char *team_id = required_id(fcinfo, 0, "team_id", "TE");
	const char *user_id = required_id(fcinfo, 1, "user_id", "UW");

	access_require_admin_command("unmap a Slack user");
	if (!slack_user_delete(team_id, user_id))
		report_unmapped(team_id, user_id);
	PG_RETURN_VOID();
}

/* A mapping's tenant binds even where the role sees all tenants. */
static bool
is_for_tenant(const SlackUser *user, const char *tenant_id)
{
	if (user->identity.tenant_id)
		return text_equal(user->identity.tenant_id, tenant_id);
	return user->all_tenants || separation_tenant_setting() == NULL;
}

/* As a statement, so that the role needs the same privileges as in a session of its own. */
static void
decide_as(const SlackUser *user, const char *tenant_id, const Button *button)
{
	Json *settings = json_set_string(json_new_object(), "search_path", SAFE_SEARCH_PATH);
	Oid types[] = {INT8OID, TEXTOID};
	Datum values[] = {Int64GetDatum(button->approval_id),
					  CStringGetTextDatum(psprintf("slack:%s:%s", user->team_id, user->user_id))};
	SavedRole saved;

	if (separation_tenant_setting())
		json_set_string(settings, separation_tenant_setting(), tenant_id ? tenant_id : "");
	saved = role_enter(user->identity.role_id, settings, false);
	SPI_connect();
	SPI_execute_with_args(button->approves ? "SELECT harness.approve($1, actor => $2)"
										   : "SELECT harness.reject($1, actor => $2)",
						  lengthof(types), types, values, NULL, false, 0);
	SPI_finish();
	role_leave(&saved);
}

static void
press(void *argument)
{
	Click *click = argument;
	const SlackUser *user = slack_user_find(click->team_id, click->user_id);
	const Run *run = NULL;

	if (!click->is_new)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this click has been received before"));
	if (user == NULL)
		report_unmapped(click->team_id, click->user_id);
	identity_check_unchanged(&user->identity, psprintf("Slack user %s", user->user_id));
	access_require_of(user->identity.role_id, ACCESS_APPROVE);

	if (button_read(click->value, &click->button))
		run = store_peek(store_run_of_call(click->button.approval_id));
	if (run == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("this button is not for an approval of this database"),
			errdetail(
				"The message came from another database or a copy, or its run has been removed."));
	if (!is_for_tenant(user, run->tenant_id))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("user %s is not mapped for the tenant of approval " INT64_FORMAT,
					   user->user_id, click->button.approval_id));
	decide_as(user, run->tenant_id, &click->button);
}

static bool
is_refusal(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE ||
		   error->sqlerrcode == ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION ||
		   error->sqlerrcode == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE ||
		   error->sqlerrcode == ERRCODE_UNDEFINED_OBJECT;
}

/*
 * A refusal is returned, not raised.  An error would roll back the record of the click, and a
 * replay of the click could then succeed once the person had been given the right.
 */
Datum
harness_press_slack_button(PG_FUNCTION_ARGS)
{
	Click click = {required_text(fcinfo, 0, "team_id"), required_text(fcinfo, 1, "user_id"),
				   required_text(fcinfo, 2, "button")};
	Json *outcome = json_new_object();
	ErrorData *error;

	identity_require_server("press a Slack button");
	access_require_primary("press a Slack button");
	click.is_new = slack_click_record(text_sha256(required_text(fcinfo, 3, "click_id")));
	error = subtransaction_try(press, &click);
	if (error == NULL)
	{
		json_set_int(outcome, "approval_id", click.button.approval_id);
		json_set_string(outcome, "status", click.button.approves ? "approved" : "rejected");
	}
	else if (is_refusal(error))
	{
		json_set_string(outcome, "refusal", error->message);
		json_set_string(outcome, "detail", error->detail);
		json_set_string(outcome, "hint", error->hint);
	}
	else
		ReThrowError(error);
	PG_RETURN_JSONB_P(json_to_jsonb(outcome));
}
