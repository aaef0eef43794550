/*
 * find.c
 *		Finds the row that an action left, and sees that writing it loses nothing.
 *
 * A key does not prove which row it is: the row may have been deleted, and another
 * given its key.  Two things do.  It is equal in every column, so that nobody could
 * tell the two apart; or the chain of updates leads to it from the action's version.
 * PostgreSQL keeps that chain only until it needs the room.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "rowdiff/rowdiff.h"
#include "undo/internal.h"
#include "undo/rows.h"
#include "util/text.h"

/* It narrows the search, by an index if there is one.  Equal values may still differ, as 1.0
 * and 1.00 do. */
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
 * The first column, of all or of those that policies read, in which the returned row is
 * not as the action left it.  One that has been added or renamed counts unless it is null.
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
 * A delete would lose an edit of any column.  And rows are written past their policies, so
 * one that differs in a column that a policy reads may be another tenant's by now.
 */
static const char *
edited_column(const RowWrite *write, uint64 row)
{
	const char *edited = undo_differing_column(write->present, row, undo_columns_at_stake(write));

	return edited ? edited : changed_column(write, row, write->wanted == NULL);
}

/* The found row is locked, so it is the last of its chain. */
static bool
updates_lead_to(const RowWrite *write, RowAddress found)
{
	Relation heap = table_open(found.heap, NoLock);
	TableScanDesc scan = table_beginscan_tid(heap, SnapshotSelf);
	TupleTableSlot *version = table_slot_create(heap, NULL);
	ItemPointerData tid;
	bool is_there;

	ItemPointerSet(&tid, (BlockNumber) json_get_int(write->left_at, "block", 0),
				   (OffsetNumber) json_get_int(write->left_at, "offset", 0));
	is_there =
		table_tuple_tid_valid(scan, &tid) &&
		table_tuple_fetch_row_version(heap, &tid, SnapshotAny, version) &&
		text_equal(row_diff_version_stamp(heap, version), json_get_string(write->left_at, "stamp"));
	if (is_there)
		table_tuple_get_latest_tid(scan, &tid);

	ExecDropSingleTupleTableSlot(version);
	table_endscan(scan);
	table_close(heap, NoLock);
	return is_there && ItemPointerEquals(&tid, &found.tid);
}

void
undo_find_row(RowWrite *write)
{
	List *key = json_as_names(json_get(write->target->image, "key"));
	const char *edited = NULL;
	const char *unexplained = NULL;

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
		unexplained =
			edited || updates_lead_to(write, found) ? NULL : changed_column(write, row, true);
		if (edited == NULL && unexplained == NULL)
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
	if (unexplained)
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("%s may be another row under the same key", undo_describe_row(write)),
			errdetail(
				"Its column \"%s\" is not as the action left it, and PostgreSQL has no versions of the row that would show this to be an update.",
				unexplained));
	ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("%s has been deleted or changed since", undo_describe_row(write)));
}
