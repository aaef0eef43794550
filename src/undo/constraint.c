/*
 * constraint.c
 *		Checks the constraints that PostgreSQL keeps with triggers.
 *
 * Images are written as a replica's rows are, with no triggers at all. That
 * makes their order free, even where foreign keys form a circle. Once all are
 * written, PostgreSQL's own trigger functions check each row, with the locks
 * and snapshots that they always use. Every foreign key counts as NO ACTION, so
 * nothing cascades to a row that the images do not have.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "executor/tuptable.h"
#include "parser/parse_relation.h"
#include "rewrite/prs2lock.h"
#include "rewrite/rewriteDefine.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "undo/internal.h"
#include "undo/rows.h"
#include "util/text.h"

static void
check_relation_fires_nothing(Relation relation, const char *name)
{
	const TriggerDesc *triggers = relation->trigdesc;
	const RuleLock *rules = relation->rd_rules;

	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgenabled == TRIGGER_FIRES_ALWAYS ||
			trigger->tgenabled == TRIGGER_FIRES_ON_REPLICA)
			ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
					errmsg("trigger \"%s\" of table %s would fire again", trigger->tgname, name),
					errdetail("It is enabled for replicas too, so it cannot be kept from firing."));
	}
	for (int i = 0; rules && i < rules->numLocks; i++)
	{
		if (rules->rules[i]->enabled == RULE_FIRES_ALWAYS ||
			rules->rules[i]->enabled == RULE_FIRES_ON_REPLICA)
			ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
					errmsg("a rule of table %s would fire again", name),
					errdetail("It is enabled for replicas too, so it cannot be kept from firing."));
	}
}

void
undo_check_fires_nothing(Oid table, const char *name)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(table, RowExclusiveLock, NULL))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);

		if (RelationGetRelid(relation) == table || relation->rd_rel->relispartition)
			check_relation_fires_nothing(relation, name);
		table_close(relation, NoLock);
	}
}

typedef struct Version
{
	Relation heap; /* NULL if there is no such version */
	TupleTableSlot *row;
} Version;

static Version
open_version(RowAddress address)
{
	Version version = {0};

	if (!OidIsValid(address.heap))
		return version;
	version.heap = table_open(address.heap, RowExclusiveLock);
	version.row = table_slot_create(version.heap, NULL);
	if (!table_tuple_fetch_row_version(version.heap, &address.tid, SnapshotAny, version.row))
		elog(ERROR, "could not fetch a restored row of table \"%s\"",
			 RelationGetRelationName(version.heap));
	return version;
}

static void
close_version(Version version)
{
	if (version.heap == NULL)
		return;
	ExecDropSingleTupleTableSlot(version.row);
	table_close(version.heap, NoLock);
}

static void
fire(PGFunction function, Trigger *trigger, TriggerEvent event, Version version)
{
	TriggerData data = {.type = T_TriggerData,
						.tg_event = event | TRIGGER_EVENT_ROW,
						.tg_relation = version.heap,
						.tg_trigger = trigger,
						.tg_trigslot = version.row};
	LOCAL_FCINFO(call, 0);

	InitFunctionCallInfoData(*call, NULL, 0, InvalidOid, (Node *) &data, NULL);
	function(call);
}

static int
count_triggers(Version version)
{
	return version.heap && version.heap->trigdesc ? version.heap->trigdesc->numtriggers : 0;
}

/* A check may reload the relation's list of triggers, so callers loop over a copy. */
static Trigger *
copy_triggers(Version version)
{
	return count_triggers(version) > 0 ? CopyTriggerDesc(version.heap->trigdesc)->triggers : NULL;
}

/* Did the undo itself write the referring columns of that row? */
static bool
is_restored_reference(const Target *target, RowAddress referrer, const List *columns)
{
	RowWrite *write = undo_write_at(target, referrer);

	/* The tid of a version that was rolled back may have gone to another row. */
	if (write == NULL || !ItemPointerEquals(&write->after.tid, &referrer.tid))
		return false;
	foreach_ptr(const char, name, undo_columns_at_stake(write))
	{
		if (names_contain(columns, name))
			return true;
	}
	return false;
}

/* The rows that refer to a version by one foreign key. */
typedef struct Referrers
{
	Oid table;
	List *columns; /* their names */
	StringInfoData sql;
	int count; /* of parameters */
	Oid types[INDEX_MAX_KEYS];
	Datum values[INDEX_MAX_KEYS];
} Referrers;

/* False if there can be none. */
static bool
describe_referrers(Referrers *referrers, Oid constraint, Version version)
{
	HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
	AttrNumber referring[INDEX_MAX_KEYS];
	AttrNumber referred[INDEX_MAX_KEYS];
	Oid operators[INDEX_MAX_KEYS];
	Oid table;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for constraint %u", constraint);
	referrers->table = table = ((Form_pg_constraint) GETSTRUCT(tuple))->conrelid;
	DeconstructFkConstraintRow(tuple, &referrers->count, referring, referred, operators, NULL, NULL,
							   NULL, NULL);
	ReleaseSysCache(tuple);

	initStringInfo(&referrers->sql);
	appendStringInfo(&referrers->sql, "SELECT tableoid, ctid FROM %s%s WHERE true",
					 get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
					 quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
												get_rel_name(table)));
	for (int i = 0; i < referrers->count; i++)
	{
		char *name = get_attname(table, referring[i], false);
		bool isnull;

		referrers->columns = lappend(referrers->columns, name);
		referrers->types[i] = attnumTypeId(version.heap, referred[i]);
		referrers->values[i] = slot_getattr(version.row, referred[i], &isnull);
		if (isnull)
			return false;
		appendStringInfoString(&referrers->sql, " AND ");
		generate_operator_clause(&referrers->sql, psprintf("$%d", i + 1), referrers->types[i],
								 operators[i], quote_identifier(name),
								 get_atttype(table, referring[i]));
	}
	return true;
}

/*
 * The NO ACTION check passes if any row has the key.  So if the undo moves a key from one row
 * to another, the rows that refer to it would silently change their parent; this refuses that.
 * Like that check, it uses the latest snapshot.
 */
static void
check_no_row_changes_parent(const RowWrite *write, Oid constraint, Version before)
{
	Referrers referrers = {0};
	Relation table;
	SPIPlanPtr plan;

	if (!describe_referrers(&referrers, constraint, before))
		return;
	table = table_open(referrers.table, AccessShareLock);
	undo_become(table->rd_rel->relowner);
	table_close(table, NoLock);
	plan = SPI_prepare(referrers.sql.data, referrers.count, referrers.types);
	if (SPI_execute_snapshot(plan, referrers.values, NULL, GetLatestSnapshot(), InvalidSnapshot,
							 false, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not look for the rows that refer to a restored one");
	undo_become(write->target->owner);

	for (uint64 row = 0; row < SPI_processed; row++)
	{
		if (!is_restored_reference(write->target, undo_returned_address(row), referrers.columns))
			ereport(
				ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg(
					"rows of table \"%s\" would pass from %s to another row, by constraint \"%s\"",
					get_rel_name(referrers.table), undo_describe_row(write),
					get_constraint_name(constraint)));
	}
}

/* No row may still refer to a key that has gone. */
static void
check_referrers(const RowWrite *write, Version before, Version after)
{
	int count = count_triggers(before);
	Trigger *triggers = copy_triggers(before);

	for (int i = 0; i < count; i++)
	{
		Trigger *trigger = &triggers[i];

		if (RI_FKey_trigger_type(trigger->tgfoid) != RI_TRIGGER_PK ||
			!TRIGGER_FOR_DELETE(trigger->tgtype) || trigger->tgenabled == TRIGGER_DISABLED ||
			!RI_FKey_pk_upd_check_required(trigger, before.heap, before.row,
										   after.heap == before.heap ? after.row : NULL))
			continue;
		fire(RI_FKey_noaction_del, trigger, TRIGGER_EVENT_DELETE, before);
		check_no_row_changes_parent(write, trigger->tgconstraint, before);
	}
}

/* Such a version has no index entries of its own, since no indexed value has changed. */
static bool
is_heap_only(Version version)
{
	return HeapTupleIsHeapOnly(ExecFetchSlotHeapTuple(version.row, false, NULL));
}

static void
check_new_version(Version before, Version after)
{
	int count = count_triggers(after);
	Trigger *triggers = copy_triggers(after);

	for (int i = 0; i < count; i++)
	{
		Trigger *trigger = &triggers[i];

		if (trigger->tgenabled == TRIGGER_DISABLED)
			continue;
		if (trigger->tgfoid == F_UNIQUE_KEY_RECHECK && !is_heap_only(after))
			fire(unique_key_recheck, trigger, TRIGGER_EVENT_INSERT, after);
		else if (trigger->tgfoid == F_RI_FKEY_CHECK_INS &&
				 (before.heap != after.heap ||
				  RI_FKey_fk_upd_check_required(trigger, after.heap, before.row, after.row)))
			fire(RI_FKey_check_ins, trigger, TRIGGER_EVENT_INSERT, after);
	}
}

void
undo_check_constraints(RowWrite *write)
{
	Version old = open_version(write->before);
	Version new = open_version(write->after);
	int settings;

	check_referrers(write, old, new);
	settings = undo_enter_search_path(write->target);
	check_new_version(old, new);
	AtEOXact_GUC(false, settings);
	close_version(old);
	close_version(new);
}
