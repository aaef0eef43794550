/*
 * table.c
 *		Writes and reads records by their primary keys.
 *
 * Starting a plan costs several times as much as the one or two rows that most
 * transactions write to a table.  So rows go straight to the heap and its indexes,
 * unless somebody has added to the table what only a statement would honour.
 *
 * A scan with an MVCC snapshot takes predicate locks, and the bookkeeping of one
 * serializable transaction must not abort another.  So a row to replace is found with
 * SnapshotSelf, and one to read among all its versions, which are judged afterwards.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/installation.h"
#include "store/layout.h"
#include "store/record.h"
#include "store/table.h"
#include "store/table_sql.h"

/* New rows are inserted together, since those of one page then share a record of the WAL. */
#define MOST_ROWS_AT_ONCE 64
#define MOST_BYTES_AT_ONCE 65536

typedef struct Table
{
	MemoryContext caller;
	const Mapping *mapping;
	Snapshot snapshot; /* in which rows are looked for */
	Snapshot judge;	   /* if that shows every version: picks the one to take */
	Relation relation;
	const Layout *layout;
	EState *estate;
	TupleTableSlot *columns; /* the row in hand, as separate values */

	/* Most indexes are partial, so each is opened only for the first row that it takes. */
	ResultRelInfo *target;
	Bitmapset *open_indexes; /* by place in the layout */

	/* The rows that are yet to be inserted, as tuples. */
	TupleTableSlot *new_rows[MOST_ROWS_AT_ONCE];
	int new_count;
	Size new_bytes;

	/* Set up for the first row that is looked for. */
	IndexScanDesc scan;
	ScanKey keys;
	TupleTableSlot *old_row;
} Table;

static void
open_table(Table *table, const Mapping *mapping)
{
	Relation relation = installation_open_table(mapping->table, RowExclusiveLock);
	const Layout *layout = layout_of(mapping, relation);
	ResultRelInfo *target = makeNode(ResultRelInfo);

	InitResultRelInfo(target, relation, 0, NULL, 0);
	target->ri_IndexRelationDescs = palloc(list_length(layout->indexes) * sizeof(Relation));
	target->ri_IndexRelationInfo = palloc(list_length(layout->indexes) * sizeof(IndexInfo *));

	table->mapping = mapping;
	table->relation = relation;
	table->layout = layout;
	table->target = target;
	table->columns = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsVirtual);
}

static void
close_table(Table *table)
{
	if (table->scan)
	{
		Relation index = table->scan->indexRelation;

		ExecDropSingleTupleTableSlot(table->old_row);
		index_endscan(table->scan);
		index_close(index, RowExclusiveLock);
	}
	ExecResetTupleTable(table->estate->es_tupleTable, false);
	ExecDropSingleTupleTableSlot(table->columns);
	ExecCloseIndices(table->target);
	table_close(table->relation, NoLock);
}

static void
begin_scan(Table *table)
{
	const Layout *layout = table->layout;
	Size size = layout->key_count * sizeof(ScanKeyData);

	if (!OidIsValid(layout->primary_key))
		elog(ERROR, "table \"%s\" has no primary key", RelationGetRelationName(table->relation));
	table->keys = memcpy(palloc(size), layout->keys, size);
	table->old_row = table_slot_create(table->relation, NULL);
	table->scan =
		begin_index_scan(table->relation, index_open(layout->primary_key, RowExclusiveLock),
						 table->snapshot, layout->key_count);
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
	bool found;

	if (table->scan == NULL)
		begin_scan(table);
	for (int i = 0; i < table->scan->numberOfKeys; i++)
		table->keys[i].sk_argument = table->columns->tts_values[table->layout->key_columns[i] - 1];
	index_rescan(table->scan, table->keys, table->scan->numberOfKeys, NULL, 0);
	do
		found = index_getnext_slot(table->scan, ForwardScanDirection, table->old_row);
	while (found && table->judge &&
		   !table_tuple_satisfies_snapshot(table->relation, table->old_row, table->judge));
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
		const Field *field = table->layout->fields[i];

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
open_index(Table *table, const IndexLayout *layout)
{
	ResultRelInfo *target = table->target;
	Relation index = index_open(layout->id, RowExclusiveLock);
	IndexInfo *info = layout->info
						  ? memcpy(palloc(sizeof(IndexInfo)), layout->info, sizeof(IndexInfo))
						  : BuildIndexInfo(index);

	info->ii_Context = CurrentMemoryContext;
	target->ri_IndexRelationDescs[target->ri_NumIndices] = index;
	target->ri_IndexRelationInfo[target->ri_NumIndices++] = info;
}

static void
index_row(Table *table, TupleTableSlot *row, bool is_update, bool only_summaries)
{
	MemoryContext caller = MemoryContextSwitchTo(table->estate->es_query_cxt);
	ExprContext *context = GetPerTupleExprContext(table->estate);

	context->ecxt_scantuple = row;
	for (int i = 0; i < list_length(table->layout->indexes); i++)
	{
		const IndexLayout *index = list_nth(table->layout->indexes, i);

		if (bms_is_member(i, table->open_indexes) ||
			(index->info && !ExecQual(index->info->ii_PredicateState, context)))
			continue;
		open_index(table, index);
		table->open_indexes = bms_add_member(table->open_indexes, i);
	}
	MemoryContextSwitchTo(caller);
	insert_index_tuples(table->target, row, table->estate, is_update, only_summaries);
}

/* The row in hand as a tuple, in the first slot that no new row has. */
static TupleTableSlot *
form_row(Table *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->estate->es_query_cxt);
	TupleTableSlot **slot = &table->new_rows[table->new_count];

	if (*slot == NULL)
		*slot = ExecAllocTableSlot(&table->estate->es_tupleTable, RelationGetDescr(table->relation),
								   &TTSOpsHeapTuple);
	ExecStoreHeapTuple(ExecCopySlotHeapTuple(table->columns), *slot, true);
	MemoryContextSwitchTo(caller);
	return *slot;
}

static void
insert_new_rows(Table *table)
{
	if (table->new_count == 0)
		return;
	table_multi_insert(table->relation, table->new_rows, table->new_count,
					   GetCurrentCommandId(true), 0, NULL);
	for (int i = 0; i < table->new_count; i++)
	{
		index_row(table, table->new_rows[i], false, false);
		ExecClearTuple(table->new_rows[i]);
	}
	table->new_count = 0;
	table->new_bytes = 0;
}

static void
insert_row(Table *table)
{
	table->new_bytes += ExecFetchSlotHeapTuple(form_row(table), false, NULL)->t_len;
	if (++table->new_count == MOST_ROWS_AT_ONCE || table->new_bytes > MOST_BYTES_AT_ONCE)
		insert_new_rows(table);
}

static void
replace_row(Table *table)
{
	TupleTableSlot *row = form_row(table);
	TM_FailureData failure;
	LockTupleMode lock;
	TU_UpdateIndexes indexes;

	if (table_tuple_update(table->relation, &table->old_row->tts_tid, row,
						   GetCurrentCommandId(true), SnapshotSelf, InvalidSnapshot, true, &failure,
						   &lock, &indexes) != TM_Ok)
		report_conflict(table);
	if (indexes != TU_None)
		index_row(table, row, true, updates_only_summaries(indexes));
	ExecClearTuple(row);
}

static void
take_in_hand(Table *table, const RowState *record)
{
	TupleTableSlot *columns = ExecClearTuple(table->columns);

	mapping_values(table->layout->fields, columns->tts_tupleDescriptor, record, record->stored,
				   columns->tts_values, columns->tts_isnull);
	ExecStoreVirtualTuple(columns);
}

static void
write_directly(Table *table, bool is_stored)
{
	ExecConstraints(table->target, table->columns, table->estate);
	if (is_stored)
		replace_row(table);
	else
		insert_row(table);
}

/*
 * A trigger may skip an update that changes nothing, as suppress_redundant_updates_trigger()
 * does.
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

		if (table->layout->fields[i] == NULL || table->layout->fields[i]->type == FIELD_FIXED_JSON)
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

	if (!table->layout->needs_statements)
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
	mapping_set(table->layout->fields, table->old_row->tts_nvalid, table->old_row->tts_values,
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
	PushActiveSnapshot(writes ? GetTransactionSnapshot() : GetLatestSnapshot());
	table.snapshot = writes ? SnapshotSelf : GetActiveSnapshot();
	if (!writes && IsolationIsSerializable())
	{
		table.judge = table.snapshot;
		table.snapshot = SnapshotAny;
	}

	MemoryContextSwitchTo(GetPerTupleMemoryContext(table.estate));
	foreach_ptr(RowState, record, records)
	{
		CHECK_FOR_INTERRUPTS();
		take_in_hand(&table, record);
		act(&table, record);
		ResetPerTupleExprContext(table.estate);
	}
	insert_new_rows(&table);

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

bool
table_has_key(const char *name, const char *index_name, const Datum *values, int count)
{
	Relation relation = installation_open_table(name, AccessShareLock);
	Relation index = index_open(installation_relation(index_name), AccessShareLock);
	TupleTableSlot *row = table_slot_create(relation, NULL);
	IndexScanDesc scan = begin_index_scan(relation, index, SnapshotSelf, count);
	ScanKeyData keys[INDEX_MAX_KEYS];
	bool found;

	for (int i = 0; i < count; i++)
	{
		Oid type = index->rd_opcintype[i];
		Oid equals = get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber);

		ScanKeyEntryInitialize(&keys[i], 0, (AttrNumber) (i + 1), BTEqualStrategyNumber, InvalidOid,
							   index->rd_indcollation[i], get_opcode(equals), values[i]);
	}
	index_rescan(scan, keys, count, NULL, 0);
	found = index_getnext_slot(scan, ForwardScanDirection, row);

	ExecDropSingleTupleTableSlot(row);
	index_endscan(scan);
	index_close(index, NoLock);
	table_close(relation, NoLock);
	return found;
}

/* A snapshot from before a rewrite of a table would miss its rows, so the locks come first. */
Snapshot
table_register_snapshot(const List *names)
{
	foreach_ptr(const char, name, names)
		table_close(installation_open_table(name, AccessShareLock), NoLock);
	return RegisterSnapshot(GetLatestSnapshot());
}
