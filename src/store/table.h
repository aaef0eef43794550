/*
 * table.h
 *		Writes and reads records by their primary keys, without the executor.
 */
#ifndef HARNESS_TABLE_H
#define HARNESS_TABLE_H

#include "store/mapping.h"

/*
 * Inserts the records that are not stored, and replaces the others by their
 * primary keys.  The caller must have those rows to itself: one that another
 * has changed meanwhile is a serialization failure.
 */
extern void table_write(const Mapping *mapping, const List *records);

/*
 * Fills in those records whose rows exist, as last committed, and marks them
 * stored.  It is for rows that the caller is about to write, and has to itself.
 */
extern void table_read(const Mapping *mapping, const List *records);

#endif /* HARNESS_TABLE_H */
