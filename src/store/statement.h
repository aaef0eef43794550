/*
 * statement.h
 *		Runs the engine's SQL as prepared plans, as the extension's owner.
 *
 * A statement is prepared once in a process, often while the tables are empty.  So write it
 * such that only one plan is possible.  It runs with sequential scans off.
 */
#ifndef HARNESS_STATEMENT_H
#define HARNESS_STATEMENT_H

#include "access/htup.h"
#include "catalog/pg_type_d.h"
#include "executor/spi.h"
#include "utils/timestamp.h"

#define MAX_STATEMENT_PARAMETERS 10

/* Declared static beside the function that runs it. */
typedef struct Statement
{
	const char *sql;
	Oid types[MAX_STATEMENT_PARAMETERS]; /* ended by InvalidOid */
	bool latest;						 /* sees every commit, whatever the isolation level */
	bool by_bitmap;						 /* for a GIN index, or for many rows that lie scattered */
	SPIPlanPtr plan;
	uint64 planned_for; /* which installation of the extension */
} Statement;

/* A statement's result, in the caller's memory context. */
typedef struct Rows
{
	int count; /* returned, or else changed */
	TupleDesc descriptor;
	HeapTuple *tuples;
} Rows;

#define PARAM(datum) ((NullableDatum){.value = (datum)})
#define PARAM_NULL ((NullableDatum){.isnull = true})
#define PARAM_INT(number) PARAM(Int64GetDatum(number))
#define PARAM_TIME(time) PARAM(TimestampTzGetDatum(time))

/* NULL for NULL. */
extern NullableDatum param_text(const char *string);

extern Rows statement_run(Statement *statement, const NullableDatum *parameters);

/* STATEMENT_RUN(&statement, PARAM_INT(id), param_text(name)) */
#define STATEMENT_RUN(statement, ...) statement_run(statement, (NullableDatum[]){__VA_ARGS__})

/* A column by name, which must have the given type. */
extern NullableDatum rows_datum(const Rows *rows, int row, const char *column, Oid type);

/* Of type text or json; NULL for NULL. */
extern char *rows_text(const Rows *rows, int row, const char *column);

/* Of type bigint; 0 for NULL. */
extern int64 rows_int(const Rows *rows, int row, const char *column);

/* Of type timestamptz; 0 for NULL. */
extern TimestampTz rows_time(const Rows *rows, int row, const char *column);

/* False for NULL. */
extern bool rows_bool(const Rows *rows, int row, const char *column);

/* A bigint column of all the rows, as a list of ids. */
extern List *rows_ids(Rows rows, const char *column);

#endif /* HARNESS_STATEMENT_H */
