/*
 * show.c
 *		Writes a diff for people, with only the values that the current role may read.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "utils/array.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "query/execute.h"
#include "rowdiff/internal.h"
#include "util/subtransaction.h"
#include "util/text.h"

/* The first two are per table, so that a large change cannot crowd out a small one. */
#define MAX_SHOWN_ROWS 500
#define MAX_SHOWN_BYTES (1024 * 1024)
#define MAX_VALUE_BYTES (64 * 1024)

static const char *const operations[] = {"delete", "insert", "update"};

/* What the current role may see of a table. */
typedef struct TableView
{
	const DiffTable *table;
	Snapshot before;
	Bitmapset *columns; /* positions */
	HTAB *rows;			/* of VersionKey; NULL if no policy applies */
} TableView;

static Bitmapset *
readable_columns(const DiffTable *table)
{
	Oid role = GetUserId();
	Bitmapset *columns = NULL;
	bool all = table->holds_runs || pg_class_aclcheck(table->oid, role, ACL_SELECT) == ACLCHECK_OK;

	if (schema_aclcheck(get_rel_namespace(table->oid), role, ACL_USAGE) != ACLCHECK_OK)
		return NULL;
	foreach_ptr(DiffColumn, column, table->columns)
	{
		if (all ||
			pg_attribute_aclcheck(table->oid, column->number, role, ACL_SELECT) == ACLCHECK_OK)
			columns = bms_add_member(columns, column->position);
	}
	return columns;
}

static bool
admit_row(TupleTableSlot *row, void *rows)
{
	VersionKey key = diff_version_key(DatumGetObjectId(row->tts_values[0]),
									  (ItemPointer) DatumGetPointer(row->tts_values[1]));

	hash_search(rows, &key, HASH_ENTER, NULL);
	return true;
}

/* Selects the old or the new versions, to see which of them the policies let through. */
static void
admit_versions(TableView *view, bool old)
{
	const DiffTable *table = view->table;
	Oid parameter_type = TIDARRAYOID;
	ParamListInfo parameters = makeParamList(1);
	ArrayBuildState *tids = initArrayResult(TIDOID, CurrentMemoryContext, false);
	bool partitioned = get_rel_relkind(table->oid) == RELKIND_PARTITIONED_TABLE;
	char *sql =
		psprintf("SELECT tableoid, ctid FROM %s%s WHERE ctid OPERATOR(pg_catalog.=) ANY ($1)",
				 partitioned ? "" : "ONLY ", diff_relation_name(table->oid));
	Query *query = parse_analyze_fixedparams(linitial(raw_parser(sql, RAW_PARSE_DEFAULT)), sql,
											 &parameter_type, 1, NULL);

	/* Privileges on some columns suffice, although they do not extend to system columns. */
	first_relation_permissions(query)->selectedCols = NULL;

	foreach_ptr(RowChange, change, table->changes)
	{
		RowVersion *version = old ? &change->old : &change->new;

		if (version->heap)
			accumArrayResult(tids, PointerGetDatum(&version->tid), false, TIDOID,
							 CurrentMemoryContext);
	}
	parameters->params[0] = (ParamExternData){makeArrayResult(tids, CurrentMemoryContext), false,
											  PARAM_FLAG_CONST, parameter_type};
	query_execute(query, sql, parameters, old ? view->before : GetTransactionSnapshot(), admit_row,
				  view->rows);
}

static void
apply_policies(void *view)
{
	set_config_option("row_security", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0,
					  false);
	admit_versions(view, true);
	admit_versions(view, false);
}

/*
 * Shows only the runs that the current role started.  The goal of one that a SECURITY DEFINER
 * function started may hold data of that function's owner.
 */
static void
admit_own_runs(TableView *view)
{
	AttrNumber starter = get_attnum(view->table->oid, "started_by_id");

	foreach_ptr(RowChange, change, view->table->changes)
	{
		VersionKey key = diff_version_key(view->table->oid, &change->new.tid);

		if (DatumGetObjectId(diff_fetch(change).new->tts_values[starter - 1]) == GetUserId())
			hash_search(view->rows, &key, HASH_ENTER, NULL);
	}
}

static TableView
view_table(const DiffTable *table, Snapshot before)
{
	TableView view = {table, before, readable_columns(table)};
	ErrorData *error;

	if (view.columns == NULL ||
		(!table->holds_runs && check_enable_rls(table->oid, InvalidOid, true) != RLS_ENABLED))
		return view;

	view.rows =
		diff_create_hash("harness diff visible rows", sizeof(VersionKey), sizeof(VersionKey));
	if (table->holds_runs)
	{
		admit_own_runs(&view);
		return view;
	}
	error = subtransaction_try_and_undo(apply_policies, &view);
	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);

	/* Where the policies fail, the role's own SELECT would too. */
	if (error)
		view.columns = NULL;
	return view;
}

static bool
version_is_visible(const TableView *view, const RowVersion *version)
{
	VersionKey key;

	if (version->heap == NULL || view->columns == NULL)
		return false;
	key = diff_version_key(RelationGetRelid(version->heap->relation), &version->tid);
	return view->rows == NULL || hash_search(view->rows, &key, HASH_FIND, NULL) != NULL;
}

static bool
column_is_visible(const TableView *view, const DiffColumn *column)
{
	return bms_is_member(column->position, view->columns);
}

static Json *
begin_entry(const DiffTable *table, const char *operation)
{
	return json_set_string(json_set_string(json_new_object(), "table", table->name), "op",
						   operation);
}

static Json *
clip_value(Json *value, bool *clipped)
{
	const char *text = json_display(value);

	if (strlen(text) <= MAX_VALUE_BYTES)
		return value;
	*clipped = true;
	return json_new_string(text_clip(text, MAX_VALUE_BYTES));
}

/* For a row of which at least one version is visible. */
static Json *
row_entry(const TableView *view, const RowChange *change)
{
	RowImages row = diff_fetch(change);
	bool old_visible = version_is_visible(view, &change->old);
	bool all_visible =
		(old_visible || !row.old) && (version_is_visible(view, &change->new) || !row.new);
	Json *entry = begin_entry(view->table, diff_operation(change));
	Json *key = json_new_object();
	Json *changes = json_new_object();
	bool hidden = false;
	bool clipped = false;

	foreach_ptr(DiffColumn, column, view->table->holds_runs ? NIL : view->table->key)
	{
		if (column_is_visible(view, column))
			json_set(key, column->name,
					 clip_value((old_visible ? diff_old_value : diff_new_value)(&row, column),
								&clipped));
	}
	foreach_ptr(DiffColumn, column, view->table->columns)
	{
		Json *pair;

		if (!diff_column_changed(&row, column))
			continue;
		if (!all_visible || !column_is_visible(view, column))
		{
			hidden = true;
			continue;
		}
		pair = json_push(json_new_array(), clip_value(diff_old_value(&row, column), &clipped));
		json_push(pair, clip_value(diff_new_value(&row, column), &clipped));
		json_set(changes, column->name, pair);
	}

	json_set(json_set(entry, "key", key), "changes", changes);
	if (hidden)
		json_set_bool(entry, "hidden", true);
	if (clipped)
		json_set_bool(entry, "clipped", true);
	return entry;
}

static int
compare_texts(const ListCell *a, const ListCell *b)
{
	return strcmp(json_write(lfirst(a)), json_write(lfirst(b)));
}

static bool
key_is_visible(const TableView *view)
{
	foreach_ptr(DiffColumn, column, view->table->key)
	{
		if (!column_is_visible(view, column))
			return false;
	}
	return true;
}

static bool
row_is_visible(const TableView *view, const RowChange *change)
{
	return version_is_visible(view, &change->old) || version_is_visible(view, &change->new);
}

/* Writing a row's values takes several times the memory of its entry, so only that is kept. */
static Json *
lasting_entry(const TableView *view, const RowChange *change)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff entry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Json *entry = row_entry(view, change);

	MemoryContextSwitchTo(caller);
	entry = json_copy(entry);
	MemoryContextDelete(scratch);
	return entry;
}

static List *
row_entries(const TableView *view)
{
	List *entries = NIL;
	size_t bytes = 0;

	foreach_ptr(RowChange, change, view->table->changes)
	{
		char *written;

		CHECK_FOR_INTERRUPTS();
		if (list_length(entries) == MAX_SHOWN_ROWS || bytes > MAX_SHOWN_BYTES)
			break;
		if (!row_is_visible(view, change))
			continue;
		change->entry = lasting_entry(view, change);
		entries = lappend(entries, change->entry);
		written = json_write(change->entry);
		bytes += strlen(written);
		pfree(written);
	}

	/* The rows are in key order, which would give away something of a hidden key. */
	if (!key_is_visible(view))
		list_sort(entries, compare_texts);
	return entries;
}

/* Counts the rows that have no entry of their own. */
static void
add_remainder(Json *shown, const TableView *view, const char *operation)
{
	int64 more = 0;
	int64 hidden = 0;

	foreach_ptr(RowChange, change, view->table->changes)
	{
		if (change->entry || strcmp(diff_operation(change), operation) != 0)
			continue;
		if (row_is_visible(view, change))
			more++;
		else
			hidden++;
	}
	if (more > 0)
		json_push(shown, json_set_int(begin_entry(view->table, operation), "more", more));
	if (hidden > 0)
	{
		Json *entry = json_set_bool(begin_entry(view->table, operation), "hidden", true);

		json_push(shown, json_set_int(entry, "rows", hidden));
	}
}

static void
list_rows(const Execution *execution, const TableView *view)
{
	foreach_ptr(RowChange, change, view->table->changes)
	{
		diff_check_size(execution);
		if (row_is_visible(view, change))
			change->listed = change->entry ? change->entry : lasting_entry(view, change);
		else
			change->listed =
				json_set_bool(begin_entry(view->table, diff_operation(change)), "hidden", true);
	}
}

static void
show_table(const Execution *execution, Json *shown, const DiffTable *table, Snapshot before)
{
	TableView view = view_table(table, before);
	int settings = NewGUCNestLevel();

	row_diff_fix_output_settings();
	shown->items = list_concat(shown->items, row_entries(&view));
	if (execution->lists_all)
		list_rows(execution, &view);
	AtEOXact_GUC(false, settings);

	for (size_t i = 0; i < lengthof(operations); i++)
		add_remainder(shown, &view, operations[i]);
}

/* "before" is a snapshot in which the old versions are visible. */
Json *
diff_show(Execution *execution, Snapshot before)
{
	Json *shown = json_new_array();

	foreach_ptr(DiffTable, table, execution->tables)
	{
		if (table->changes != NIL)
			show_table(execution, shown, table, before);
	}

	return shown;
}

typedef struct Listing
{
	const Json *entry;
	const char *text;
} Listing;

static int
compare_listings(const ListCell *a, const ListCell *b)
{
	return strcmp(((const Listing *) lfirst(a))->text, ((const Listing *) lfirst(b))->text);
}

/* The entries are sorted by their text, since key order would give away hidden keys. */
Json *
row_diff_list(const RowDiff *diff)
{
	List *listings = NIL;
	Json *entries = json_new_array();

	foreach_ptr(const DiffTable, table, diff->execution->tables)
	{
		foreach_ptr(const RowChange, change, table->holds_runs ? NIL : table->changes)
		{
			Listing *listing = palloc(sizeof(Listing));

			*listing = (Listing){change->listed, json_write(change->listed)};
			listings = lappend(listings, listing);
		}
	}
	list_sort(listings, compare_listings);
	foreach_ptr(const Listing, listing, listings)
		json_push(entries, listing->entry);
	return entries;
}
