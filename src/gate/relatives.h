/*
 * relatives.h
 *		What a run's parents, children and siblings have done with a tool.
 */
#ifndef HARNESS_GATE_RELATIVES_H
#define HARNESS_GATE_RELATIVES_H

#include "definition/definition.h"
#include "store/record.h"

/* A call of the tool by another run of the family. */
typedef struct RelativesCall
{
	const Run *run;
	const Call *call;
} RelativesCall;

extern bool relatives_exist(const Run *run);

/*
 * Newest first, those that a call of the run could repeat: writes that stand or are under
 * way, and rejections.  What ended before a person's last word to the run is left out.
 */
extern List *relatives_calls(const Run *run, const Call *call);

/* Could two calls of the tool write twice?  An agent writes through its own tools. */
extern bool relatives_may_write(const ToolDef *tool);

/* Until the transaction ends, keeps the family's other jobs from making the same write. */
extern void relatives_lock(const Run *run, const Call *call, const ToolDef *tool);

#endif /* HARNESS_GATE_RELATIVES_H */
