/*
 * table.c
 *		Writes and reads records by their primary keys.
 *
 * Starting a plan costs several times as much as the one or two rows that most
 * transactions write to a table.  So rows go straight to the heap and its indexes,
 * unless somebody has added to the table what only a statement would honour.
 *
 * A row to replace is found with SnapshotSelf, which takes no predicate locks:
 * the bookkeeping of one serializable transaction never aborts another.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "store/predicate.h"
#include "tcop/utility.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/installation.h"
#include "store/record.h"
#include "store/table.h"
#include "store/table_sql.h"

typedef struct Table
{
	MemoryContext caller;
	const Mapping *mapping;
	Snapshot snapshot; /* in which rows are looked for */
	Relation relation;
	const Field **fields; /* by column */
	bool needs_statements;
	EState *estate;
	ResultRelInfo *target;
	TupleTableSlot *columns; /* the row in hand, as separate values */
	TupleTableSlot *new_row; /* the same, as a tuple */

	/* Set up for the first row that is looked for. */
	IndexScanDesc scan;
	ScanKeyData keys[INDEX_MAX_KEYS];
	TupleTableSlot *old_row;
} Table;

/* A foreign key, a deferrable constraint and a running pg_repack all show as triggers. */
static bool
needs_statements(Relation relation, const Field **fields)
{
	TupleDesc descriptor = RelationGetDescr(relation);

	for (int i = 0; i < descriptor->natts; i++)
	{
		if (fields[i] == NULL && !TupleDescAttr(descriptor, i)->attisdropped)
			return true;
	}
	return relation->trigdesc != NULL || relation->rd_rel->relispartition;
}

static void
open_table(Table *table, const Mapping *mapping)
{
	Relation relation = installation_open_table(mapping->table, RowExclusiveLock);
	TupleDesc descriptor = RelationGetDescr(relation);
	ResultRelInfo *target = makeNode(ResultRelInfo);

	InitResultRelInfo(target, relation, 0, NULL, 0);
	ExecOpenIndices(target, false);
	predicates_supply(target);

	table->mapping = mapping;
	table->relation = relation;
	table->target = target;
	table->fields = mapping_columns(mapping, descriptor);
	table->needs_statements = needs_statements(relation, table->fields);
	table->columns = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	table->new_row = MakeSingleTupleTableSlot(descriptor, &TTSOpsHeapTuple);
}

static void
close_table(Table *table)
{
	if (table->scan)
	{
		ExecDropSingleTupleTableSlot(table->old_row);
		index_endscan(table->scan);
	}
	ExecDropSingleTupleTableSlot(table->new_row);
	ExecDropSingleTupleTableSlot(table->columns);
	ExecCloseIndices(table->target);
	table_close(table->relation, NoLock);
}

static Relation
primary_key(const Table *table)
{
	for (int i = 0; i < table->target->ri_NumIndices; i++)
	{
		if (table->target->ri_IndexRelationDescs[i]->rd_index->indisprimary)
			return table->target->ri_IndexRelationDescs[i];
	}
	elog(ERROR, "table \"%s\" has no primary key", RelationGetRelationName(table->relation));
}

static void
begin_scan(Table *table)
{
	Relation index = primary_key(table);
	int count = IndexRelationGetNumberOfKeyAttributes(index);

	for (int i = 0; i < count; i++)
	{
		Oid type = index->rd_opcintype[i];
		Oid equals = get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber);

		ScanKeyInit(&table->keys[i], (AttrNumber) (i + 1), BTEqualStrategyNumber,
					get_opcode(equals), 0);
		table->keys[i].sk_collation = index->rd_indcollation[i];
	}
	table->old_row = table_slot_create(table->relation, NULL);
	table->scan = begin_index_scan(table->relation, index, table->snapshot, count);
}

pg_noreturn static void report_conflict(const Table *table);

static void
report_conflict(const Table *table)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to concurrent update"),
			errdetail("Another process has changed a row of \"harness.%s\".",
					  RelationGetRelationName(table->relation)));
}

/* Finds the row with the key of the one in hand.  The scan allocates memory that must last. */
static bool
find_old_row(Table *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->estate->es_query_cxt);
	const int2vector *columns;
	bool found;

	if (table->scan == NULL)
		begin_scan(table);
	columns = &table->scan->indexRelation->rd_index->indkey;
	for (int i = 0; i < table->scan->numberOfKeys; i++)
		table->keys[i].sk_argument = table->columns->tts_values[columns->values[i] - 1];
	index_rescan(table->scan, table->keys, table->scan->numberOfKeys, NULL, 0);
	found = index_getnext_slot(table->scan, ForwardScanDirection, table->old_row);
	MemoryContextSwitchTo(caller);
	return found;
}

static void
merge_old_row(Table *table)
{
	TupleTableSlot *old;

	if (!find_old_row(table))
		report_conflict(table);
	old = table->old_row;
	slot_getallattrs(old);
	for (int i = 0; i < old->tts_nvalid; i++)
	{
		const Field *field = table->fields[i];

		if (field == NULL || field->type == FIELD_FIXED_JSON)
		{
			table->columns->tts_values[i] = old->tts_values[i];
			table->columns->tts_isnull[i] = old->tts_isnull[i];
		}
		else if (field->type == FIELD_REVISION && DatumGetInt64(table->columns->tts_values[i]) !=
													  DatumGetInt64(old->tts_values[i]) + 1)
			report_conflict(table);
	}
}

static void
index_row(Table *table, bool is_update, bool only_summaries)
{
	table->columns->tts_tid = table->new_row->tts_tid;
	table->columns->tts_tableOid = table->new_row->tts_tableOid;
	insert_index_tuples(table->target, table->columns, table->estate, is_update, only_summaries);
}

static void
insert_row(Table *table)
{
	simple_table_tuple_insert(table->relation, table->new_row);
	index_row(table, false, false);
}

static void
replace_row(Table *table)
{
	TM_FailureData failure;
	LockTupleMode lock;
	TU_UpdateIndexes indexes;

	if (table_tuple_update(table->relation, &table->old_row->tts_tid, table->new_row,
						   GetCurrentCommandId(true), SnapshotSelf, InvalidSnapshot, true, &failure,
						   &lock, &indexes) != TM_Ok)
		report_conflict(table);
	if (indexes != TU_None)
		index_row(table, true, updates_only_summaries(indexes));
}

static void
take_in_hand(Table *table, const RowState *record)
{
	TupleTableSlot *columns = ExecClearTuple(table->columns);

	mapping_values(table->fields, columns->tts_tupleDescriptor, record, record->stored,
				   columns->tts_values, columns->tts_isnull);
	ExecStoreVirtualTuple(columns);
}

static void
write_directly(Table *table, bool is_stored)
{
	ExecConstraints(table->target, table->columns, table->estate);
	ExecStoreHeapTuple(ExecCopySlotHeapTuple(table->columns), table->new_row, true);
	if (is_stored)
		replace_row(table);
	else
		insert_row(table);
	ExecClearTuple(table->new_row);
}

/* A trigger may skip an update that changes nothing, as suppress_redundant_updates_trigger() does.
 */
static bool
is_redundant(Table *table)
{
	TupleTableSlot *old = table->old_row;
	TupleTableSlot *new = table->columns;

	slot_getallattrs(old);
	for (int i = 0; i < old->tts_nvalid; i++)
	{
		Form_pg_attribute column = TupleDescAttr(old->tts_tupleDescriptor, i);

		if (table->fields[i] == NULL || table->fields[i]->type == FIELD_FIXED_JSON)
			continue;
		if (old->tts_isnull[i] != new->tts_isnull[i] ||
			(!old->tts_isnull[i] && !datum_image_eq(old->tts_values[i], new->tts_values[i],
													column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

static void
update_by_statement(Table *table, const RowState *record)
{
	ItemPointerData place = table->old_row->tts_tid;

	if (table_sql_update(table->mapping, table->relation, record, &place))
		return;
	if (!find_old_row(table) || !ItemPointerEquals(&place, &table->old_row->tts_tid))
		report_conflict(table);
	if (!is_redundant(table))
		table_sql_report_skipped(table->mapping->table);
}

static void
write_row(Table *table, RowState *record)
{
	if (record->stored)
		merge_old_row(table);

	if (!table->needs_statements)
		write_directly(table, record->stored);
	else if (record->stored)
		update_by_statement(table, record);
	else if (table_sql_insert(table->mapping, list_make1(record), "").count != 1)
		table_sql_report_skipped(table->mapping->table);
	*record = (RowState){.stored = true};
}

static void
read_row(Table *table, RowState *record)
{
	MemoryContext scratch = CurrentMemoryContext;

	if (!find_old_row(table))
		return;
	slot_getallattrs(table->old_row);
	MemoryContextSwitchTo(table->caller);
	mapping_set(table->fields, table->old_row->tts_nvalid, table->old_row->tts_values,
				table->old_row->tts_isnull, record);
	MemoryContextSwitchTo(scratch);
}

static void
for_each_record(const Mapping *mapping, const List *records, bool writes,
				void (*act)(Table *, RowState *))
{
	Table table = {.caller = CurrentMemoryContext, .estate = CreateExecutorState()};

	MemoryContextSwitchTo(table.estate->es_query_cxt);
	open_table(&table, mapping);

	/*
	 * Reading or replacing a TOASTed value needs a snapshot.  It comes after the
	 * lock, since one from before a rewrite of the table would find stale rows.
	 */
	PushActiveSnapshot(GetTransactionSnapshot());
	table.snapshot = writes ? SnapshotSelf : GetActiveSnapshot();

	MemoryContextSwitchTo(GetPerTupleMemoryContext(table.estate));
	foreach_ptr(RowState, record, records)
	{
		CHECK_FOR_INTERRUPTS();
		take_in_hand(&table, record);
		act(&table, record);
		ResetPerTupleExprContext(table.estate);
	}

	MemoryContextSwitchTo(table.caller);
	close_table(&table);
	FreeExecutorState(table.estate);
	PopActiveSnapshot();
}

void
table_write(const Mapping *mapping, const List *records)
{
	if (records == NIL)
		return;
	PreventCommandIfReadOnly("INSERT");
	for_each_record(mapping, records, true, write_row);
	CommandCounterIncrement();
}

void
table_read(const Mapping *mapping, const List *records)
{
	if (records != NIL)
		for_each_record(mapping, records, false, read_row);
}

/* Through an index, which comes to skip dead rows. */
bool
table_is_empty(const char *name)
{
	Relation relation = installation_open_table(name, AccessShareLock);
	Oid index = get_primary_key(relation);
	SysScanDesc scan =
		systable_beginscan(relation, index, OidIsValid(index), SnapshotSelf, 0, NULL);
	bool is_empty = !HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	table_close(relation, NoLock);
	return is_empty;
}

/* A scan with an MVCC snapshot would take predicate locks, so each version is judged afterwards. */
Rows
table_find(const char *name, const char *index, const char *column, int64 value, Snapshot snapshot)
{
	Relation relation = installation_open_table(name, AccessShareLock);
	Oid index_id = get_relname_relid(index, RelationGetNamespace(relation));
	Rows rows = {.descriptor = CreateTupleDescCopyConstr(RelationGetDescr(relation))};
	List *found = NIL;
	ScanKeyData key;
	SysScanDesc scan;

	ScanKeyInit(&key, get_attnum(RelationGetRelid(relation), column), BTEqualStrategyNumber,
				F_INT8EQ, Int64GetDatum(value));
	scan = systable_beginscan(relation, index_id, OidIsValid(index_id), SnapshotAny, 1, &key);
	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		if (table_tuple_satisfies_snapshot(relation, scan->slot, snapshot))
			found = lappend(found, heap_copytuple(tuple));
	}
	systable_endscan(scan);
	table_close(relation, NoLock);

	rows.tuples = palloc(list_length(found) * sizeof(HeapTuple));
	foreach_ptr(HeapTupleData, tuple, found)
		rows.tuples[rows.count++] = tuple;
	return rows;
}
