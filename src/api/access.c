/*
 * access.c
 *		Who may call what, and on which run.
 *
 * A role has a level if it may execute that level's marker function.  So
 * PostgreSQL keeps track of inheritance, renaming and dumps.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "api/access.h"
#include "api/arguments.h"
#include "function/role.h"
#include "gate/gate.h"
#include "store/installation.h"
#include "store/run.h"
#include "store/separation.h"
#include "util/spelling.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_has_access);
PG_FUNCTION_INFO_V1(harness_visible_tenant);
PG_FUNCTION_INFO_V1(harness_refuse_inside_run);

static const char *const level_names[] = {"run", "approve", "monitor", "admin", "serve", NULL};

static bool
has_marker(Oid role, AccessLevel level)
{
	Oid marker = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
								 CStringGetDatum(psprintf("level_%s", level_names[level])),
								 PointerGetDatum(buildoidvector(NULL, 0)),
								 ObjectIdGetDatum(installation_get()->schema));

	return function_aclcheck(marker, role, ACL_EXECUTE) == ACLCHECK_OK;
}

bool
access_role_has(Oid role, AccessLevel level)
{
	return has_marker(role, level) || (level != ACCESS_SERVE && has_marker(role, ACCESS_ADMIN));
}

bool
access_has(AccessLevel level)
{
	return access_role_has(GetUserId(), level);
}

void
access_require_of(Oid role_id, AccessLevel level)
{
	const char *role;

	if (access_role_has(role_id, level))
		return;
	role = GetUserNameFromId(role_id, false);
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("role \"%s\" does not have access level \"%s\"", role, level_names[level]),
			errhint("Grant it with harness.grant_access(%s, '%s').", quote_literal_cstr(role),
					level_names[level]));
}

void
access_require(AccessLevel level)
{
	access_require_of(GetUserId(), level);
}

/* Code that a tool defers to the commit, such as a trigger, also counts as inside the run. */
bool
access_is_inside_run(void)
{
	return gate_current_run() || role_has_adopted_session() || gate_may_have_deferred_code();
}

void
access_refuse_inside_run(const char *what)
{
	if (access_is_inside_run())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot %s inside a run", what));
}

void
access_require_primary(const char *what)
{
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot %s on a standby", what), errhint("Connect to the primary."));
}

void
access_require_admin_command(const char *what)
{
	access_refuse_inside_run(what);
	access_require(ACCESS_ADMIN);
	access_require_primary(what);
	installation_require_current();
	separation_keep();
}

void
access_require_run_command(const char *what)
{
	access_require(ACCESS_RUN);
	access_refuse_inside_run(what);
	access_require_primary(what);
	installation_require_current();
}

const char *
access_visible_tenant(void)
{
	const char *setting = separation_tenant_setting();
	const char *tenant;

	if (setting == NULL)
		return NULL;
	tenant =
		gate_current_run() ? gate_current_run()->tenant_id : GetConfigOption(setting, true, false);
	return tenant ? tenant : "";
}

bool
access_in_tenant(const Run *run)
{
	return access_visible_tenant() == NULL || text_equal(access_visible_tenant(), run->tenant_id) ||
		   access_has(ACCESS_ADMIN);
}

bool
access_owns(const Run *run)
{
	return run->started_by_id == GetUserId() &&
		   role_is_unchanged(run->started_by_id, run->started_by) && access_has(ACCESS_RUN) &&
		   access_in_tenant(run);
}

/* SET ROLE and a SECURITY DEFINER function change the current user, but not who has logged in. */
bool
access_is_outside_agent(const Run *run)
{
	const Run *root = run->caller ? store_peek(run->root_id) : NULL;

	return root &&
		   (root->started_by_id == GetUserId() || root->started_by_id == GetSessionUserId() ||
			root->started_by_id == GetAuthenticatedUserId());
}

int
access_errdetail_tenant(void)
{
	if (text_equal(access_visible_tenant(), "") && !access_has(ACCESS_ADMIN))
		errdetail("No tenant is set in \"%s\".", separation_tenant_setting());
	return 0;
}

bool
access_may_read(const Run *run)
{
	return access_owns(run) || access_has(ACCESS_MONITOR);
}

Run *
access_read_run(int64 run_id)
{
	Run *run = store_peek(run_id);

	if (run == NULL || !access_may_read(run))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("run " INT64_FORMAT " does not exist", run_id), access_errdetail_tenant());
	return run;
}

Run *
access_steer_run(int64 run_id)
{
	Run *run = access_read_run(run_id);

	access_require_primary("steer a run");
	if (!access_owns(run) && !access_has(ACCESS_ADMIN))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for run " INT64_FORMAT, run_id),
				errdetail("Only the role that started a run, or an admin, can steer it."));
	return run;
}

Datum
harness_has_access(PG_FUNCTION_ARGS)
{
	const char *name = required_text(fcinfo, 0, "level");
	int level = spelling_position(level_names, name);

	if (level >= 0)
		PG_RETURN_BOOL(access_has((AccessLevel) level));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized access level \"%s\"", name),
			errhint("The levels are run, approve, monitor, admin and serve."));
}

Datum
harness_visible_tenant(PG_FUNCTION_ARGS)
{
	if (access_visible_tenant() == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(access_visible_tenant()));
}

Datum
harness_refuse_inside_run(PG_FUNCTION_ARGS)
{
	access_refuse_inside_run(required_text(fcinfo, 0, "what"));
	PG_RETURN_VOID();
}
