/*
 * guard_check.h
 *		Finds the guards that row security would break at every call.
 */
#ifndef HARNESS_GATE_GUARD_CHECK_H
#define HARNESS_GATE_GUARD_CHECK_H

#include "definition/definition.h"

/* A sentence that names the table and the role, or NULL. */
extern char *guard_row_security_problem(const GuardDef *guard);

#define GUARD_ROW_SECURITY_FIX                                                                     \
	"Make its function SECURITY DEFINER, owned by a role that sees every row, and filter by tenant there."

#endif /* HARNESS_GATE_GUARD_CHECK_H */
