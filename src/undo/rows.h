/*
 * rows.h
 *		Writes the rows that row_diff_keep() copied, as they were before.
 *
 * The images are JSON: an array with an object for each table.
 *
 *   schema, table: its name; for a partition, that of the root
 *   key: the columns that identify a row; all, if the table has no key
 *   types: each column's type
 *   refs: each column's util/catalog_ref.h, and under "" the table's
 *   rows: for each changed row "old" and "new", of which an insert and a delete
 *   have one, and a "label": as much of its key as the run's role could read;
 *   for a partition's row also "old_in" and "new_in", each a schema and a table;
 *   and "new_at": the block, offset and stamp of the new version
 *
 * A version maps each column to the text of its value, or null.
 */
#ifndef HARNESS_UNDO_ROWS_H
#define HARNESS_UNDO_ROWS_H

#include "json/json.h"

/*
 * The rows have changed so that the images cannot be written.  The message shows no hidden
 * value.
 */
#define ERRCODE_UNDO_CONFLICT MAKE_SQLSTATE('5', '5', 'U', '0', '1')

/*
 * Only the columns that changed are written, and each must still have the
 * value that is replaced. The images hold what triggers and cascades did, so
 * none fires; constraints are checked. It acts as each table's owner, so the
 * caller answers for where the images come from.  The functions in checks and
 * indexes look for unqualified names in "schemas", a list of names, in their
 * table's schema and in public.
 *
 * The caller has an active snapshot. After an error it must roll back.
 */
extern void undo_write_rows(const Json *images, const List *schemas);

#endif /* HARNESS_UNDO_ROWS_H */
