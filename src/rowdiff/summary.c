/*
 * summary.c
 *		Keeps what is needed of an execution's changes once their tuples are gone.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "rowdiff/internal.h"
#include "util/text.h"

Digest
diff_digest(const char *bytes, size_t length)
{
	bytea *output = bytes_sha256(cstring_to_text_with_len(bytes, (int) length));
	Digest digest;

	memcpy(&digest, VARDATA_ANY(output), sizeof(digest));
	return digest;
}

int
diff_compare_digests(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(Digest));
}

/* Sets the change's target, and returns its new values. */
static char *
summarize_change(const DiffTable *table, RowChange *change)
{
	RowImages row = diff_fetch(change);
	Json *key = json_new_array();
	Json *old = json_new_object();
	Json *new = json_new_object();
	const char *target;

	foreach_ptr(DiffColumn, column, row.old ? table->key : NIL)
		json_push(key, diff_old_value(&row, column));
	foreach_ptr(DiffColumn, column, table->columns)
	{
		if (!diff_column_changed(&row, column))
			continue;
		if (row.old)
			json_set(old, column->name, diff_old_value(&row, column));
		if (row.new)
			json_set(new, column->name, diff_new_value(&row, column));
	}
	target = psprintf("%s %s %s %s", diff_operation(change), table->name, json_write(key),
					  json_write(old));
	change->target = diff_digest(target, strlen(target));
	return json_write(new);
}

/*
 * All inserts into a table have the same target, so they are sorted by likeness, and then in
 * the order of writing.
 */
static int
compare_targets(const ListCell *left, const ListCell *right)
{
	const RowChange *a = lfirst(left);
	const RowChange *b = lfirst(right);
	int order = diff_compare_digests(&a->target, &b->target);

	if (order == 0 && a->likeness != b->likeness)
		return a->likeness < b->likeness ? -1 : 1;
	return order != 0 ? order : a->position - b->position;
}

void
diff_sort_changes(List *changes)
{
	list_sort(changes, compare_targets);
}

void
diff_summarize(Execution *execution)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	int settings = NewGUCNestLevel();

	/* Not among the output settings, since people should see their own currency. */
	set_config_option("lc_monetary", "C", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	foreach_ptr(DiffTable, table, execution->tables)
	{
		foreach_ptr(RowChange, change, table->changes)
		{
			diff_check_size(execution);
			MemoryContextSwitchTo(scratch);
			change->new_values =
				MemoryContextStrdup(execution->context, summarize_change(table, change));
			MemoryContextSwitchTo(execution->context);
			MemoryContextReset(scratch);
		}
		execution->changes = list_concat(execution->changes, table->changes);
	}
	diff_sort_changes(execution->changes);
	AtEOXact_GUC(false, settings);
	MemoryContextDelete(scratch);
}

bool
diff_rows_are_among(const Execution *part, const Execution *whole)
{
	int found = 0;

	/* Both lists are sorted by target. */
	foreach_ptr(const RowChange, change, whole->changes)
	{
		if (found < list_length(part->changes) &&
			diff_compare_digests(&((RowChange *) list_nth(part->changes, found))->target,
								 &change->target) == 0)
			found++;
	}
	return found == list_length(part->changes);
}
