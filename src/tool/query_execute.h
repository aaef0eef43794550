/*
 * query_execute.h
 *		Runs an analyzed SELECT row by row, and turns values into JSON.
 */
#ifndef HARNESS_QUERY_EXECUTE_H
#define HARNESS_QUERY_EXECUTE_H

#include "executor/tuptable.h"
#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "utils/snapshot.h"

#include "base/json.h"

/* Gets a deformed row, in the memory context of query_execute()'s caller.  False stops. */
typedef bool (*RowHandler)(TupleTableSlot *row, void *argument);

/* Rewrites, plans and runs it, under the current user's privileges and row policies. */
extern void query_execute(Query *query, const char *source, ParamListInfo parameters,
						  Snapshot snapshot, RowHandler handler, void *argument);

/* to_json(), ready to be called for values of this type. */
extern FmgrInfo *json_converter(Oid type);

/* A value that is nested too deeply for a Json tree becomes a string. */
extern Json *json_convert(FmgrInfo *converter, Datum value, bool isnull);

#endif /* HARNESS_QUERY_EXECUTE_H */
