/*
 * internal.h
 *		What the parts of the query and modify tools share.
 */
#ifndef HARNESS_QUERY_INTERNAL_H
#define HARNESS_QUERY_INTERNAL_H

#include "nodes/parsenodes.h"

#include "query/query.h"

/* query/check.c: the one SELECT in the text, analyzed, or an error. */
extern Query *query_analyze(const char *sql, const AllowList *sources);

/* Likewise, the one INSERT, UPDATE or DELETE. */
extern Query *query_analyze_write(const char *sql, const AllowList *sources);

/* query/source.c */
extern void query_check_source(Oid relation, const AllowList *sources);
extern void query_check_target(Oid relation, const AllowList *sources);
extern Oid query_find_source(const RangeVar *name, const AllowList *sources);
extern char *query_describe_columns(const List *relations);

/* query/function.c */
extern void query_check_function(Oid function);
extern void query_check_callee(Oid function);
extern void query_check_operator(Oid operator);
extern bool query_function_is_allowed(Oid function);

/* query/type.c */
extern List *query_type_parts(Oid type);
extern void query_check_type_name(Oid type);
extern List *query_domain_checks(Oid domain);
extern Oid query_forbidden_json_cast(Oid type);

/* query.c: the one or two identifiers of a name that a user wrote; NIL if it is none. */
extern List *query_split_name(const char *name);

#endif /* HARNESS_QUERY_INTERNAL_H */
