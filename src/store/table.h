/*
 * table.h
 *		Writes and reads records by their primary keys.
 *
 * These writes maintain indexes, and check NOT NULL and CHECK constraints.  A table's new
 * rows are inserted together, so the rows of one page share a record of the WAL.
 *
 * A row is replaced with all its fields.  So code that changes a column with an UPDATE must
 * change it in memory too, or have the run loaded again.
 */
#ifndef HARNESS_TABLE_H
#define HARNESS_TABLE_H

#include "utils/snapshot.h"

#include "store/mapping.h"

/*
 * Inserts the records that are not stored, and replaces the others by their
 * primary keys.  The caller must have those rows to itself: one that another
 * has changed meanwhile is a serialization failure.
 */
extern void table_write(const Mapping *mapping, const List *records);

/* Fills in the records that have rows, as last committed or changed here, and marks them stored. */
extern void table_read(const Mapping *mapping, const List *records);

/*
 * The rows that the snapshot sees with that value in a bigint column, by the named index.
 * No predicate lock is taken.  Long values can be read only while the snapshot is registered.
 */
extern Rows table_find(const char *name, const char *index, const char *column, int64 value,
					   Snapshot snapshot);

/* The latest snapshot, for finding rows in the named tables.  The caller unregisters it. */
extern Snapshot table_register_snapshot(const List *names);

/* Has the index a row with these values in its first columns now?  No predicate lock is taken. */
extern bool table_has_key(const char *name, const char *index_name, const Datum *values, int count);

/* As last committed, or changed by this transaction. */
extern bool table_is_empty(const char *name);

#endif /* HARNESS_TABLE_H */
