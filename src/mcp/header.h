/*
 * header.h
 *		The headers in which the stateless protocol repeats parts of a call.
 */
#ifndef HARNESS_MCP_HEADER_H
#define HARNESS_MCP_HEADER_H

#include "json/json.h"

/* What is wrong with the schema's x-mcp-header annotations, or NULL. */
extern const char *mcp_header_problem(const Json *schema);

/* Mcp-Name, and Mcp-Param-* for each annotated argument.  NIL if *problem is set. */
extern List *mcp_call_headers(const char *name, const Json *schema, const Json *args,
							  const char **problem);

#endif /* HARNESS_MCP_HEADER_H */
