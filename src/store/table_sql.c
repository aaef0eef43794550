/*
 * table_sql.c
 *		Writes records with INSERT and UPDATE statements.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "store/installation.h"
#include "store/row.h"
#include "store/table_sql.h"
#include "util/compat.h"
#include "util/text.h"

/* A table's columns can change, so its statements are known by their text. */
static Statement *
statement_for(const char *sql)
{
	static List *statements;
	MemoryContext caller;
	Statement *statement;

	foreach_ptr(Statement, known, statements)
	{
		if (strcmp(known->sql, sql) == 0)
			return known;
	}

	caller = MemoryContextSwitchTo(TopMemoryContext);
	statement = palloc0(sizeof(Statement));
	statement->sql = pstrdup(sql);
	statements = lappend(statements, statement);
	MemoryContextSwitchTo(caller);
	return statement;
}

static char *
column_list(const Field **fields, TupleDesc descriptor, bool skip_fixed)
{
	List *names = NIL;

	for (int i = 0; i < descriptor->natts; i++)
	{
		if (fields[i] && !(skip_fixed && fields[i]->type == FIELD_FIXED_JSON))
			names = lappend(names, unconstify(char *, quote_identifier(fields[i]->column)));
	}
	return names_join(names, ", ");
}

static NullableDatum
array_of_rows(Relation table, const Field **fields, const List *records)
{
	Datum *rows = palloc(list_length(records) * sizeof(Datum));

	for (int i = 0; i < list_length(records); i++)
		rows[i] = mapping_form_row(fields, RelationGetDescr(table), list_nth(records, i));
	return PARAM(PointerGetDatum(construct_array(rows, list_length(records), table->rd_rel->reltype,
												 -1, false, TYPALIGN_DOUBLE)));
}

Rows
table_sql_insert(const Mapping *mapping, const List *records, const char *tail)
{
	Relation table = installation_open_table(mapping->table, RowExclusiveLock);
	const Field **fields = mapping_columns(mapping, RelationGetDescr(table));
	const char *columns = column_list(fields, RelationGetDescr(table), false);
	Statement *statement =
		statement_for(psprintf("INSERT INTO harness.%s AS t (%s) SELECT %s FROM unnest($1) %s",
							   mapping->table, columns, columns, tail));
	Rows rows;

	statement->types[0] = get_array_type(table->rd_rel->reltype);
	rows = STATEMENT_RUN(statement, array_of_rows(table, fields, records));
	table_close(table, NoLock);

	foreach_ptr(RowState, record, records)
		*record = (RowState){.stored = true};
	return rows;
}

/* A scan by place takes a predicate lock on that one row, where a scan by key would lock a page. */
bool
table_sql_update(const Mapping *mapping, Relation table, const void *record, ItemPointer place)
{
	const Field **fields = mapping_columns(mapping, RelationGetDescr(table));
	const char *columns = column_list(fields, RelationGetDescr(table), true);
	Statement *statement = statement_for(
		psprintf("UPDATE ONLY harness.%s SET (%s) = (SELECT %s FROM unnest($1)) WHERE ctid = $2",
				 mapping->table, columns, columns));

	statement->types[0] = get_array_type(table->rd_rel->reltype);
	statement->types[1] = TIDOID;
	statement->latest = true;
	return STATEMENT_RUN(statement,
						 array_of_rows(table, fields, list_make1(unconstify(void *, record))),
						 PARAM(PointerGetDatum(place)))
			   .count == 1;
}

void
table_sql_report_skipped(const char *table)
{
	ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
			errmsg("a trigger kept a row of \"harness.%s\" from being written", table),
			errdetail("The record of a run must be whole."));
}
