/*
 * outside.h
 *		The calls of an outside agent: a loop elsewhere, under the rules of one of our agents.
 *
 * Each call is a run of that agent with no model.  The runs of one outside agent
 * belong together only by two hashes: tool_key, of who is calling and the tool,
 * and call_key, of that and the arguments.
 */
#ifndef HARNESS_ENGINE_OUTSIDE_H
#define HARNESS_ENGINE_OUTSIDE_H

#include "definition/definition.h"
#include "store/record.h"

/* Who is calling.  The current role, tenant and captured settings count too. */
typedef struct Outsider
{
	const AgentDef *agent;
	const Json *contract; /* checked, and not yet merged with the agent's */
	const char *caller;
} Outsider;

/* The part of the agent's contract that binds a call.  An error if no lone call could keep it. */
extern Json *outside_contract(const Outsider *outsider);

/* In these, "run" is one that was drafted for the outsider. */

/* Is a tool of the agent's of any use to it? */
extern bool outside_offers(const Run *run, const ToolDef *tool);

/* Of ToolDef: the tools that it is offered. */
extern List *outside_tools(const Run *run);

/* An error unless the agent has that tool, and it is of use to the outsider. */
extern void outside_require_tool(const Run *run, const char *name);

/* Did the outsider make that call? */
extern bool outside_made_call(const Outsider *outsider, const Run *run, const Run *call);

/*
 * Relates a new call to the outsider's earlier ones.  Returns the id of the run
 * that answers for it, or 0 if it is to be made.  Equal calls then wait until
 * this transaction ends.
 */
extern int64 outside_place_call(const Outsider *outsider, Run *run, const ToolDef *tool,
								const Json *args, int64 repeat_of);

/* May a call of it change something, itself or through a child run? */
extern bool outside_tool_acts(const ToolDef *tool);

#endif /* HARNESS_ENGINE_OUTSIDE_H */
