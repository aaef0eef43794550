/*
 * table.c
 *		The tables that a tool changed, and the versions of their rows.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_largeobject.h"
#include "catalog/pg_largeobject_metadata.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "function/role.h"
#include "json/convert.h"
#include "rowdiff/internal.h"
#include "util/text.h"

/* For one execution; a rehearsal holds up to five. */
#define MAX_DIFF_MEGABYTES 256

char *
diff_relation_name(Oid relation)
{
	return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)),
									  get_rel_name(relation));
}

/* For a partition, the root of its tree; for any other table, the table itself. */
Oid
diff_root_table(Oid table)
{
	if (!get_rel_relispartition(table))
		return table;
	return llast_oid(lcons_oid(table, get_partition_ancestors(table)));
}

bool
diff_is_internal(Relation relation)
{
	return text_equal(get_namespace_name(RelationGetNamespace(relation)), "harness");
}

void
diff_check_size(const Execution *execution)
{
	CHECK_FOR_INTERRUPTS();
	if (MemoryContextMemAllocated(execution->context, true) > (Size) MAX_DIFF_MEGABYTES << 20)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the tool changes too much for a row diff"),
				errdetail("The diff needs more than %d MB of memory.", MAX_DIFF_MEGABYTES),
				diff_is_for_images ? errhint("Change fewer rows in one call.")
								   : errhint("Change fewer rows in one call. " PREVIEW_HINT));
}

void
row_diff_fix_output_settings(void)
{
	static const char *const settings[][2] = {
		{"TimeZone", "UTC"},
		{"DateStyle", "ISO, YMD"},
		{"IntervalStyle", "postgres"},
		{"extra_float_digits", "1"},
		{"bytea_output", "hex"},
		{"quote_all_identifiers", "off"},
		{"search_path", SAFE_SEARCH_PATH},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
}

/* A virtual generated column has no value of its own to change. */
static bool
column_is_listed(const DiffTable *table, Form_pg_attribute attribute)
{
	const char *name = NameStr(attribute->attname);

	if (table->holds_runs)
		return strcmp(name, "agent") == 0 || strcmp(name, "contract") == 0;
	return !attribute->attisdropped &&
		   (!attribute->attgenerated || attribute->attgenerated == ATTRIBUTE_GENERATED_STORED);
}

static void
describe_columns(DiffTable *table, Relation relation)
{
	Oid constraint;

	/* The relation cache leaves out a primary key that is deferrable. */
	Bitmapset *key = get_primary_key_attnos(RelationGetRelid(relation), true, &constraint);

	if (key == NULL)
		key = RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_IDENTITY_KEY);

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
		DiffColumn *column;

		if (!column_is_listed(table, attribute))
			continue;
		column = palloc0(sizeof(DiffColumn));
		column->name = pstrdup(NameStr(attribute->attname));
		if (table->holds_runs && strcmp(column->name, "contract") == 0)
		{
			column->name = "goal";
			column->member = "user_goal";
		}
		column->position = list_length(table->columns);
		column->number = attribute->attnum;
		column->length = attribute->attlen;
		column->by_value = attribute->attbyval;
		column->converter = json_converter(attribute->atttypid);
		table->columns = lappend(table->columns, column);
		if (key == NULL || bms_is_member(column->number - FirstLowInvalidHeapAttributeNumber, key))
			table->key = lappend(table->key, column);
	}
}

static DiffTable *
table_of(Execution *execution, Relation heap)
{
	Oid oid = diff_root_table(RelationGetRelid(heap));
	DiffTable *table;
	Relation root;

	foreach_ptr(DiffTable, known, execution->tables)
	{
		if (known->oid == oid)
			return known;
	}

	table = palloc0(sizeof(DiffTable));
	table->oid = oid;
	table->holds_runs = diff_is_internal(heap);
	root = relation_open(oid, AccessShareLock);
	describe_columns(table, root);
	relation_close(root, NoLock);
	execution->tables = lappend(execution->tables, table);
	return table;
}

static bool
rows_are_listed(Execution *execution, Relation relation)
{
	Oid oid = RelationGetRelid(relation);

	if (relation->rd_rel->relkind != RELKIND_RELATION)
		return false;
	if (diff_is_internal(relation))
		return strcmp(RelationGetRelationName(relation), "run") == 0;
	if (!IsCatalogRelation(relation))
		return true;

	if (oid == LargeObjectRelationId || oid == LargeObjectMetadataRelationId)
		diff_refuse("changes large objects");
	if (!execution->made_temporary)
		diff_refuse("changes the system catalogs");
	return false;
}

/* NULL if the diff leaves this relation's rows out. */
DiffHeap *
diff_open_heap(Execution *execution, Oid oid)
{
	Relation relation = relation_open(oid, AccessShareLock);
	DiffHeap *heap;

	if (!rows_are_listed(execution, relation))
	{
		relation_close(relation, AccessShareLock);
		return NULL;
	}
	heap = palloc(sizeof(DiffHeap));
	heap->table = table_of(execution, relation);
	heap->relation = relation;
	heap->old_slot = table_slot_create(relation, NULL);
	heap->new_slot = table_slot_create(relation, NULL);
	heap->numbers = palloc(list_length(heap->table->columns) * sizeof(AttrNumber));
	foreach_ptr(DiffColumn, column, heap->table->columns)
		heap->numbers[column->position] =
			get_attnum(oid, get_attname(heap->table->oid, column->number, false));
	execution->heaps = lappend(execution->heaps, heap);
	return heap;
}

void
diff_close(Execution *execution)
{
	foreach_ptr(DiffHeap, heap, execution->heaps)
	{
		ExecDropSingleTupleTableSlot(heap->old_slot);
		ExecDropSingleTupleTableSlot(heap->new_slot);
		relation_close(heap->relation, NoLock);
	}
	execution->heaps = NIL;
}

HTAB *
diff_create_hash(const char *name, Size key_size, Size entry_size)
{
	HASHCTL control = {.keysize = key_size, .entrysize = entry_size, .hcxt = CurrentMemoryContext};

	return hash_create(name, 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

VersionKey
diff_version_key(Oid relation, const ItemPointerData *tid)
{
	return (VersionKey){relation, ItemPointerGetBlockNumberNoCheck(tid),
						ItemPointerGetOffsetNumberNoCheck(tid)};
}

const char *
diff_operation(const RowChange *change)
{
	if (change->old.heap == NULL)
		return "insert";
	return change->new.heap ? "update" : "delete";
}

static TupleTableSlot *
fetch_version(RowVersion version, TupleTableSlot *slot)
{
	if (!table_tuple_fetch_row_version(version.heap->relation, &version.tid, SnapshotAny, slot))
		elog(ERROR, "could not fetch a changed row of table \"%s\"",
			 RelationGetRelationName(version.heap->relation));
	slot_getallattrs(slot);
	return slot;
}

/* The images last until the next fetch. */
RowImages
diff_fetch(const RowChange *change)
{
	RowImages row = {change};

	if (change->old.heap)
		row.old = fetch_version(change->old, change->old.heap->old_slot);
	if (change->new.heap)
		row.new = fetch_version(change->new, change->new.heap->new_slot);
	return row;
}

/* Every column of a version that does not exist is null. */
static NullableDatum
column_datum(const DiffHeap *heap, const TupleTableSlot *slot, const DiffColumn *column)
{
	int index;

	if (heap == NULL)
		return (NullableDatum){.isnull = true};
	index = heap->numbers[column->position] - 1;
	return (NullableDatum){slot->tts_values[index], slot->tts_isnull[index]};
}

bool
diff_column_changed(const RowImages *row, const DiffColumn *column)
{
	NullableDatum old = column_datum(row->change->old.heap, row->old, column);
	NullableDatum new = column_datum(row->change->new.heap, row->new, column);

	if (old.isnull || new.isnull)
		return old.isnull != new.isnull;

	/* The first test spares reading a TOASTed value that was not touched. */
	if (row->change->old.heap == row->change->new.heap &&
		datumIsEqual(old.value, new.value, column->by_value, column->length))
		return false;
	return !datum_image_eq(old.value, new.value, column->by_value, column->length);
}

static Json *
column_value(const DiffHeap *heap, const TupleTableSlot *slot, const DiffColumn *column)
{
	NullableDatum datum = column_datum(heap, slot, column);
	Json *value = json_convert(column->converter, datum.value, datum.isnull);

	if (column->member)
		value = json_member(value, column->member);
	return value ? value : json_new_null();
}

Json *
diff_old_value(const RowImages *row, const DiffColumn *column)
{
	return column_value(row->change->old.heap, row->old, column);
}

Json *
diff_new_value(const RowImages *row, const DiffColumn *column)
{
	return column_value(row->change->new.heap, row->new, column);
}

/* The key's values, from the old version if there is one. */
static Jsonb *
read_key(const DiffTable *table, const RowChange *change, MemoryContext scratch)
{
	MemoryContext context = MemoryContextSwitchTo(scratch);
	RowImages row = diff_fetch(change);
	Json *values = json_new_array();
	Datum key;

	foreach_ptr(DiffColumn, column, table->key)
		json_push(values, row.old ? diff_old_value(&row, column) : diff_new_value(&row, column));
	key = JsonbPGetDatum(json_to_jsonb(values));
	MemoryContextSwitchTo(context);
	key = datumCopy(key, false, -1);
	MemoryContextReset(scratch);
	return DatumGetJsonbP(key);
}

static int
compare_keys(const RowChange *a, const RowChange *b)
{
	return compareJsonbContainers(&a->key->root, &b->key->root);
}

/* Of equal keys a delete comes first, and an insert right after it. */
static int
compare_changes(const ListCell *left, const ListCell *right)
{
	const RowChange *a = lfirst(left);
	const RowChange *b = lfirst(right);
	int order = compare_keys(a, b);

	CHECK_FOR_INTERRUPTS();
	if (order == 0)
		order = strcmp(diff_operation(a), diff_operation(b));
	return order != 0 ? order : a->position - b->position;
}

/* A row that was deleted and inserted again under its key was, in effect, updated. */
static List *
join_replacements(const List *sorted)
{
	List *joined = NIL;

	foreach_ptr(RowChange, change, sorted)
	{
		RowChange *previous = joined ? llast(joined) : NULL;

		if (previous && !previous->new.heap && !change->old.heap &&
			compare_keys(previous, change) == 0)
		{
			previous->new = change->new;
			previous->is_replacement = true;
		}
		else
			joined = lappend(joined, change);
	}
	return joined;
}

static bool
has_effect(const DiffTable *table, const RowChange *change, MemoryContext scratch)
{
	MemoryContext context;
	RowImages row;
	bool changed = false;

	if (change->old.heap == NULL || change->new.heap == NULL)
		return true;
	context = MemoryContextSwitchTo(scratch);
	row = diff_fetch(change);
	foreach_ptr(DiffColumn, column, table->columns)
		changed = changed || diff_column_changed(&row, column);
	MemoryContextSwitchTo(context);
	MemoryContextReset(scratch);
	return changed;
}

static void
net_table_changes(Execution *execution, DiffTable *table, MemoryContext scratch)
{
	List *keyed = NIL;

	foreach_ptr(RowChange, change, table->changes)
	{
		if (change->old.heap ? table->holds_runs : change->new.heap == NULL)
			continue;
		diff_check_size(execution);
		change->key = read_key(table, change, scratch);
		keyed = lappend(keyed, change);
	}
	list_sort(keyed, compare_changes);

	table->changes = NIL;
	foreach_ptr(RowChange, change, join_replacements(keyed))
	{
		CHECK_FOR_INTERRUPTS();
		if (has_effect(table, change, scratch))
			table->changes = lappend(table->changes, change);
	}
}

static int
compare_tables(const ListCell *a, const ListCell *b)
{
	return strcmp(((DiffTable *) lfirst(a))->name, ((DiffTable *) lfirst(b))->name);
}

/* Drops the changes that cancel out, and sorts tables by name and rows by key. */
void
diff_net_changes(Execution *execution)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);

	foreach_ptr(DiffTable, table, execution->tables)
	{
		table->name = table->holds_runs ? "harness.runs" : diff_relation_name(table->oid);
		net_table_changes(execution, table, scratch);
	}
	list_sort(execution->tables, compare_tables);
	MemoryContextDelete(scratch);
}
