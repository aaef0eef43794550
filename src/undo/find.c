/*
 * find.c
 *		Finds the row that an action left, and sees that writing it loses nothing.
 *
 * A key names a row, as it does for a foreign key.  So the row under the key is the action's,
 * unless something shows that it took that one's place: an identity column, or the old
 * versions, which PostgreSQL keeps only until it needs the room.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "rowdiff/rowdiff.h"
#include "undo/internal.h"
#include "undo/rows.h"
#include "util/text.h"

/*
 * A query that locks the candidate rows, by an index if there is one.  The caller must still
 * compare their text, since equal values may differ, as 1.0 and 1.00 do.
 */
static char *
search_for(const RowWrite *write, const List *key)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT tableoid, ctid, * FROM %s WHERE true", write->target->scanned);
	foreach_ptr(const char, name, key)
	{
		Form_pg_attribute column = undo_require_column(write->target, name);
		Oid equals = lookup_type_cache(column->atttypid, TYPECACHE_EQ_OPR)->eq_opr;

		if (!OidIsValid(equals) || json_get(write->present, name) == NULL)
			continue;
		appendStringInfoString(&sql, " AND ");
		generate_operator_clause(&sql, quote_identifier(name), column->atttypid, equals,
								 undo_typed_literal(write->present, column), column->atttypid);
	}
	appendStringInfoString(&sql, write->wanted ? " FOR NO KEY UPDATE" : " FOR UPDATE");
	return sql.data;
}

/*
 * The first column in which the returned row differs from what the action left, or NULL.
 * Unless "of_all" is set, only the columns that row policies read are compared.  A column that
 * has been added or renamed since counts as changed unless it is null.
 */
static const char *
changed_column(const RowWrite *write, uint64 row, bool of_all)
{
	const Target *target = write->target;

	for (int i = 0; i < target->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(target->columns, i);
		char *name = NameStr(column->attname);
		bool is_kept = undo_column_is_kept(target, column);
		bool counts = names_contain(target->policed, name) ? is_kept || !column->attgenerated
														   : of_all && !column->attgenerated;

		if (counts && !column->attisdropped &&
			undo_differing_column(is_kept ? write->present : NULL, row, list_make1(name)))
			return name;
	}
	return NULL;
}

/*
 * A column whose later edit forbids the write, or NULL.  The columns to be written always
 * count.  For a delete all do, since it would lose any edit.  So do those that a row policy
 * reads: the write bypasses the policies, and the row may belong to another tenant by now.
 */
static const char *
edited_column(const RowWrite *write, uint64 row)
{
	const char *edited = undo_differing_column(write->present, row, undo_columns_at_stake(write));

	return edited ? edited : changed_column(write, row, write->wanted == NULL);
}

/* An ordinary UPDATE cannot set a column that is GENERATED ALWAYS AS IDENTITY. */
static bool
has_other_identity(const RowWrite *write, uint64 row)
{
	for (int i = 0; i < write->target->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(write->target->columns, i);

		if (column->attidentity == ATTRIBUTE_IDENTITY_ALWAYS &&
			undo_column_is_kept(write->target, column) &&
			undo_differing_column(write->present, row, list_make1(NameStr(column->attname))))
			return true;
	}
	return false;
}

static bool
fetch_version(TableScanDesc scan, ItemPointer tid, TupleTableSlot *version)
{
	return table_tuple_tid_valid(scan, tid) &&
		   table_tuple_fetch_row_version(scan->rs_rd, tid, SnapshotAny, version);
}

/*
 * Do the updates of that version end in a delete, or in another row than the one found?
 * False if they cannot be followed to their end.
 */
static bool
ends_elsewhere(TableScanDesc scan, TupleTableSlot *version, ItemPointer found)
{
	while (!table_tuple_satisfies_snapshot(scan->rs_rd, version, SnapshotSelf))
	{
		HeapTupleHeader header = ExecFetchSlotHeapTuple(version, false, NULL)->t_data;
		TransactionId updater = HeapTupleHeaderGetUpdateXid(header);
		ItemPointerData next = header->t_ctid;

		CHECK_FOR_INTERRUPTS();
		if (ItemPointerEquals(&next, &version->tts_tid))
			return true;
		if (ItemPointerIndicatesMovedPartitions(&next) || !fetch_version(scan, &next, version))
			return false;

		/* The tid may have been reused for another row. */
		header = ExecFetchSlotHeapTuple(version, false, NULL)->t_data;
		if (!TransactionIdEquals(HeapTupleHeaderGetRawXmin(header), updater))
			return false;
	}
	return !ItemPointerEquals(&version->tts_tid, found);
}

static bool
versions_show_another(const RowWrite *write, RowAddress found)
{
	Relation heap = table_open(found.heap, NoLock);
	TableScanDesc scan = table_beginscan_tid(heap, SnapshotSelf);
	TupleTableSlot *version = table_slot_create(heap, NULL);
	ItemPointerData tid;
	bool is_another;

	ItemPointerSet(&tid, (BlockNumber) json_get_int(write->left_at, "block", 0),
				   (OffsetNumber) json_get_int(write->left_at, "offset", 0));
	is_another = fetch_version(scan, &tid, version) &&
				 text_equal(row_diff_version_stamp(heap, version),
							json_get_string(write->left_at, "stamp")) &&
				 ends_elsewhere(scan, version, &found.tid);

	ExecDropSingleTupleTableSlot(version);
	table_endscan(scan);
	table_close(heap, NoLock);
	return is_another;
}

/*
 * A row that is equal in every column counts as the action's, since an earlier undo may have
 * put it back.
 */
static bool
is_another_row(const RowWrite *write, uint64 row)
{
	return has_other_identity(write, row) ||
		   (versions_show_another(write, undo_returned_address(row)) &&
			changed_column(write, row, true));
}

void
undo_find_row(RowWrite *write)
{
	List *key = json_as_names(json_get(write->target->image, "key"));
	const char *edited = NULL;
	bool is_replaced = false;

	if (write->present == NULL)
		return;
	undo_run_statement(write->target, search_for(write, key));

	/* Without a key, several rows may be alike, and another write may have taken one. */
	for (uint64 row = 0; row < SPI_processed; row++)
	{
		RowAddress found = undo_returned_address(row);

		if (undo_differing_column(write->present, row, key) || undo_write_at(write->target, found))
			continue;
		edited = edited_column(write, row);
		is_replaced = edited == NULL && is_another_row(write, row);
		if (edited == NULL && !is_replaced)
		{
			write->before = found;
			undo_map_write(write, found);
			return;
		}
	}

	if (edited)
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("column \"%s\" of %s has been changed since", edited, undo_describe_row(write)));
	if (is_replaced)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("%s is another row under the same key", undo_describe_row(write)));
	ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("%s has been deleted or changed since", undo_describe_row(write)));
}
