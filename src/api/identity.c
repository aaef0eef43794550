/*
 * identity.c
 *		The rules for letting somebody without a login act as a role.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"

#include "api/arguments.h"
#include "api/identity.h"
#include "function/role.h"
#include "store/installation.h"
#include "util/compat.h"

Identity
identity_check_new(const char *role, const char *tenant_id, AccessLevel level)
{
	Identity identity = {role, get_role_oid(role, false),
						 argument_owner_id(tenant_id, "tenant_id")};

	if (!member_can_set_role(GetUserId(), identity.role_id))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be able to SET ROLE \"%s\"", role));
	if (superuser_arg(identity.role_id))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot let others act as superuser \"%s\"", role),
				errhint("Create a role with only the rights that they need."));
	access_require_of(identity.role_id, level);
	return identity;
}

void
identity_check_unchanged(const Identity *identity, const char *holder)
{
	if (!role_is_unchanged(identity->role_id, identity->role))
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("the role of %s was dropped or renamed", holder));
	if (superuser_arg(identity->role_id))
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("the role of %s has become a superuser", holder));
}

/*
 * Code that a tool leaves for the commit can get back to the login, with RESET
 * SESSION AUTHORIZATION.  It must find nothing there that it could use.
 */
void
identity_require_server(const char *what)
{
	access_refuse_inside_run(what);
	installation_require_current();
	if (GetUserId() != GetAuthenticatedUserId() || GetSessionUserId() != GetAuthenticatedUserId() ||
		InLocalUserIdChange() || InSecurityRestrictedOperation())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot %s after a change of role", what));
	if (access_has(ACCESS_RUN) || access_has(ACCESS_APPROVE) || access_has(ACCESS_MONITOR))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("cannot %s as role \"%s\"", what, GetUserNameFromId(GetUserId(), false)),
			errdetail(
				"It takes a login that is no superuser, and has no access level but \"serve\"."));
	access_require(ACCESS_SERVE);
}
