/*
 * layout.h
 *		What writing needs to know of a table's columns and indexes.
 */
#ifndef HARNESS_STORE_LAYOUT_H
#define HARNESS_STORE_LAYOUT_H

#include "nodes/execnodes.h"

#include "store/mapping.h"

typedef struct IndexLayout
{
	Oid id;

	/* With its predicate compiled; NULL if it must be built for each use.  Use a copy. */
	const IndexInfo *info;
} IndexLayout;

typedef struct Layout
{
	Oid table;
	const Field **fields; /* by column */

	/* Somebody has added to the table what only a statement would honour. */
	bool needs_statements;

	List *indexes;	 /* of IndexLayout */
	Oid primary_key; /* InvalidOid if it has none */
	int key_count;	 /* of the primary key's columns */
	AttrNumber *key_columns;
	ScanKey keys; /* that compare those for equality, without arguments.  Use a copy. */
} Layout;

/* The table must be locked.  The result lasts until the transaction ends. */
extern const Layout *layout_of(const Mapping *mapping, Relation table);

#endif /* HARNESS_STORE_LAYOUT_H */
