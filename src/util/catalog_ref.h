/*
 * catalog_ref.h
 *		Which table or column is meant, whatever it is called by now.
 *
 * A reference is a table's OID, with a column's number in the upper half.  Neither
 * outlasts a dump, so one that is stored has the type harness.catalog_ref.
 */
#ifndef HARNESS_UTIL_CATALOG_REF_H
#define HARNESS_UTIL_CATALOG_REF_H

#include "access/attnum.h"

/* With InvalidAttrNumber, the table itself. */
static inline int64
catalog_ref(Oid table, AttrNumber column)
{
	return (int64) column << 32 | table;
}

static inline Oid
catalog_ref_table(int64 ref)
{
	return (Oid) (ref & PG_UINT32_MAX);
}

static inline AttrNumber
catalog_ref_column(int64 ref)
{
	return (AttrNumber) (ref >> 32);
}

#endif /* HARNESS_UTIL_CATALOG_REF_H */
