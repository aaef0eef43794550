/*
 * execute.h
 *		Runs an analyzed statement, and hands over its rows one by one.
 */
#ifndef HARNESS_QUERY_EXECUTE_H
#define HARNESS_QUERY_EXECUTE_H

#include "executor/tuptable.h"
#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "utils/snapshot.h"

/* Gets a deformed row, in the memory context of query_execute()'s caller.  False stops. */
typedef bool (*RowHandler)(TupleTableSlot *row, void *argument);

/*
 * Rewrites, plans and runs the statement, under the current user's privileges and row
 * policies.  Returns the number of rows processed.
 */
extern uint64 query_execute(Query *query, const char *source, ParamListInfo parameters,
							Snapshot snapshot, RowHandler handler, void *argument);

#endif /* HARNESS_QUERY_EXECUTE_H */
