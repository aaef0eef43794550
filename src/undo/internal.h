/*
 * internal.h
 *		What the files that write images share.
 */
#ifndef HARNESS_UNDO_INTERNAL_H
#define HARNESS_UNDO_INTERNAL_H

#include "access/tupdesc.h"
#include "storage/itemptr.h"
#include "utils/hsearch.h"

#include "json/json.h"

/* A version of a row. The heap is InvalidOid if there is none. */
typedef struct RowAddress
{
	Oid heap; /* a table or a partition */
	ItemPointerData tid;
} RowAddress;

/* A table that has an image. */
typedef struct Target
{
	const Json *image;
	const char *name;
	const char *scanned; /* the name, less any children by inheritance */
	Oid oid;
	Oid owner;
	const char *search_path; /* for its checks and indexes */
	TupleDesc columns;		 /* as they are now */
	List *policed;			 /* the names of those that row policies read */
	HTAB *writes; /* the RowWrite of each version that was found or written, in any table */
} Target;

typedef struct RowWrite
{
	const Target *target;
	const Json *label;
	const Json *present; /* what the row should be now; NULL if it is to be inserted */
	const Json *left_at; /* where the action left that version */
	const Json *wanted;	 /* NULL if it is to be deleted */
	RowAddress before;
	RowAddress after;

	/* While the writes look for an order. */
	int round;				 /* the last in which it was tried */
	ErrorData *violation;	 /* of a unique or exclusion constraint, by its last try */
	struct RowWrite *holder; /* the write whose row has the value that this one wants */
} RowWrite;

/* undo/target.c */

extern HTAB *undo_create_write_map(void);
extern void undo_map_write(RowWrite *write, RowAddress address);
extern RowWrite *undo_write_at(const Target *target, RowAddress address);

/* Raises a conflict unless the image's table is there, under its name. */
extern Target *undo_open_target(const Json *image, const List *schemas, HTAB *writes);

/* Is it a column of the image, under the name that it had? */
extern bool undo_column_is_kept(const Target *target, Form_pg_attribute column);

/* Such a column, which must also have the type that it had. */
extern Form_pg_attribute undo_require_column(const Target *target, const char *name);

/*
 * The names of the columns that an update changed, or of all for an insert or a delete.
 * Generated columns are left out.
 */
extern List *undo_columns_at_stake(const RowWrite *write);

extern char *undo_describe_row(const RowWrite *write);

/* undo/sql.c */

/* Until the caller restores the user, or an abort does. */
extern void undo_become(Oid owner);

/* Returns the GUC nest level that the caller ends. */
extern int undo_enter_search_path(const Target *target);

/* A column's value in a version: without a type, and with one. */
extern const char *undo_literal(const Json *version, const char *column);
extern char *undo_typed_literal(const Json *version, Form_pg_attribute column);

/* These need a connection to SPI.  Every statement returns tableoid and ctid first. */
extern void undo_run_statement(const Target *target, const char *sql);
extern RowAddress undo_returned_address(uint64 row);

/* The first of those columns in which the returned row is not that version, or NULL. */
extern const char *undo_differing_column(const Json *version, uint64 row, const List *columns);

/* undo/find.c: locks the row and sets "before", or raises a conflict. */
extern void undo_find_row(RowWrite *write);

/* undo/holder.c: sets "holder" to a write that is in the way and is untried in this round. */
extern void undo_find_holder(RowWrite *write);

/* undo/constraint.c */

/* Raises a conflict if the table has a trigger or a rule that fires even on a replica. */
extern void undo_check_fires_nothing(Oid table, const char *name);

/* Checks the foreign keys and deferrable constraints of a row that was written without triggers. */
extern void undo_check_constraints(RowWrite *write);

#endif /* HARNESS_UNDO_INTERNAL_H */
