/*
 * guard_check.c
 *		Finds the guards that row security would break at every call.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "function/function.h"
#include "function/reach.h"
#include "function/role.h"
#include "gate/guard_check.h"
#include "store/statement.h"
#include "util/text.h"

/* The roles that the guard's runs act as: any agent's run_as, and those with the level "run". */
static List *
roles_of(const GuardDef *guard)
{
	static Statement statement = {
		"WITH agent AS (SELECT spec ->> 'run_as' AS run_as FROM harness.definition"
		"  WHERE kind = 'agent' AND replaced_at IS NULL AND name = coalesce($1, name)) "
		"SELECT oid::bigint AS id FROM pg_roles r WHERE rolname IN (SELECT run_as FROM agent) "
		"OR (NOT rolsuper AND has_function_privilege(oid, 'harness.level_run()', 'EXECUTE')"
		"  AND ($1 IS NULL OR EXISTS (SELECT FROM agent WHERE run_as IS NULL))) ORDER BY rolname",
		{TEXTOID}};
	Rows rows = STATEMENT_RUN(&statement, param_text(guard->agent));
	List *roles = NIL;

	for (int i = 0; i < rows.count; i++)
		roles = lappend_oid(roles, (Oid) rows_int(&rows, i, "id"));
	return roles;
}

static bool
has_row_security(Oid table)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));

	return tuple != NULL && ((Form_pg_class) GETSTRUCT(tuple))->relrowsecurity;
}

/* Until some role may start runs, the first is taken to be an ordinary one. */
static const char *
who_is_restricted(const Reading *reading, const GuardDef *guard)
{
	List *roles = OidIsValid(reading->role) ? list_make1_oid(reading->role) : roles_of(guard);
	ListCell *cell;

	foreach(cell, roles)
	{
		if (check_enable_rls(reading->table, lfirst_oid(cell), true) == RLS_ENABLED)
			return psprintf("role \"%s\"", GetUserNameFromId(lfirst_oid(cell), false));
	}
	return roles == NIL ? "an ordinary role" : NULL;
}

char *
guard_row_security_problem(const GuardDef *guard)
{
	const Function *function = function_lookup(guard->function, NULL);
	Reach *reach = reach_begin();
	int settings_level;

	if (function == NULL)
		return NULL;
	settings_level = NewGUCNestLevel();
	role_set("search_path", guard->search_path);
	reach_function(reach, function->oid);
	AtEOXact_GUC(false, settings_level);

	foreach_ptr(const Reading, reading, reach->readings)
	{
		const char *who =
			has_row_security(reading->table) ? who_is_restricted(reading, guard) : NULL;

		if (who != NULL)
			return psprintf(
				"Guard \"%s\" reads table %s, whose row security applies to %s, so it would refuse every call.",
				guard->name,
				quote_qualified_identifier(get_namespace_name(get_rel_namespace(reading->table)),
										   get_rel_name(reading->table)),
				who);
	}
	return NULL;
}
