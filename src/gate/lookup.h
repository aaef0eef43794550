/*
 * lookup.h
 *		Finds a tool's past calls by the value of an argument, for calls_of().
 *
 * To file every call under its arguments would slow down all tools for the sake of
 * a few.  So a tool's calls are filed only while a guard is known to look them up.
 * Those of any other tool are searched one by one, with the same result.
 */
#ifndef HARNESS_GATE_LOOKUP_H
#define HARNESS_GATE_LOOKUP_H

#include "utils/tuplestore.h"

#include "definition/definition.h"
#include "store/record.h"

typedef struct Lookup
{
	const char *tool;
	const char *argument; /* NULL for all calls */
	const Json *value;
	TimestampTz since;
} Lookup;

/* Adds the rows of harness.actions that the run's guard may see. */
extern void lookup_calls(const Run *run, const Lookup *lookup, Tuplestorestate *actions);

/* Call this in the transaction that gives an action its started_at. */
extern void lookup_note_begun(const Call *action);

/* Files the past calls of the tools that a guard is the first to look up.  "old" may be NULL. */
extern void lookup_prepare(const GuardDef *guard, const GuardDef *old);

#endif /* HARNESS_GATE_LOOKUP_H */
