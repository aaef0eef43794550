/*
 * search.c
 *		Searches the runs, past their row security.
 */
#include "postgres.h"

#include "store/search.h"

Rows
search_runs(const Search *search)
{
	static Statement statement = {
		"SELECT * FROM harness.search_runs($1, $2, $3, $4, $5, NULLIF($6, 0), $7, $8)",
		{TEXTOID, TEXTOID, TEXTOID, TEXTOID, TEXTOID, OIDOID, INT8OID, INT8OID}};

	return STATEMENT_RUN(&statement, param_text(search->words), param_text(search->status),
						 param_text(search->agent), param_text(search->tenant_id),
						 param_text(search->user_id), PARAM(ObjectIdGetDatum(search->starter)),
						 PARAM_INT(search->before), PARAM_INT(search->max_rows));
}
