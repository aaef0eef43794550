/*
 * define.h
 *		Creating, replacing and removing definitions.  The caller checks access.
 */
#ifndef HARNESS_DEFINE_H
#define HARNESS_DEFINE_H

#include "json/json.h"

/* What every provider accepts as a tool's name. */
#define MAX_TOOL_NAME_LENGTH 64
#define TOOL_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

typedef enum DefinitionKind
{
	DEFINITION_MODEL,
	DEFINITION_TOOL,
	DEFINITION_AGENT,
	DEFINITION_GUARD,
	DEFINITION_BUDGET,
	DEFINITION_HOOK
} DefinitionKind;

#define DEFINITION_KINDS (DEFINITION_HOOK + 1)

/* "arguments" is an object with those of the SQL function, "name" included. */
extern void definition_define(DefinitionKind kind, const Json *arguments);

/* Here "arguments" has "kind" and "name". */
extern void definition_undefine(const Json *arguments);

#endif /* HARNESS_DEFINE_H */
