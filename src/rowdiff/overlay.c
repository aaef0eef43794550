/*
 * overlay.c
 *		Lays the rows that a dry run has written over the tables, for one call.
 *
 * Calling its tools again would not do: they would draw other ids and read another
 * clock, and the model has been told the first ones.  Nor would undo/rows.c, which
 * stops at any later edit: live traffic goes on beside a dry run.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "rowdiff/internal.h"
#include "rowdiff/overlay.h"

/* A row that is to be written, once all that the call removed is gone. */
typedef struct NewRow
{
	Relation relation;
	HeapTuple tuple;
} NewRow;

static const Json *
text_of(const TupleTableSlot *slot, int index)
{
	return row_diff_image_value(TupleDescAttr(slot->tts_tupleDescriptor, index)->atttypid,
								slot->tts_values[index], slot->tts_isnull[index]);
}

static pg_noreturn void
report_altered(const char *table)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" was altered or dropped after the dry run wrote to it", table),
			errhint("Start another dry run."));
}

static Relation
open_heap(const Json *image, const Json *partition)
{
	const Json *names = partition ? partition : image;
	const char *name = json_get_string(names, "table");
	Oid table = get_relname_relid(name, get_namespace_oid(json_get_string(names, "schema"), true));
	Relation relation =
		get_rel_relkind(table) == RELKIND_RELATION ? try_table_open(table, RowExclusiveLock) : NULL;

	if (relation == NULL)
		report_altered(name);
	return relation;
}

/*
 * Builds a tuple from a version in an image.  With a "base", only the values that differ from
 * "old" are taken, so that other sessions' edits of the remaining columns stay visible.
 */
static HeapTuple
form_row(Relation relation, const Json *version, const Json *old, HeapTuple base)
{
	TupleDesc descriptor = RelationGetDescr(relation);
	Datum *values = palloc0(descriptor->natts * sizeof(Datum));
	bool *nulls =
		memset(palloc(descriptor->natts * sizeof(bool)), true, descriptor->natts * sizeof(bool));

	if (base)
		heap_deform_tuple(base, descriptor, values, nulls);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		const Json *value = json_member(version, NameStr(column->attname));
		Oid input;
		Oid parameter;

		if (value == NULL && base == NULL && !column->attisdropped && !column->attgenerated)
			report_altered(RelationGetRelationName(relation));
		if (value == NULL ||
			(base && json_equal(value, json_member(old, NameStr(column->attname)))))
			continue;
		getTypeInputInfo(column->atttypid, &input, &parameter);
		nulls[i] = value->kind == JSON_KIND_NULL;
		if (!nulls[i])
			values[i] =
				OidInputFunctionCall(input, pstrdup(value->text), parameter, column->atttypmod);
	}
	return heap_form_tuple(descriptor, values, nulls);
}

static Oid
key_of(Relation relation)
{
	return OidIsValid(get_primary_key(relation)) ? get_primary_key(relation)
												 : RelationGetReplicaIndex(relation);
}

/* For a table without a key.  Values are compared as text, since not every type has equality. */
static bool
find_by_values(Relation relation, TupleTableSlot *wanted, TupleTableSlot *found)
{
	TableScanDesc scan = table_beginscan(relation, GetActiveSnapshot(), 0, NULL);
	bool is_same = false;

	while (!is_same && table_scan_getnextslot(scan, ForwardScanDirection, found))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(found);
		is_same = true;
		for (int i = 0; is_same && i < RelationGetNumberOfAttributes(relation); i++)
			is_same = wanted->tts_isnull[i]
						  ? found->tts_isnull[i] ||
								TupleDescAttr(RelationGetDescr(relation), i)->attisdropped
						  : json_equal(text_of(wanted, i), text_of(found, i));
	}
	if (is_same)
		ExecMaterializeSlot(found);
	table_endscan(scan);
	return is_same;
}

/* Removes the row that has the key of "like", and returns it; or NULL if there is none. */
static HeapTuple
remove_row(Relation relation, HeapTuple like)
{
	TupleTableSlot *wanted = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsHeapTuple);
	TupleTableSlot *found = table_slot_create(relation, NULL);
	HeapTuple removed = NULL;

	slot_getallattrs(ExecStoreHeapTuple(like, wanted, false));
	if (OidIsValid(key_of(relation))
			? RelationFindReplTupleByIndex(relation, key_of(relation), LockTupleExclusive, wanted,
										   found)
			: find_by_values(relation, wanted, found))
	{
		ItemPointerData tid = found->tts_tid;
		TM_FailureData failure;

		/*
		 * The row may be newer than the snapshot.  The call would then see its older version
		 * beside ours, so that is a serialization failure.
		 */
		removed = ExecCopySlotHeapTuple(found);
		if (table_tuple_delete(relation, &tid, GetCurrentCommandId(true), GetActiveSnapshot(),
							   IsolationUsesXactSnapshot() ? GetActiveSnapshot() : InvalidSnapshot,
							   true, &failure, false) != TM_Ok)
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("could not serialize access due to concurrent update"));
		CommandCounterIncrement();
		UpdateActiveSnapshotCommandId();
	}
	ExecDropSingleTupleTableSlot(wanted);
	ExecDropSingleTupleTableSlot(found);
	return removed;
}

static void
insert_row(Relation relation, HeapTuple tuple)
{
	EState *state = CreateExecutorState();
	ResultRelInfo *target = makeNode(ResultRelInfo);
	TupleTableSlot *slot = table_slot_create(relation, NULL);

	InitResultRelInfo(target, relation, 0, NULL, 0);
	ExecOpenIndices(target, false);
	ExecForceStoreHeapTuple(tuple, slot, false);
	simple_table_tuple_insert(relation, slot);
	insert_index_tuples(target, slot, state, false, false);
	ExecCloseIndices(target);
	ExecDropSingleTupleTableSlot(slot);
	FreeExecutorState(state);
}

/*
 * Removes a change's old row, and adds its new one to "new_rows".  Other sessions may have
 * written since the dry run did.  A row that they deleted stays deleted; one that they
 * inserted under the same key is replaced, in overlay_call().
 */
static List *
clear_way(List *new_rows, const Json *image, const Json *change)
{
	const Json *old = json_get(change, "old");
	const Json *new = json_get(change, "new");
	HeapTuple base = NULL;
	NewRow *row = palloc(sizeof(NewRow));

	if (old)
	{
		Relation relation = open_heap(image, json_get(change, "old_in"));

		base = remove_row(relation, form_row(relation, old, NULL, NULL));
		table_close(relation, NoLock);
	}
	if (new == NULL || (old && base == NULL))
		return new_rows;

	/* Another partition may order its columns otherwise. */
	if (!json_equal(json_get(change, "old_in"), json_get(change, "new_in")))
		base = NULL;
	row->relation = open_heap(image, json_get(change, "new_in"));
	row->tuple = form_row(row->relation, new, old, base);
	return lappend(new_rows, row);
}

/* All removals come first, since a call may have passed a unique value from one row to another. */
static void
overlay_call(const Json *images)
{
	List *new_rows = NIL;

	UpdateActiveSnapshotCommandId();
	json_foreach(image, images)
	{
		json_foreach(change, json_get(image, "rows"))
		{
			CHECK_FOR_INTERRUPTS();
			new_rows = clear_way(new_rows, image, change);
		}
	}
	foreach_ptr(const NewRow, row, new_rows)
	{
		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(key_of(row->relation)))
			remove_row(row->relation, row->tuple);
		insert_row(row->relation, row->tuple);
		table_close(row->relation, NoLock);
	}
	CommandCounterIncrement();
}

void
row_images_overlay(const List *calls)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness overlay", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int settings_level = NewGUCNestLevel();

	row_diff_fix_image_settings();
	PushCopiedSnapshot(GetTransactionSnapshot());
	foreach_ptr(const Json, images, calls)
	{
		overlay_call(images);
		MemoryContextReset(scratch);
	}
	PopActiveSnapshot();
	AtEOXact_GUC(false, settings_level);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
