/*
 * rows.c
 *		Writes the rows that row_diff_keep() copied, as they were before.
 *
 * First every row is found, locked and compared, then all are written, and then
 * their constraints are checked.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "function/role.h"
#include "rowdiff/rowdiff.h"
#include "undo/internal.h"
#include "undo/rows.h"
#include "util/subtransaction.h"
#include "util/text.h"

typedef struct Writing
{
	List *writes;			 /* of RowWrite */
	const RowWrite *current; /* the one that an error is about */
} Writing;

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

	foreach_ptr(const char, name, undo_columns_at_stake(write))
	{
		names = lappend(names, pstrdup(quote_identifier(name)));
		values = lappend(values, pstrdup(undo_literal(write->wanted, name)));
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
	undo_run_statement(write->target, psprintf("%s RETURNING tableoid, ctid, *", sql));
	if (SPI_processed != 1)
		elog(ERROR, "restoring a row of table %s wrote " UINT64_FORMAT " rows", write->target->name,
			 SPI_processed);
	if (write->wanted == NULL)
		return;
	write->after = undo_returned_address(0);
	undo_map_write(write, write->after);

	/* A column that has been given another precision or length rounds or pads in silence. */
	altered = undo_differing_column(write->wanted, 0, undo_columns_at_stake(write));
	if (altered)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("column \"%s\" of %s can no longer hold its value as it was", altered,
					   undo_describe_row(write)));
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
		undo_become(write->target->owner);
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

/*
 * Writes the row, and first the one that holds a unique value which it wants, and so on.
 * Those that still find a value taken are added to *failed.  Returns any other error.
 */
static ErrorData *
write_after_holders(Writing *writing, RowWrite *first, int round, List **failed)
{
	List *waiting = list_make1(first);

	while (waiting != NIL)
	{
		RowWrite *write = llast(waiting);
		ErrorData *error = try_pass(writing, list_make1(write), write_row);

		write->round = round;
		write->holder = NULL;
		write->violation = error;
		if (is_taken_value(error))
			error = try_pass(writing, list_make1(write), undo_find_holder);
		if (error)
			return error;

		if (write->violation && write->holder == NULL)
			*failed = lappend(*failed, write);
		waiting = write->holder ? lappend(waiting, write->holder) : list_delete_last(waiting);
	}
	return NULL;
}

/* One row may want a unique value that another has yet to give up. */
static ErrorData *
write_in_any_order(Writing *writing)
{
	List *left = writing->writes;

	/* What was written in the order of the images has been rolled back. */
	foreach_ptr(RowWrite, write, left)
		write->after = (RowAddress){0};

	for (int round = 1;; round++)
	{
		List *failed = NIL;

		foreach_ptr(RowWrite, write, left)
		{
			ErrorData *error =
				write->round < round ? write_after_holders(writing, write, round, &failed) : NULL;

			if (error)
				return error;
		}
		if (failed == NIL)
			return NULL;
		if (list_length(failed) == list_length(left))
		{
			/* The first is the cause, and the others may only have waited for it. */
			writing->current = linitial(failed);
			return writing->current->violation;
		}
		left = failed;
	}
}

/*
 * Raises the error as a conflict.  It arose with the owner's rights, so it may show values
 * that the run's role cannot read.  Its detail is therefore dropped, and so is the message of
 * a data exception or of a RAISE.
 */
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
					   error->table_name, undo_describe_row(write), error->constraint_name));
	ereport(
		ERROR, errcode(ERRCODE_UNDO_CONFLICT),
		errmsg("%s cannot be restored: %s", undo_describe_row(write),
			   category == ERRCODE_DATA_EXCEPTION || text_equal(error->funcname, "exec_stmt_raise")
				   ? psprintf("a value is no longer accepted (SQLSTATE %s)",
							  unpack_sql_state(error->sqlerrcode))
				   : error->message));
}

/* Deletes come first and inserts last, so that unique values are free before they are wanted. */
static List *
plan_writes(const Json *images, const List *schemas)
{
	HTAB *map = undo_create_write_map();
	List *deletes = NIL;
	List *updates = NIL;
	List *inserts = NIL;

	json_foreach(image, images)
	{
		const Target *target = undo_open_target(image, schemas, map);

		json_foreach(row, json_get(image, "rows"))
		{
			RowWrite *write = palloc(sizeof(RowWrite));
			List **group;

			*write = (RowWrite){target, json_get(row, "label"), json_get(row, "new"),
								json_get(row, "new_at"), json_get(row, "old")};
			group = write->wanted == NULL ? &deletes : write->present ? &updates : &inserts;
			*group = lappend(*group, write);
		}
	}
	return list_concat(list_concat(deletes, updates), inserts);
}

void
undo_write_rows(const Json *images, const List *schemas)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "harness restored rows",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int settings = NewGUCNestLevel();
	Writing writing;
	ErrorData *error;

	row_diff_fix_image_settings();
	role_set("session_replication_role", "replica");
	writing = (Writing){plan_writes(images, schemas)};

	error = try_pass(&writing, writing.writes, undo_find_row);
	if (error == NULL)
		error = try_pass(&writing, writing.writes, write_row);
	if (is_taken_value(error))
		error = write_in_any_order(&writing);
	if (error == NULL)
		error = try_pass(&writing, writing.writes, undo_check_constraints);
	if (error)
		report_failure(&writing, error);

	AtEOXact_GUC(false, settings);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
