/*
 * query.h
 *		The built-in "query" and "modify" tools: a sandbox for SQL that a model wrote.
 */
#ifndef HARNESS_QUERY_H
#define HARNESS_QUERY_H

#include "definition/contract.h"
#include "json/json.h"

/*
 * Runs one SELECT as the current user, or raises an error that says how to mend
 * it.  The result is {"row_count": n, "rows": [{column: value}]}, with
 * "truncated" and a "note" if rows were left out.  The caller is in a
 * subtransaction, has an active snapshot, and sets the search path and timeout.
 */
extern Json *query_run(const char *sql, const AllowList *sources);

/*
 * The built-in "modify" tool: the same for one INSERT, UPDATE or DELETE, of a table that
 * the sources name. "row_count" is the number that it changed, and "rows" are those of RETURNING.
 */
extern Json *query_modify(const char *sql, const AllowList *sources);
extern void query_check_modified_rows(int64 count);

#endif /* HARNESS_QUERY_H */
