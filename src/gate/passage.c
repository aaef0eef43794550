/*
 * passage.c
 *		The steps that all parts of the gate take with a call.
 */
#include "postgres.h"

#include "gate/passage.h"
#include "isolation/fresh.h"
#include "tool/tool.h"

bool
passage_answer(Gate *gate, GateAnswer answer)
{
	gate->answer = answer;

	/* While a call waits, a lease that its guards took should stand. */
	gate->keep = answer == GATE_ASK || answer == GATE_REVIEW || answer == GATE_DELEGATE ||
				 answer == GATE_SEND;
	return false;
}

bool
passage_end(Gate *gate, CallStatus status, const char *reason_code, const char *reason)
{
	gate->outcome = outcome_of(status, reason_code, reason);
	return passage_answer(gate, GATE_ENDED);
}

bool
passage_refuse_by_guard(Gate *gate)
{
	return passage_end(gate, CALL_BLOCKED, "guard", gate->guards.refusal);
}

static void
call_tool(void *argument)
{
	Passage *passage = argument;
	const Gate *gate = passage->gate;

	passage->values.result =
		tool_run(&(ToolCall){gate->run, passage->values.tool, passage->values.args,
							 gate->page_tokens, passage->is_inspected, gate->call});
}

void
passage_run_tool(void *argument)
{
	Passage *passage = argument;
	MemoryContext caller = MemoryContextSwitchTo(passage->memory);

	/* Each execution numbers the runs that it starts from the beginning. */
	passage->gate->runs_started = 0;

	/* The reads of one job keep its snapshot, so that they agree with each other. */
	if (tool_writes(passage->values.tool))
		fresh_run(&(Sight){0}, call_tool, passage);
	else
		call_tool(passage);
	if (!passage->unguarded)
		guards_pass(&passage->values, GUARD_AFTER, &passage->gate->guards);

	/* A rehearsal's further executions only probe which values are stable. */
	passage->unguarded = true;
	MemoryContextSwitchTo(caller);
}
