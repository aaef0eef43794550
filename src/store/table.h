/*
 * table.h
 *		Writes and reads records by their primary keys.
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

/* Fills in the records whose rows a new statement would see, and marks them stored. */
extern void table_read(const Mapping *mapping, const List *records);

/* As last committed, or changed by this transaction. */
extern bool table_is_empty(const char *name);

#endif /* HARNESS_TABLE_H */
