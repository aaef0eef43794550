/*
 * scope.h
 *		Which tools a run and its steps may use.
 */
#ifndef HARNESS_SCOPE_H
#define HARNESS_SCOPE_H

#include "definition/contract.h"
#include "definition/definition.h"
#include "store/record.h"

/* Why the contract, or the step if given, rules a tool out; NULL if neither does. */
extern const char *scope_objection(const Contract *contract, const PlanStep *step,
								   const ToolDef *tool);

/*
 * The tool as the model is shown it, or NULL if the run's agent did not have it.  That is the
 * version from the run's start, unless its calls no longer fit the current version.
 */
extern const ToolDef *scope_agents_tool(const Run *run, const char *name);

/* Those of the agent's tools that the contract, and the step if given, allow. */
extern List *scope_tools(const Run *run, const PlanStep *step);

/*
 * May a step be delegated to this agent's tool?  A step does not pass the gate, so the tool must
 * be of low risk, with no prerequisite, guard or budget.
 */
extern bool scope_step_may_use(const Run *run, const ToolDef *offered);

/*
 * What a plan asks for that the run may not do, as a list of sentences.  An
 * untrusted plan may name only the agents and tools that the run's agent has.
 */
extern List *scope_check_plan(const Run *run, const Json *plan, bool trusted);

#endif /* HARNESS_SCOPE_H */
