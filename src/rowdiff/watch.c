/*
 * watch.c
 *		Notices what a tool does that the WAL does not show, or a rollback not undo.
 *
 * The hooks are installed at their first use, so sessions that never take a diff
 * pay nothing.  They stay, since another library may have chained onto them.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "rowdiff/internal.h"
#include "util/text.h"

/* Each name is a prefix. */
static const char *const lasting_builtins[] = {
	"lo_export",
	"pg_backup_",
	"pg_cancel_backend",
	"pg_copy_logical_replication_slot",
	"pg_copy_physical_replication_slot",
	"pg_create_",
	"pg_drop_replication_slot",
	"pg_logical_emit_message",
	"pg_logical_slot_get_",
	"pg_reload_conf",
	"pg_replication_origin_advance",
	"pg_replication_slot_advance",
	"pg_rotate_logfile",
	"pg_stat_reset",
	"pg_switch_wal",
	"pg_terminate_backend",
	"setval",
};

static const char *const outside_libraries[] = {"adminpack", "dblink", "http", "pg_background"};

static Execution *watched;

static object_access_hook_type next_object_access;
static ExecutorStart_hook_type next_executor_start;
static ExecutorEnd_hook_type next_executor_end;
static ProcessUtility_hook_type next_process_utility;

void
diff_note_gap(Execution *execution, Oid relation, const char *reason)
{
	const char *table = OidIsValid(relation) ? diff_relation_name(relation) : NULL;
	MemoryContext caller_context;
	Json *entry;

	foreach_ptr(Json, gap, execution->gaps)
	{
		if (text_equal(json_get_string(gap, "table"), table) &&
			text_equal(json_get_string(gap, "reason"), reason))
			return;
	}
	caller_context = MemoryContextSwitchTo(execution->context);
	entry = json_set_string(json_new_object(), "table", text_copy(table));
	json_set_string(entry, "op", "incomplete");
	json_set_string(entry, "reason", pstrdup(reason));
	execution->gaps = lappend(execution->gaps, entry);
	MemoryContextSwitchTo(caller_context);
}

static void
note_gap(Oid relation, const char *reason)
{
	for (Execution *execution = watched; execution; execution = execution->outer)
		diff_note_gap(execution, relation, reason);
}

static void
refuse(const char *effect)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot make a dry run of a tool that %s", effect),
			errdetail("A rollback would not undo its effect."), errhint(PREVIEW_HINT));
}

static void
note_outside_effect(const char *effect)
{
	bool dry = false;

	for (Execution *execution = watched; execution; execution = execution->outer)
	{
		if (execution->dry)
			execution->refused = MemoryContextStrdup(execution->context, effect);
		dry |= execution->dry;
	}
	if (dry)
		refuse(effect);
	note_gap(InvalidOid, psprintf("The tool %s, which may act outside the transaction.", effect));
}

static bool
starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return false;
}

static bool
language_is_untrusted(Oid language)
{
	HeapTuple tuple = SearchSysCache1(LANGOID, ObjectIdGetDatum(language));
	bool untrusted;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for language %u", language);
	untrusted = ((Form_pg_language) GETSTRUCT(tuple))->lanispl &&
				!((Form_pg_language) GETSTRUCT(tuple))->lanpltrusted;
	ReleaseSysCache(tuple);
	return untrusted;
}

static bool
acts_outside(HeapTuple tuple)
{
	Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);
	const char *path;
	const char *slash;
	bool isnull;

	if (function->provolatile != PROVOLATILE_VOLATILE)
		return false;
	if (function->prolang == INTERNALlanguageId)
		return starts_with_any(NameStr(function->proname), lasting_builtins,
							   lengthof(lasting_builtins));
	if (function->prolang != ClanguageId)
		return language_is_untrusted(function->prolang);

	path = TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_probin, &isnull));
	slash = last_dir_separator(path);
	return starts_with_any(slash ? slash + 1 : path, outside_libraries,
						   lengthof(outside_libraries));
}

/* These are the same in every execution of a dry run, and differ in the real one. */
static void
note_session_value(uint64 value)
{
	for (Execution *execution = watched; execution; execution = execution->outer)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(execution->context);
		char *digits = psprintf(UINT64_FORMAT, value);

		if (!names_contain(execution->session_values, digits))
			execution->session_values = lappend(execution->session_values, digits);
		MemoryContextSwitchTo(caller_context);
	}
}

static void
watch_function(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool outside;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	outside = acts_outside(tuple);
	ReleaseSysCache(tuple);

	if (outside)
		note_outside_effect(psprintf("calls %s()", get_func_name(function)));
	else if (function == F_PG_BACKEND_PID)
		note_session_value(MyProcPid);
	else if ((function == F_TXID_CURRENT || function == F_PG_CURRENT_XACT_ID) &&
			 !IsInParallelMode())
		note_session_value(U64FromFullTransactionId(GetTopFullTransactionId()));
}

/* postgres_fdw follows subtransactions; of other wrappers that is not known. */
static void
watch_foreign_write(Oid table)
{
	ForeignServer *server = GetForeignServer(GetForeignTable(table)->serverid);
	Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;

	if (!text_equal(get_func_name(handler), "postgres_fdw_handler"))
		note_outside_effect(psprintf("writes to foreign table %s", diff_relation_name(table)));
	note_gap(table, "Changes to a foreign table cannot be shown.");
}

static void
watch_write(Relation relation)
{
	Oid table = RelationGetRelid(relation);
	const TriggerDesc *triggers = relation->trigdesc;

	if (diff_is_internal(relation))
		return;

	/* The hook on functions is not called for triggers. */
	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		if (triggers->triggers[i].tgenabled != TRIGGER_DISABLED)
			watch_function(triggers->triggers[i].tgfoid);
	}

	if (relation->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		watch_foreign_write(table);
	else if (relation->rd_rel->relkind != RELKIND_RELATION)
		return;
	else if (relation->rd_rel->relpersistence == RELPERSISTENCE_TEMP)
		note_gap(table, "Changes to a temporary table cannot be shown.");
	else if (relation->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED)
		note_gap(table, "Changes to an unlogged table cannot be shown.");
	else if (relation->rd_tableam != GetHeapamTableAmRoutine())
		note_gap(table, "Changes to a table with this access method cannot be shown.");
	else if (!RelationNeedsWAL(relation))
		note_gap(table, "With wal_level minimal, changes to a table that was created or "
						"truncated in the same transaction cannot be shown.");
}

static void
watch_targets(const List *targets)
{
	foreach_ptr(ResultRelInfo, target, targets)
		watch_write(target->ri_RelationDesc);
}

static void
watch_copy(const CopyStmt *copy)
{
	Oid target;
	ListCell *cell;

	if (copy->is_program)
		note_outside_effect("runs a program with COPY");
	else if (copy->filename && !copy->is_from)
		note_outside_effect("writes a file with COPY");
	if (!copy->is_from)
		return;

	target = RangeVarGetRelid(copy->relation, RowExclusiveLock, false);
	foreach(cell, find_all_inheritors(target, RowExclusiveLock, NULL))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);

		watch_write(relation);
		table_close(relation, NoLock);
	}
}

static void
note_schema_change(Oid relation, const char *reason)
{
	for (Execution *execution = watched; execution; execution = execution->outer)
		execution->changed_schema = true;
	note_gap(relation, reason);
}

static void
watch_utility(Node *statement)
{
	if (IsA(statement, CopyStmt))
		watch_copy((CopyStmt *) statement);
	else if (GetCommandLogLevel(statement) == LOGSTMT_DDL && !IsA(statement, ExplainStmt))
		note_schema_change(InvalidOid, psprintf("The tool runs %s.", CreateCommandName(statement)));
}

static void
watch_drop(Oid relation, AttrNumber column, const ObjectAccessDrop *drop)
{
	if (get_rel_relkind(relation) != RELKIND_RELATION ||
		(drop->dropflags & PERFORM_DELETION_INTERNAL))
		return;
	if (column == InvalidAttrNumber)
		note_schema_change(relation, "The table is dropped with its rows, which are not shown.");
	else
		note_schema_change(relation, psprintf("Column \"%s\" is dropped with its values.",
											  get_attname(relation, column, false)));
}

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int sub_id, void *argument)
{
	if (next_object_access)
		next_object_access(access, catalog, object, sub_id, argument);
	if (watched == NULL)
		return;
	if (access == OAT_FUNCTION_EXECUTE)
		watch_function(object);
	else if (access == OAT_TRUNCATE)
		note_schema_change(object, "TRUNCATE removes all rows, which are not shown.");
	else if (access == OAT_DROP && catalog == RelationRelationId)
		watch_drop(object, (AttrNumber) sub_id, argument);
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	next_executor_start(query, flags);
	if (watched && !(flags & EXEC_FLAG_EXPLAIN_ONLY))
		watch_targets(query->estate->es_opened_result_relations);
}

/* Only now is it known to which partitions rows were routed. */
static void
on_executor_end(QueryDesc *query)
{
	if (watched)
		watch_targets(query->estate->es_tuple_routing_result_relations);
	next_executor_end(query);
}

static void
on_process_utility(PlannedStmt *statement, const char *source, bool read_only_tree,
				   ProcessUtilityContext context, ParamListInfo parameters,
				   QueryEnvironment *environment, DestReceiver *receiver,
				   QueryCompletion *completion)
{
	if (watched && context != PROCESS_UTILITY_SUBCOMMAND)
		watch_utility(statement->utilityStmt);
	next_process_utility(statement, source, read_only_tree, context, parameters, environment,
						 receiver, completion);
}

static void
install_hooks(void)
{
	if (next_process_utility)
		return;
	next_object_access = object_access_hook;
	object_access_hook = on_object_access;
	next_executor_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = on_executor_start;
	next_executor_end = ExecutorEnd_hook ? ExecutorEnd_hook : standard_ExecutorEnd;
	ExecutorEnd_hook = on_executor_end;
	next_process_utility = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = on_process_utility;
}

void
diff_watch(Execution *execution, RowDiffWork work, void *argument)
{
	install_hooks();

	/* The hook sees a function when its call is set up, which PL/pgSQL does once a transaction. */
	ResetPlanCache();

	execution->outer = watched;
	watched = execution;
	PG_TRY();
	{
		work(argument);
	}
	PG_FINALLY();
	{
		watched = execution->outer;
	}
	PG_END_TRY();

	/* The tool caught the refusal. */
	if (execution->refused)
		refuse(execution->refused);
}
