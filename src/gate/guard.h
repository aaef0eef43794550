/*
 * guard.h
 *		Users' own rules, as SQL functions.
 */
#ifndef HARNESS_GUARD_H
#define HARNESS_GUARD_H

#include "tool/value.h"

/* What the guards have said of one call so far. */
typedef struct GuardReport
{
	const GuardDef *running; /* still set after one has raised an error */
	const char *refusal;
	List *asking;  /* the names of those that want a person to decide */
	List *reasons; /* and what they say */
	Json *logged;  /* see CallDetail */
	List *passes;  /* the "before" guards that held, for guards_still_pass() */
} GuardReport;

/* The guards of a stage; for GUARD_START the tool is NULL. */
extern List *guards_for(const Run *run, const ToolDef *tool, GuardStage stage);

/* Has a call of the tool any guard that could stop it, before or after? */
extern bool guards_cover(const Run *run, const ToolDef *tool);

/* Runs a stage's guards until one blocks, and returns whether none did. */
extern bool guards_pass(const CallValues *values, GuardStage stage, GuardReport *report);

/* The same for these guards. */
extern bool guards_all_pass(const List *guards, const CallValues *values, GuardReport *report);

/* The same for those start guards that take the argument "goal". */
extern bool guards_pass_goal(const Run *run, GuardReport *report);

/*
 * Repeats the "before" guards that held, as the last thing that a call does.  They
 * see what has been committed since, but not the writes from "first_write" on.
 */
extern bool guards_still_pass(CommandId first_write, GuardReport *report);

/* The refusal that an error in a guard amounts to. */
extern char *guard_error_refusal(const GuardDef *guard, const ErrorData *error);

/* Is this the reason of a call that this guard refused? */
extern bool guard_gave_reason(const GuardDef *guard, const char *reason);

#endif /* HARNESS_GUARD_H */
