/*
 * search.h
 *		Searches the runs, past their row security.
 */
#ifndef HARNESS_SEARCH_H
#define HARNESS_SEARCH_H

#include "store/statement.h"

/* NULL and InvalidOid match every run. */
typedef struct Search
{
	const char *words;
	const char *status;
	const char *agent;
	const char *tenant_id;
	const char *user_id;
	Oid starter;
	int64 before;
	int64 max_rows;
} Search;

/* Rows of harness.runs, the newest first. */
extern Rows search_runs(const Search *search);

#endif /* HARNESS_SEARCH_H */
