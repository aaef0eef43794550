/*
 * role.h
 *		Running users' code as a run's role.
 */
#ifndef HARNESS_FUNCTION_ROLE_H
#define HARNESS_FUNCTION_ROLE_H

#include "json/json.h"

#define SAFE_SEARCH_PATH "pg_catalog, pg_temp"

typedef struct SavedRole
{
	Oid user;
	int security_context;
	int settings_level;
} SavedRole;

/* Does the OID still belong to a role of that name? */
extern bool role_is_unchanged(Oid role, const char *name);
extern void role_require_unchanged(Oid role, const char *name);

/*
 * Switches to the role, with the captured settings, inside a subtransaction.
 * Leaving, or the subtransaction's abort, undoes that and every SET since.  With
 * "confine", the code sees none of the session's own custom settings, and
 * may leave nothing behind for a session that is not the role's;
 * that clears a bit of MyXactFlags, which the caller sets again on every exit.
 */
extern SavedRole role_enter(Oid role, const Json *settings, bool confine);
extern void role_leave(const SavedRole *saved);

/* Holds until the current GUC nest level ends, at the latest in role_leave(). */
extern void role_set(const char *setting, const char *value);

/* Between role_enter() and role_leave(). */
extern void role_fire_deferred_triggers(void);

/*
 * For executors: makes the role the session's user from just after a
 * transaction's start until after its end, so that whatever runs at commit runs
 * as the role too.  Releasing it clears all that its code left in the backend.
 */
extern void role_adopt_session(Oid role);
extern void role_release_session(void);
extern bool role_has_adopted_session(void);

/* Could an earlier role's code have left something that cannot be cleared? */
extern bool role_needs_fresh_process(Oid role);

/* Has this process loaded a module whose state outlasts DISCARD ALL? */
extern bool role_has_stateful_module(void);

/* Sets for this session what ALTER ROLE ... SET would set at the role's login. */
extern void role_apply_login_settings(Oid role);

#endif /* HARNESS_FUNCTION_ROLE_H */
