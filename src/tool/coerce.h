/*
 * coerce.h
 *		A model's arguments, in the form that the tool's schema asks for.
 */
#ifndef HARNESS_TOOL_COERCE_H
#define HARNESS_TOOL_COERCE_H

#include "definition/definition.h"

/*
 * Reads the arguments of a call as a model wrote them.  NULL, with *problem
 * set, if they are not JSON.  What has no one meaning is left for the gate to
 * refuse.  "tool" is NULL if there is no such tool.
 */
extern const Json *coerce_arguments(const ToolDef *tool, const char *written, const char **problem);

#endif /* HARNESS_TOOL_COERCE_H */
