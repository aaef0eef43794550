/*
 * login.c
 *		Refuses a run whose worker would see other rows because it has another login.
 *
 * In a worker, session_user is the run's role.  After SET ROLE the starter's is
 * another, and no setting can carry that over.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "definition/definition.h"
#include "engine/login.h"
#include "function/function.h"
#include "function/reach.h"
#include "function/row_security.h"
#include "store/installation.h"
#include "tool/tool.h"

/* The first of the tables that the tool reads, or InvalidOid.  The model's own SQL may read any. */
static Oid
first_read(const ToolDef *tool, const List *tables)
{
	const Function *function =
		tool->kind == TOOL_SQL ? function_lookup(tool->function, NULL) : NULL;
	Reach *reach = reach_begin();

	if (tool_is_builtin(tool, "query") || tool_is_builtin(tool, "modify"))
		return linitial_oid(tables);

	if (function)
		reach_function(reach, function->oid);
	foreach_ptr(const Reading, reading, reach->readings)
	{
		if (list_member_oid(tables, reading->table) &&
			check_enable_rls(reading->table, reading->role, true) == RLS_ENABLED)
			return reading->table;
	}
	return InvalidOid;
}

void
login_check_policies(const Run *run)
{
	List *tables;

	/* Until the extension is updated, skip this check, so that it fails no application's write. */
	if (run->role_id == GetSessionUserId() || installation_awaits_update())
		return;

	tables = row_security_tables_by_login();
	foreach_ptr(const char, name, tables != NIL ? run->tool_versions->keys : NIL)
	{
		Oid table = first_read(definition_require_tool(name), tables);

		if (OidIsValid(table))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("tool \"%s\" would not see your rows of table \"%s\"", name,
					   get_rel_name(table)),
				errdetail(
					"A row policy there reads session_user, which in a worker would be \"%s\".",
					run->role),
				errhint(
					"Log in as that role, or base the policy on current_user or on a setting."));
	}
}
