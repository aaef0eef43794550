/*
 * target_query.c
 *		A model's SQL, as the query and modify tools check it.  Nothing is planned or run.
 */
#include "postgres.h"

#include "catalog/namespace.h"

#include "query/internal.h"
#include "util/text.h"
#include "fuzz.h"

typedef struct Statement
{
	const char *sql;
	bool writes;
	Query *query;
} Statement;

static void
analyze(void *argument)
{
	Statement *statement = argument;
	AllowList sources = {true, list_make2("orders", "items")};

	statement->query = statement->writes ? query_analyze_write(statement->sql, &sources)
										 : query_analyze(statement->sql, &sources);
}

/* The values of a field, wherever it stands in a tree's text. */
static List *
oids_in(const char *tree, const char *field)
{
	List *oids = NIL;

	while ((tree = strstr(tree, field)) != NULL)
	{
		tree += strlen(field);
		oids = lappend_oid(oids, atooid(tree));
	}
	return oids;
}

/* The checker walks the tree, and a walk may miss a branch.  The tree's text has them all. */
static void
require_confined(const Query *query)
{
	const char *tree = nodeToString(query);
	ListCell *cell;

	require(strstr(tree, " :hasModifyingCTE true") == NULL);
	require(strstr(tree, " :hasForUpdate true") == NULL);
	foreach(cell, oids_in(tree, " :relid "))
		require(!OidIsValid(lfirst_oid(cell)) || lfirst_oid(cell) == RelnameGetRelid("orders") ||
				lfirst_oid(cell) == RelnameGetRelid("items"));
	foreach_ptr(const char, field, list_make3(" :funcid ", " :aggfnoid ", " :winfnoid "))
	{
		foreach(cell, oids_in(tree, field))
			query_check_function(lfirst_oid(cell));
	}
}

static void
examine(const char *sql, bool writes)
{
	Statement statement = {sql, writes};

	if (!is_accepted(analyze, &statement))
		return;
	require(statement.query->utilityStmt == NULL);
	require((statement.query->commandType != CMD_SELECT) == writes);
	require_confined(statement.query);
}

void
fuzz_query(Bytes input)
{
	const char *sql = text_clean(input.data, input.length);

	examine(sql, false);
	examine(sql, true);
}
