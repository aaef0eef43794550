/*
 * access.h
 *		Who may call what, and on which run.
 */
#ifndef HARNESS_ACCESS_H
#define HARNESS_ACCESS_H

#include "store/record.h"

typedef enum AccessLevel
{
	ACCESS_RUN,
	ACCESS_APPROVE,
	ACCESS_MONITOR,
	ACCESS_ADMIN,
	ACCESS_SERVE
} AccessLevel;

extern bool access_has(AccessLevel level);
extern void access_require(AccessLevel level);

/* The same, of another role than the current user. */
extern bool access_role_has(Oid role, AccessLevel level);
extern void access_require_of(Oid role, AccessLevel level);

/* "what" completes "cannot ... inside a run". */
extern void access_refuse_inside_run(const char *what);
extern bool access_is_inside_run(void);

/* "what" completes "cannot ... on a standby". */
extern void access_require_primary(const char *what);

/* All three: an admin, outside any run, on the primary. */
extern void access_require_admin_command(const char *what);

/* Likewise, for a role with the level "run". */
extern void access_require_run_command(const char *what);

/* NULL if tenants are not kept apart; empty, which no tenant is, if none is set. */
extern const char *access_visible_tenant(void);

/* The same rules as the row policies have. */
extern bool access_in_tenant(const Run *run);
extern bool access_owns(const Run *run);

/* Is this the role of the outside agent whose call the run is, or comes from? */
extern bool access_is_outside_agent(const Run *run);

/* For an ereport that something does not exist: says so if no tenant is set. */
extern int access_errdetail_tenant(void);

/*
 * The run's row as last committed, if the current user may read, or steer, it.
 * One that they may not read is reported as absent.
 */
extern Run *access_read_run(int64 run_id);
extern Run *access_steer_run(int64 run_id);

/* May the current user read the run?  Only its starter and its tenant need be filled in. */
extern bool access_may_read(const Run *run);

#endif /* HARNESS_ACCESS_H */
