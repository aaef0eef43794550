/*
 * compat.h
 *		The differences between PostgreSQL 15 and 18, in one place.
 *
 * Every #if on the version is here.  The files below depend on PostgreSQL's internals, so
 * read them again for each new major version.
 *
 * store/table.c, store/layout.c: writing heaps and indexes without the executor
 * store/event.c: GetLockStatusData()
 * store/statement.c: the planner's switches, and OFFSET 0 as a fence
 * rowdiff/wal.c: the layout of heap records in the WAL
 * rowdiff/overlay.c: finding, deleting and inserting rows without the executor
 * rowdiff/rowdiff.c: passing for a parallel worker, to move now()
 * undo/constraint.c: calling the triggers of foreign keys and deferrable constraints
 * isolation/fresh.c: changing a statement's snapshot in place
 * isolation/serial.c: the list of a serializable transaction's conflicts
 * isolation/predicate_locks.c: the names and sizes of predicate.c's shared tables
 * util/shortage.c: the files and functions that raise an error
 * function/role.c: the session state that must be cleared between roles
 * shmem/watchdog.c: setting and clearing ProcDiePending and QueryCancelPending
 * shmem/places.c, worker/share.c: a PGPROC's wait event, and the list that it belongs to
 * shmem/durable.c: walsender_private.h
 */
#ifndef HARNESS_UTIL_COMPAT_H
#define HARNESS_UTIL_COMPAT_H

#include "catalog/pg_foreign_server.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "fmgr.h"
#include "nodes/pg_list.h"
#include "utils/acl.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 160000
#define function_aclcheck(oid, role, mode) pg_proc_aclcheck(oid, role, mode)
#define schema_aclcheck(oid, role, mode) pg_namespace_aclcheck(oid, role, mode)
#define server_aclcheck(oid, role, mode) pg_foreign_server_aclcheck(oid, role, mode)
#define member_can_set_role(member, role) is_member_of_role(member, role)
#define pgstat_get_local_beentry_by_index(index) pgstat_fetch_stat_local_beentry(index)
#define JSON_ACTION_RESULT void
#define JSON_ACTION_DONE
#define RelFileLocator RelFileNode
#define relation_of_file(file) RelidByRelfilenode((file).spcNode, (file).relNode)
#define first_relation_permissions(query) linitial_node(RangeTblEntry, (query)->rtable)
#define is_json_constructor(node) false
#define all_settings(count) (*(count) = GetNumConfigOptions(), get_guc_variables())
#define RELATION_FILE_MAP_H "utils/relfilenodemap.h"
#define list_sentinel(list) ((void *) &(list))
#define list_link_after(link) ((void *) ((SHM_QUEUE *) (link))->next)
#define serializable_of_link(link) (&((PredXactListElement) (link))->sxact)
typedef bool TU_UpdateIndexes;
#define TU_None false
#define updates_only_summaries(indexes) false
#define insert_index_tuples(target, row, estate, is_update, only_summaries)                        \
	ExecInsertIndexTuples(target, row, estate, is_update, false, NULL, NIL)
#else
#define function_aclcheck(oid, role, mode) object_aclcheck(ProcedureRelationId, oid, role, mode)
#define schema_aclcheck(oid, role, mode) object_aclcheck(NamespaceRelationId, oid, role, mode)
#define server_aclcheck(oid, role, mode) object_aclcheck(ForeignServerRelationId, oid, role, mode)
#define JSON_ACTION_RESULT JsonParseErrorType
#define JSON_ACTION_DONE JSON_SUCCESS
#define relation_of_file(file) RelidByRelfilenumber((file).spcOid, (file).relNumber)
#define first_relation_permissions(query) linitial_node(RTEPermissionInfo, (query)->rteperminfos)
#define is_json_constructor(node) IsA(node, JsonConstructorExpr)
#define all_settings(count) get_guc_variables(count)
#define RELATION_FILE_MAP_H "utils/relfilenumbermap.h"
#define list_sentinel(list) ((void *) &(list).head)
#define list_link_after(link) ((void *) ((dlist_node *) (link))->next)
#define serializable_of_link(link)                                                                 \
	dlist_container(SERIALIZABLEXACT, xactLink, (dlist_node *) (link))
#define updates_only_summaries(indexes) ((indexes) == TU_Summarizing)
#define insert_index_tuples(target, row, estate, is_update, only_summaries)                        \
	ExecInsertIndexTuples(target, row, estate, is_update, false, NULL, NIL, only_summaries)
#endif

#if PG_VERSION_NUM < 170000
#define make_json_lexer(text, length) makeJsonLexContextCstringLen(text, length, PG_UTF8, true)
#define freeJsonLexContext(lexer)                                                                  \
	(pfree((lexer)->strval->data), pfree((lexer)->strval), pfree(lexer))
#define create_wait_event_set(size) CreateWaitEventSet(TopMemoryContext, size)
#define my_local_transaction() (MyProc->lxid)
#define new_wait_event(name) PG_WAIT_EXTENSION
#define lock_is_held(tag, mode) LockHeldByMe(tag, mode)
#else
#define make_json_lexer(text, length)                                                              \
	makeJsonLexContextCstringLen(NULL, text, length, PG_UTF8, true)
#define create_wait_event_set(size) CreateWaitEventSet(NULL, size)
#define my_local_transaction() (MyProc->vxid.lxid)
#define new_wait_event(name) WaitEventExtensionNew(name)
#define lock_is_held(tag, mode) LockHeldByMe(tag, mode, false)
#endif

#if PG_VERSION_NUM < 180000
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#define begin_index_scan(table, index, snapshot, keys)                                             \
	index_beginscan(table, index, snapshot, keys, 0)
#define get_primary_key(table) RelationGetPrimaryKeyIndex(table)
#define predicate_pool_size(header, elements) (header)
#else
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0)
#define begin_index_scan(table, index, snapshot, keys)                                             \
	index_beginscan(table, index, snapshot, NULL, keys, 0)
#define get_primary_key(table) RelationGetPrimaryKeyIndex(table, false)
#define predicate_pool_size(header, elements) ((header) + (elements))
#endif

/* Symbols are hidden, and before 16 this macro does not export the function itself. */
#if PG_VERSION_NUM < 160000
#undef PG_FUNCTION_INFO_V1
#define PG_FUNCTION_INFO_V1(name)                                                                  \
	extern PGDLLEXPORT const Pg_finfo_record *pg_finfo_##name(void);                               \
	const Pg_finfo_record *pg_finfo_##name(void)                                                   \
	{                                                                                              \
		static const Pg_finfo_record record = {1};                                                 \
		return &record;                                                                            \
	}                                                                                              \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS)
#endif

#ifndef foreach_ptr
#define foreach_ptr(type, var, lst)                                                                \
	for (type *var = 0, *var##__outerloop = (type *) 1; var##__outerloop; var##__outerloop = 0)    \
		for (ForEachState var##__state = {(lst), 0};                                               \
			 var##__state.l != NIL && var##__state.i < var##__state.l->length &&                   \
			 (var = (type *) lfirst(&var##__state.l->elements[var##__state.i]), true);             \
			 var##__state.i++)
#endif

/* Goes before a declaration, in every version. */
#if PG_VERSION_NUM < 180000
#define pg_noreturn pg_attribute_noreturn()
#endif

#endif /* HARNESS_UTIL_COMPAT_H */
