/*
 * internal.h
 *		What the files that write images share.
 */
#ifndef HARNESS_UNDO_INTERNAL_H
#define HARNESS_UNDO_INTERNAL_H

#include "storage/itemptr.h"

#include "json/json.h"

/* A version of a row. The heap is InvalidOid if there is none. */
typedef struct RowAddress
{
	Oid heap; /* a table or a partition */
	ItemPointerData tid;
} RowAddress;

/* undo/constraint.c */

/* Raises a conflict if a write to this table would fire a trigger or a rule even so. */
extern void undo_check_silent(Oid table, const char *name);

/* Checks the foreign keys and deferrable constraints of a row that was replaced without triggers.
 */
extern void undo_check_constraints(RowAddress before, RowAddress after);

#endif /* HARNESS_UNDO_INTERNAL_H */
