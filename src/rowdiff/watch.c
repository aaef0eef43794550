/*
 * watch.c
 *		Stops a tool from doing what the WAL does not show, or a rollback not undo.
 *
 * The hooks are installed at their first use, so sessions that never take a diff
 * pay nothing.  They stay, since another library may have chained onto them.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "commands/proclang.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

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

/* Each name is a prefix.  The volatile functions of these libraries act only on tables. */
static const char *const harmless_libraries[] = {
	"autoinc",	 "harness", "hstore",	 "insert_username", "moddatetime",
	"pg_repack", "pg_trgm", "pg_uuidv7", "pgcrypto",		"plpgsql",
	"postgis-",	 "refint",	"tcn",		 "temporal_tables", "uuid-ossp"};

bool diff_is_for_images;

static Execution *watched;

/* This transaction may have set up a call that watch_function() would act on. */
static bool has_notable_call = true;

static object_access_hook_type next_object_access;
static ExecutorStart_hook_type next_executor_start;
static ExecutorEnd_hook_type next_executor_end;
static ProcessUtility_hook_type next_process_utility;

void
diff_refuse(const char *behavior)
{
	bool is_of_dry_run = false;

	/* The tool may catch the error, so it is raised again when the tool has ended. */
	for (Execution *execution = watched; execution; execution = execution->outer)
	{
		execution->refused = MemoryContextStrdup(execution->context, behavior);
		is_of_dry_run |= execution->is_of_dry_run;
	}
	if (diff_is_for_images)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a tool that %s cannot be reversible", behavior),
				errdetail("Not all of its changes could be kept."),
				errhint("Give the tool a \"compensate\" instead."));
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			is_of_dry_run ? errmsg("cannot make a dry run of a tool that %s", behavior)
						  : errmsg("cannot rehearse a tool that %s", behavior),
			errdetail("A diff would not show its effect, or a rollback not undo it."),
			errhint(PREVIEW_HINT));
}

static void
refuse_table(const char *behavior, Oid table)
{
	diff_refuse(psprintf("%s %s", behavior, diff_relation_name(table)));
}

static bool
starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		if (text_has_prefix(name, prefixes[i]))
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
may_act_outside(HeapTuple tuple)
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
	return !starts_with_any(slash ? slash + 1 : path, harmless_libraries,
							lengthof(harmless_libraries));
}

/* These are the same in every execution of a rehearsal, and differ in the real one. */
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
note_clock(void)
{
	TimestampTz time = GetCurrentTimestamp();
	pg_time_t now = timestamptz_to_time_t(time);

	for (Execution *execution = watched; execution; execution = execution->outer)
	{
		if (!execution->reads_clock)
			execution->reads_from = time;
		execution->reads_clock = true;
		execution->utc_offset = pg_localtime(&now, session_timezone)->tm_gmtoff * USECS_PER_SEC;
	}
}

static bool
acts_outside(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool outside;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	outside = may_act_outside(tuple);
	ReleaseSysCache(tuple);
	return outside;
}

static bool
is_notable(Oid function)
{
	return function == F_CLOCK_TIMESTAMP || function == F_PG_BACKEND_PID ||
		   function == F_TXID_CURRENT || function == F_PG_CURRENT_XACT_ID || acts_outside(function);
}

static void
watch_function(Oid function)
{
	if (!is_notable(function))
		return;
	if (acts_outside(function))
		diff_refuse(psprintf("calls %s()", get_func_name(function)));
	else if (function == F_CLOCK_TIMESTAMP)
		note_clock();
	else if (function == F_PG_BACKEND_PID)
		note_session_value(MyProcPid);
	else if (!IsInParallelMode())
		note_session_value(U64FromFullTransactionId(GetTopFullTransactionId()));
}

/* Temporary tables are a tool's scratch space and end with its session, so they are ignored. */
static bool
is_temporary(Oid table)
{
	return get_rel_persistence(table) == RELPERSISTENCE_TEMP;
}

static void
note_table(Oid table, bool is_target)
{
	if (is_temporary(table))
		return;
	table = diff_root_table(table);
	for (Execution *execution = watched; execution; execution = execution->outer)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(execution->context);

		execution->used_tables = list_append_unique_oid(execution->used_tables, table);
		if (is_target)
			execution->target_tables = list_append_unique_oid(execution->target_tables, table);
		MemoryContextSwitchTo(caller_context);
	}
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
		refuse_table("writes to foreign table", table);
	if (relation->rd_rel->relkind != RELKIND_RELATION || is_temporary(table))
		return;
	if (IsCatalogRelation(relation))
		diff_refuse("changes the system catalogs");
	if (relation->rd_tableam != GetHeapamTableAmRoutine())
		refuse_table("writes with another access method than heap to table", table);
	if (!RelationNeedsWAL(relation))
		refuse_table("writes without WAL to table", table);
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
		diff_refuse("runs a program with COPY");
	else if (copy->filename && !copy->is_from)
		diff_refuse("writes a file with COPY");
	if (!copy->is_from)
		return;

	target = RangeVarGetRelid(copy->relation, RowExclusiveLock, false);
	note_table(target, true);
	foreach(cell, find_all_inheritors(target, RowExclusiveLock, NULL))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);

		watch_write(relation);
		table_close(relation, NoLock);
	}
}

static bool
names_temporary(const RangeVar *table)
{
	Oid existing = RangeVarGetRelid(table, NoLock, true);

	return OidIsValid(existing) && is_temporary(existing);
}

/* For DROP TABLE and TRUNCATE, the hook on objects sees each table, cascades included. */
static bool
may_be_for_temporary(Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_CreateStmt:
			return ((CreateStmt *) statement)->relation->relpersistence == RELPERSISTENCE_TEMP;
		case T_CreateTableAsStmt:
			return ((CreateTableAsStmt *) statement)->into->rel->relpersistence ==
				   RELPERSISTENCE_TEMP;
		case T_IndexStmt:
			return names_temporary(((IndexStmt *) statement)->relation);
		case T_DropStmt:
			return ((DropStmt *) statement)->removeType == OBJECT_TABLE;
		default:
			return IsA(statement, TruncateStmt);
	}
}

static void
watch_do(const DoStmt *block)
{
	foreach_ptr(DefElem, option, block->args)
	{
		if (strcmp(option->defname, "language") == 0 &&
			language_is_untrusted(get_language_oid(strVal(option->arg), false)))
			diff_refuse("runs a DO block in an untrusted language");
	}
}

static void
watch_utility(Node *statement)
{
	if (IsA(statement, CopyStmt))
		watch_copy((CopyStmt *) statement);
	else if (IsA(statement, DoStmt))
		watch_do((DoStmt *) statement);
	else if (may_be_for_temporary(statement))
	{
		for (Execution *execution = watched; execution; execution = execution->outer)
			execution->made_temporary = true;
	}
	else if (GetCommandLogLevel(statement) == LOGSTMT_DDL && !IsA(statement, ExplainStmt))
		diff_refuse(psprintf("runs %s", CreateCommandName(statement)));
}

/* Such a node may send its statement to another server, as Citus's does. */
static bool
watch_custom_scans(PlanState *node, void *context)
{
	if (IsA(node, CustomScanState))
		diff_refuse(psprintf("uses the custom scan \"%s\"",
							 ((CustomScanState *) node)->methods->CustomName));
	return planstate_tree_walker(node, watch_custom_scans, context);
}

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int sub_id, void *argument)
{
	if (next_object_access)
		next_object_access(access, catalog, object, sub_id, argument);
	if (access == OAT_FUNCTION_EXECUTE && !has_notable_call)
		has_notable_call = is_notable(object);
	if (watched == NULL)
		return;
	if (access == OAT_FUNCTION_EXECUTE)
		watch_function(object);
	else if (access == OAT_TRUNCATE && !is_temporary(object))
		refuse_table("truncates table", object);
	else if (access == OAT_DROP && catalog == RelationRelationId && !is_temporary(object))
		refuse_table("drops", object);
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	next_executor_start(query, flags);
	if (watched == NULL || (flags & EXEC_FLAG_EXPLAIN_ONLY))
		return;
	foreach_ptr(const RangeTblEntry, entry, query->plannedstmt->rtable)
	{
		if (entry->rtekind == RTE_RELATION)
			note_table(entry->relid, entry->rellockmode == RowExclusiveLock);
	}
	watch_custom_scans(query->planstate, NULL);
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
at_transaction_end(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
		has_notable_call = false;
}

static void
install_hooks(void)
{
	if (next_process_utility)
		return;
	RegisterXactCallback(at_transaction_end, NULL);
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

	/*
	 * The hook sees a function only when its call is set up, which PL/pgSQL does once in a
	 * transaction, or after replanning.  Resetting the plans makes it do so again.  That costs
	 * more than most tools do, so it is done only if a notable call may have been set up
	 * already.
	 */
	if (has_notable_call)
		ResetPlanCache();

	execution->outer = watched;
	watched = execution;
	PG_TRY();
	{
		work(argument);
		if (execution->refused)
			diff_refuse(execution->refused);
	}
	PG_FINALLY();
	{
		watched = execution->outer;
	}
	PG_END_TRY();
}
