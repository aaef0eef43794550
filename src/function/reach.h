/*
 * reach.h
 *		What users' code reads, as far as the catalogs show it.
 *
 * It follows functions and views.  A body that is stored as text is only searched
 * for names, so a name that it builds at run time is missed.
 */
#ifndef HARNESS_FUNCTION_REACH_H
#define HARNESS_FUNCTION_REACH_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

/* A table that is read, and with whose rights. */
typedef struct Reading
{
	Oid table;
	Oid role; /* InvalidOid for the caller's */
} Reading;

typedef struct Reach
{
	StringInfoData text; /* string constants in quotes, session_user, and bodies that are text */
	List *readings;		 /* of Reading: the tables */
	List *visited;		 /* of Reading: those, and also the views and functions on the way */
} Reach;

extern Reach *reach_begin(void);

/* Each adds to what has been reached.  A tree is given as nodeToString() writes it. */
extern void reach_tree(Reach *reach, const char *tree);
extern void reach_function(Reach *reach, Oid function);

#endif /* HARNESS_FUNCTION_REACH_H */
