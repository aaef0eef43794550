/*
 * role.c
 *		Running users' code as a run's role.
 *
 * SECURITY_LOCAL_USERID_CHANGE is what makes RESET ROLE and SET SESSION
 * AUTHORIZATION fail.  SECURITY_RESTRICTED_OPERATION would also refuse
 * temporary tables and deferred foreign keys, which ordinary tools use, so it
 * is kept for the one case that needs it: another role's run in a user's backend.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_db_role_setting.h"
#include "commands/prepare.h"
#include "commands/sequence.h"
#include "commands/trigger.h"
#include "function/row_security.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/guc.h"
#include "utils/portal.h"
#include "utils/snapmgr.h"

#include "function/role.h"
#include "util/text.h"

/* Modules that keep connections or variables for as long as the process lives. */
static const char *const stateful_modules[] = {"dblink", "plpython", "plperl", "pltcl", "plv8"};

static Oid adopted_role;
static Oid last_role;

bool
role_is_unchanged(Oid role, const char *name)
{
	return text_equal(GetUserNameFromId(role, true), name);
}

void
role_require_unchanged(Oid role, const char *name)
{
	if (!role_is_unchanged(role, name))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("role \"%s\" was dropped or renamed", name));
}

/* A superuser chose the captured settings, so they may be ones that only a superuser sets. */
void
role_set(const char *setting, const char *value)
{
	set_config_option(setting, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

SavedRole
role_enter(Oid role, const Json *settings, bool confine)
{
	SavedRole saved;
	int restrictions = SECURITY_LOCAL_USERID_CHANGE;

	GetUserIdAndSecContext(&saved.user, &saved.security_context);
	if (saved.user != role ||
		(confine && !role_has_adopted_session() && GetAuthenticatedUserId() != role))
		restrictions |= SECURITY_RESTRICTED_OPERATION;
	SetUserIdAndSecContext(role, saved.security_context | restrictions);

	if (InSecurityRestrictedOperation())
		MyXactFlags &= ~XACT_FLAGS_ACCESSEDTEMPNAMESPACE;
	saved.settings_level = NewGUCNestLevel();

	/* A worker lacks this session's custom settings, so clear them: drive() must behave alike. */
	if (confine && !role_has_adopted_session())
	{
		foreach_ptr(const char, name, session_custom_settings())
			role_set(name, "");
	}
	json_foreach(value, settings)
		role_set(json_key(value, settings), value->text);
	return saved;
}

void
role_leave(const SavedRole *saved)
{
	/* A restricted operation refuses temporary tables, but not temporary functions or types. */
	if (InSecurityRestrictedOperation() && (MyXactFlags & XACT_FLAGS_ACCESSEDTEMPNAMESPACE))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot use temporary objects in another role's session"));
	AtEOXact_GUC(false, saved->settings_level);
	SetUserIdAndSecContext(saved->user, saved->security_context);
}

/* A restricted operation cannot defer triggers, so any that are queued are its caller's. */
void
role_fire_deferred_triggers(void)
{
	ConstraintsSetStmt all_immediate = {.type = T_ConstraintsSetStmt, .deferred = false};

	if (!InSecurityRestrictedOperation())
		AfterTriggerSetState(&all_immediate);
}

void
role_adopt_session(Oid role)
{
	adopted_role = last_role = role;
	SetSessionAuthorization(role, superuser_arg(role));
	SetUserIdAndSecContext(role, SECURITY_LOCAL_USERID_CHANGE);
}

bool
role_has_adopted_session(void)
{
	return OidIsValid(adopted_role);
}

static void
drop_temporary_objects(void)
{
	MemoryContext caller = CurrentMemoryContext;
	Oid schema;
	Oid toast_schema;

	GetTempNamespaceState(&schema, &toast_schema);
	if (!OidIsValid(schema))
		return;
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	ResetTempTableNamespace();
	PopActiveSnapshot();
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

/* The steps of DISCARD ALL, less the plans, which PostgreSQL keeps apart by role itself. */
void
role_release_session(void)
{
	if (!OidIsValid(adopted_role))
		return;
	adopted_role = InvalidOid;
	SetUserIdAndSecContext(GetAuthenticatedUserId(), 0);
	SetSessionAuthorization(GetAuthenticatedUserId(), true);

	PortalHashTableDeleteAll();
	ResetAllOptions();
	DropAllPreparedStatements();
	LockReleaseAll(USER_LOCKMETHOD, true);
	ResetSequenceCaches();
	drop_temporary_objects();
}

bool
role_has_stateful_module(void)
{
	Size size = EstimateLibraryStateSpace();
	char *paths = palloc(size);

	SerializeLibraryState(size, paths);
	for (const char *path = paths; *path; path += strlen(path) + 1)
	{
		const char *separator = last_dir_separator(path);

		for (size_t i = 0; i < lengthof(stateful_modules); i++)
		{
			if (strstr(separator ? separator : path, stateful_modules[i]))
				return true;
		}
	}
	return false;
}

bool
role_needs_fresh_process(Oid role)
{
	return OidIsValid(last_role) && last_role != role && role_has_stateful_module();
}

/* The later of two values holds, so the more particular come second. */
void
role_apply_login_settings(Oid role)
{
	Relation settings = table_open(DbRoleSettingRelationId, AccessShareLock);
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(DbRoleSettingRelationId));

	ApplySetting(snapshot, InvalidOid, role, settings, PGC_S_SESSION);
	ApplySetting(snapshot, MyDatabaseId, role, settings, PGC_S_SESSION);
	UnregisterSnapshot(snapshot);
	table_close(settings, AccessShareLock);
}
