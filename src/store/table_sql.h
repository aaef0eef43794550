/*
 * table_sql.h
 *		Writes records with INSERT and UPDATE statements.
 *
 * That is slower than table.c's own writes, but does all that a table can ask for:
 * triggers, foreign keys, and columns that have a default or are generated.
 */
#ifndef HARNESS_STORE_TABLE_SQL_H
#define HARNESS_STORE_TABLE_SQL_H

#include "storage/itemptr.h"
#include "utils/relcache.h"

#include "store/mapping.h"
#include "store/statement.h"
#include "util/compat.h"

/*
 * Inserts records, which are then stored.  "tail" ends the
 * statement, as with ORDER BY, ON CONFLICT or RETURNING.  It calls the table "t".
 */
extern Rows table_sql_insert(const Mapping *mapping, const List *records, const char *tail);

/* Replaces the row at that place, and returns whether it did. */
extern bool table_sql_update(const Mapping *mapping, Relation table, const void *record,
							 ItemPointer place);

/* For a statement that changed fewer rows than it had to. */
pg_noreturn extern void table_sql_report_skipped(const char *table);

#endif /* HARNESS_STORE_TABLE_SQL_H */
