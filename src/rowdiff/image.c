/*
 * image.c
 *		Copies the changed rows whole, while their versions can still be read.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "rowdiff/internal.h"
#include "rowdiff/rowdiff.h"
#include "util/catalog_ref.h"

void
row_diff_fix_image_settings(void)
{
	static const char *const settings[][2] = {
		{"lc_monetary", "C"}, {"xmloption", "content"}, {"array_nulls", "on"}};

	row_diff_fix_output_settings();
	for (size_t i = 0; i < lengthof(settings); i++)
		set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
}

/* A value is kept as its type's text, since JSON would lose such things as an array's bounds. */
Json *
row_diff_image_value(Oid type, Datum value, bool isnull)
{
	Oid function;
	bool is_varlena;

	if (isnull)
		return json_new_null();
	getTypeOutputInfo(type, &function, &is_varlena);
	return json_new_string(OidOutputFunctionCall(function, value));
}

static Json *
image_of_version(const DiffHeap *heap, const TupleTableSlot *slot)
{
	Json *values = slot ? json_new_object() : NULL;

	foreach_ptr(const DiffColumn, column, slot ? heap->table->columns : NIL)
	{
		int index = heap->numbers[column->position] - 1;

		json_set(values, column->name,
				 row_diff_image_value(TupleDescAttr(slot->tts_tupleDescriptor, index)->atttypid,
									  slot->tts_values[index], slot->tts_isnull[index]));
	}
	return values;
}

/* A tid may be reused, but not by the same transaction in the same file. */
char *
row_diff_version_stamp(Relation heap, TupleTableSlot *version)
{
	bool isnull;

	return psprintf(
		"%u/%u", heap->rd_rel->relfilenode,
		DatumGetTransactionId(slot_getsysattr(version, MinTransactionIdAttributeNumber, &isnull)));
}

static Json *
address_of(const RowVersion *version, TupleTableSlot *slot)
{
	Json *address = json_new_object();

	if (slot == NULL)
		return NULL;
	json_set_int(address, "block", ItemPointerGetBlockNumber(&version->tid));
	json_set_int(address, "offset", ItemPointerGetOffsetNumber(&version->tid));
	return json_set_string(address, "stamp", row_diff_version_stamp(version->heap->relation, slot));
}

static Json *
partition_of(const DiffHeap *heap)
{
	Json *names = json_new_object();

	if (RelationGetRelid(heap->relation) == heap->table->oid)
		return NULL;
	json_set_string(names, "schema", get_namespace_name(RelationGetNamespace(heap->relation)));
	return json_set_string(names, "table", pstrdup(RelationGetRelationName(heap->relation)));
}

/* Either version may be left out. */
static Json *
image_of_row(const RowChange *change, TupleTableSlot *old, TupleTableSlot *new)
{
	Json *row = json_new_object();

	json_set(row, "old", image_of_version(change->old.heap, old));
	json_set(row, "new", image_of_version(change->new.heap, new));
	json_set(row, "new_at", address_of(&change->new, new));
	json_set(row, "old_in", old ? partition_of(change->old.heap) : NULL);
	json_set(row, "new_in", new ? partition_of(change->new.heap) : NULL);
	return json_set(row, "label", json_get(change->listed, "key"));
}

static Json *
image_of_table(const Execution *execution, const DiffTable *table)
{
	Json *image = json_new_object();
	Json *key = json_new_array();
	Json *types = json_new_object();
	Json *refs = json_set_int(json_new_object(), "", catalog_ref(table->oid, InvalidAttrNumber));
	Json *rows = json_new_array();

	foreach_ptr(const DiffColumn, column, table->key)
		json_push(key, json_new_string(column->name));
	foreach_ptr(const DiffColumn, column, table->columns)
	{
		json_set_string(types, column->name,
						format_type_be(get_atttype(table->oid, column->number)));
		json_set_int(refs, column->name, catalog_ref(table->oid, column->number));
	}
	foreach_ptr(const RowChange, change, table->changes)
	{
		RowImages versions = diff_fetch(change);

		diff_check_size(execution);

		/*
		 * A diff shows a replacement as an update.  The images keep it as a delete and an
		 * insert, because later edits and references belong to the new row, not to the old
		 * one.
		 */
		if (change->is_replacement)
			json_push(rows, image_of_row(change, versions.old, NULL));
		json_push(rows,
				  image_of_row(change, change->is_replacement ? NULL : versions.old, versions.new));
	}

	json_set_string(image, "schema", get_namespace_name(get_rel_namespace(table->oid)));
	json_set_string(image, "table", get_rel_name(table->oid));
	json_set(image, "refs", refs);
	return json_set(json_set(json_set(image, "key", key), "types", types), "rows", rows);
}

Json *
diff_images(const Execution *execution)
{
	Json *images = json_new_array();
	int settings = NewGUCNestLevel();

	row_diff_fix_image_settings();
	foreach_ptr(const DiffTable, table, execution->tables)
	{
		if (table->changes != NIL && !table->holds_runs)
			json_push(images, image_of_table(execution, table));
	}
	AtEOXact_GUC(false, settings);
	return images;
}
