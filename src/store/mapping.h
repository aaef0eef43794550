/*
 * mapping.h
 *		Moves structs to and from rows, matching fields to columns by name.
 */
#ifndef HARNESS_MAPPING_H
#define HARNESS_MAPPING_H

#include "nodes/pg_list.h"

#include "store/statement.h"

typedef enum FieldType
{
	FIELD_BOOL,
	FIELD_INT,
	FIELD_ID,		/* an int64 for which 0 is null */
	FIELD_COUNT,	/* likewise */
	FIELD_REVISION, /* an int64 that must be one more than in the row that it replaces */
	FIELD_ROLE,
	FIELD_TEXT,
	FIELD_JSON,
	FIELD_FIXED_JSON, /* written only with a new row */
	FIELD_DETAIL,	  /* a CallDetail, stored as JSON */
	FIELD_NUMERIC,
	FIELD_TIME, /* 0 is null */
	FIELD_REQUIRED_TIME,
	FIELD_ENUM
} FieldType;

typedef struct Field
{
	const char *column;
	size_t offset;
	FieldType type;
	const char *const *names; /* of an enum's values */
	bool is_derived;		  /* a view or a query has this column, and the table has not */
} Field;

#define FIELD_AT(column, type, member, kind, names)                                                \
	{                                                                                              \
		column, offsetof(type, member), kind, names                                                \
	}
#define FIELD(type, member, kind) FIELD_AT(#member, type, member, kind, NULL)
#define DERIVED_FIELD(type, member, kind)                                                          \
	{                                                                                              \
#member, offsetof(type, member), kind, NULL, true                                          \
	}
#define ENUM_FIELD(type, member, names) FIELD_AT(#member, type, member, FIELD_ENUM, names)

/* For a struct that begins with a RowState. */
typedef struct Mapping
{
	const char *table;
	const Field *fields;
	int field_count;
} Mapping;

#define MAPPING(table, fields)                                                                     \
	{                                                                                              \
		table, fields, lengthof(fields)                                                            \
	}

extern const Mapping run_mapping;
extern const Mapping step_mapping;
extern const Mapping call_mapping;
extern const Mapping message_mapping;
extern const Mapping event_mapping;
extern const Mapping queue_mapping;

/*
 * The field of each column of the table, or NULL for a column that is not ours.
 * Only a table that awaits its update may lack the column of a field.
 */
extern const Field **mapping_columns(const Mapping *mapping, TupleDesc descriptor);

/* The record's value for each of those columns. */
extern void mapping_values(const Field **fields, TupleDesc descriptor, const void *record,
						   bool skip_fixed, Datum *values, bool *nulls);

/* The reverse, in the current memory context.  The record is then stored. */
extern void mapping_set(const Field **fields, int count, const Datum *values, const bool *nulls,
						void *record);

/* Sets the fields that the result has columns for, in the current memory context. */
extern void mapping_read(const Mapping *mapping, const Rows *rows, int row, void *record);

/* A list with a new record of that size for each row. */
extern List *mapping_read_all(const Mapping *mapping, const Rows *rows, size_t size);

/* The record as a value of the row type of "relation", which may be a view. */
extern Datum mapping_form(const Mapping *mapping, const char *relation, const void *record);

/* The same for the table's own row type, with null in the columns that are not ours. */
extern Datum mapping_form_row(const Field **fields, TupleDesc descriptor, const void *record);

/* Have two records the same values and the same pointers? */
extern bool mapping_is_same(const Mapping *mapping, const void *a, const void *b);

/* Copies what the record's fields point to into the current memory context. */
extern void mapping_own(const Mapping *mapping, void *record);

#endif /* HARNESS_MAPPING_H */
