/*
 * replan.h
 *		A new plan for a run that has done part of its old one.
 */
#ifndef HARNESS_DECIDE_REPLAN_H
#define HARNESS_DECIDE_REPLAN_H

#include "decide/effect.h"

/* The plan's present version, or 0. */
extern int64 plan_version(const Run *run);

/* Would another plan go beyond max_replans? */
extern bool replan_limit_is_reached(const Run *run);

/* Does the run have a plan, as opposed to the one step that any run has? */
extern bool run_is_planned(const Run *run);

/* The steps of the present plan: those of its version, and the passed ones of earlier versions. */
extern List *present_steps(const Run *run);

/* What "undo" calls an effect: the id of its step, or "action-ID" if that has left the plan. */
extern const char *replan_handle(const Run *run, const Effect *effect);

/*
 * Reads {"undo": [ids], "steps": [...]}.  Returns the whole new plan, the steps that
 * stay first, and sets *undone to the ids of those to compensate.  Or NULL, with *problems.
 */
extern const Json *replan_read(const Run *run, const Json *reply, Json **undone, List **problems);

/* The JSON Schema of a plan, with "undo" if there are steps already. */
extern Json *replan_schema(const Run *run);

/* For whoever approves a plan: how each step's writes are undone, and which cannot be. */
extern Json *replan_recovery(const Run *run, const Json *plan, const Json *undone);

/* What a run that continues this one takes over. */
extern Json *replan_bequest(const Run *run);

#endif /* HARNESS_DECIDE_REPLAN_H */
