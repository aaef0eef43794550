/*
 * prerequisite.h
 *		Keeps a tool from the model until it has seen the results that the tool's "after" names.
 */
#ifndef HARNESS_DECIDE_PREREQUISITE_H
#define HARNESS_DECIDE_PREREQUISITE_H

#include "definition/definition.h"
#include "store/record.h"

/* The names of the tools whose results these messages show. */
extern List *prerequisites_shown_in(const List *messages);

/* The names of the tools whose results the model has yet to see before it may call this one. */
extern List *prerequisites_unseen(const Run *run, const ToolDef *tool);

/* The tools that the step's model may call now.  The planner, whose step is NULL, has none. */
extern List *prerequisites_ready_tools(const Run *run, const Step *step);

/* The outcome of a call that is made before the model has seen those results. */
extern Outcome prerequisites_refusal(const List *unseen);

#endif /* HARNESS_DECIDE_PREREQUISITE_H */
