/*
 * row.h
 *		What the structs that are rows have in common.
 */
#ifndef HARNESS_STORE_ROW_H
#define HARNESS_STORE_ROW_H

/* The start of every struct that is a row. */
typedef struct RowState
{
	bool stored;
	bool dirty;
} RowState;

#endif /* HARNESS_STORE_ROW_H */
