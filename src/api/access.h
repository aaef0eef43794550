/*
 * access.h
 *		Who may call what.
 */
#ifndef HARNESS_ACCESS_H
#define HARNESS_ACCESS_H

typedef enum AccessLevel
{
	ACCESS_RUN,
	ACCESS_APPROVE,
	ACCESS_MONITOR,
	ACCESS_ADMIN
} AccessLevel;

extern bool access_has(AccessLevel level);
extern void access_require(AccessLevel level);

/* "what" completes "cannot ... inside a run". */
extern void access_refuse_inside_run(const char *what);

#endif /* HARNESS_ACCESS_H */
