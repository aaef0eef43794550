/*
 * value.h
 *		What a path such as args.customer_id stands for in one call.
 */
#ifndef HARNESS_TOOL_VALUE_H
#define HARNESS_TOOL_VALUE_H

#include "definition/definition.h"
#include "store/record.h"

typedef struct CallValues
{
	const Run *run;
	const ToolDef *tool; /* NULL for a model call, like the next two */
	const Json *args;
	const Json *result;
	const Json *response; /* of an HTTP or MCP tool */
	const char *text;	  /* for the start guards: what a person wrote, if that is not the goal */
} CallValues;

/* NULL if there is nothing at that path. */
extern const Json *value_at(const ValuePath *path, const CallValues *values);

/* One spelling for every way to write a budget's key; NULL if it is no key. */
extern const char *value_as_key(const Json *value);

/* A number, or a string that holds one; NULL for anything else. */
extern Numeric value_as_amount(const Json *value);

/* The arguments with the tool's bound ones left out, or filled in. */
extern Json *value_unbind(const ToolDef *tool, const Json *args);
extern Json *value_bind(const CallValues *values, const char **problem);

/* All that a guard or preview can declare, by name. */
extern Json *value_for_helper(const CallValues *values);

#endif /* HARNESS_TOOL_VALUE_H */
