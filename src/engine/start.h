/*
 * start.h
 *		Makes new runs.
 */
#ifndef HARNESS_ENGINE_START_H
#define HARNESS_ENGINE_START_H

#include "engine/outside.h"

#include "engine/fork.h"

#include "definition/definition.h"
#include "store/record.h"

/* Stands for the words of a user who sent only files.  Some providers refuse an empty text. */
#define START_NO_TEXT "(no text)"

/*
 * Queues a run for the current user, and returns its id, or that of an earlier
 * run with its task_id.  "contract" has been checked, and has the goal.  "table"
 * is the one whose trigger starts it, or NULL.
 */
extern int64 start_run(const AgentDef *agent, const Json *contract, const char *table);

/* Queues the fork that fork_prepare() describes. */
extern int64 start_fork(const Fork *fork);

/*
 * Stores the run of one call_tool() of a SQL tool, with no queue entry.  For a
 * remote tool it queues the run and returns its id alone, and so it does the id
 * of an earlier run with the task_id.
 */
extern Run *start_lone_call(const ToolDef *tool, const Json *args, const Json *contract);

/* Queues an outside agent's call and returns its run's id, or that of the call which it repeats. */
extern int64 start_outside_call(const Outsider *outsider, const char *name, const Json *written,
								int64 repeat_of, bool *is_new);

/* The run that a call of that outside agent would get, without the call.  It is not stored. */
extern const Run *start_outside_draft(const Outsider *outsider);

/* Queues a run that acts as the target did, and takes it back; see engine/undo.c. */
extern int64 start_undo(const Run *target, Json *contract, const Json *orders);

/* Queues the child that a call stands for. */
extern int64 start_child(const Run *parent, const Call *call, const char *agent, const char *goal);

/* The current user's tenant, if harness.tenant_setting is in use; "given" must agree. */
extern const char *start_tenant(const char *given);

#endif /* HARNESS_ENGINE_START_H */
