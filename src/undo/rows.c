/*
 * rows.c
 *		Writes the rows that row_diff_keep() copied, as they were before or after.
 *
 * First every row is found, locked and compared, then all are written, and then
 * their constraints are checked.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_policy.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "function/role.h"
#include "rowdiff/rowdiff.h"
#include "undo/internal.h"
#include "undo/rows.h"
#include "util/subtransaction.h"
#include "util/text.h"

typedef struct Target
{
	const Json *image;
	const char *name;
	const char *scanned; /* the name, less any children by inheritance */
	Oid oid;
	Oid owner;
	TupleDesc columns; /* as they are now */
	List *policed;	   /* the names of those that row policies read */
	HTAB *taken;	   /* of RowAddress: without a key, several rows may be alike */
} Target;

typedef struct RowWrite
{
	const Target *target;
	const Json *label;
	const Json *present; /* what the row should be now; NULL if it is to be inserted */
	const Json *wanted;	 /* NULL if it is to be deleted */
	RowAddress before;
	RowAddress after;
} RowWrite;

typedef struct Writing
{
	List *writes;			 /* of RowWrite */
	const RowWrite *current; /* the one that an error is about */
} Writing;

static char *
describe_row(const RowWrite *write)
{
	if (json_length(write->label) == 0)
		return psprintf("a row of table %s", write->target->name);
	return psprintf("row %s of table %s", text_clip(json_write(write->label), 500),
					write->target->name);
}

static List *
policed_columns(Relation relation)
{
	Relation catalog;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	List *names = NIL;

	if (!relation->rd_rel->relrowsecurity)
		return NIL;
	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationGetRelid(relation)));
	catalog = table_open(DependRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend use = (Form_pg_depend) GETSTRUCT(tuple);

		if (use->classid == PolicyRelationId && use->refobjsubid > 0)
			names =
				lappend(names, get_attname(use->refobjid, (AttrNumber) use->refobjsubid, false));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

static Target *
open_target(const Json *image)
{
	RangeVar *name = makeRangeVar(pstrdup(json_get_string(image, "schema")),
								  pstrdup(json_get_string(image, "table")), -1);
	HASHCTL control = {.keysize = offsetof(RowAddress, tid) + sizeof(ItemPointerData),
					   .entrysize = sizeof(RowAddress),
					   .hcxt = CurrentMemoryContext};
	Target *target = palloc(sizeof(Target));
	Relation relation;
	char kind;

	target->image = image;
	target->name = quote_qualified_identifier(name->schemaname, name->relname);
	target->oid = get_relname_relid(name->relname, get_namespace_oid(name->schemaname, true));
	kind = get_rel_relkind(target->oid);
	relation = kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE
				   ? try_table_open(target->oid, RowExclusiveLock)
				   : NULL;
	if (relation == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("table %s has been dropped or renamed", target->name));

	target->scanned = kind == RELKIND_RELATION ? psprintf("ONLY %s", target->name) : target->name;
	target->owner = relation->rd_rel->relowner;
	target->columns = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	target->policed = policed_columns(relation);
	target->taken =
		hash_create("harness restored rows", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	table_close(relation, NoLock);
	undo_check_silent(target->oid, target->name);
	return target;
}

/* A column of the image, which the table must still have as it was. */
static Form_pg_attribute
require_column(const Target *target, const char *name)
{
	int number = SPI_fnumber(target->columns, name);
	Form_pg_attribute column = number > 0 ? TupleDescAttr(target->columns, number - 1) : NULL;

	if (column == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("column \"%s\" of table %s has been dropped or renamed", name, target->name));
	if (!text_equal(format_type_be(column->atttypid),
					json_get_string(json_get(target->image, "types"), name)))
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("column \"%s\" of table %s has been given another type", name, target->name));
	return column;
}

/* Of an update those that differ, and else all; but none that PostgreSQL computes. */
static List *
columns_at_stake(const RowWrite *write)
{
	const Json *version = write->wanted ? write->wanted : write->present;
	List *names = NIL;

	foreach_ptr(char, name, version->keys)
	{
		if (write->present && write->wanted &&
			text_equal(json_get_string(write->present, name), json_get_string(write->wanted, name)))
			continue;
		if (!require_column(write->target, name)->attgenerated)
			names = lappend(names, name);
	}
	return names;
}

/*
 * Rows are written past their policies. One that differs in a column that a
 * policy reads may be another tenant's by now, or another row under the same key.
 */
static List *
columns_to_compare(const RowWrite *write)
{
	List *names = columns_at_stake(write);

	foreach_ptr(char, name, write->target->policed)
	{
		if (json_member(write->present, name))
			names = lappend(names, name);
	}
	return names;
}

static const char *
literal(const Json *version, const char *column)
{
	const char *text = json_get_string(version, column);

	return text ? quote_literal_cstr(text) : "NULL";
}

/*
 * The table's checks and indexes run its owner's code, so they get those rights
 * and no more, as in a foreign key's cascade. An abort restores the user too.
 */
static void
become_owner(const Target *target)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(target->owner, context | SECURITY_LOCAL_USERID_CHANGE |
											  SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
}

static void
run_statement(const char *sql)
{
	MemoryContext caller = CurrentMemoryContext;
	int status = SPI_execute(sql, false, 0);

	if (status < 0)
		elog(ERROR, "could not restore a row: %s", SPI_result_code_string(status));
	MemoryContextSwitchTo(caller);
}

/* Every statement here returns tableoid and ctid first. */
static RowAddress
returned_address(uint64 row)
{
	HeapTuple tuple = SPI_tuptable->vals[row];
	bool isnull;

	return (RowAddress){
		DatumGetObjectId(SPI_getbinval(tuple, SPI_tuptable->tupdesc, 1, &isnull)),
		*(ItemPointer) DatumGetPointer(SPI_getbinval(tuple, SPI_tuptable->tupdesc, 2, &isnull))};
}

static const char *
returned_text(uint64 row, const char *column)
{
	return SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc,
						SPI_fnumber(SPI_tuptable->tupdesc, column));
}

/* The first of those columns in which the returned row is not that version, or NULL. */
static const char *
differing_column(const Json *version, uint64 row, const List *columns)
{
	foreach_ptr(const char, column, columns)
	{
		if (!text_equal(returned_text(row, column), json_get_string(version, column)))
			return column;
	}
	return NULL;
}

/* It narrows the search, by an index if there is one. Equal values may still differ, as 1.0
 * and 1.00 do. */
static char *
search_for(const RowWrite *write, const List *key)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT tableoid, ctid, * FROM %s WHERE true", write->target->scanned);
	foreach_ptr(const char, name, key)
	{
		Oid type = require_column(write->target, name)->atttypid;
		Oid equals = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;

		if (!OidIsValid(equals) || json_get(write->present, name) == NULL)
			continue;
		appendStringInfoString(&sql, " AND ");
		generate_operator_clause(
			&sql, quote_identifier(name), type, equals,
			psprintf("%s::%s", literal(write->present, name), format_type_with_typemod(type, -1)),
			type);
	}
	appendStringInfoString(&sql, write->wanted ? " FOR NO KEY UPDATE" : " FOR UPDATE");
	return sql.data;
}

/* What a column that was added since holds may be somebody's edit, which a delete would lose. */
static const char *
filled_new_column(const RowWrite *write, uint64 row)
{
	for (int i = 0; write->wanted == NULL && i < write->target->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(write->target->columns, i);
		const char *name = NameStr(column->attname);

		if (!column->attisdropped && !column->attgenerated && !json_member(write->present, name) &&
			returned_text(row, name))
			return name;
	}
	return NULL;
}

static void
find_row(RowWrite *write)
{
	List *key = json_as_names(json_get(write->target->image, "key"));

	if (write->present == NULL)
		return;
	run_statement(search_for(write, key));
	for (uint64 row = 0; row < SPI_processed; row++)
	{
		const char *edited;
		bool is_taken;

		if (differing_column(write->present, row, key))
			continue;
		write->before = returned_address(row);
		hash_search(write->target->taken, &write->before, HASH_ENTER, &is_taken);
		if (is_taken)
			continue;

		edited = differing_column(write->present, row, columns_to_compare(write));
		edited = edited ? edited : filled_new_column(write, row);
		if (edited)
			ereport(
				ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("column \"%s\" of %s has been changed since", edited, describe_row(write)));
		return;
	}
	ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("%s has been deleted or changed since", describe_row(write)));
}

/* NULL if there is nothing to write. */
static char *
statement_for(const RowWrite *write)
{
	const Target *target = write->target;
	const ItemPointerData *tid = &write->before.tid;
	List *names = NIL;
	List *values = NIL;
	char *where = write->present
					  ? psprintf("WHERE tableoid = '%u' AND ctid = '(%u,%u)'", write->before.heap,
								 ItemPointerGetBlockNumber(tid), ItemPointerGetOffsetNumber(tid))
					  : NULL;

	if (write->wanted == NULL)
		return psprintf("DELETE FROM %s %s", target->scanned, where);

	foreach_ptr(const char, name, columns_at_stake(write))
	{
		names = lappend(names, pstrdup(quote_identifier(name)));
		values = lappend(values, pstrdup(literal(write->wanted, name)));
	}
	if (write->present == NULL && names == NIL)
		return psprintf("INSERT INTO %s DEFAULT VALUES", target->name);
	if (write->present == NULL)
		return psprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)", target->name,
						names_join(names, ", "), names_join(values, ", "));
	return names ? psprintf("UPDATE %s SET (%s) = ROW(%s) %s", target->scanned,
							names_join(names, ", "), names_join(values, ", "), where)
				 : NULL;
}

static void
write_row(RowWrite *write)
{
	const char *sql = statement_for(write);
	const char *altered;

	write->after = sql ? (RowAddress){0} : write->before;
	if (sql == NULL)
		return;
	run_statement(psprintf("%s RETURNING tableoid, ctid, *", sql));
	if (SPI_processed != 1)
		elog(ERROR, "restoring a row of table %s wrote " UINT64_FORMAT " rows", write->target->name,
			 SPI_processed);
	if (write->wanted == NULL)
		return;
	write->after = returned_address(0);

	/* A column that has been given another precision or length rounds or pads in silence. */
	altered = differing_column(write->wanted, 0, columns_at_stake(write));
	if (altered)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("column \"%s\" of %s can no longer hold its value as it was", altered,
					   describe_row(write)));
}

static void
check_row(RowWrite *write)
{
	undo_check_constraints(write->before, write->after);
}

typedef struct Pass
{
	Writing *writing;
	const List *writes;
	void (*step)(RowWrite *write);
} Pass;

static void
make_pass(void *argument)
{
	const Pass *pass = argument;
	MemoryContext caller = CurrentMemoryContext;
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	foreach_ptr(RowWrite, write, pass->writes)
	{
		CHECK_FOR_INTERRUPTS();
		pass->writing->current = write;
		become_owner(write->target);
		SPI_connect();
		pass->step(write);
		SPI_finish();
	}
	SetUserIdAndSecContext(user, context);
	MemoryContextSwitchTo(caller);
}

static ErrorData *
try_pass(Writing *writing, const List *writes, void (*step)(RowWrite *))
{
	return subtransaction_try(make_pass, &(Pass){writing, writes, step});
}

static bool
is_taken_value(const ErrorData *error)
{
	return error && (error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION ||
					 error->sqlerrcode == ERRCODE_EXCLUSION_VIOLATION);
}

/* One row may want a unique value that another has yet to give up. So those that fail are tried
 * again. */
static ErrorData *
write_in_any_order(Writing *writing)
{
	List *left = writing->writes;

	for (;;)
	{
		List *failed = NIL;
		ErrorData *error = NULL;

		foreach_ptr(RowWrite, write, left)
		{
			error = try_pass(writing, list_make1(write), write_row);
			if (error && !is_taken_value(error))
				return error;
			if (error)
				failed = lcons(write, failed);
		}
		if (failed == NIL || list_length(failed) == list_length(left))
			return error;
		left = failed;
	}
}

/* The owner's rights have put values into the detail, and into the message of a data exception or
 * of a RAISE. */
static void
report_failure(const Writing *writing, ErrorData *error)
{
	const RowWrite *write = writing->current;
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	if (error->sqlerrcode == ERRCODE_UNDO_CONFLICT || subtransaction_error_is_transient(error) ||
		category == ERRCODE_INTERNAL_ERROR)
		ReThrowError(error);
	if (error->sqlerrcode == ERRCODE_FOREIGN_KEY_VIOLATION && write->wanted == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("rows of table \"%s\" have come to depend on %s, by constraint \"%s\"",
					   error->table_name, describe_row(write), error->constraint_name));
	ereport(
		ERROR, errcode(ERRCODE_UNDO_CONFLICT),
		errmsg("%s cannot be restored: %s", describe_row(write),
			   category == ERRCODE_DATA_EXCEPTION || text_equal(error->funcname, "exec_stmt_raise")
				   ? psprintf("a value is no longer accepted (SQLSTATE %s)",
							  unpack_sql_state(error->sqlerrcode))
				   : error->message));
}

/* Deletes come first and inserts last, so that unique values are free before they are wanted. */
static List *
plan_writes(const Json *images, Direction direction)
{
	List *deletes = NIL;
	List *updates = NIL;
	List *inserts = NIL;

	json_foreach(image, images)
	{
		const Target *target = open_target(image);

		json_foreach(row, json_get(image, "rows"))
		{
			RowWrite *write = palloc(sizeof(RowWrite));
			List **group;

			*write = (RowWrite){target, json_get(row, "label"),
								json_get(row, direction == WRITE_OLD ? "new" : "old"),
								json_get(row, direction == WRITE_OLD ? "old" : "new")};
			group = write->wanted == NULL ? &deletes : write->present ? &updates : &inserts;
			*group = lappend(*group, write);
		}
	}
	return list_concat(list_concat(deletes, updates), inserts);
}

void
undo_write_rows(const Json *images, Direction direction)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "harness restored rows",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int settings = NewGUCNestLevel();
	Writing writing;
	ErrorData *error;

	row_diff_fix_image_settings();
	role_set("session_replication_role", "replica");
	writing = (Writing){plan_writes(images, direction)};

	error = try_pass(&writing, writing.writes, find_row);
	if (error == NULL)
		error = try_pass(&writing, writing.writes, write_row);
	if (is_taken_value(error))
		error = write_in_any_order(&writing);
	if (error == NULL)
		error = try_pass(&writing, writing.writes, check_row);
	if (error)
		report_failure(&writing, error);

	AtEOXact_GUC(false, settings);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
