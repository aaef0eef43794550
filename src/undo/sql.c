/*
 * sql.c
 *		Runs statements on a target, as its owner, and reads what they return.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "function/role.h"
#include "undo/internal.h"
#include "util/text.h"

/*
 * The table's checks and indexes run its owner's code, so they get those rights
 * and no more, as in a foreign key's cascade.
 */
void
undo_become(Oid owner)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(owner, context | SECURITY_LOCAL_USERID_CHANGE |
									  SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
}

/* The text of some values depends on the path, so this one holds only while a statement runs. */
int
undo_enter_search_path(const Target *target)
{
	int settings = NewGUCNestLevel();

	role_set("search_path", target->search_path);
	return settings;
}

const char *
undo_literal(const Json *version, const char *column)
{
	const char *text = json_get_string(version, column);

	return text ? quote_literal_cstr(text) : "NULL";
}

char *
undo_typed_literal(const Json *version, Form_pg_attribute column)
{
	return psprintf("%s::%s", undo_literal(version, NameStr(column->attname)),
					format_type_with_typemod(column->atttypid, -1));
}

void
undo_run_statement(const Target *target, const char *sql)
{
	MemoryContext caller = CurrentMemoryContext;
	int settings = undo_enter_search_path(target);
	int status = SPI_execute(sql, false, 0);

	if (status < 0)
		elog(ERROR, "could not restore a row: %s", SPI_result_code_string(status));
	AtEOXact_GUC(false, settings);
	MemoryContextSwitchTo(caller);
}

RowAddress
undo_returned_address(uint64 row)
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

const char *
undo_differing_column(const Json *version, uint64 row, const List *columns)
{
	foreach_ptr(const char, column, columns)
	{
		if (!text_equal(returned_text(row, column), json_get_string(version, column)))
			return column;
	}
	return NULL;
}
